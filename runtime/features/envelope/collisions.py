"""Which combs a window is too short to tell apart, or lie within each other's slip."""

from collections.abc import Iterator, Mapping
from itertools import combinations

from bearingwatch.runtime.features.envelope.combs import STRUCK
from bearingwatch.runtime.features.envelope.lines import HARMONICS, SLIP
from bearingwatch.runtime.features.view import fault_marks
from bearingwatch.runtime.orders import Shaft


def warnings(shafts_by_name: Mapping[str, Shaft], turns: float) -> list[str]:
    """For the bearings of one sensor, where a spectrum spans so many turns of the stated shaft."""
    lines = [
        (name, fault, fault_marks(one.orders, one.ratio)[fault][0])
        for name, one in shafts_by_name.items()
        for fault in STRUCK
    ]
    return [*_between_faults(lines, turns), *_with_shafts(lines, shafts_by_name, turns)]


def _named(bearing: str, fault: str) -> str:
    return f"the {fault} line of {bearing}" if bearing else f"the {fault} line"


def _between_faults(lines: list[tuple[str, str, float]], turns: float) -> Iterator[str]:
    for (bearing, fault, order), (other_bearing, other_fault, other) in combinations(lines, 2):
        apart = abs(order - other)
        if apart * turns < 1:
            reason = f"which {turns:.3g} turns can't tell apart"
        elif apart < SLIP * max(order, other):
            reason = "closer than slip can move either"
        else:
            continue
        yield (
            f"{_named(bearing, fault)} and {_named(other_bearing, other_fault)} lie at orders "
            f"{order:.4g} and {other:.4g}, {reason}; one fault may be named for the other"
        )


def _with_shafts(
    lines: list[tuple[str, str, float]], shafts_by_name: Mapping[str, Shaft], turns: float
) -> Iterator[str]:
    for bearing, fault, order in lines:
        ratio = shafts_by_name[bearing].ratio
        harmonic = round(order / ratio)
        if HARMONICS * abs(order - harmonic * ratio) * turns < 1:
            yield (
                f"{_named(bearing, fault)} lies at {order / ratio:.4g} times its shaft's speed, which "
                f"{turns * ratio:.3g} turns can't tell from the shaft's harmonic {harmonic}; "
                "that fault may be missed"
            )
