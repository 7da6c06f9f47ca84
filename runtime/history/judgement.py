"""Takes one window into every bearing's memory, and says what the memories mean."""

from typing import NamedTuple

import numpy as np

from bearingwatch.common.arrays import Floats
from bearingwatch.runtime.history import attribution, baseline, evidence, persistence
from bearingwatch.runtime.history import memory as flag
from bearingwatch.runtime.history.conditions import Baseline, Condition
from bearingwatch.runtime.history.evidence import Growth, Limits
from bearingwatch.runtime.history.memory import ZERO, Memory
from bearingwatch.runtime.history.persistence import Kind
from bearingwatch.runtime.history.plan import Plan
from bearingwatch.runtime.model.health import HALF_HEALTH_DECIBELS
from bearingwatch.runtime.model.verdicts import FIRST_LABEL, INVALID, Reason

PLAIN_DECIBELS = np.float32(12)
"""A line this high is never normal. Noise gives 6, and sound bearings have lower lines of their own."""
GROSS_DECIBELS = np.float32(15)
"""One this high is not even learned. Between the two, a bearing is in caution and its growth is watched."""
MAX_DECIBELS = np.float32(1000)
"""No finite float32 signal has a level beyond this."""
LEARNED_PER_STRANGE = 20
"""A machine that was `unknown` more often than this in commissioning is so by nature."""
LEAST_TREND = np.float32(0.01)
FINGERPRINT_FACTOR = 0x9E3779B1
"""Odd, with mixed bits, so that changes in two numbers do not cancel."""
ONE = np.float32(1)


class Window(NamedTuple):
    """One bearing's result."""

    verdict: int
    reason: int
    health: np.float32
    rpm: np.float32
    feature: np.float32
    """The first, which tells windows apart where there is only one indicator."""
    values: Floats
    levels: Floats


def take(plan: Plan, limits: Limits, memories: list[Memory], windows: list[Window], learning: bool) -> None:
    for memory, window in zip(memories, windows, strict=True):
        _take_one(plan, limits, memory, window, learning)
    growths = [Growth.of(plan, memory) for memory in memories]
    for bearing, memory in enumerate(memories):
        memory.source = attribution.source_of(plan, memories, growths, bearing)
    for memory, growth in zip(memories, growths, strict=True):
        _conclude(plan, limits, memory, growth)


def _take_one(plan: Plan, limits: Limits, memory: Memory, window: Window, learning: bool) -> None:
    kind = _kind_of(plan, window)
    finite = bool((np.abs(window.values) <= MAX_DECIBELS).all())
    height = _height(plan, window, finite) if kind == Kind.FAULT else ZERO
    usable = kind < Kind.BROKEN and finite
    if usable and _repeats(memory, window):
        usable, kind = False, Kind.FAULT if kind == Kind.FAULT else Kind.BLIND
    memory.regime = 0
    if learning and not memory.flags & flag.LATCHED:
        _offer(plan, memory, window, kind if usable else Kind.BROKEN, height)
    if baseline.status(memory) == Baseline.LEARNED:
        if usable and not learning:
            kind = _compare(plan, limits, memory, window, kind)
        if kind < Kind.BROKEN and height < PLAIN_DECIBELS:
            kind = _beside_baseline(memory, kind, known=learning or memory.regime != 0)
    elif usable:
        kind = persistence.check_levels(memory, kind, window.levels)
    persistence.count(limits, memory, kind, window.verdict)
    if kind not in (Kind.BROKEN, Kind.BLIND):
        persistence.follow_trend(limits, memory, window.health, window.verdict >= FIRST_LABEL)


def _kind_of(plan: Plan, window: Window) -> Kind:
    if window.verdict >= FIRST_LABEL:
        return Kind.SOUND if plan.healthy[window.verdict] else Kind.FAULT
    if window.reason in (Reason.TOO_QUIET, Reason.NO_MACHINE, Reason.REPEATING):
        return Kind.BLIND
    if window.verdict == INVALID:
        return Kind.CLIPPED if window.reason == Reason.CLIPPED else Kind.BROKEN
    if window.reason == Reason.NEIGHBOUR:
        return Kind.HEARD
    return Kind.DOUBTFUL if window.reason == Reason.NO_LINE else Kind.SEVERE


def _repeats(memory: Memory, window: Window) -> bool:
    """Whether a recent window had the very same numbers, as a stalled buffer of whole windows gives."""
    fingerprint = int(window.feature.view(np.uint32))
    for word in window.values.view(np.uint32).tolist():
        fingerprint = (fingerprint * FINGERPRINT_FACTOR + word) & 0xFFFFFFFF
    repeats = fingerprint != 0 and fingerprint in memory.fingerprints
    memory.fingerprints = [fingerprint, *memory.fingerprints[:-1]]
    return repeats


