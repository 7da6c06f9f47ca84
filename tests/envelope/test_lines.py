"""A fault's line rises for that fault alone: at any speed that the signal shows, and over any time."""

from pathlib import Path

import msgspec
import numpy as np
import pytest
from scipy import signal

from bearingwatch.common.errors import InputError
from bearingwatch.runtime.features.extraction import compute_stage, extract
from bearingwatch.runtime.features.stages import envelope
from bearingwatch.runtime.features.table import Feature
from bearingwatch.runtime.machine import Bearing, Machine
from bearingwatch.runtime.model.file import load_model, save_model
from bearingwatch.runtime.model.inference import diagnose_windows
from bearingwatch.runtime.orders import FAULTS, Orders, Shaft
from tests.envelope.signals import (
    NEAR_SHAFT_LINES,
    ORDERS,
    RATE,
    RPM,
    STAGE,
    STRIKES,
    WINDOW,
    blows,
    features,
    impacts,
    noise,
    stage_for,
    turns_at,
)

RELEASED = Path(__file__).parents[1] / "model" / "saved" / "format-1-every-stage.json"
NOISE_DB, PLAIN_DB = 9, 13


def lines(samples, *arguments, **keywords):
    found = features(samples, *arguments, **keywords)
    return {fault: found[f"{fault} line dB"] for fault in FAULTS}


def raised(samples, *arguments, **keywords):
    """The faults whose lines are plain. All others' must be noise."""
    found = lines(samples, *arguments, **keywords)
    assert not [height for height in found.values() if NOISE_DB < height < PLAIN_DB], found
    return {fault for fault, height in found.items() if height >= PLAIN_DB}


def through_load_zone(samples, rpm=RPM):
    return samples * (1 + np.cos(2 * np.pi * turns_at(rpm, len(samples))))


def swelling(order=1.0):
    """Noise that rises and falls smoothly, as imbalance makes it."""
    return noise() * (1 + 0.6 * np.sin(2 * np.pi * order * turns_at(RPM)))


def test_a_fault_in_one_resonance_is_not_averaged_away():
    ringing = signal.sosfilt(
        signal.butter(4, (800, 1400), "bandpass", fs=RATE, output="sos"), blows(ORDERS.bpfo)
    )
    found = features(40 * ringing + noise())
    assert found["outer line dB"] == found["outer line in low bands dB"] > PLAIN_DB
    assert found["outer line dB"] > found["outer line in all bands dB"] + 1.5


@pytest.mark.parametrize(("hertz", "fault"), [(100, "outer"), (120, "outer"), (120, "ball"), (100, "inner")])
def test_mains_spikes_at_a_faults_own_rate_raise_no_line(hertz, fault):
    stage, rpm = stage_for(1000.0, 2100.0), 60 * hertz / STRIKES[fault]
    assert raised(impacts(hertz / 30, strength=20), rpm, stage=stage) == set()


def test_a_fault_is_heard_through_mains_spikes():
    assert raised(impacts(ORDERS.bpfo, strength=14) + 14 * blows(120 / 30)) == {"outer"}


@pytest.mark.parametrize("order", [1, 3, 4, 5])
def test_blades_and_teeth_beside_a_faults_order_raise_no_line(order):
    assert raised(through_load_zone(20 * blows(order)) + noise(), orders=NEAR_SHAFT_LINES) == set()


@pytest.mark.parametrize("teeth", [2, 3, 5, 7])
def test_blows_from_another_shaft_raise_no_line_though_one_of_theirs_is_at_its_order(teeth):
    assert raised(impacts(ORDERS.bpfo / teeth, strength=30)) == set()


def test_stray_knocks_are_bursts_and_no_line():
    knocks = np.bincount(np.random.default_rng(5).integers(0, WINDOW, 9), minlength=WINDOW)
    samples = 80 * signal.lfilter([1], [1, 0, 0.8], knocks) + noise()
    assert raised(samples) == set()
    assert (
        features(samples)["impulsiveness in low bands"]
        > features(noise())["impulsiveness in low bands"] + 0.5
    )


def test_an_inner_races_sidebands_are_no_other_fault():
    samples = through_load_zone(through_load_zone(8 * blows(NEAR_SHAFT_LINES.bpfi))) + noise()
    assert raised(samples, orders=NEAR_SHAFT_LINES) == {"inner"}
    assert features(samples, orders=NEAR_SHAFT_LINES)["inner line sidebands dB"] > PLAIN_DB


