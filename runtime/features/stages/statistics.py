"""The second paper's ten statistics of the waveform.

Samples are taken a block at a time. Each block is summed by itself and then added to the totals, which keeps
long windows accurate, and moments are taken about the first block's mean, so that an offset can't swamp them.
"""

from collections.abc import Sequence
from typing import Self

import msgspec
import numpy as np

from bearingwatch.common.arrays import Floats
from bearingwatch.common.limits import MAX_WINDOW, require_range
from bearingwatch.runtime.features.stage import Stage
from bearingwatch.runtime.numerics import Value
from bearingwatch.runtime.numerics.elementary import SMALLEST_NORMAL, decibels, sqrt
from bearingwatch.runtime.numerics.layout import time_first
from bearingwatch.runtime.numerics.sums import ordered_sum
from bearingwatch.runtime.orders import Orders
from bearingwatch.runtime.recording import Recording


class StatisticsSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """It has none."""


class Statistics(Stage, frozen=True, tag="statistics"):
    Settings = StatisticsSettings
    block = 32

    samples: int

    def __post_init__(self) -> None:
        require_range("the window", self.samples, 2, MAX_WINDOW)

    @classmethod
    def design(cls, settings: StatisticsSettings, recordings: Sequence[Recording], window: int) -> Self:
        return cls(window)

    @property
    def frames(self) -> int:
        return self.samples

    def names(self) -> list[str]:
        return [
            "standard deviation",
            "skewness",
            "kurtosis",
            "peak",
            "absolute mean",
            "RMS",
            "crest factor",
            "shape factor",
            "impulse factor",
            "clearance factor",
        ]

    @staticmethod
    def central_moments(
        first: Value, second: Value, third: Value, fourth: Value
    ) -> tuple[Value, Value, Value]:
        """The second to fourth moments about the mean, from the first four about any point."""
        square = first * first
        two, three, four, six = (np.float32(number) for number in (2, 3, 4, 6))
        return (
            second - square,
            third - first * (three * second - two * square),
            fourth - first * (four * third - first * (six * second - three * square)),
        )

    def compute(self, samples: Floats, rpm: Floats, orders: Orders | None) -> dict[str, Floats]:
        by_time = time_first(samples)
        opening = by_time[: self.block]
        centre = ordered_sum(opening, axis=0) / np.float32(len(opening))
        offset, size = by_time - centre, np.abs(by_time)
        square = offset * offset
        terms = offset, square, square * offset, square * square, size, sqrt(size)
        totals = np.stack([self._total(term) for term in terms])
        first, second, third, fourth, absolute, root = totals / np.float32(self.samples)
        variance, third, fourth = self.central_moments(first, second, third, fourth)
        deviation, mean, peak = sqrt(variance), centre + first, size.max(axis=0)
        rms = sqrt(variance + mean * mean)
        # Roots are never zero, and nor is this, so that silence reads as a flat line rather than as NaN.
        divisor = absolute + SMALLEST_NORMAL
        features = (
            deviation,
            third / deviation / deviation / deviation,
            fourth / deviation / deviation / deviation / deviation,
            peak,
            absolute,
            rms,
            peak / rms,
            rms / divisor,
            peak / divisor,
            peak / root / root,
        )
        return {"totals": totals.T, "features": np.stack(features, axis=1), "level": decibels(variance)}

    def _total(self, terms: Floats) -> Floats:
        """(time, n) to (n,)."""
        whole = len(terms) // self.block * self.block
        total = ordered_sum(
            ordered_sum(terms[:whole].reshape(-1, self.block, terms.shape[1]), axis=1), axis=0
        )
        return total + ordered_sum(terms[whole:], axis=0) if whole < len(terms) else total
