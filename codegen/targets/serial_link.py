"""The host's side of the UART test firmware. firmware/templates/test/over_uart.c describes the frames."""

import time
import zlib
from enum import IntEnum

import serial

from bearingwatch.common.errors import BearingwatchError, InputError
from bearingwatch.common.progress import SILENT, Progress

DEFAULT_BAUD = 115200
DEFAULT_TIMEOUT_S = 20.0

_MAX_PAYLOAD = 256
_MAX_FRAME = 2 * (_MAX_PAYLOAD + 6)
_FLAG, _ESCAPE = b"\x7e", b"\x7d"
_GREETING_S = 1.0


class Kind(IntEnum):
    START = 1
    DATA = 2
    MORE = 3
    DONE = 4
    GARBLED = 5


class LinkError(BearingwatchError):
    """The board was silent, or a frame was damaged or lost."""


def encode_frame(kind: Kind, number: int, payload: bytes = b"") -> bytes:
    body = bytes([kind, number % 256]) + payload
    body += zlib.crc32(body).to_bytes(4, "little")
    return _FLAG + body.replace(_ESCAPE, b"\x7d\x5d").replace(_FLAG, b"\x7d\x5e") + _FLAG


def decode_frame(escaped: bytes) -> tuple[int, int, bytes] | None:
    """The kind, number and payload of what stood between two flags; None if its CRC is wrong."""
    body = escaped.replace(b"\x7d\x5e", _FLAG).replace(b"\x7d\x5d", _ESCAPE)
    if len(body) < 6 or zlib.crc32(body[:-4]).to_bytes(4, "little") != body[-4:]:
        return None
    return body[0], body[1], body[2:-4]


def run_on_board(
    device: str,
    script: bytes,
    *,
    baud: int = DEFAULT_BAUD,
    timeout: float = DEFAULT_TIMEOUT_S,
    progress: Progress = SILENT,
) -> bytes:
    """Feed the script to the board and return all that it answers."""
    try:
        port = serial.serial_for_url(device, baudrate=baud, timeout=0.05, write_timeout=timeout)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot open the serial port {device}: {error}") from error
    try:
        with port:
            return _Link(port, timeout).run(script, progress)
    except OSError as error:
        raise LinkError(f"the connection to {device} broke: {error}") from error


class _Link:
    def __init__(self, port: serial.SerialBase, timeout: float) -> None:
        self.port, self.timeout = port, timeout
        self.unread = b""
        self.bytes_heard = 0
        self.frames_heard = 0

    def run(self, script: bytes, progress: Progress) -> bytes:
        self._greet()
        answers = bytearray()
        starts = range(0, len(script), _MAX_PAYLOAD)
        for number, start in enumerate([*starts, len(script)], start=1):
            self.port.write(encode_frame(Kind.DATA, number, script[start : start + _MAX_PAYLOAD]))
            while (frame := self._receive())[0] == Kind.DATA:
                answers += frame[1]
            progress.step(f"Testing the board on {self.port.name}", number, len(starts) + 1)
            if frame[0] == Kind.DONE:
                break
        return bytes(answers)

    def _greet(self) -> None:
        """Call until the board answers, since it may still be booting or in the middle of an earlier run."""
        give_up = time.monotonic() + self.timeout
        while time.monotonic() < give_up:
            token = time.monotonic_ns().to_bytes(8, "little")
            self.port.write(encode_frame(Kind.START, 0, token))
            again = min(time.monotonic() + _GREETING_S, give_up)
            while (escaped := self._between_flags(again)) is not None:
                if decode_frame(escaped) == (Kind.MORE, 0, token):
                    self.frames_heard = 1
                    return
        if self.bytes_heard:
            raise self._error(
                f"sent only garbled data; is it running the test firmware at {self.port.baudrate} baud?"
            )
        raise self._error(f"was silent for {self.timeout:g} s; is it running the test firmware?")

    def _receive(self) -> tuple[int, bytes]:
        escaped = self._between_flags(time.monotonic() + self.timeout)
        if escaped is None:
            raise self._error(f"fell silent for {self.timeout:g} s after {self.frames_heard} frames")
        frame = decode_frame(escaped)
        if frame is None:
            raise self._error(f"sent a garbled frame (wrong CRC) after {self.frames_heard} good ones")
        kind, number, payload = frame
        if kind == Kind.GARBLED:
            raise self._error("received a garbled frame, or missed one")
        if number != self.frames_heard % 256:
            raise self._error(f"sent a frame that was lost or repeated, after {self.frames_heard} good ones")
        self.frames_heard += 1
        return kind, payload

    def _between_flags(self, deadline: float) -> bytes | None:
        while True:
            escaped, flag, rest = self.unread.lstrip(_FLAG).partition(_FLAG)
            if flag or len(escaped) > _MAX_FRAME:
                self.unread = rest
                return escaped
            if time.monotonic() >= deadline:
                return None
            arrived = self.port.read(self.port.in_waiting or 1)
            self.unread += arrived
            self.bytes_heard += len(arrived)

    def _error(self, what: str) -> LinkError:
        return LinkError(f"the board on {self.port.name} {what}")