def test_two_faults_each_have_their_line():
    assert raised(impacts(ORDERS.bpfo) + through_load_zone(12 * blows(ORDERS.bpfi))) == {"outer", "inner"}


def test_a_cage_that_strikes_has_a_line_but_one_that_only_swells_the_noise_has_none():
    assert raised(impacts(ORDERS.ftf, strength=60)) == {"cage"}
    assert raised(swelling(ORDERS.ftf)) == set()


@pytest.mark.parametrize("fault", STRIKES)
@pytest.mark.parametrize("stated", [0.9, 0.95, 1.06, 1.1])
def test_a_wrong_speed_is_put_right_where_the_signal_shows_the_true_one(fault, stated):
    ringing = 15 * blows(STRIKES[fault])
    samples = through_load_zone(ringing) + noise() if fault == "inner" else ringing + swelling()
    assert raised(samples, RPM * stated) == {fault}
    assert features(samples, RPM * stated)["speed correction"] == pytest.approx(1 / stated - 1, abs=0.004)


@pytest.mark.parametrize("fault", ["outer", "ball"])
@pytest.mark.parametrize("stated", [0.9, 0.93, 1.07, 1.1])
def test_a_wrong_speed_that_the_signal_hides_names_no_other_fault(fault, stated):
    found = features(impacts(STRIKES[fault], strength=20), RPM * stated)
    assert max(found[f"{name} line dB"] for name in FAULTS) < NOISE_DB
    assert found["stray line dB"] > features(noise())["stray line dB"] + 3


def test_wander_is_followed_by_the_shafts_tones():
    rpm = RPM * (1 + 0.012 * np.sin(np.linspace(0, 5, WINDOW)))
    tones = np.sin(2 * np.pi * np.outer(turns_at(rpm), [17, 29, 41, 58, 73, 87])).sum(axis=1)
    samples = impacts(ORDERS.bpfi, rpm, strength=7) + tones / 2
    measured = lines(samples, rpm.astype(np.float32))["inner"]
    deaf = lines(samples, stage=msgspec.structs.replace(STAGE, follows_wander=False))["inner"]
    assert deaf + 3 < lines(samples)["inner"] > measured - 1.5


@pytest.mark.parametrize(
    ("rpm", "window"), [(1800.0, 24000), (600.0, 24000), (6000.0, 60000), (1800.0, 1280)]
)
def test_noise_gives_the_same_line_whatever_the_averaging(rpm, window):
    stage = stage_for(rpm, window=window)
    windows = noise(24 * window).astype(np.float32).reshape(-1, window, 1)
    found = extract([stage], windows, rpm, ORDERS, memory={}).features[:, :3]
    assert 4.5 < found.mean() < 6.5
    assert found.max() < NOISE_DB


def test_a_faint_line_builds_up_over_a_longer_window_in_the_same_memory():
    short, long = (stage_for(6000.0, window=frames) for frames in (12000, 240000))
    draws = [1.7 * blows(ORDERS.bpfo, 6000.0, 240000) + noise(240000, seed) for seed in range(8)]
    brief, patient = (
        np.mean([lines(samples[: stage.window], 6000.0, stage=stage)["outer"] for samples in draws])
        for stage in (short, long)
    )
    assert brief + 1.5 < patient
    assert long.capacity <= 2 * short.capacity


def test_snapshots_of_three_turns_add_up():
    stage, frames = stage_for(RPM, window=1200), 20 * 1200
    windows = (7 * blows(ORDERS.bpfo, frames=frames) + noise(frames)).astype(np.float32).reshape(20, -1, 1)
    alone = extract([stage], windows, RPM, ORDERS).features[:, 0]
    together = extract([stage], windows, RPM, ORDERS, memory={}).features[:, 0]
    assert together[0] == alone[0]
    assert together[-5:].min() > alone.mean() + 3


def test_levels_follow_the_gain_of_their_own_band_and_neither_a_tone_nor_one_knock():
    def levels(samples):
        return np.array([value for name, value in features(samples).items() if "level" in name])

    plain, time = levels(noise()), np.arange(WINDOW)
    np.testing.assert_allclose(levels(10 * noise()) - plain, 20, atol=0.1)
    np.testing.assert_allclose(levels(noise() + np.sin(time)), plain, atol=1)
    np.testing.assert_allclose(levels(noise() + 500 * (time == 9500)), plain, atol=0.5)
    hiss = signal.sosfilt(signal.butter(12, 4400, "highpass", fs=RATE, output="sos"), noise(seed=1))
    assert (levels(noise() + 4 * hiss) - plain > 3).tolist() == [False] * 6 + [True]


