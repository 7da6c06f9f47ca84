"""The host's vector kernels and threads give the specification's bits."""

import msgspec
import numpy as np
import pytest

from bearingwatch.codegen.compiled import CompiledModel
from bearingwatch.codegen.workloads import RPM, default_stage, model_around, outer_race_fault, vibration
from bearingwatch.runtime.model import inference
from bearingwatch.runtime.model.screening import SensorLimits


@pytest.mark.parametrize("kind", ["peaks", "spectrum"])
def test_ties_and_plateaus_in_lanes(kind, need):
    need("cc")
    model = model_around(default_stage(kind))
    probes = np.stack(list(model.stages[0].probes(RPM, None).values()))
    windows = np.concatenate([probes, vibration(15 * model.window).reshape(15, -1)])
    model = msgspec.structs.replace(model, sensor=SensorLimits(1, *[model.window + 1] * 3))
    wanted = inference.diagnose_windows(model, windows)

    assert wanted.features[: len(probes)].any(axis=1).sum() >= 3
    assert CompiledModel(model).diagnose_windows(windows).features.tobytes() == wanted.features.tobytes()


def test_threads_change_no_bit(need, monkeypatch):
    need("cc")
    model = model_around(default_stage("envelope"))
    windows = outer_race_fault(70 * model.window).reshape(70, -1)
    speeds, dropped = np.linspace(0.96 * RPM, 1.04 * RPM, 70, dtype=np.float32), np.arange(70) % 9 == 0
    wanted = inference.diagnose_windows(model, windows, speeds, dropped=dropped)
    for threads in ("1", "3"):
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        got = CompiledModel(model).diagnose_windows(windows, speeds, dropped=dropped)
        assert (got.features.tobytes(), got.reasons.tolist()) == (
            wanted.features.tobytes(),
            wanted.reasons.tolist(),
        )
