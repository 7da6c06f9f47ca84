import ctypes
import subprocess

import numpy as np
import pytest

from bearingwatch.codegen.rendering import Renderer, write_sources
from bearingwatch.runtime.tacho import Tacho
from hil_tests import models

HZ = 1_000_000


def follow(seconds, pulses_per_turn=1.0, bits=32, first=0):
    """The speed just after each pulse."""
    tacho, speeds = Tacho(HZ, pulses_per_turn, bits), []
    for tick in (first + np.round(seconds * HZ).astype(int)).tolist():
        tacho.pulse(tick % 2**bits)
        speeds.append(tacho.rpm((tick + 5) % 2**bits))
    return np.array(speeds)


@pytest.mark.parametrize("bits", [16, 24, 32])
@pytest.mark.parametrize("pulses", [1, 2, 60, 1 / 1.05, 2.5])
def test_speed_survives_wrap_and_bad_pulses(bits, pulses):
    clean = np.arange(400) / 200 / pulses
    step = clean[1]
    spoiled = np.sort(
        np.r_[np.delete(clean, [150, 200, 201]), clean[250] + 0.45 * step, clean[300:] + step / 50]
    )
    assert follow(spoiled, pulses, bits, 2**bits - 9000)[70:] == pytest.approx(12000, rel=1e-3)


def test_uneven_marks_cancel_over_a_turn():
    marks = np.arange(60)[:, None] + [0, 0.23, 0.5, 0.76]
    assert follow(marks.ravel() / 30, 4)[8:] == pytest.approx(1800, rel=1e-4)


def test_a_run_up_is_followed_within_a_turn():
    seconds = (np.sqrt(100 + 2 * 5 * np.arange(300)) - 10) / 5
    assert follow(seconds)[3:] == pytest.approx(60 * (10 + 5 * seconds[3:]), rel=0.025)


@pytest.mark.parametrize("factor", [0.5, 2])
def test_a_misheard_rhythm_is_given_up(factor):
    seconds = np.r_[np.arange(10), 9 + factor * np.arange(1, 30)] / 30
    assert follow(seconds)[-15:] == pytest.approx(1800 / factor, rel=1e-3)


def test_a_stop_reads_zero_however_often_the_timer_wraps():
    tacho = Tacho(HZ, 1, 16)
    for tick in range(0, 20_001, 5000):
        tacho.pulse(tick)
    assert tacho.rpm(19_990) == tacho.rpm(35_000) == 12000
    assert not any(tacho.rpm(now % 2**16) for now in range(45_000, 10**6, 9973))


def test_the_c_gives_the_same_bits(tmp_path, need):
    need("gcc")
    write_sources(tmp_path, Renderer(models.every_stage_model()).library())
    flags = ["-std=c99", "-O2", "-Wall", "-Wextra", "-Werror", "-ffp-contract=off", "-shared", "-fPIC"]
    subprocess.run(["gcc", *flags, "bw_tacho.c", "-o", "tacho.so"], cwd=tmp_path, check=True)
    library, state = ctypes.CDLL(str(tmp_path / "tacho.so")), (ctypes.c_uint32 * 32)()
    library.bw_tacho_rpm.restype = ctypes.c_float
    single, word = ctypes.c_float, ctypes.c_uint32
    assert library.bw_tacho_pulse(state, 1) and library.bw_tacho_rpm(state, 1) == 0
    for wrong in [(0, 1, 32), (HZ, np.nan, 32), (HZ, 1, 33), (HZ, 1, 15)]:
        assert library.bw_tacho_init(state, single(wrong[0]), single(wrong[1]), wrong[2])
    random, heard = np.random.default_rng(0), set()
    for hertz, pulses, bits, usual in [(HZ, 1, 16, 5000), (168e6, 0.196262, 32, 3e7), (32768, 7, 24, 20)]:
        assert library.bw_tacho_init(state, single(hertz), single(pulses), bits) == 0
        twin = Tacho(hertz, pulses, bits)
        kinds = random.choice([1, 0, 0.05, 0.5, 2, 3, 6, 90], 3000, p=[0.86] + [0.02] * 7)
        for tick in np.cumsum(kinds * usual * random.normal(1, 0.05, len(kinds))).astype(int).tolist():
            twin.pulse(tick % 2**32)
            library.bw_tacho_pulse(state, word(tick))
            now = (tick + int(usual * random.choice([-0.1, 0.5, 5], p=[0.1, 0.88, 0.02]))) % 2**32
            speed = library.bw_tacho_rpm(state, word(now))
            assert speed == twin.rpm(now)
            heard.add(speed)
    assert 0 in heard and len(heard) > 1000
