"""Each channel is on its own clock, and a rate is stated only when the times bear it out."""

import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.signal

from bearingwatch import InputError, inspect, load_recordings, stream_recording
from bearingwatch.readers.formats import text as text_format
from tests.readers.test_formats import mdf

RATE = 12000


def rates(path, **options):
    return {c.name: c.sample_rate for c in inspect(path, **options).channels if c.role == "a signal"}


@pytest.fixture
def save(tmp_path):
    def write(columns, name="a.csv", **how):
        path = tmp_path / name
        if name.endswith(".mat"):
            scipy.io.savemat(path, columns)
        elif name.endswith(".parquet"):
            pd.DataFrame(columns).to_parquet(path)
        else:
            pd.DataFrame(columns).to_csv(path, index=False, **how)
        return path

    return write


def merged(signal, *others):
    own = np.arange(len(signal)) / RATE
    times = np.unique(np.concatenate([own, *(np.arange(start, own[-1], 1 / rate) for start, rate in others)]))
    return {"timestamps": times, "x": np.interp(times, own, signal), "rpm": 1800 + times}


@pytest.mark.parametrize(
    "others", [[(4e-5, 100)], [(0, 100)], [(0.1003, 2)], [(1e-5, 997), (5e-5, 10)], [(2e-5, 5000)]], ids=str
)
@pytest.mark.parametrize("name", ["a.csv", "a.parquet", "a.mat"])
def test_a_slower_channels_rows_are_left_out(save, signal, read, monkeypatch, others, name):
    monkeypatch.setattr(text_format, "_BLOCK_CHARACTERS", 60_000)
    path = save(merged(signal, *others), name)
    assert rates(path) == {"x": RATE}
    # A stray that all but coincides with a sample may stand for it.
    assert read(path, rpm="rpm")[:, 0] == pytest.approx(signal, abs=0.04)


@pytest.mark.parametrize("digits", ["%.5f", "%.6f"])
def test_merged_times_may_be_rounded(save, signal, read, digits):
    path = save(merged(signal, (4e-5, 100)), float_format=digits)
    assert read(path)[:, 0] == pytest.approx(signal, abs=1e-5)


@pytest.mark.parametrize("order", [["timestamps", "x", "rpm"], ["timestamps", "rpm", "x"]])
def test_a_signal_may_be_empty_on_a_slower_channels_rows(save, signal, read, order):
    own, other = np.arange(len(signal)) / RATE, np.arange(4e-5, 0.24, 0.01)
    table = pd.concat({"x": pd.Series(signal, own), "rpm": pd.Series(1800.0, other)}, axis=1, sort=True)
    table = table.reset_index(names="timestamps")[order]
    assert np.array_equal(read(save(table), channel="x")[:, 0], signal)
    table.loc[table["timestamps"] == 0.1, "x"] = np.nan
    assert np.flatnonzero(np.isnan(read(save(table), channel="x"))).tolist() == [1200]
    table.loc[2000, "timestamps"] = np.nan
    with pytest.raises(InputError, match="line 2002: column 'timestamps' is empty"):
        read(save(table), channel="x")


def test_a_column_that_ends_early_is_told_how_to_be_saved(save, signal, read):
    n = np.arange(len(signal))
    short = {"t2": np.where(n < 2500, n / 10000, np.nan), "y": np.where(n < 2500, signal, np.nan)}
    path = save({"t1": n / RATE, "x": signal} | short)
    assert np.array_equal(read(path, channel="x")[:, 0], signal)
    with pytest.raises(InputError, match=r"line 2502: column 'y' is empty.*sampled more slowly"):
        read(path, 10000, channel="y")


def test_a_gap_among_merged_rows_is_still_a_gap(save, signal, read):
    columns = {
        name: np.delete(values, slice(900, 905)) for name, values in merged(signal, (4e-5, 100)).items()
    }
    assert np.isnan(read(save(columns))).sum() == 1


