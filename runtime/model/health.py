"""The continuous health indicator, and the rule that turns verdicts into an alarm."""

import msgspec
import numpy as np

from bearingwatch.common.arrays import Floats
from bearingwatch.common.limits import require_range
from bearingwatch.runtime.model.novelty import UNBOUNDED
from bearingwatch.runtime.model.tables import require_table

HALF_HEALTH_DECIBELS = np.float32(10)
MAX_SPAN = 32


class Health(msgspec.Struct, frozen=True, eq=False, forbid_unknown_fields=True):
    """Compares levels and symptoms with a sound bearing's. It does not depend on the network."""

    references: Floats
    """(stages * channels,): the usual level of healthy training windows, in decibels."""
    ceiling: float
    """A window more than this far above a reference is `unknown` where the network says healthy."""
    symptoms: tuple[tuple[int, float], ...] = ()
    """Features that grow with a fault sooner than the level: the index and reference, in dB, of each."""
    floor: float = UNBOUNDED
    """A window more than this far below a reference is `unknown` where the network names no fault."""

    def __post_init__(self) -> None:
        for _, reference in self.symptoms:
            require_range("a symptom's reference", reference, -UNBOUNDED, UNBOUNDED)
        require_table("health references", self.references, None)
        require_range("the health ceiling", self.ceiling, 0, UNBOUNDED)
        require_range("the health floor", self.floor, 0, UNBOUNDED)

    def excess(self, levels: Floats) -> Floats:
        """(n,): decibels above the reference, on the worst stage and channel; at least 0."""
        return np.maximum((levels - self.references).max(axis=1), np.float32(0))

    def indicator(self, levels: Floats, features: Floats) -> Floats:
        worst = self.excess(levels)
        for index, reference in self.symptoms:
            worst = np.maximum(worst, features[:, index] - np.float32(reference))
        return health_indicator(worst)


def health_indicator(excess: Floats) -> Floats:
    """1 at a sound bearing's level, a half at 10 dB above it, and on toward 0."""
    return HALF_HEALTH_DECIBELS / (HALF_HEALTH_DECIBELS + excess)


class AlarmRule(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    raise_count: int = 3
    span: int = 5
    """An alarm is raised by `raise_count` of the last `span` windows."""
    clear_count: int = 8
    """It is cleared by this many healthy windows in a row."""
    smoothing: float = 0.125
    """The weight of the newest window in the health trend."""

    def __post_init__(self) -> None:
        require_range("the alarm's span", self.span, 1, MAX_SPAN)
        require_range("the alarm's raise_count", self.raise_count, 1, self.span)
        require_range("the alarm's clear_count", self.clear_count, self.span, 1 << 30)
        require_range("the trend's smoothing", self.smoothing, 1e-6, 1)
