"""The arithmetic of `runtime.numerics.elementary`, from the locals that macros/math.j2 prepares."""

from collections.abc import Callable

from bearingwatch.codegen.straight_line import StraightLine
from bearingwatch.runtime.numerics import Value, elementary


def _returning(function: Callable[..., Value], *arguments: str) -> str:
    code = StraightLine()
    code.store("return {};", function(*map(code.load, arguments)))
    return str(code)


def log2() -> str:
    return _returning(elementary.log2_of_parts, "exponent", "mantissa", "x")


def sqrt() -> str:
    return _returning(elementary.sqrt_from_guess, "floored", "word.real")


def tanh() -> str:
    return _returning(elementary.tanh_of_clamped, "clamped", "x")
