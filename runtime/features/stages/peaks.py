"""The first paper's features: the frequency and height of the highest peaks of the Welch PSD."""

import math
from collections.abc import Sequence
from typing import Self

import numpy as np

from bearingwatch.common.arrays import Floats
from bearingwatch.common.limits import require_range
from bearingwatch.runtime.features.peak_picking import MAX_PEAKS, highest_peaks
from bearingwatch.runtime.features.probe_signals import spectral_probes
from bearingwatch.runtime.features.stage import Stage, Table
from bearingwatch.runtime.features.view import SpectrumView, psd_view
from bearingwatch.runtime.features.welch import Welch, WelchSettings
from bearingwatch.runtime.numerics.elementary import decibels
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


class Peaks(Stage, frozen=True, tag="peaks"):
    Settings = PeaksSettings

    welch: Welch
    peaks: int

    def __post_init__(self) -> None:
        require_range("the number of peaks", self.peaks, 1, MAX_PEAKS)

    @classmethod
    def design(cls, settings: PeaksSettings, recordings: Sequence[Recording], window: int) -> Self:
        rate = recordings[0].sample_rate if settings.hertz else 2 * math.pi
        return cls(Welch.design(settings, window, rate), settings.peaks)

    @property
    def frames(self) -> int:
        return self.welch.samples

    def names(self) -> list[str]:
        return [f"peak {rank + 1} {what}" for rank in range(self.peaks) for what in ("frequency", "density")]

    def compute(self, samples: Floats, rpm: Floats, orders: Orders | None) -> dict[str, Floats]:
        psd = self.welch.psd(samples)
        width = np.float32(self.welch.bin_width)
        bins, heights = highest_peaks(psd, self.peaks)
        features = np.stack([bins.astype(np.float32) * width, heights], axis=2).reshape(len(psd), -1)
        return {"psd": psd, "features": features, "level": decibels(ordered_sum(psd) * width)}

    def tables(self, orders: Orders | None) -> dict[str, Table]:
        return {**self.welch.tables(), "bin_width": np.asarray(self.welch.bin_width, np.float32)}

    def probes(self, rpm: float, orders: Orders | None) -> dict[str, Floats]:
        return spectral_probes(self.welch)

    def view(
        self, computed: dict[str, Floats], sample_rate: float, rpm: float, orders: Orders | None
    ) -> SpectrumView | None:
        return psd_view(computed["psd"][0], self.peaks, sample_rate / self.welch.nfft, rpm, orders)
