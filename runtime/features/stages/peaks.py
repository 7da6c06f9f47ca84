"""The first paper's features: the frequency and height of the highest peaks of the Welch PSD."""

import math
from collections.abc import Sequence
from typing import Self

import numpy as np

from bearingwatch.common.arrays import Floats
from bearingwatch.runtime.features.peak_picking import highest_peaks
from bearingwatch.runtime.features.stage import Computed, Shafts, Stage, StageMemory
from bearingwatch.runtime.features.table import Feature
from bearingwatch.runtime.features.view import SpectrumView, psd_view
from bearingwatch.runtime.features.welch import Welch, WelchSettings
from bearingwatch.runtime.features.welch_stage import DECIBELS_COST, WelchStage
from bearingwatch.runtime.numerics.elementary import decibels
from bearingwatch.runtime.numerics.pieces import Loop
from bearingwatch.runtime.numerics.sums import ordered_sum
from bearingwatch.runtime.orders import Orders
from bearingwatch.runtime.recording import Recording


class PeaksSettings(WelchSettings, frozen=True):
    length: int = 100
    overlap: int | None = 30
    remove_mean: bool = False
    peaks: int = 8
    hertz: bool = False
    """Otherwise frequency is in radians a sample, as `pwelch` gives it when told no sample rate."""
    decibels: bool = False
    """Otherwise densities are linear, as in the paper."""


class Peaks(WelchStage, Stage, frozen=True, tag="peaks"):
    Settings = PeaksSettings

    welch: Welch
    peaks: int
    decibels: bool = False

    @classmethod
    def design(cls, settings: PeaksSettings, recordings: Sequence[Recording], window: int) -> Self:
        rate = recordings[0].sample_rate if settings.hertz else 2 * math.pi
        return cls(Welch.design(settings, window, rate), settings.peaks, settings.decibels)

    def table(self) -> list[Feature]:
        parts = ("frequency", "density dB" if self.decibels else "density")
        return [Feature(f"peak {rank + 1} {part}") for rank in range(self.peaks) for part in parts]

    def compute(self, samples: Floats, rpm: Floats, shafts: Shafts, memory: StageMemory | None) -> Computed:
        psd = self.welch.psd(samples)
        width = np.float32(self.welch.bin_width)
        bins, heights = highest_peaks(psd, self.peaks)
        if self.decibels:
            # A missing peak repeats the one before, since the logarithm of zero would dwarf all else.
            found = np.count_nonzero(heights, axis=1, keepdims=True)
            heights = decibels(
                np.take_along_axis(heights, np.minimum(np.arange(self.peaks), found - 1), axis=1)
            )
        features = np.stack([bins.astype(np.float32) * width, heights], axis=2).reshape(len(psd), -1)
        return {"psd": psd, "features": features, "level": decibels(ordered_sum(psd) * width)}

    def writing(self) -> list[Loop]:
        return [Loop("write_peaks", [self.peaks * (12 + DECIBELS_COST * self.decibels)])]

    def view(
        self, computed: dict[str, Floats], sample_rate: float, rpm: float, orders: Orders | None
    ) -> SpectrumView | None:
        return psd_view(computed["psd"][0], self.peaks, sample_rate / self.welch.nfft, rpm, orders)
