"""Instruction counts on the emulated Cortex-M4F are exact, so they guard the speed where timings could not.

Each ceiling is about 2% above the count under Debian 12's GCC.
"""

import pytest

from bearingwatch.codegen.generation import generate
from bearingwatch.codegen.load import SOFT_FLOAT_INSTRUCTIONS, cycles_per_instruction
from bearingwatch.codegen.verification import verify
from bearingwatch.codegen.verification.vectors.script import ordinary_signal
from bearingwatch.codegen.verification.vectors.windows import window_vectors
from workloads.measuring import Build, run_monitor, run_ours
from workloads.standard import W1, W2, default_stage, model_around, vibration


@pytest.fixture(autouse=True)
def _tools(need):
    need("arm-none-eabi-gcc", "qemu-system-arm")


@pytest.mark.parametrize(
    ("stage", "source", "ceiling"),
    [(W1, "our_welch.c", 272_000), (W2, "our_welch.c", 937_000), (W1, "our_network.c", 3_520)],
    ids=["W1", "W2", "N1"],
)
def test_the_benchmark_workloads(stage, source, ceiling):
    assert (
        run_ours(model_around(stage), source, vibration(stage.window).tobytes()).cost.instructions <= ceiling
    )


@pytest.mark.parametrize(
    ("kind", "chunk", "ceiling"),
    [
        ("peaks", 4096, 289_000),
        ("peaks", 1, 951_000),
        ("spectrum", 64, 294_000),
        ("statistics", 64, 188_000),
        ("envelope", 64, 3_890_000),
    ],
)
def test_whole_monitors(kind, chunk, ceiling):
    model = model_around(default_stage(kind))
    cost, (fewest, most) = run_monitor(model, chunk).cost, cycles_per_instruction(model)
    assert cost.instructions <= ceiling
    # What `build` estimates the share of a core from. It is of long pushes.
    assert chunk == 1 or fewest <= cost.low / cost.instructions < cost.high / cost.instructions <= most


@pytest.mark.parametrize(("stage", "ceiling"), [(W1, 101_700), (W2, 326_700)], ids=["W1", "W2"])
def test_helium(stage, ceiling):
    given = vibration(stage.window).tobytes()
    assert (
        run_ours(model_around(stage), "our_welch.c", given, on=Build("cortex-m55")).cost.instructions
        <= ceiling
    )


@pytest.mark.matrix
@pytest.mark.parametrize("kind", ["peaks", "spectrum", "statistics", "envelope"])
def test_the_estimate_for_a_core_with_no_fpu(kind, tmp_path, monkeypatch):
    generated = generate(model_around(default_stage(kind)), tmp_path)
    one_window = list(window_vectors(generated.model, [ordinary_signal(generated.model)]))
    monkeypatch.setattr(verify, "all_vectors", lambda *_: [one_window])
    evidence = verify.verify(generated.folder, targets=["cortex-m4", "cortex-m3"])
    hard, soft = (target.instructions_per_window for target in evidence.targets.values())
    assert SOFT_FLOAT_INSTRUCTIONS[0] <= soft / hard <= SOFT_FLOAT_INSTRUCTIONS[1]