def test_bearings_on_geared_shafts_share_one_sensor():
    shafts = Shaft(ORDERS, 1.0), Shaft(NEAR_SHAFT_LINES, 1.37)
    bearings = tuple(Bearing(name, 0, *shaft) for name, shaft in zip("ab", shafts, strict=True))
    stage = stage_for(RPM, 1.37 * RPM).for_machine(Machine(bearings, ("",), RATE, (RPM, RPM)))
    samples = through_load_zone(12 * blows(1.37 * NEAR_SHAFT_LINES.bpfi), 1.37 * RPM) + noise()
    with np.errstate(all="ignore"):  # As in compute_stage: a zone with no tone divides by zero.
        first, second = stage.compute(np.float32([samples]), np.float32([[RPM]]), shafts, None)["features"]
    assert max(first[f"{fault} line dB"] for fault in ("outer", "ball", "cage")) < NOISE_DB
    # The first's inner race lies within 0.1% of a sideband of the second's, which some noise lets through.
    assert max(first["inner line dB"] + 6, PLAIN_DB) < second["inner line dB"]
    assert stage.speed_limits()[1] == pytest.approx(1.15 * RPM)


def test_it_warns_of_combs_that_it_cannot_tell_apart():
    assert STAGE.warnings({"a": Shaft(ORDERS, 1.0), "b": Shaft(ORDERS, 1.7)}) == []
    (geared,) = STAGE.warnings({"a": Shaft(ORDERS, 1.0), "b": Shaft(ORDERS, ORDERS.bpfi / 3)})
    assert "the inner line of a lies at 3 times the speed of b's shaft" in geared
    (locked,) = STAGE.warnings({"": Shaft(Orders(3.002, 5.3, 2.2, 0.38), 1.0)})
    assert "the outer line" in locked and "harmonic 3" in locked
    (blurred,) = stage_for(RPM, window=1200).warnings({"": Shaft(Orders(5.61, 7.39, 3.59, 0.43), 1.0)})
    assert "inner line and the ball line" in blurred and "3 turns" in blurred


def test_the_view_puts_a_line_at_its_mark():
    computed = compute_stage(
        STAGE, np.float32([impacts(ORDERS.bpfi)]), np.float32([[RPM]]), (Shaft(ORDERS, 1.0),)
    )
    view = STAGE.view(computed, RATE, RPM, ORDERS)
    assert view.positions[view.peaks[1]] == pytest.approx(view.marks["inner"][0], abs=0.03)
    assert view.marks["inner sidebands"][:2] == pytest.approx([ORDERS.bpfi - 1, ORDERS.bpfi + 1])


def test_saved_models_keep_their_bits_when_the_table_gains_a_feature(tmp_path, monkeypatch):
    from hil_tests.models import design, model_of

    save_model(model_of([design("envelope", 2048)]), tmp_path / "model.json")
    windows = np.float32(noise(4 * 2048)).reshape(4, 2048, 1)

    def answers():
        results = [
            diagnose_windows(load_model(path), windows, 6000.0)
            for path in (RELEASED, tmp_path / "model.json")
        ]
        return [(one.features.tobytes(), one.outputs.tobytes()) for one in results]

    before, shared = answers(), envelope.Envelope._loudness_features
    monkeypatch.setattr(envelope, "TABLE", (Feature("loudest point"), *envelope.TABLE))
    monkeypatch.setattr(
        envelope.Envelope,
        "_loudness_features",
        lambda self, powers, heights: (
            shared(self, powers, heights) | {"loudest point": heights.max(axis=(0, 1))}
        ),
    )
    assert design("envelope", 2049).names()[0] == "loudest point"
    assert answers() == before


def test_a_released_stage_is_refused_for_a_machine_of_several_bearings():
    machine = Machine((Bearing("a", 0, ORDERS), Bearing("b", 0, ORDERS, 2.0)), ("",), RATE, (RPM, RPM))
    with pytest.raises(InputError, match="train it again"):
        load_model(RELEASED).stages[0].for_machine(machine)
