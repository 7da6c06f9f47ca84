"""The highest peaks and the band powers of the Welch PSD, in decibels."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Self

import numpy as np

from bearingwatch.common.arrays import Floats
from bearingwatch.common.limits import require_range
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


class SpectrumSettings(WelchSettings, frozen=True):
    peaks: int = 8
    bands: int = 32
    bandwidth: float = 0.9
    """The share of the spectrum to use. Above 0.9 it shows the anti-aliasing filter, not the bearing."""


class Spectrum(WelchStage, Stage, frozen=True, tag="spectrum"):
    Settings = SpectrumSettings
    # A missing peak reads this far below the whole spectrum, not as the logarithm of zero.
    missing_peak_share = np.float32(1e-6)

    welch: Welch
    peaks: int
    bands: int
    """Equal bands, as nearly as whole bins allow."""
    bins: int
    """How many of the PSD's bins are used, from 0 Hz up."""

    def __post_init__(self) -> None:
        require_range("the number of bins in the bandwidth", self.bins, 3, self.welch.bins)
        require_range("the number of bands", self.bands, 1, self.bins)
        super().__post_init__()

    @classmethod
    def design(cls, settings: SpectrumSettings, recordings: Sequence[Recording], window: int) -> Self:
        require_range("the bandwidth", settings.bandwidth, 0, 1)
        welch = Welch.design(settings, window, recordings[0].sample_rate)
        return cls(welch, settings.peaks, settings.bands, int(settings.bandwidth * (welch.bins - 1)) + 1)

    @property
    def bins_used(self) -> int:
        return self.bins

    @property
    def edges(self) -> list[int]:
        """Band i holds the bins from edges[i] up to edges[i + 1]."""
        return [band * self.bins // self.bands for band in range(self.bands + 1)]

    def table(self) -> list[Feature]:
        hertz = np.minimum(self.edges, self.welch.bins - 1) * self.welch.bin_width
        peaks = [f"peak {rank + 1} {unit}" for rank in range(self.peaks) for unit in ("Hz", "dB")]
        bands = [f"band {low:.0f}-{high:.0f} Hz dB" for low, high in pairwise(hertz)]
        return [
            # Peaks trade ranks from one window to the next, which would widen what is familiar in the bands.
            *(Feature(name, novelty="neither") for name in peaks),
            *(Feature(name, "level", symptom=True) for name in bands),
        ]

    def compute(self, samples: Floats, rpm: Floats, shafts: Shafts, memory: StageMemory | None) -> Computed:
        psd = self.welch.psd(samples)
        width, edges = np.float32(self.welch.bin_width), self.edges
        bands = np.stack([ordered_sum(psd[:, edges[i] : edges[i + 1]]) for i in range(self.bands)], axis=1)
        total = ordered_sum(psd[:, : self.bins])
        bins, heights = highest_peaks(psd[:, : self.bins], self.peaks)
        levels = decibels(heights + total[:, None] * self.missing_peak_share)
        peaks = np.stack([bins.astype(np.float32) * width, levels], axis=2).reshape(len(psd), -1)
        features = np.concatenate([peaks, decibels(bands * width)], axis=1)
        return {"psd": psd, "features": features, "level": decibels(total * width)}

    def writing(self) -> list[Loop]:
        ends = set(self.edges)
        bins = [8 + (DECIBELS_COST + 15) * (index + 1 in ends) for index in range(self.bins)]
        return [Loop("write_peaks", [12 + DECIBELS_COST] * self.peaks), Loop("write_bands", bins)]

    def view(
        self, computed: dict[str, Floats], sample_rate: float, rpm: float, orders: Orders | None
    ) -> SpectrumView | None:
        return psd_view(computed["psd"][0, : self.bins], self.peaks, self.welch.bin_width, rpm, orders)
