"""All that a history keeps of one bearing. The members are those of C's `bw_bearing_memory`, in order."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from bearingwatch.common.arrays import Floats
from bearingwatch.runtime.history.plan import Plan

# The first five have these values in 40-byte records too.
FAULTY = 1
"""Fault verdicts have persisted."""
UNMONITORED = 2
UNFAMILIAR = 4
SEEN_HEALTHY = 8
HAS_TREND = 16
SUSPECT = 32
"""Fault verdicts come too often for chance."""
HEARING = 64
"""Verdicts have persistently put this bearing's line down to a neighbour."""
HAS_FAULT_LEVELS = 128
BLIND = 256
"""The latest window showed no machine."""
LATCHED = 512
"""The alarm of a commissioned bearing, which only maintenance ends."""
COMPARED = 1024
"""Some window has been compared with the baseline."""

FINGERPRINTS = 4
ZERO = np.float32(0)


@dataclass(slots=True)
class Regime:
    """The baseline around one speed."""

    count: int
    rpm: np.float32
    means: Floats
    deviations: Floats
    """How far, on average, each window lay from the mean of those before it."""


@dataclass(slots=True)
class Memory:
    # One bit for each recent window, the newest lowest.
    faults: int
    unknowns: int
    invalids: int
    severe: int
    """Windows that the worst faults give: clipped, or like nothing in training."""
    heard: int
    healthy_run: int
    flags: int
    verdict: int
    """The latest fault verdict."""
    named: int
    """The verdict that a latched alarm names."""
    source: int
    """One more than the index of the bearing that this one hears, or 0."""
    regime: int
    """One more than the index of the regime that the latest window was compared with, or 0."""
    changed: int
    """A bit for each indicator that has passed its caution limit."""
    grown: int
    """The same for the alarm limit."""
    fingerprints: list[int]
    """Of the last few windows, the newest first."""
    trend: np.float32
    severity: np.float32
    intermittent: np.float32
    """The evidence that fault verdicts come too often."""
    rises: Floats
    """Each indicator over its baseline, smoothed."""
    change_evidence: Floats
    growth_evidence: Floats
    sound_levels: Floats
    fault_levels: Floats
    """The levels of the last healthy and the last faulty window before the alarm."""
    # Maintenance keeps what follows, unless the bearing was replaced.
    learned: int
    faulty: int
    broken: int
    strange: int
    """Learned windows that were `unknown`."""
    regimes: list[Regime]

    @classmethod
    def fresh(cls, plan: Plan) -> Self:
        memory = cls.from_words(plan, np.zeros(word_count(plan), np.uint32))
        memory.sound_levels = plan.references.copy()
        return memory

    @classmethod
    def from_words(cls, plan: Plan, words: np.ndarray) -> Self:
        count, levels = len(plan.indicators), len(plan.references)
        sizes = [_WHOLE, FINGERPRINTS, _REAL, count, count, count, levels, levels, _COUNTS]
        whole, fingerprints, *reals, counts, rest = np.split(words.astype(np.uint32), np.cumsum(sizes))
        scalars, *arrays = (part.view(np.float32) for part in reals)
        regimes = [
            Regime(int(row[0]), row.view(np.float32)[1], *row[2:].view(np.float32).reshape(2, count))
            for row in rest.reshape(len(plan.speeds), -1)
        ]
        return cls(*whole.tolist(), fingerprints.tolist(), *scalars, *arrays, *counts.tolist(), regimes)  # type: ignore[call-arg]

    def pack(self) -> bytes:
        """Little-endian words."""
        parts = [getattr(self, field.name) for field in fields(self)[:-1]]
        parts += [part for one in self.regimes for part in (one.count, one.rpm, one.means, one.deviations)]
        return b"".join(
            np.asarray(part, "<u4" if isinstance(part, int | list) else "<f4").tobytes() for part in parts
        )

    def keep_baseline_of(self, other: Self) -> None:
        for field in fields(self)[-_COUNTS - 1 :]:
            setattr(self, field.name, getattr(other, field.name))


_WHOLE, _REAL, _COUNTS = 13, 3, 4


def word_count(plan: Plan) -> int:
    count = len(plan.indicators)
    fixed = _WHOLE + FINGERPRINTS + _REAL + _COUNTS
    return fixed + 3 * count + 2 * len(plan.references) + len(plan.speeds) * (2 + 2 * count)