@pytest.mark.parametrize("rate", [750, 800, 667, 520])
def test_coarse_times_are_no_merge(save, signal, read, rate):
    path = save({"time_ms": np.arange(len(signal)) * 1000 // rate, "x": signal})
    assert np.array_equal(read(path, rate)[:, 0], signal)


def taking_turns(signal, burst=1, sensors=2):
    """Each row's sensor, that sensor's count of samples, and the value."""
    row = np.arange(len(signal) // burst * burst * sensors)
    key, count = row // burst % sensors, row // (burst * sensors) * burst + row % burst
    return key, count, signal[count] / (1 + 4 * key)


TURNS = {
    "alternating": lambda key, n, x: ({"TimeUS": 500 * n + 250 * key, "I": key, "x": x}, "I=0/x", "I=1/x"),
    "same times": lambda key, n, x: ({"t": n / 2000, "unit": key + 7, "x": x}, "unit=7/x", "unit=8/x"),
    "told by level": lambda key, n, x: ({"t": (n + key / 2) / 2000, "k": key, "x": x}, "k=0/x", "k=1/x"),
    "named in words": lambda key, n, x: (
        {"time": n / 2000, "end": np.array(["DE", "FE"])[key], "x": x}, "end=DE/x", "end=FE/x",
    ),
}  # fmt: skip


@pytest.mark.parametrize("form", TURNS)
@pytest.mark.parametrize(("name", "burst"), [("a.csv", 1), ("a.csv", 30), ("a.parquet", 1)])
def test_sensors_that_take_turns(save, signal, read, form, name, burst):
    columns, first, second = TURNS[form](*taking_turns(signal, burst))
    path = save(columns, name)
    assert rates(path) == {first: 2000, second: 2000}
    assert read(path, 2000, channel=f"{second}|{first}") == pytest.approx(np.c_[signal / 5, signal])
    with pytest.raises(InputError, match=f"could be any of '{first}', '{second}'"):
        read(path, 2000, channel="x")


def test_sensors_in_turn_without_times_or_one_after_another(save, signal, read):
    key, count, x = taking_turns(signal, sensors=3)
    path = save({"sensor": key, "x": x, "other": signal[:99]}, "a.mat")
    assert read(path, sample_rate=RATE, channel="sensor=2/x")[:, 0] == pytest.approx(signal / 9)
    assert np.array_equal(read(path, sample_rate=RATE, channel="other")[:, 0], signal[:99])
    order = np.argsort(key, kind="stable")
    path = save({"t": count[order] / RATE, "sensor": key[order], "x": x[order]})
    assert read(path, channel="sensor=1/x")[:, 0] == pytest.approx(signal / 5)


def test_a_matrix_may_have_a_key_column(save, signal):
    key, count, x = taking_turns(signal)
    path = save({"log": np.c_[(count + key / 2) / 2000, key, x]}, "a.mat")
    assert rates(path) == {"log:2=0/log:3": 2000, "log:2=1/log:3": 2000}


def test_a_sensor_that_skips_or_stops_never_reads_as_sound(save, signal, read):
    key, count, x = taking_turns(signal)
    table = pd.DataFrame({"t": count / RATE, "I": key, "x": x})
    both = read(save(table[(key == 0) | (count != 700)]), channel="I=0/x|I=1/x")
    assert np.flatnonzero(np.isnan(both[:, 1])).tolist() == [700]
    with pytest.raises(InputError, match="'I=1' ends 1000 early"):
        read(save(table[(key == 0) | (count < 2000)]), channel="I=0/x|I=1/x")


def test_sensors_in_turn_under_coarse_times_or_no_heading(save, signal):
    key, count, x = taking_turns(signal)
    assert rates(save({"time_ms": count // 2, "imu": key, "x": x})) == {"imu=0/x": 2000, "imu=1/x": 2000}
    assert rates(save({"t": count / 2000, "k": key, "x": x}, header=False)) == {"2=0/3": 2000, "2=1/3": 2000}


def ringing(seed, frames=4000):
    noise = np.random.default_rng(seed).standard_normal(frames)
    return scipy.signal.lfilter([1], [1, -1.2, 0.8], noise)


SENSORS = {
    "one quieter": lambda: (ringing(0), ringing(1) / 10),
    "equally loud": lambda: (ringing(0), ringing(1)),
    "hearing the same": lambda: (ringing(0), ringing(0) + ringing(1) / 10),
    "hearing one source by two paths": lambda: (ringing(0), 0.8 * np.roll(ringing(0), 2) + 0.6 * ringing(1)),
    "hearing one shaft": lambda: np.sin(0.4 * np.arange(4000)) + (np.array([ringing(0), ringing(1)]) / 20),
    "one dead": lambda: (ringing(0), np.zeros(4000)),
    "three axes under gravity": lambda: (ringing(0), ringing(1), ringing(2) + 50),
}
SHARED_TIMES = {
    "fine": lambda n, turn: {"time_s": n / 8000},
    "a little apart": lambda n, turn: {"time_us": 125 * n + 3 * turn},
    "whole milliseconds": lambda n, turn: {"time_ms": n},
    "coarse": lambda n, turn: {"time_ms": n // 4},
    "counted": lambda n, turn: {"sample": n},
}


@pytest.mark.parametrize("sensors", SENSORS)
@pytest.mark.parametrize("times", SHARED_TIMES)
@pytest.mark.parametrize("lost", [[], [2001]])
def test_sensors_in_turn_with_no_key_are_not_read_as_one(save, read, sensors, times, lost):
    samples = np.column_stack(SENSORS[sensors]())
    table = pd.DataFrame(SHARED_TIMES[times](*np.indices(samples.shape).reshape(2, -1)))
    path = save(table.assign(accel=samples.ravel()).drop(lost))
    with pytest.raises(InputError, match=f"{samples.shape[1]} sensors may take turns in 'accel'"):
        read(path, 1000)
    assert rates(path) == {"accel": None}


@pytest.mark.parametrize("rows", [2, 8])
@pytest.mark.parametrize("name", ["broken-10", "broken-50", "broken-90"])
def test_a_gearboxs_two_sensors_are_told_from_one(save, data, name, rows):
    stored = np.load(data / "gearbox" / f"{name}.npz")
    pair = np.c_[stored["a1"], stored["a3"]][:8000]
    pair = (pair - pair.mean(axis=0)) / pair.std(axis=0)
    times = np.arange(8000) // rows
    assert rates(save({"time_ms": times, "x": pair.ravel()[:8000]})) == {"x": None}
    assert rates(save({"time_ms": times, "x": pair[:, 0]})) == {"x": 1000 * rows}


def test_a_key_settles_whose_rows_share_a_time(save, signal):
    key, count, x = taking_turns(signal)
    path = save({"time_s": count // 2 / 8000, "imu": key, "x": x})
    assert rates(path) == {"imu=0/x": 16000, "imu=1/x": 16000}


def test_a_stated_rate_settles_whose_rows_share_a_time(save, signal, read):
    path = save({"time_s": np.arange(len(signal)) // 2 / 8000, "x": signal})
    for stated in (None, 8000):
        with pytest.raises(InputError, match=r"2 sensors may take turns.*its rate of 16000 Hz"):
            read(path, 8000, sample_rate=stated)
    assert np.array_equal(read(path, 16000, sample_rate=16000)[:, 0], signal)


@pytest.mark.parametrize("tick", [1e-3, 1e-2, 4e-3, 1 / 1024])
@pytest.mark.parametrize("rows", [2, 3, 8, 12, 32])
def test_one_sensor_under_a_coarse_clock_is_read(save, tick, rows):
    knocked = ringing(0, 8000)
    knocked[[100, 4000]] = 500
    tone = np.sin(0.3 * np.arange(8000)) + ringing(0, 8000) / 100
    white = np.random.default_rng(0).standard_normal(8000)
    for x in (knocked, tone, white):
        path = save({"time_s": np.arange(len(x)) // rows * tick, "x": x})
        assert rates(path) == {"x": pytest.approx(rows / tick, rel=0.02)}


@pytest.mark.parametrize(
    ("name", "values"),
    [("pulse", lambda n: n // 20 % 2), ("sensor", lambda n: n // 200 % 2), ("alive", lambda n: n % 4),
     ("k", lambda n: n % 4), ("state", lambda n: np.where(n < 300, "idle", "run")),
     ("i", lambda n: n * n % 7)],
)  # fmt: skip
def test_pulses_flags_and_counters_are_no_sensors(save, signal, read, name, values):
    n = np.arange(len(signal))
    assert np.array_equal(
        read(save({"t": n / RATE, name: values(n), "x": signal}), channel="x")[:, 0], signal
    )


def test_a_gate_beside_its_analogue_twin_is_no_sensor(save, signal, read):
    n = np.arange(len(signal))
    gate = n // 150 % 2
    columns = {"t": n / RATE, "gate": gate, "probe": 5 * gate + signal[::-1] / 100, "x": signal}
    assert np.array_equal(read(save(columns), channel="x")[:, 0], signal)
    matrix = save({"log": np.column_stack(list(columns.values()))}, "a.mat")
    assert np.array_equal(read(matrix, channel="log:4")[:, 0], signal)


def test_sensors_under_even_times_are_told_by_their_spread_or_their_offset(save, signal):
    n = np.arange(len(signal))
    for key, x in ((n // 150 % 2, signal / (1 + 4 * (n // 150 % 2))), (n % 2, signal + 9 * (n % 2))):
        assert rates(save({"t": n / RATE, "k": key, "x": x})).keys() == {"k=0/x", "k=1/x"}


@pytest.mark.parametrize("axis", ["time_{}", "{}_t", "{}Time"])
@pytest.mark.parametrize(("slow_frames", "unit"), [(750, 1), (3000, 1), (750, 1000)])
def test_each_channel_may_have_a_time_vector(save, signal, read, axis, slow_frames, unit):
    fast, slow, speed = np.arange(3000) / RATE, np.arange(slow_frames) / 3000, np.arange(3) / 10
    columns = {"Sample_rate": RATE, "fan": signal[:slow_frames], "drive": signal, "rpm": [1000, 1100, 1200]}
    columns |= {axis.format(name): unit * t for name, t in {"drive": fast, "fan": slow, "rpm": speed}.items()}
    path = save(columns, "a.mat")
    assert rates(path) == {"drive": RATE, "fan": 3000}
    (block,) = stream_recording(path, channel="drive", rpm="rpm", model_rate=RATE, window=1000)
    assert block.rpm[1800] == pytest.approx(1150)
    with pytest.raises(InputError, match=r"same number of samples|rate is in doubt"):
        read(path, 3000, channel="drive|fan")


def test_time_columns_go_with_their_numbers(save, signal):
    n = np.arange(len(signal))
    assert rates(save({"t1": n / RATE, "t2": n / 4000, "acc1": signal, "acc2": -signal})) == {
        "acc1": RATE,
        "acc2": 4000,
    }


def test_a_rate_gives_way_to_groups_only_if_it_is_stated_for_them_all(save, signal):
    n = np.arange(len(signal))
    fast, slow = {"t": n / RATE, "x": signal}, {"t": n / 3000, "x": signal}
    assert rates(save({"fs": RATE, "a": fast, "b": slow}, "a.mat")) == {"a/x": RATE, "b/x": 3000}
    assert rates(save({"a": fast, "b": slow | {"fs": RATE}}, "a.mat")) == {"a/x": RATE, "b/x": None}
    assert rates(save({"fs": RATE, "a": slow, "b": slow}, "a.mat")) == {"a/x": None, "b/x": None}


def test_one_rate_for_one_time_base_must_still_agree(save, signal, read):
    with pytest.raises(InputError, match="rate is in doubt"):
        read(save({"fs": RATE, "t": np.arange(len(signal)) / 5000, "x": signal}, "a.mat"))


def test_an_mdf_speed_is_on_its_own_clock_and_invalid_samples_are_nan(tmp_path, signal):
    mdf(tmp_path / "a.mf4", signal, invalidation_bits=np.arange(len(signal)) == 17)
    (tmp_path / "manifest.csv").write_text("path,label,rpm\na.mf4,healthy,shaft\n")
    (recording,) = load_recordings(tmp_path / "manifest.csv")
    assert np.flatnonzero(np.isnan(recording.samples)).tolist() == [17]
    assert recording.rpm[1200] == pytest.approx(1810)


@pytest.mark.parametrize(
    ("columns", "options", "rate"),
    [
        (lambda n: {"time": n}, {"time_unit": "ms"}, 1000),
        (lambda n: {"timestamp": n}, {}, 1000),
        (lambda n: {"timestamp": n}, {"sample_rate": RATE}, RATE),
        (lambda n: {"TimeMS": n + 77}, {}, 1000),
        (lambda n: {"time": n + 1_700_000_000_000}, {}, 1000),
        (lambda n: {"time": n * 2_500_000 + 1_700_000_000_123_456_789}, {}, 400),
        (lambda n: {"seconds_elapsed": n / 400, "time": n * 2_500_000 + 5}, {}, 400),
        (lambda n: {"y": n % 97 / 8, "z": n % 89 / 8, "micros_since_boot": 250 * n}, {}, 4000),
        (lambda n: {"time": n}, {}, None),
        (lambda n: {"index": n}, {"time_unit": "ms"}, None),
        # Twenty-five minutes of microseconds look like a date in seconds.
        (lambda n: {"time": n * 250 + 1_500_000_000}, {}, None),
    ],
)
def test_the_unit_of_a_time_column(save, signal, columns, options, rate):
    assert rates(save(columns(np.arange(len(signal))) | {"x": signal}), **options)["x"] == rate


def test_a_guess_at_milliseconds_is_told_and_gives_way_to_the_machine(save, signal, read, heard):
    path = save({"timestamp": np.arange(len(signal)), "x": signal})
    assert len(read(path, 1000, progress=heard)) == len(read(path, default_rate=RATE)) == len(signal)
    assert "taken to be in ms; 1000 Hz is used" in heard.text


def test_a_slow_crystal_is_read_and_a_slower_rate_is_not(save, signal, read):
    n = np.arange(len(signal))
    assert np.array_equal(read(save({"t": n / (RATE - 9), "x": signal}))[:, 0], signal)
    with pytest.raises(InputError, match="lacks the bandwidth"):
        read(save({"t": n / (RATE - 30), "x": signal}))
