"""Which bearing explains the evidence. Vibration weakens as it travels, and keeps its frequency."""

import numpy as np

from bearingwatch.runtime.history import memory as flag
from bearingwatch.runtime.history.evidence import Growth
from bearingwatch.runtime.history.memory import ZERO, Memory
from bearingwatch.runtime.history.plan import Plan

ADVANTAGE = np.float32(6)
"""Decibels by which a neighbour must overtake a bearing that is already known to be damaged."""
STRONG = np.float32(15)
LEAST_LOSS = np.float32(3)
"""A rise of STRONG decibels is a fault of its own, unless its supposed source has risen this much more."""
DISTINCT = np.float32(8)
"""A line at another frequency is a side effect of one that has risen this much more."""


def source_of(plan: Plan, memories: list[Memory], growths: list[Growth], bearing: int) -> int:
    """One more than the index of the strongest bearing that explains this one's evidence, or 0."""
    own = memories[bearing]
    if own.flags & flag.LATCHED or not (own.changed or own.flags & flag.HEARING):
        return 0
    source, strongest = 0, ZERO
    for other, (memory, growth) in enumerate(zip(memories, growths, strict=True)):
        if other == bearing:
            continue
        if own.changed:
            explains = _is_active(memory) and _explains(plan, bearing, other, growths, memory)
        else:
            # With no rise to compare, the windows' verdicts have already said whose line it is.
            explains = memory.faults.bit_count() > own.faults.bit_count()
        if explains and (not source or growth.strength > strongest):
            source, strongest = other + 1, growth.strength
    return source


def _is_active(memory: Memory) -> bool:
    return bool(memory.changed or memory.flags & flag.LATCHED)


def _explains(plan: Plan, bearing: int, other: int, growths: list[Growth], memory: Memory) -> bool:
    own, theirs = growths[bearing], growths[other]
    advantage = ADVANTAGE if memory.flags & flag.LATCHED else ZERO
    if own.strength >= STRONG:
        advantage = -LEAST_LOSS
    if own.line is None:
        return bool(theirs.level_rise + (advantage if theirs.line is None else ADVANTAGE) > own.level_rise)
    if theirs.line is None:
        # Spreading damage buries its own line in noise, while farther off the line still shows.
        return bool(theirs.level_rise > own.strength)
    if plan.collisions[bearing, other, plan.line_faults[own.line], plan.line_faults[theirs.line]]:
        return bool(theirs.strength + advantage > own.strength)
    return bool(theirs.line_rise > own.line_rise + DISTINCT and theirs.strength > own.strength)
