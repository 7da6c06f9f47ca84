"""Welch's power spectral density, with the conventions of MATLAB's `pwelch`.

The taper is symmetric, segments are not detrended, and the result is one-sided.
"""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Literal, Self

import msgspec
import numpy as np

from bearingwatch.common.arrays import Doubles, Floats
from bearingwatch.common.errors import InputError
from bearingwatch.common.limits import MAX_NFFT, MAX_WINDOW, MIN_NFFT, require_range
from bearingwatch.runtime.numerics.layout import time_first
from bearingwatch.runtime.numerics.periodogram import RADICES, FftPlan, best_radices
from bearingwatch.runtime.numerics.sums import ordered_sum

Taper = Literal["hamming", "hann", "blackman", "rectangular"]
Mean = Literal["kept", "held", "corrected"]

_TAPERS: dict[Taper, Callable[[int], Doubles]] = {
    "hamming": np.hamming,
    "hann": np.hanning,
    "blackman": np.blackman,
    "rectangular": np.ones,
}
_MIN_LENGTH = 4
_MOST_SEGMENTS_HELD = 16
_plan = lru_cache(maxsize=16)(FftPlan)


class WelchSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What a recipe may set. As in `pwelch`, overlap defaults to half and nfft to at least 256."""

    taper: Taper = "hamming"
    length: int = 256
    overlap: int | None = None
    nfft: int | None = None
    remove_mean: bool = True


class Welch(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    rough_stride = 17

    window: int = msgspec.field(name="samples")
    """How many samples make one estimate."""
    sample_rate: float
    taper: Taper
    length: int
    overlap: int
    radices: tuple[int, ...]
    """The FFT plan. It fixes the order of operations, so it is saved with the model."""
    mean: Mean
    """What becomes of the mean of all the samples. A stream's is known only at its end, so either the samples
    are `held` until then, or the PSD is `corrected` then, at the price of two more transforms."""

    def __post_init__(self) -> None:
        if len(self.radices) < 2 or self.radices[0] < 4 or not set(self.radices) <= set(RADICES):
            raise InputError(f"{list(self.radices)} is not an FFT plan")
        require_range("nfft", self.nfft, MIN_NFFT, MAX_NFFT)
        require_range("the segment length", self.length, _MIN_LENGTH, self.nfft)
        require_range("the overlap", self.overlap, 0, self.length - 1)
        require_range("the window", self.window, self.length, MAX_WINDOW)
        if not 0 < self.sample_rate < math.inf:
            raise InputError(f"the sample rate is {self.sample_rate}; it must be positive")

    @classmethod
    def design(cls, settings: WelchSettings, window: int, sample_rate: float) -> Self:
        length = settings.length
        nfft = max(256, 1 << (length - 1).bit_length()) if settings.nfft is None else settings.nfft
        require_range("nfft", nfft, MIN_NFFT, MAX_NFFT)
        if nfft & (nfft - 1):
            raise InputError(f"nfft is {nfft}; it must be a power of two")
        overlap = length // 2 if settings.overlap is None else settings.overlap
        few = window < length + _MOST_SEGMENTS_HELD * (length - overlap)
        mean: Mean = "kept" if not settings.remove_mean else "held" if few else "corrected"
        return cls(window, float(sample_rate), settings.taper, length, overlap, best_radices(nfft), mean)

    @property
    def remove_mean(self) -> bool:
        return self.mean != "kept"

    @property
    def nfft(self) -> int:
        return math.prod(self.radices)

    @property
    def bins(self) -> int:
        return self.nfft // 2 + 1

    @property
    def bin_width(self) -> float:
        return self.sample_rate / self.nfft

    @property
    def hop(self) -> int:
        return self.length - self.overlap

    @property
    def segments(self) -> int:
        return (self.window - self.overlap) // self.hop

    @property
    def unused(self) -> int:
        """Samples after the last whole segment."""
        return self.window - self.overlap - self.segments * self.hop

    @property
    def plan(self) -> FftPlan:
        return _plan(self.radices, self.length)

    @property
    def weights(self) -> Floats:
        """The taper, made exactly symmetric so that C need store only half."""
        values = _TAPERS[self.taper](self.length).round(12).clip(min=0).astype(np.float32)
        index = np.arange(self.length)
        return values[np.minimum(index, index[::-1])]

    @property
    def stored_weights(self) -> int:
        """Half the taper, rounded up to whole rows of the FFT's first pass."""
        columns = self.plan.columns
        return min(self.length, math.ceil(self.length / 2 / columns) * columns)

    @property
    def scale(self) -> np.float32:
        energy = math.fsum(self.weights.astype(np.float64) ** 2)
        return np.float32(1 / (self.sample_rate * energy * self.segments))

    @property
    def root_segments(self) -> np.float32:
        return np.float32(math.sqrt(self.segments))

    def psd(self, signals: Floats) -> Floats:
        """(n, window) to (n, bins), in the signal's unit squared per hertz."""
        by_time = time_first(signals)
        if self.mean == "corrected":
            stored = self._corrected_power(by_time)
        elif self.mean == "held":
            # Once a rough mean is off, a large offset cannot swamp the sum.
            some = by_time[:: self.rough_stride]
            shifted = by_time - ordered_sum(some, axis=0) / np.float32(len(some))
            stored = self._power(shifted - ordered_sum(shifted, axis=0) / np.float32(self.window))
        else:
            stored = self._power(by_time)
            # The last samples are in no segment, but must spoil the result if they are not finite.
            stored[0] += ordered_sum(by_time[self.window - self.unused :] * np.float32(0), axis=0)
        psd = self.plan.one_sided(stored, self.scale).T
        # Correcting for the mean can round an empty bin to just below zero.
        return np.where(psd < 0, np.float32(0), psd) if self.mean == "corrected" else psd

    def _cut(self, by_time: Floats) -> Floats:
        """(time, n) to a view of (length, segments, n)."""
        views = np.lib.stride_tricks.sliding_window_view(by_time, self.length, axis=0)
        return views[:: self.hop].transpose(2, 0, 1)

    def _power(self, by_time: Floats) -> Floats:
        return self.plan.summed_power(self._cut(by_time), self.weights)

    def _corrected_power(self, by_time: Floats) -> Floats:
        """The power less the mean, found without going over the samples again.

        Segments are measured from a pivot, the mean of the first. Their summed power is that of their scatter
        about the average segment, plus that of the average segment itself. Only the second part depends
        on the mean, so it is swapped for the same with the mean taken off.
        """
        pivot = ordered_sum(by_time[: self.length], axis=0) / np.float32(self.length)
        shifted = by_time - pivot
        stacked = ordered_sum(self._cut(shifted), axis=1)
        once_each = np.concatenate([stacked[: self.hop], shifted[self.segments * self.hop :]])
        mean = ordered_sum(once_each, axis=0) / np.float32(self.window)
        average = stacked * (np.float32(1) / self.root_segments)
        scatter = self._power(shifted) - self._power(average)
        return scatter + self._power(average - mean * self.root_segments)