def _height(plan: Plan, window: Window, finite: bool) -> np.float32:
    """Of a fault verdict's own line. Where there is none to read, the network's word is taken."""
    if finite and window.verdict in plan.line_verdicts:
        return window.values[plan.line_verdicts.index(window.verdict)]
    return GROSS_DECIBELS


def _offer(plan: Plan, memory: Memory, window: Window, kind: Kind, height: np.float32) -> None:
    if kind == Kind.BROKEN:
        memory.broken = baseline.counted(memory.broken)
    elif height >= GROSS_DECIBELS:
        memory.faulty = baseline.counted(memory.faulty)
    else:
        baseline.learn(plan, memory, window.values, window.rpm)
        if kind in (Kind.DOUBTFUL, Kind.SEVERE):
            memory.strange = baseline.counted(memory.strange)


def _compare(plan: Plan, limits: Limits, memory: Memory, window: Window, kind: Kind) -> Kind:
    number = baseline.nearest_regime(plan, memory, window.rpm)
    if number:
        regime = memory.regimes[number - 1]
        if evidence.is_quiet(plan, regime, window.values):
            return Kind.BLIND
        evidence.weigh(limits, memory, regime, window.values)
        memory.regime = number
        memory.flags |= flag.COMPARED
    return kind


def _beside_baseline(memory: Memory, kind: Kind, known: bool) -> Kind:
    """The baseline knows this machine better than training did, so only plain faults' verdicts count."""
    unusual = kind in (Kind.DOUBTFUL, Kind.SEVERE) and memory.strange * LEARNED_PER_STRANGE <= memory.learned
    return Kind.DOUBTFUL if unusual or not known else Kind.SOUND


def _conclude(plan: Plan, limits: Limits, memory: Memory, growth: Growth) -> None:
    if not memory.source and _has_failed(plan, limits, memory):
        memory.flags |= flag.LATCHED
    if memory.flags & flag.LATCHED:
        if growth.line is not None and memory.grown >> growth.line & 1:
            memory.named = plan.line_verdicts[growth.line] or memory.named
        if not memory.named and memory.flags & flag.FAULTY:
            memory.named = memory.verdict
    severity = _severity(plan, limits, memory)
    # Damage does not heal, though its signs may fade as a spall's edges wear smooth.
    memory.severity = max(severity, memory.severity, ONE) if memory.flags & flag.LATCHED else severity


def _has_failed(plan: Plan, limits: Limits, memory: Memory) -> bool:
    """An indicator has grown. Or one has changed, and clipping or the network speaks where no line can."""
    backed = persistence.persists(limits, memory.severe & memory.invalids) or (
        not plan.lines and memory.flags & flag.FAULTY
    )
    return bool(memory.grown or (memory.changed and backed))


def _severity(plan: Plan, limits: Limits, memory: Memory) -> np.float32:
    if memory.source:
        return ZERO
    if memory.regime:
        return evidence.severity(plan, limits, memory, memory.regimes[memory.regime - 1])
    if baseline.status(memory) == Baseline.LEARNED:
        # It stands while nothing is compared; but one from before the baseline is on another scale.
        return memory.severity if memory.flags & flag.COMPARED else ZERO
    if not memory.flags & flag.HAS_TREND:
        return ZERO
    # With no baseline, the health trend gives the decibels over what was usual in training.
    excess = HALF_HEALTH_DECIBELS / max(memory.trend, LEAST_TREND) - HALF_HEALTH_DECIBELS
    return excess / np.float32(limits.settings.level_rise)


def condition_and_fault(plan: Plan, memory: Memory) -> tuple[Condition, int]:
    flags = memory.flags
    if flags & flag.LATCHED:
        return Condition.ALARM, memory.named
    # A model trained for this very bearing may alarm on its verdicts. A machine's has not seen the machine.
    if flags & flag.FAULTY and not plan.of_machine and baseline.status(memory) != Baseline.LEARNED:
        return Condition.ALARM, memory.verdict
    if flags & (flag.UNMONITORED | flag.BLIND):
        return Condition.UNMONITORED, INVALID
    if memory.changed or memory.source or flags & (flag.FAULTY | flag.SUSPECT):
        return Condition.CAUTION, INVALID if memory.source else _suspected(plan, memory)
    if flags & (flag.UNFAMILIAR | flag.HEARING):
        return Condition.UNFAMILIAR, INVALID
    return Condition.NORMAL if flags & flag.SEEN_HEALTHY else Condition.STARTING, INVALID


def _suspected(plan: Plan, memory: Memory) -> int:
    line = Growth.of(plan, memory).line
    if line is not None:
        return plan.line_verdicts[line]
    return memory.verdict if memory.flags & (flag.FAULTY | flag.SUSPECT) else INVALID
