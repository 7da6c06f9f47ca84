"""`verify --port` against the UART test firmware, on QEMU's serial port."""

import os
import re
import subprocess

import pytest
import serial
from hypothesis import given
from hypothesis import strategies as st

from bearingwatch.codegen.generation import generate
from bearingwatch.codegen.targets.running import run_command
from bearingwatch.codegen.targets.serial_link import Kind, LinkError, decode_frame, encode_frame, run_on_board
from bearingwatch.codegen.verification.exchange import script_of
from bearingwatch.codegen.verification.vectors.identity import identity_vectors
from bearingwatch.codegen.verification.verify import verify

from . import models


@pytest.fixture(scope="module")
def board(cortex_firmware, target):
    """One board for all the tests, so each also shows that it recovers from the one before."""
    command = run_command(target("cortex-m4"), cortex_firmware / "bw_uart_test.elf", ["-serial", "pty"])
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as qemu:
        try:
            device = re.search(r"/dev/\S+", qemu.stdout.readline())[0]
            # While this stays open, QEMU does not take a second to notice each new connection.
            with serial.Serial(device):
                yield device
        finally:
            qemu.kill()


@pytest.fixture
def idle_port():
    """A serial port with no board behind it, and the descriptor of its far end."""
    far, near = os.openpty()
    yield os.ttyname(near), far
    os.close(far)
    os.close(near)


@given(st.binary(max_size=40) | st.lists(st.sampled_from(b"\x7e\x7d\x5e\x5d")).map(bytes), st.data())
def test_a_frame_survives_and_any_flipped_bit_shows(payload, data):
    frame = encode_frame(Kind.DATA, 0x17E, payload)
    assert frame.count(b"\x7e") == 2
    assert decode_frame(frame[1:-1]) == (Kind.DATA, 0x7E, payload)
    damaged = bytearray(frame[1:-1])
    damaged[data.draw(st.integers(0, len(damaged) - 1))] ^= 1 << data.draw(st.integers(0, 7))
    assert decode_frame(bytes(damaged)) is None


def damage_the_line(monkeypatch, method, spoil):
    """Spoils the chunk that carries byte 600 in one direction."""
    original, seen = getattr(serial.Serial, method), bytearray()

    def through_the_line(chunk):
        before = len(seen)
        seen.extend(chunk)
        return spoil(chunk) if before <= 600 < len(seen) else chunk

    if method == "read":
        monkeypatch.setattr(serial.Serial, "read", lambda port, size: through_the_line(original(port, size)))
    else:
        monkeypatch.setattr(serial.Serial, "write", lambda port, sent: original(port, through_the_line(sent)))


def flip(chunk):
    middle = len(chunk) // 2
    return chunk[:middle] + bytes([chunk[middle] ^ 4]) + chunk[middle + 1 :]


@pytest.mark.parametrize(
    ("direction", "spoil", "message"),
    [
        ("read", flip, "sent a garbled frame"),
        ("write", flip, "received a garbled frame"),
        ("write", lambda sent: encode_frame(Kind.DATA, 99, b"late"), "or missed one"),
        ("write", lambda sent: b"", "fell silent"),
    ],
)
def test_a_bad_line_is_a_clear_failure(small, board, monkeypatch, direction, spoil, message):
    damage_the_line(monkeypatch, direction, spoil)
    with pytest.raises(LinkError, match=message):
        run_on_board(board, script_of(identity_vectors(small.renderer)) * 10, timeout=3)


@pytest.mark.matrix
def test_a_board_gives_the_same_bits(small, board):
    evidence = verify(small.folder, port=board)

    assert evidence.ok, evidence.summary()
    assert list(evidence.targets) == ["board"]
    assert evidence.targets["board"].vectors > 300


def test_a_board_with_another_model_fails(small, board, tmp_path):
    other = generate(models.model_of(small.model.stages, seed=1), tmp_path)
    found = verify(other.folder, port=board).targets["board"]

    assert "runs another model" in found.error
    assert found.first_difference.value.startswith("model_hash")


def test_a_silent_board_fails(small, idle_port):
    evidence = verify(small.folder, port=idle_port[0], timeout=0.2)

    assert not evidence.ok
    assert "was silent for 0.2 s" in evidence.summary()


def test_a_wrong_baud_rate_is_suggested(idle_port, monkeypatch):
    monkeypatch.setattr(serial.Serial, "write", lambda port, sent: os.write(idle_port[1], b"\xf8\x80\x00"))
    with pytest.raises(LinkError, match=r"only garbled data.* 115200 baud"):
        run_on_board(idle_port[0], b"", timeout=0.2)
