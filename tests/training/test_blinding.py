"""Manifests that must not give a model that is blind to a fault, or a figure that flatters it."""

import dataclasses

import numpy as np
import pytest

import bearingwatch
from bearingwatch import InputError
from bearingwatch.common.progress import SILENT
from bearingwatch.runtime.features.extraction import cut_windows
from bearingwatch.runtime.model.inference import diagnose_windows
from bearingwatch.runtime.orders import FAULTS
from bearingwatch.trainer.scoring.evaluation import score_recordings
from bearingwatch.trainer.scoring.scores import Outcome, Scores
from bearingwatch.trainer.simulation.background import background
from bearingwatch.trainer.simulation.condition import Source, ringing
from bearingwatch.trainer.simulation.fleet import DEFAULT_ORDERS
from bearingwatch.trainer.simulation.rotation import Rotation
from bearingwatch.trainer.training.reading import read

RATE, RPM, WINDOW = 4000.0, 1200.0, 4000
ONE_FIT = {"base": "envelope", "window": WINDOW, "holdout": {"refit": False}}


def rig(label, seed, fault=None, sensors=1, windows=3):
    """A simulated machine that passes for a recorded one. Only its first sensor hears the fault."""
    rng, rotation = np.random.default_rng(seed), Rotation.at(RPM, windows * WINDOW, RATE)
    samples = np.column_stack([background(DEFAULT_ORDERS, rotation, rng) for _ in range(sensors)])
    if fault:
        samples[:, :1] += 3 * ringing(fault, 29, Source(DEFAULT_ORDERS, rotation), samples[:, :1], rng)
    return bearingwatch.Recording(
        samples, RATE, label, f"row {seed}", rpm=RPM, orders=DEFAULT_ORDERS, bearing=f"b{seed}"
    )


def trained(recordings, **keys):
    return bearingwatch.train(recordings, recipe=bearingwatch.recipe_from(ONE_FIT | keys))


def recall(model, fault, sensors=1):
    recordings = [rig(fault, seed, fault, sensors) for seed in range(100, 110)]
    return score_recordings(model, recordings).recall[fault]


@pytest.fixture(scope="module")
def sound():
    return [rig("healthy", seed) for seed in range(8)]


@pytest.fixture(scope="module")
def with_outer(sound):
    faulty = [rig("outer", seed, "outer") for seed in range(20, 24)]
    return trained([*sound[1:], dataclasses.replace(sound[0], label="OK"), *faulty])


@pytest.mark.parametrize("labels", [("healthy", "OK"), ("good", "Normal", "good"), ("ok|inner", "good|ok")])
def test_the_spellings_of_healthy_are_one_label(tone, labels):
    rows = read([tone(label, 0, frequency=0.1) for label in labels], None, SILENT)
    assert len({state for row in rows for state in row.label.split("|")} - {"inner"}) == 1


@pytest.mark.parametrize(
    "label",
    [
        "healty",
        "helathy",
        "hlthy",
        "Heathly",
        "health",
        "norml",
        "healthy2",
        "baseline",
        "no fault",
        "OK (new)",
    ],
)
def test_a_label_that_was_meant_as_healthy_is_refused(tone, label):
    with pytest.raises(InputError, match="looks like a sound bearing's"):
        bearingwatch.train([tone("healthy", 0), tone(label, 1, frequency=0.05)])


@pytest.mark.parametrize(
    "label",
    ["unhealthy", "not ok", "NOK", "abnormal", "no good", "outer, normal load", "OR", "heavy", "gear"],
)
def test_a_label_that_means_a_fault_is_kept(tone, label):
    assert read([tone("healthy", 0), tone(label, 1, frequency=0.1)], None, SILENT)[1].label == label


def test_one_odd_label_among_healthy_rows_does_not_stop_the_planting(tone, quick):
    rows = [tone(label, n, frequency=0.05) for n, label in enumerate(["healthy"] * 4 + ["gesund"])]
    assert "fault" in bearingwatch.train(rows, recipe=quick(holdout={"refit": False})).model.labels


def test_recordings_of_one_fault_cost_no_other(with_outer):
    assert set(with_outer.model.labels) == {"healthy", *FAULTS}
    assert recall(with_outer.model, "inner") >= 0.8


def test_beside_real_faults_only_real_recordings_are_scored(with_outer):
    assert list(with_outer.held_out.recall) == ["healthy", "outer"]
    assert "simulation alone: inner, ball, cage" in with_outer.summary()


def test_a_fault_under_the_users_own_name_gets_no_planted_rival(sound):
    model = trained([*sound, *(rig("spall", seed, "outer") for seed in range(20, 26))]).model
    assert set(model.labels) == {"healthy", "spall", "inner", "ball", "cage"}


def test_a_fault_that_one_sensor_of_three_hears_is_found():
    model = trained([rig("healthy", seed, sensors=3) for seed in range(8)]).model
    assert recall(model, "outer", sensors=3) >= 0.8


@pytest.mark.parametrize("speed", [RPM, None])
def test_spectrum_names_no_planted_fault(sound, quick, speed):
    hosts = [dataclasses.replace(one, rpm=speed) for one in sound]
    assert bearingwatch.train(hosts, recipe=quick(window=2048)).model.labels == ("healthy", "fault")


@pytest.mark.parametrize("gain", [100, 0.01])
def test_a_level_40_db_from_the_recorded_ones_is_never_healthy(with_outer, sound, gain):
    model = with_outer.model
    windows = cut_windows(np.concatenate([one.samples for one in sound]), WINDOW)
    usual, scaled = (diagnose_windows(model, windows * one, RPM).verdicts for one in (1, gain))
    assert np.mean(usual == model.verdicts.index("healthy")) > 0.8
    assert model.verdicts.index("healthy") not in scaled


def test_the_figure_pools_every_bearing_whatever_the_seed(tone, quick):
    rows = [tone(label, n, bearing=f"{label}{n}") for label in ("healthy", "inner") for n in range(3)]
    # One sound bearing in four passes for a faulty one.
    rows.append(tone("healthy", 3, bearing="odd", frequency=0.2))
    recipe = quick(trainer={"method": "lda"}, unknown={"enabled": False})
    for seed in range(3):
        alarms = bearingwatch.train(rows, recipe=recipe, seed=seed).held_out.false_alarms
        assert (alarms.bearings, alarms.healthy_windows) == (4, 32)
        assert 0.25 <= alarms.rate < 0.35


def test_the_bound_holds_where_false_alarms_come_bearing_by_bearing():
    rng, true_rate = np.random.default_rng(0), 0.3
    bounds = [
        Scores.count(
            [
                Outcome("healthy", "outer" if noisy else "healthy", str(bearing))
                for bearing, noisy in enumerate(rng.random(4) < true_rate)
                for _ in range(20)
            ],
            1.0,
            "",
        ).false_alarms.upper_bound
        for _ in range(100)
    ]
    assert np.mean(np.array(bounds) >= true_rate) >= 0.95


def test_real_outer_faults_leave_real_inner_ones_found(data):
    rows = bearingwatch.load_recordings(data / "adi/all.csv")
    recipe = bearingwatch.recipe_from({"base": "envelope", "holdout": {"refit": False}})
    model = bearingwatch.train(
        [row for row in rows if row.label in ("healthy", "outer")], recipe=recipe
    ).model
    assert score_recordings(model, [row for row in rows if row.label == "inner"]).recall["inner"] >= 0.9
