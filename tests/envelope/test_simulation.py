"""The simulator's physics, checked with SciPy, and the files that it writes."""

import numpy as np
import pytest
from scipy import signal

import bearingwatch
from bearingwatch.common.errors import InputError
from bearingwatch.runtime.orders import Orders
from bearingwatch.runtime.recording import Recording
from bearingwatch.trainer.simulation import plant_faults
from bearingwatch.trainer.simulation.faults import draw_defect
from bearingwatch.trainer.simulation.fleet import DEFAULT_ORDERS, Fleet
from bearingwatch.trainer.simulation.rotation import Rotation

SMALL = {"bearings": 12, "duration": 0.2}


def test_geometry_gives_the_published_orders_of_a_6205():
    published = (3.5848, 5.4152, 4.7135 / 2, 0.39828)
    found = DEFAULT_ORDERS.bpfo, DEFAULT_ORDERS.bpfi, DEFAULT_ORDERS.bsf, DEFAULT_ORDERS.ftf
    np.testing.assert_allclose(found, published, rtol=3e-4)


@pytest.mark.parametrize(("fault", "order"), [("outer", 3.5848), ("inner", 5.4152), ("ball", 4.7135)])
def test_impacts_follow_the_shaft_through_a_run_up(fault, order):
    shaft = Rotation.at(np.linspace(1200, 2400, 24000), 24000, 12000)
    total = 0
    for seed in range(30):
        energy = draw_defect(fault, DEFAULT_ORDERS, shaft, np.random.default_rng(seed)).force ** 2
        by_angle, _ = np.histogram(shaft.turns, 59 * 32, (0, 59), weights=np.sqrt(energy))
        orders, power = signal.periodogram(by_angle, 32)
        total = total + power / power.sum()
    searched = (orders > 2.5) & (orders < 6.5)
    assert orders[searched][total[searched].argmax()] == pytest.approx(order, rel=0.015)


def test_every_machine_has_bands_of_unequal_level_as_real_ones_do():
    for recording in Fleet(bearings=120, duration=1).recordings():
        levels = 10 * np.log10(signal.welch(recording.samples[:, 0], nperseg=512)[1])
        medians = [np.median(levels[start : start + 32]) for start in np.linspace(8, 198, 12, dtype=int)]
        assert np.ptp(medians) > 4.4


def test_a_seed_fixes_the_files_and_they_load_as_written(tmp_path):
    first, again, other = (
        bearingwatch.load_recordings(bearingwatch.simulate(tmp_path / name, seed=seed, **SMALL))
        for name, seed in (("first", 1), ("again", 1), ("other", 2))
    )
    for loaded, repeated, different, made in zip(
        first, again, other, Fleet(**SMALL).recordings(1), strict=True
    ):
        np.testing.assert_array_equal(loaded.samples, made.samples)
        np.testing.assert_array_equal(loaded.samples, repeated.samples)
        assert not np.array_equal(loaded.samples, different.samples)
        assert (loaded.rpm, loaded.orders, loaded.cells["source"]) == (made.rpm, DEFAULT_ORDERS, "synthetic")
    assert len({one.bearing for one in first}) == 12
    assert {one.label for one in first} == {"healthy", "inner", "outer", "ball", "cage"}
    assert {one.rpm for one in first} == {1500, 2100}


def test_the_command_writes_a_run_up_with_a_speed_channel(cli, tmp_path):
    options = "--geometry 8,7,30,15 --rpm 900:1200 --sample-rate 8000 --duration 6 --bearings 5 --run-up"
    done = cli("simulate", "-o", tmp_path, *options.split())
    first = bearingwatch.load_recordings(tmp_path / "manifest.csv")[0]
    assert done.returncode == 0
    assert "synthetic" in done.stdout
    assert (first.orders, first.samples.shape) == (Orders.from_geometry(8, 7, 30, 15), (48000, 1))
    assert (first.rpm[0], first.rpm[-1]) == (900, 1200)


def test_it_replaces_its_own_files_and_nobody_elses(tmp_path):
    bearingwatch.simulate(tmp_path / "ours", **SMALL)
    bearingwatch.simulate(tmp_path / "ours", bearings=5, duration=0.2)
    assert len(list((tmp_path / "ours").glob("*.npz"))) == 5
    (tmp_path / "manifest.csv").write_text("mine")
    with pytest.raises(InputError, match=r"manifest\.csv"):
        bearingwatch.simulate(tmp_path, **SMALL)
    assert (tmp_path / "manifest.csv").read_text() == "mine"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rpm": (2000, 1000)}, "highest speed"),
        ({"rpm": (float("nan"), 1000)}, "lowest speed"),
        ({"rpm": (30000, 30000)}, "sample rate of at least"),
        ({"duration": 1e9}, "duration"),
        ({"duration": 600}, "total number"),
        ({"seed": -1}, "seed"),
        ({"healthy": "some.csv", "duration": 1}, "cannot be set"),
    ],
)
def test_bad_settings_are_refused_before_anything_is_written(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        bearingwatch.simulate(tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def test_faults_are_planted_in_the_healthy_rows_of_a_manifest(tmp_path):
    hosts = bearingwatch.simulate(tmp_path / "hosts", sample_rate=4000, **SMALL)
    planted = bearingwatch.load_recordings(bearingwatch.simulate(tmp_path / "planted", healthy=hosts))
    healthy = {one.bearing: one for one in bearingwatch.load_recordings(hosts) if one.label == "healthy"}
    assert {one.label for one in planted} == {"healthy", "inner", "outer", "ball", "cage"}
    for one in planted:
        host = healthy[one.bearing]
        assert (one.sample_rate, one.rpm, one.orders) == (4000, host.rpm, host.orders)
        assert one.label == "healthy" or not np.array_equal(one.samples, host.samples)


def test_planting_bears_dead_channels_gaps_and_a_standing_shaft():
    samples = np.random.default_rng(0).standard_normal((100_000, 2)).astype(np.float32)
    samples[:, 1], samples[60_000, 0] = 1, np.nan
    rpm = np.where(np.arange(100_000) < 20_000, 0, 6000).astype(np.float32)
    rpm[5] = np.nan
    host = Recording(samples, 2000, "good", "test", rpm=rpm, orders=DEFAULT_ORDERS)
    copies = plant_faults([host])
    assert {one.label for one in copies} == {"good", "inner", "outer", "ball", "cage"}
    assert len(copies) <= 25
    for one in copies:
        assert (one.samples[:, 1] == 1).all()
        assert np.isnan(one.samples).sum() == 1


def test_planting_needs_speed_and_orders():
    with pytest.raises(InputError, match="row 3"):
        plant_faults([Recording(np.zeros((9, 1), np.float32), 1000, "healthy", "row 3")])
