"""The envelope stage in C: equal to Python at every size, and within its budgets."""

import msgspec
import pytest

import bearingwatch
from bearingwatch.codegen.generation import generate
from bearingwatch.codegen.verification.verify import verify
from bearingwatch.runtime.features.stages.envelope import Envelope
from bearingwatch.runtime.model.screening import SpeedRange
from bearingwatch.runtime.orders import Orders
from bearingwatch.trainer.simulation.fleet import Fleet

from . import models

SIZES = [(1024, 512), (3000, 4096), (5555, 2048), (9999, 8192), (30011, 16384)]


@pytest.mark.parametrize(
    ("window", "capacity"), [SIZES[0], *(pytest.param(*size, marks=pytest.mark.matrix) for size in SIZES[1:])]
)
def test_c_equals_python_through_run_ups(window, capacity, tmp_path, need):
    need("cc")
    stage = Envelope(window, models.RATE, capacity, 6900.0, 0.04)
    model = msgspec.structs.replace(models.model_of([stage]), speed=SpeedRange(4000, 6900, 0.25))
    fleet = Fleet(models.ORDERS, (5000, 6900), models.RATE, window / models.RATE, bearings=5, run_up=True)
    evidence = verify(generate(model, tmp_path).folder, list(fleet.recordings()), targets=["host"])
    assert evidence.ok, evidence.summary()


@pytest.mark.matrix
def test_a_simulated_turbine_builds_and_verifies(cli, tmp_path, target):
    target("cortex-m4")
    turbine = Orders.from_geometry(elements=14, element_diameter=9.5, pitch_diameter=62, contact_angle=25)
    manifest = bearingwatch.simulate(
        tmp_path / "data", orders=turbine, rpm=(30_000, 30_000), sample_rate=102_400, bearings=400
    )
    assert cli("build", manifest, "-o", tmp_path / "out").returncode == 0
    assert cli("verify", tmp_path / "out", "--target", "host", "--target", "cortex-m4").returncode == 0
    unseen = bearingwatch.simulate(
        tmp_path / "unseen", orders=turbine, rpm=(29_000, 31_000), sample_rate=102_400, bearings=100, seed=1
    )
    assert bearingwatch.evaluate(tmp_path / "out" / "model.json", unseen).balanced_accuracy > 0.7
