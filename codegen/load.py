"""The share of a processor's time that a monitor takes, from the instructions that `verify` counted."""

from bearingwatch.codegen.verification.evidence import Evidence
from bearingwatch.runtime.model.model import Model

WITHOUT_FPU = "cortex-m3"
_WITH_FPU = "cortex-m4"
SOFT_FLOAT_INSTRUCTIONS = 20, 35
"""Without a floating-point unit, for each instruction with one. The most are for Welch's method."""
_SOFT_FLOAT_CYCLES = 1.0, 1.4
"""For each instruction without one."""


def cycles_per_instruction(model: Model) -> tuple[float, float]:
    """The range on a Cortex-M4F."""
    lows, highs = zip(*(stage.cycles_per_instruction for stage in model.stages), strict=True)
    return min(lows), max(highs)


def describe_load(model: Model, evidence: Evidence, clock_mhz: float) -> str:
    """Empty unless a Cortex-M4 or M3 was among the targets."""
    counts = {name: of.instructions_per_window for name, of in evidence.targets.items()}
    hard, soft = counts.get(_WITH_FPU), counts.get(WITHOUT_FPU)

    def share(instructions: int, cycles: tuple[float, float]) -> str:
        low, high = (
            100e-6 * instructions * each * model.sample_rate / model.window / clock_mhz for each in cycles
        )
        digits = 1 if high < 10 else 0
        return f"{low:.{digits}f} to {high:.{digits}f}%{', so it may not keep up' if high > 100 else ''}"

    parts = [f"On a Cortex-M4F it takes {share(hard, cycles_per_instruction(model))}."] if hard else []
    if soft:
        parts.append(
            f"With no floating-point unit, on a Cortex-M3, it takes {share(soft, _SOFT_FLOAT_CYCLES)}."
        )
    elif hard:
        low, high = (
            one * each for one, each in zip(SOFT_FLOAT_INSTRUCTIONS, _SOFT_FLOAT_CYCLES, strict=True)
        )
        parts.append(
            f"With no floating-point unit expect {share(hard, (low, high))}; "
            f"--target {WITHOUT_FPU} counts that."
        )
    opening = f"The monitor's share of a core at {clock_mhz:g} MHz is estimated from its instructions."
    return " ".join([opening, *parts]) if parts else ""
