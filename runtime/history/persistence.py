"""Follows a bearing's verdicts: whether faults, doubts or sensor trouble persist."""

from enum import IntEnum

import numpy as np

from bearingwatch.common.arrays import Floats
from bearingwatch.runtime.history import memory as flag
from bearingwatch.runtime.history.evidence import Limits
from bearingwatch.runtime.history.memory import ZERO, Memory
from bearingwatch.runtime.model.verdicts import INVALID

# The log-likelihood ratio between faults in one window of three and in one of fifty.
FAULT_EVIDENCE = np.float32(2.81)
HEALTHY_EVIDENCE = np.float32(-0.385)
FAR_DECIBELS = np.float32(15)


class Kind(IntEnum):
    """What a window counts as."""

    SOUND = 0
    FAULT = 1
    DOUBTFUL = 2
    SEVERE = 3
    """Like nothing in training, as the worst faults are."""
    HEARD = 4
    BROKEN = 5
    CLIPPED = 6
    BLIND = 7
    """Shows no machine."""


def check_levels(memory: Memory, kind: Kind, levels: Floats) -> Kind:
    """Notes the levels that lead up to an alarm. During one, a healthy window far from them is doubtful."""
    alarmed = memory.flags & flag.FAULTY
    settled = alarmed and memory.flags & flag.HAS_FAULT_LEVELS
    if kind == Kind.SOUND and settled:
        distances = np.minimum(np.abs(levels - memory.sound_levels), np.abs(levels - memory.fault_levels))
        return Kind.DOUBTFUL if (distances > FAR_DECIBELS).any() else kind
    if kind == Kind.SOUND and not alarmed:
        memory.sound_levels = levels
    if kind == Kind.FAULT and not settled:
        memory.fault_levels = levels
        memory.flags |= flag.HAS_FAULT_LEVELS
    return kind


def persists(limits: Limits, recent: int) -> bool:
    return recent.bit_count() >= limits.settings.raise_count


def count(limits: Limits, memory: Memory, kind: Kind, verdict: int) -> None:
    span, clear_count = (1 << limits.settings.span) - 1, limits.settings.clear_count
    memory.faults = (memory.faults << 1 | (kind == Kind.FAULT)) & span
    memory.unknowns = (memory.unknowns << 1 | (kind in (Kind.DOUBTFUL, Kind.SEVERE))) & span
    memory.invalids = (memory.invalids << 1 | (kind >= Kind.BROKEN)) & span
    memory.severe = (memory.severe << 1 | (kind in (Kind.SEVERE, Kind.CLIPPED))) & span
    memory.heard = (memory.heard << 1 | (kind == Kind.HEARD)) & span
    memory.healthy_run = min(memory.healthy_run + 1, clear_count) if kind == Kind.SOUND else 0
    if kind == Kind.FAULT:
        memory.verdict = verdict
    _weigh_verdict(limits, memory, kind)
    _update_flags(limits, memory, kind)


def _weigh_verdict(limits: Limits, memory: Memory, kind: Kind) -> None:
    if kind == Kind.FAULT:
        # Never sooner than `raise_count` faults would be.
        most = limits.threshold / np.float32(2 * limits.settings.raise_count)
        memory.intermittent = min(memory.intermittent + min(FAULT_EVIDENCE, most), limits.threshold)
    elif kind == Kind.SOUND:
        memory.intermittent = max(ZERO, memory.intermittent + HEALTHY_EVIDENCE)


def _update_flags(limits: Limits, memory: Memory, kind: Kind) -> None:
    flags = memory.flags & ~flag.BLIND
    flags |= flag.SEEN_HEALTHY * (kind == Kind.SOUND) | flag.BLIND * (kind == Kind.BLIND)
    if memory.intermittent + memory.intermittent >= limits.threshold:
        flags |= flag.SUSPECT
    # The worst faults clip or look like nothing in training, so beside a fault those count toward it.
    if memory.intermittent >= limits.threshold or (
        memory.faults and persists(limits, memory.faults | memory.severe)
    ):
        flags |= flag.FAULTY
    if memory.healthy_run == limits.settings.clear_count:
        flags &= ~(flag.FAULTY | flag.SUSPECT)
        memory.verdict, memory.intermittent = INVALID, ZERO
    troubled = persists(limits, memory.faults | memory.unknowns | memory.invalids | memory.heard)
    followed = {
        flag.UNFAMILIAR: memory.unknowns,
        flag.UNMONITORED: memory.invalids,
        flag.HEARING: memory.heard,
    }
    for bit, recent in followed.items():
        if not recent:
            flags &= ~bit
        elif troubled:
            flags |= bit
    memory.flags = flags


def follow_trend(limits: Limits, memory: Memory, health: np.float32, may_rise: bool) -> None:
    """A window with no diagnosis is no evidence of recovery."""
    if not memory.flags & flag.HAS_TREND:
        memory.trend = health
        memory.flags |= flag.HAS_TREND
    elif may_rise or health < memory.trend:
        memory.trend += (health - memory.trend) * np.float32(limits.settings.smoothing)
