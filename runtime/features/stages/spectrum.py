"""The highest peaks and the band powers of the Welch PSD, in decibels."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from bearingwatch.common.arrays import Floats
from bearingwatch.common.limits import require_range
from bearingwatch.runtime.features.peak_picking import MAX_PEAKS, highest_peaks
from bearingwatch.runtime.features.probe_signals import spectral_probes
from bearingwatch.runtime.features.stage import Sides, Stage, Table
from bearingwatch.runtime.features.view import SpectrumView, psd_view
from bearingwatch.runtime.features.welch import Welch, WelchSettings
from bearingwatch.runtime.numerics.elementary import decibels
from bearingwatch.runtime.numerics.sums import ordered_sum
from bearingwatch.runtime.orders import Orders
from bearingwatch.runtime.recording import Recording


class SpectrumSettings(WelchSettings, frozen=True):
    peaks: int = 8
    bands: int = 32
    bandwidth: float = 0.9
    """The share of the spectrum to use. Above 0.9 it shows the anti-aliasing filter, not the bearing."""


class Spectrum(Stage, frozen=True, tag="spectrum"):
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
        require_range("the number of peaks", self.peaks, 1, MAX_PEAKS)
        require_range("the number of bins in the bandwidth", self.bins, 3, self.welch.bins)
        require_range("the number of bands", self.bands, 1, self.bins)

    @classmethod
    def design(cls, settings: SpectrumSettings, recordings: Sequence[Recording], window: int) -> Self:
        require_range("the bandwidth", settings.bandwidth, 0, 1)
        welch = Welch.design(settings, window, recordings[0].sample_rate)
        return cls(welch, settings.peaks, settings.bands, int(settings.bandwidth * (welch.bins - 1)) + 1)

    @property
    def frames(self) -> int:
        return self.welch.samples

    @property
    def edges(self) -> list[int]:
        """Band i holds the bins from edges[i] up to edges[i + 1]."""
        return [band * self.bins // self.bands for band in range(self.bands + 1)]

    def names(self) -> list[str]:
        hertz = np.minimum(self.edges, self.welch.bins - 1) * self.welch.bin_width
        peaks = [f"peak {rank + 1} {unit}" for rank in range(self.peaks) for unit in ("Hz", "dB")]
        return peaks + [f"band {hertz[band]:.0f}-{hertz[band + 1]:.0f} Hz dB" for band in range(self.bands)]

    def novelty_sides(self) -> list[Sides]:
        # Peaks trade ranks from one window to the next, which would loosen the boxes around the bands.
        return ["neither" if index < 2 * self.peaks else "both" for index in range(len(self.names()))]

    def symptoms(self) -> list[int]:
        return list(range(2 * self.peaks, 2 * self.peaks + self.bands))

    def compute(self, samples: Floats, rpm: Floats, orders: Orders | None) -> dict[str, Floats]:
        psd = self.welch.psd(samples)
        width, edges = np.float32(self.welch.bin_width), self.edges
        bands = np.stack([ordered_sum(psd[:, edges[i] : edges[i + 1]]) for i in range(self.bands)], axis=1)
        total = ordered_sum(psd[:, : self.bins])
        bins, heights = highest_peaks(psd[:, : self.bins], self.peaks)
        levels = decibels(heights + total[:, None] * self.missing_peak_share)
        peaks = np.stack([bins.astype(np.float32) * width, levels], axis=2).reshape(len(psd), -1)
        features = np.concatenate([peaks, decibels(bands * width)], axis=1)
        return {"psd": psd, "features": features, "level": decibels(total * width)}

    def tables(self, orders: Orders | None) -> dict[str, Table]:
        return {
            **self.welch.tables(),
            "bin_width": np.asarray(self.welch.bin_width, np.float32),
            "band_ends": np.array(self.edges[1:], np.uint32),
        }

    def probes(self, rpm: float, orders: Orders | None) -> dict[str, Floats]:
        return spectral_probes(self.welch)

    def view(
        self, computed: dict[str, Floats], sample_rate: float, rpm: float, orders: Orders | None
    ) -> SpectrumView | None:
        return psd_view(computed["psd"][0, : self.bins], self.peaks, self.welch.bin_width, rpm, orders)
