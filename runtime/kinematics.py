"""Checks a bearing's four fault orders against each other.

They follow from three numbers: the count of rolling elements, their diameter over the pitch diameter, and the
contact angle. So most slips of the pen give a set that no bearing has. The orders of a saved model are never
checked, since it must open as it was saved.
"""

import math

from bearingwatch.common.errors import InputError
from bearingwatch.runtime.orders import Orders

_CAGE_AGREES = 0.08
"""Allows for an order rounded to one digit, as 0.4 is."""
_SPIN_AGREES = 1.25
"""Between rounding and the least that a doubled order can be: twice the cosine of a 50 degree angle."""
_DOUBLED = 2.2
_ROUNDING = 0.004
"""How far slip and rounding may move the difference of the race orders, as a share of their sum."""


def require_consistent(orders: Orders) -> Orders:
    """Returns `orders` if some bearing has them, whichever of its rings turns. Else says what is amiss."""
    elements = orders.bpfo + orders.bpfi
    # The element's diameter over the pitch diameter, times the cosine of the contact angle.
    ratio = (orders.bpfi - orders.bpfo) / elements
    if ratio < -_ROUNDING:
        raise InputError(
            f"bpfo is {orders.bpfo:g} and bpfi {orders.bpfi:g}, but the inner race's order is always the "
            "higher, whichever ring turns; they seem to be swapped"
        )
    _check_cage(orders, elements)
    _check_spin(orders, elements, ratio)
    return orders


def _check_cage(orders: Orders, elements: float) -> None:
    inner_turns, outer_turns = orders.bpfo / elements, orders.bpfi / elements
    if all(abs(orders.ftf / cage - 1) > _CAGE_AGREES for cage in (inner_turns, outer_turns)):
        raise InputError(
            f"ftf is {orders.ftf:g}, but bpfo {orders.bpfo:g} and bpfi {orders.bpfi:g} give a cage order of "
            f"{inner_turns:.3f} ({outer_turns:.3f} if the outer ring turns); check all three, which are "
            "multiples of the speed of the bearing's own shaft"
        )


def _check_spin(orders: Orders, elements: float, ratio: float) -> None:
    def fastest(ratio: float) -> float:
        return (1 - ratio**2) / (2 * ratio) if ratio > 0 else math.inf

    races = f"bpfo {orders.bpfo:g} and bpfi {orders.bpfi:g}"
    excess = orders.bsf / fastest(ratio - _ROUNDING)
    if _SPIN_AGREES < excess <= _DOUBLED:
        raise InputError(
            f"bsf is {orders.bsf:g}, about twice the {fastest(ratio):.3f} that {races} allow. Catalogues "
            "often list the rate at which a ball's defect strikes, which is a factor of two above its spin; "
            f"give {orders.bsf / 2:g}"
        )
    if excess > _DOUBLED:
        raise InputError(f"bsf is {orders.bsf:g}, but {races} allow at most {fastest(ratio):.3f}")
    # A slower element is a larger one, and all of them must fit around the pitch circle.
    slowest = (1 - ratio**2) / (2 * math.sin(math.pi / max(elements, 3)))
    if orders.bsf < 0.9 * slowest:
        raise InputError(
            f"bsf is {orders.bsf:g}, but {races} need at least {slowest:.3f}; "
            "if it was halved, it may have been the spin order already"
        )
