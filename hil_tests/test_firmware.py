"""The root CMake project, and the example that it builds for the Cortex-M4."""

import subprocess

import numpy as np
import pytest

from bearingwatch.codegen.targets.running import run_program
from bearingwatch.codegen.targets.table import built_in_targets
from bearingwatch.runtime.history import Condition, History
from bearingwatch.runtime.model.file import load_model
from bearingwatch.runtime.model.inference import diagnose_windows
from bearingwatch.runtime.model.verdicts import FIRST_LABEL

from .building import build_program, cmake_build

BLOCK, SCALE = 256, np.float32(2**-12)
NORMAL, NO_COMPUTED_DATA, FUNCTIONAL_TEST, FAILURE_WARNING = range(4)
QUICK_CPU, SLOW_CPU = (["-icount", f"shift={shift},sleep=off"] for shift in (5, 10))


@pytest.mark.parametrize(
    "name", [None, *(pytest.param(name, marks=pytest.mark.matrix) for name in built_in_targets())]
)
def test_cmake_builds_a_model_and_ctest_passes(small, target, need, tmp_path, name):
    need("cmake", "ctest")
    target(name or "host")
    cmake_build(small.folder, name, tmp_path)
    finished = subprocess.run(["ctest", "--test-dir", tmp_path], capture_output=True, text=True)

    assert finished.returncode == 0, finished.stdout
    assert "0 tests failed out of 2" in finished.stdout


@pytest.mark.matrix
def test_cmake_builds_the_demo_by_default_and_its_example_keeps_up(target, need, tmp_path):
    need("cmake")
    cmake_build("", target("cortex-m4").name, tmp_path)
    model = load_model(tmp_path / "demo" / "model.json")
    counts = np.random.default_rng(0).normal(0, 400, 5 * model.window).astype(np.int16)
    words = run_example(tmp_path / "bw_example.elf", target, counts, QUICK_CPU, rpm=1780)

    assert words[-1][0] == NORMAL
    assert Condition.UNMONITORED not in {word[1] for word in words}


def test_the_word_matches_a_published_one(small, target, tmp_path):
    """The worked example of Wikipedia's article "ARINC 429": label 260, a date. And the corner cases."""
    program = build_program("arinc_word.c", small, target("host"), tmp_path, flags=["-O0"])
    fields = np.array(
        [[0o260, 0, 0x46311, 0], [0, 0, 0, 0], [0o001, 2, 1, 2], [0o377, 3, 0x7FFFF, 3]], np.uint32
    )
    words = np.frombuffer(run_program(target("host"), program, fields.tobytes()), np.uint32)

    assert words.tolist() == [0b1_00_1000110001100010001_00_00001101, 1 << 31, 0xC0000680, 0x7FFFFFFF]


def decode(word):
    assert word.bit_count() % 2 == 1
    assert (int(f"{word & 0xFF:08b}"[::-1], 2), word >> 8 & 3) == (0o270, 1)
    return word >> 29 & 3, word >> 10 & 7, word >> 13 & 511, word >> 22 & 127


def run_example(program, target, counts, speed, rpm=0):
    # Nearly a block more lets the main loop finish with the last before the input ends.
    samples = np.concatenate([counts.ravel(), np.zeros(BLOCK - 1, np.int16)]).astype("<i2")
    given = np.array([SCALE, rpm], "<f4").tobytes() + samples.tobytes()
    output = run_program(target("cortex-m4"), program, given, options=speed, timeout=60)
    first, *rest = (decode(word) for word in np.frombuffer(output, "<u4").tolist())
    assert first == (FUNCTIONAL_TEST, 0, 0, 0)
    return rest


@pytest.fixture(scope="module")
def story(small):
    """Windows of ADC counts, a block each: a sound bearing, a dead sensor, and then a fault."""
    assert small.model.window == BLOCK
    noise = np.random.default_rng(0).standard_normal((200, BLOCK)) * np.geomspace(1000, 7000, 200)[:, None]
    counts = noise.astype(np.int16)
    verdicts = diagnose_windows(small.model, counts * SCALE).verdicts
    healthy, faulty = counts[verdicts == FIRST_LABEL][:1], counts[verdicts > FIRST_LABEL][:1]
    return np.concatenate([*[healthy] * 3, *[0 * healthy] * 5, *[healthy] * 6, *[faulty] * 5])


def test_the_example_transmits_what_python_would(small, story, cortex_firmware, target):
    results, history, expected = diagnose_windows(small.model, story * SCALE), History(small.model), []
    for outcome in zip(results.verdicts, results.reasons, results.health, strict=True):
        condition = history.update(*outcome)
        status = NO_COMPUTED_DATA if condition == Condition.UNMONITORED else NORMAL
        fault = history.fault if condition == Condition.ALARM else 0
        expected.append((status, condition, fault, int(history.trend * np.float32(100))))

    assert {word[1] for word in expected} == {Condition.NORMAL, Condition.UNMONITORED, Condition.ALARM}
    assert run_example(cortex_firmware / "bw_example.elf", target, story, QUICK_CPU) == expected


def test_an_overloaded_example_reports_no_data(story, cortex_firmware, target):
    words = run_example(cortex_firmware / "bw_example.elf", target, np.tile(story[0], 100), SLOW_CPU)
    assert words[-1][:2] == (NO_COMPUTED_DATA, Condition.UNMONITORED)


def test_a_damaged_example_reports_failure(small, story, cortex_firmware, target, tmp_path):
    image = (cortex_firmware / "bw_example.elf").read_bytes()
    weights = small.model.network.layers[0].weights.astype("<f4").tobytes()
    (tmp_path / "damaged.elf").write_bytes(image.replace(weights, bytes([weights[0] ^ 1]) + weights[1:]))

    assert set(run_example(tmp_path / "damaged.elf", target, story, QUICK_CPU)) == {
        (FAILURE_WARNING, 0, 0, 0)
    }
