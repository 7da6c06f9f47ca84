"""The kernels of `runtime.numerics.periodogram`. `real` is the C type of a sample."""

from collections.abc import Sequence

from bearingwatch.codegen.kernels.fourier import load_complex, store_complex
from bearingwatch.codegen.straight_line import StraightLine
from bearingwatch.common.arrays import Integers
from bearingwatch.runtime.features.welch import Welch
from bearingwatch.runtime.numerics.butterflies import power
from bearingwatch.runtime.numerics.periodogram import SHARED_ROWS, FftPlan, Pass, column_dft, twiddled_dft
from bearingwatch.runtime.numerics.pieces import Loop, Stretch

_LARGEST_RADIX_HELD = 8

__all__ = ["SHARED_ROWS"]


def column(welch: Welch, height: int, real: str) -> str:
    """Pass 1 on `height` samples at `x`, weighted from `rising` and `falling`, to `cell` and `shared`."""
    code, plan, values = StraightLine(real), welch.plan, []
    for j in range(height):
        at = j * plan.columns
        sample = code.load(f"x[{at}u]", f"x{j}")
        mirrored = f"falling[{(height - 1 - j) * plan.columns}u]"
        weight = code.load(f"rising[{at}u]" if at < welch.stored_weights else mirrored, f"w{j}", "float")
        if welch.remove_mean:
            sample = sample - code.load("pivot")
        if welch.mean == "corrected":
            code.add_to(f"stacked[{at}u]", f"sum{j}", sample)
        values.append(sample * weight)
    for row, value in enumerate(column_dft(values, plan.radices[0], plan.centre)):
        at = 2 * row * plan.columns
        if row < SHARED_ROWS:
            code.store(f"shared[{at}u] = {{}};", value[0])
        else:
            store_complex(code, "cell", at, value)
    return str(code)


def holds_twiddles(step: Pass) -> bool:
    """Whether a block's twiddles stay in locals from one butterfly to the next."""
    return step.stride > 1 and step.radix <= _LARGEST_RADIX_HELD


def butterfly(step: Pass, real: str) -> str:
    """A later pass: in place in `z`, or for the last, added to `power`."""
    code = StraightLine(real)
    values = [load_complex(code, "z", 2 * n * step.stride, n) for n in range(step.radix)]
    twiddles = [
        (code.load(f"c{d + 1}"), code.load(f"s{d + 1}"))
        if holds_twiddles(step)
        else (
            code.load(f"turn[{2 * d}u]", f"c{d + 1}", "float"),
            code.load(f"turn[{2 * d + 1}u]", f"s{d + 1}", "float"),
        )
        for d in range(step.radix // 2)
    ]
    for n, value in enumerate(twiddled_dft(values, twiddles)):
        if step.stride == 1:
            code.add_to(f"power[{n}u]", f"p{n}", power(value))
        else:
            store_complex(code, "z", 2 * n * step.stride, value)
    return str(code)


def lowest_bins(plan: FftPlan) -> Integers:
    """Of each block of the last pass."""
    return plan.block_frequencies(len(plan.radices) - 1)


def fold(plan: FftPlan, assign: str, real: str) -> str:
    """One block of `power`, scaled, to its bins: half are counted from `positive`, half from `negative`."""
    code, radix = StraightLine(real), plan.radices[-1]
    spacing, scale = plan.nfft // radix, code.load("scale")
    for n in range(radix):
        place = f"positive[{n * spacing}u]" if 2 * n < radix else f"negative[{(radix - 1 - n) * spacing}u]"
        code.store(f"{place} {assign} {{}};", code.load(f"power[{n}u]", f"p{n}") * scale)
    return str(code)


def in_one_piece(loops: Sequence[Loop]) -> list[list[Stretch]]:
    """For the workstation, which has no deadlines."""
    return [[Stretch(name, variant, 0, len(costs)) for name, costs, variant in loops if costs]]
