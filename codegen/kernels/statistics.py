"""The formulas of the `statistics` stage. `sqrt` names the C function."""

from bearingwatch.codegen.straight_line import StraightLine
from bearingwatch.runtime.features.stages import statistics
from bearingwatch.runtime.features.stages.statistics import SUMS

__all__ = ["SUMS"]


def terms(sqrt: str) -> str:
    """Adds what one `sample` of that `size` gives to the locals named in `SUMS`."""
    code = StraightLine()
    values = statistics.terms(
        code.load("sample"), code.load("size"), code.load("centre"), code.function(sqrt)
    )
    for name, value in zip(SUMS, values, strict=True):
        code.store(f"{name} += {{}};", value)
    return str(code)


def formulas(slots: dict[str, str], sqrt: str) -> str:
    """From the locals named in `SUMS`, now means, to `variance` and the features that have `slots`."""
    code = StraightLine()
    means = [code.load(name) for name in SUMS]
    variance, features = statistics.formulas(
        means, code.load("state->centre"), code.load("state->peak"), code.function(sqrt)
    )
    code.store("const float variance = {};", variance)
    for name, slot in slots.items():
        code.store(f"features[{slot}] = {{}};", features[name])
    return str(code)
