"""Models of a whole machine, and what their classifier may conclude."""

import dataclasses

import msgspec
import numpy as np
import pytest

import bearingwatch
from bearingwatch import InputError, Orders
from bearingwatch.runtime.features.extraction import cut_windows
from bearingwatch.runtime.machine import Bearing, Machine
from bearingwatch.runtime.model.inference import classify, diagnose_windows
from bearingwatch.runtime.orders import FAULTS
from bearingwatch.trainer.scoring.evaluation import score_recordings
from bearingwatch.trainer.simulation.background import background
from bearingwatch.trainer.simulation.fleet import DEFAULT_ORDERS
from bearingwatch.trainer.simulation.life import life
from bearingwatch.trainer.simulation.rotation import Rotation

RATE = 6000.0
BEARINGS = Bearing("motor", 0, DEFAULT_ORDERS), Bearing("fan", 1, Orders.from_geometry(11, 6, 34), 0.73)
MACHINE = Machine(BEARINGS, ("x", "y"), RATE, (1400, 1700), snapshot=1.5)


@pytest.fixture(scope="module")
def model():
    return bearingwatch.train(machine=MACHINE).model


def verdicts_beside(model, addition, rpm=1500.0):
    """The first bearing's, on 20 sound machines with `addition(rotation, sound, rng)` at its sensor."""
    rng, rotation = np.random.default_rng(0), Rotation.at(rpm, model.window, RATE)
    sounds = [background(DEFAULT_ORDERS, rotation, rng)[:, None] for _ in range(20)]
    windows = np.stack([np.hstack([one + addition(rotation, one, rng), one]) for one in sounds])
    return diagnose_windows(model, windows, rpm).each[0]


def test_a_machine_file_alone_gives_a_model_of_its_bearings(model):
    assert (model.machine, model.channels, model.window) == (MACHINE, 2, 9000)
    assert model.speed.low < 1400 < 1700 < model.speed.high
    assert set(model.labels) == {"healthy", *FAULTS}


def test_more_of_a_faults_evidence_never_helps_a_rival(model):
    rng = np.random.default_rng(0)
    features = rng.uniform(0, 25, (500, len(model.features))).astype(np.float32)

    def outputs(rows):
        return model.network.activations(model.scaling.apply(rows))[-1]

    tied = [(index, feature.fault) for index, feature in enumerate(model.features) if feature.fault]
    assert {fault for _, fault in tied} == set(FAULTS)
    for index, fault in tied:
        more = features.copy()
        more[:, index] += 2
        change = (outputs(more) - outputs(features)) * np.where(np.array(model.labels) == fault, 1, -1)
        assert change.min() >= -1e-5


def test_no_fault_is_named_without_its_line(model):
    features = np.random.default_rng(0).uniform(0, 25, (500, len(model.features))).astype(np.float32)
    features[:, [feature.role == "line" for feature in model.features]] = 6.5
    results = classify(model, features, np.zeros((500, 1), np.float32), np.zeros(500, int))
    assert not {model.verdicts[verdict] for verdict in results.verdicts} & set(FAULTS)


def test_two_faults_at_once_are_both_reported(model):
    def both(rotation, sound, rng):
        turns = [
            np.arange(0, rotation.total, 1 / order) for order in (DEFAULT_ORDERS.bpfo, DEFAULT_ORDERS.bpfi)
        ]
        force = sum(rotation.blows(own, np.ones(len(own))) for own in turns)
        return 5 * sound.std() * force[:, None]

    wanted = sum(1 << model.labels.index(fault) for fault in ("inner", "outer"))
    assert np.mean(verdicts_beside(model, both).faults == wanted) >= 0.6


@pytest.mark.parametrize("hertz", [100, 120, 25, None])
def test_spikes_shaft_blows_and_knocks_are_no_fault(model, hertz):
    def blows(rotation, sound, rng):
        frames = np.arange(0, len(sound), RATE / hertz) if hertz else rng.integers(0, len(sound), 6)
        return 6 * sound.std() * np.isin(np.arange(len(sound)), frames.astype(int))[:, None]

    assert sum(model.verdicts[v] in FAULTS for v in verdicts_beside(model, blows).verdicts) <= 1


@pytest.mark.parametrize("colour", ["white", "flicker", "drift"])
@pytest.mark.parametrize("hum", [0, 30])
def test_bare_noise_is_no_machine(model, colour, hum):
    white = np.random.default_rng(0).standard_normal((8, model.window, 2))
    falling = np.linspace(1 / model.window, 1, model.window // 2 + 1)[:, None] ** -0.5
    flicker = np.fft.irfft(np.fft.rfft(white, axis=1) * falling, axis=1)
    noise = {"white": white, "flicker": flicker, "drift": white.cumsum(axis=1)}[colour]
    noise += hum * np.sin(2 * np.pi * 50 / RATE * np.arange(model.window))[:, None]
    assert set(diagnose_windows(model, noise, 1500).each[0].reasons) == {bearingwatch.Reason.NO_MACHINE}


def test_a_simulated_level_sets_no_limit(model):
    usual, loud = (verdicts_beside(model, lambda _, sound, __, g=gain: g * sound) for gain in (0, 1023))
    np.testing.assert_array_equal(usual.verdicts, loud.verdicts)


def test_each_labelled_bearing_of_a_growing_fault_is_scored(model):
    rows = list(life(MACHINE, "inner", 1.5, 20, seed=2))
    scores = score_recordings(model, rows)
    assert {label: sum(row.values()) for label, row in scores.confusion.items()} == {
        "healthy": 20,
        "inner": 10,
    }
    assert scores.recall["inner"] >= 0.8
    assert scores.false_alarms.bearings == 2
    with pytest.raises(InputError, match="which of the machine's bearings is inner"):
        score_recordings(model, [dataclasses.replace(rows[-1], bearing=None)])


def test_a_machine_with_no_geometry_names_no_fault():
    plain = Machine((Bearing("pump"),), ("",), RATE, snapshot=0.5)
    model = bearingwatch.train(machine=plain).model
    rows = list(life(plain, "outer", 0.5, 20, seed=0))
    windows = np.concatenate([cut_windows(row.samples, model.window)[:1] for row in rows])
    said = [model.verdicts[verdict] for verdict in diagnose_windows(model, windows).verdicts]
    assert said[:10] == ["healthy"] * 10
    assert said[-1] == "unknown"


def test_the_commands_take_a_machine_with_its_recordings(cli, tmp_path):
    file = tmp_path / "machine.toml"
    file.write_text(
        'sample_rate = 4000\nrpm = [1000, 1200]\nsnapshot = 1\n[[bearings]]\nname = "a"\npart = "6205"'
    )
    assert cli("simulate", "-o", tmp_path / "life", "--machine", file, "--bearings", 12).returncode == 0
    manifest, output = tmp_path / "life/manifest.csv", tmp_path / "model.json"
    done = cli("train", manifest, "--machine", file, "-o", output)
    assert done.returncode == 0, done.stderr
    assert bearingwatch.evaluate(output, manifest).recall["outer"] >= 0.6


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "a manifest, a machine file, or both"),
        ({"machine": MACHINE, "sample_rate": 5000}, "sets the sample rate to 6000"),
        ({"machine": MACHINE, "window": 10_000}, "shorter than the window"),
        ({"machine": Machine((Bearing("a"),), ("",), RATE), "recipe": "envelope"}, "each bearing's orders"),
        ({"machine": msgspec.structs.replace(MACHINE, snapshot=0.05)}, "turns of the slowest shaft"),
    ],
)
def test_a_machine_that_cannot_be_trained_for_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        bearingwatch.train(**options)
