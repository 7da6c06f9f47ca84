"""Peaks of the envelope spectrum at a bearing's fault orders, in decibels over the local noise floor.

No feature depends on the sensor's gain, the housing's resonances or the bearing's size, so a classifier that
learns them on one bearing, or on a simulated one, carries over to others.
"""

from collections.abc import Sequence
from functools import cache
from typing import Self

import msgspec
import numpy as np

from bearingwatch.common.arrays import Floats, Integers
from bearingwatch.common.errors import InputError
from bearingwatch.common.limits import MAX_WINDOW, require_range
from bearingwatch.runtime.features.envelope import combs, demodulation, order_spectrum, sizing, taper
from bearingwatch.runtime.features.envelope.combs import FAULTS, Comb, mean_height
from bearingwatch.runtime.features.envelope.demodulation import DECIMATION, FRACTION_BITS, Blocks
from bearingwatch.runtime.features.stage import Sides, Stage, Table
from bearingwatch.runtime.features.view import SpectrumView, fault_marks
from bearingwatch.runtime.numerics import fourier
from bearingwatch.runtime.numerics.elementary import DECIBELS_PER_DOUBLING, decibels, log2
from bearingwatch.runtime.numerics.fourier import Fourier
from bearingwatch.runtime.numerics.sums import ordered_sum
from bearingwatch.runtime.orders import Orders
from bearingwatch.runtime.recording import Recording

# Shares of half the sample rate. They stop at 0.9, where anti-alias filters start to cut.
_BAND_EDGES = (1 / 32, 1 / 8, 1 / 4, 1 / 2, 3 / 4, 0.9)
_DRIFT = 0.25
_STRAY_LINE = "highest line over all harmonics dB"
_MEAN_IMPULSIVENESS = "impulsiveness across bands"
_fourier = cache(Fourier)


class EnvelopeSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    tolerance: float = 0.045
    """How far a fault's lines may lie from their stated place: slip plus the error of the speed."""
    headroom: float = 0.15
    """How far above the recordings' top speed the stage still works."""


class Envelope(Stage, frozen=True, tag="envelope"):
    Settings = EnvelopeSettings
    uses_speed = True

    # What the template reads its constants and arithmetic from.
    combs, demodulation, fourier, order_spectrum, taper = combs, demodulation, fourier, order_spectrum, taper
    bands = len(_BAND_EDGES) - 1
    low_bands = 3
    # An envelope's noise stands this high; a sibling any lower says nothing about the shaft.
    noise_decibels = np.float32(4.5)

    window: int
    sample_rate: float
    capacity: int
    """Cells of shaft angle that each envelope has room for, and the length of its FFT."""
    top_rpm: float
    tolerance: float

    def __post_init__(self) -> None:
        require_range("the envelope's capacity", self.capacity, sizing.MIN_CAPACITY, sizing.MAX_CAPACITY)
        if self.capacity.bit_count() != 1:
            raise InputError("the envelope's capacity must be a power of two")
        require_range("the window", self.window, 4 * sizing.MIN_BLOCK, MAX_WINDOW)
        require_range("the sample rate", self.sample_rate, 1e-3, 1e9)
        require_range("the top speed", self.top_rpm, self._lowest_rpm, 5 * self.sample_rate)
        require_range("the tolerance", self.tolerance, 0, combs.MAX_TOLERANCE)

    @classmethod
    def suggest_window(cls, settings: EnvelopeSettings, recordings: Sequence[Recording]) -> int:
        require_range("the headroom", settings.headroom, 0, 1)
        ideal = sizing.Duty.of(recordings, settings.headroom).window(recordings[0].sample_rate)
        shortest = min(len(recording.samples) for recording in recordings)
        # One stray fragment is reported as too short, instead of spoiling the window for all.
        return min(
            ideal, max(shortest, min(ideal, int(np.median([len(r.samples) for r in recordings]))) // 4)
        )

    @classmethod
    def design(cls, settings: EnvelopeSettings, recordings: Sequence[Recording], window: int) -> Self:
        require_range("the headroom", settings.headroom, 0, 1)
        duty, rate = sizing.Duty.of(recordings, settings.headroom), recordings[0].sample_rate
        if window * duty.slowest < sizing.MIN_TURNS:
            raise InputError(
                f"a window of {window} samples holds {window * duty.slowest:.1f} turns of the slowest shaft, "
                f"and needs {sizing.MIN_TURNS}; use longer recordings and windows, or the spectrum recipe"
            )
        top_rpm = duty.fastest * 60 * rate
        return cls(window, float(rate), duty.capacity(window), top_rpm, settings.tolerance)

    @property
    def frames(self) -> int:
        return self.window

    @property
    def blocks(self) -> Blocks:
        return Blocks(self.window, sizing.block_size(self.window))

    @property
    def edges(self) -> tuple[int, ...]:
        """Band i holds a block's bins from edges[i] up to edges[i + 1]."""
        return tuple(int(edge * self.blocks.size / 2) for edge in _BAND_EDGES)

    @property
    def transforms(self) -> Fourier:
        return _fourier(max(self.blocks.size, self.capacity) // 2)

    @property
    def _lowest_rpm(self) -> float:
        return 0.75 * sizing.MIN_TURNS * 60 * self.sample_rate / self.window

    def speed_limits(self) -> tuple[float, float, float]:
        return self._lowest_rpm, self.top_rpm, _DRIFT

    def names(self) -> list[str]:
        parts = ("harmonics", "fundamental", "sidebands", "harmonics over shaft lines")
        return [
            *(f"{fault} harmonics in low bands dB" for fault in FAULTS),
            *(f"{fault} {part} dB" for fault in FAULTS for part in parts),
            "cage harmonics dB",
            "shaft harmonics dB",
            _STRAY_LINE,
            "impulsiveness in low bands",
            "impulsiveness in high bands",
            _MEAN_IMPULSIVENESS,
            "burstiness",
        ]

    def symptoms(self) -> list[int]:
        return [self.names().index(f"{fault} harmonics dB") for fault in FAULTS]

    def novelty_sides(self) -> list[Sides]:
        """Unfamiliar: a strong line at no known order, or an envelope smoother than any machine's.

        A fault that is plainer than any trained on is still that fault, so no other feature is watched.
        """
        watched: dict[str, Sides] = {_STRAY_LINE: "above", _MEAN_IMPULSIVENESS: "below"}
        return [watched.get(name, "neither") for name in self.names()]

    def compute(self, samples: Floats, rpm: Floats, orders: Orders | None) -> dict[str, Floats]:
        heights, powers, loudness = demodulation.demodulate(samples, self.blocks, self.edges, self.transforms)
        steps = demodulation.angle_steps(rpm, self.blocks, *self._speed_scales(orders))
        cells = [demodulation.over_angle(heights[..., n], steps[:, n]) for n in range(len(samples))]
        spectra = order_spectrum.order_spectra(cells, self.capacity, self.transforms)
        low, spectrum = ordered_sum(spectra[: self.low_bands], axis=0), ordered_sum(spectra, axis=0)
        sought = self._combs(orders)
        in_low_bands = [
            mean_height(low, self.low_bands, sought[fault].best_top(low), sought[fault].harmonics)
            for fault in FAULTS
        ]
        features = [
            *in_low_bands,
            *self._comb_features(spectrum, sought),
            *self._impulsiveness(heights),
            self._burstiness(loudness),
        ]
        return {
            "powers": powers.T,
            "spectrum": spectrum,
            "features": np.stack(features, axis=1),
            "level": decibels(ordered_sum(powers, axis=0) * self.level_scale),
        }

    @property
    def level_scale(self) -> np.float32:
        """Brings the summed power to about the mean square of the samples' differences."""
        return np.float32(0.6 / (self.blocks.size**2 * self.blocks.count))

    def _comb_features(self, spectrum: Floats, sought: dict[str, Comb]) -> list[Floats]:
        features, strongest = [], np.zeros(len(spectrum), np.float32)
        for name, comb in sought.items():
            tops = comb.best_top(spectrum)
            features.append(harmonics := mean_height(spectrum, self.bands, tops, comb.harmonics))
            strongest = np.maximum(strongest, harmonics)
            if name in FAULTS:
                fundamental, sidebands, siblings = (
                    mean_height(spectrum, self.bands, tops, lines)
                    for lines in (comb.harmonics[:1], comb.sidebands, comb.siblings)
                )
                features += [fundamental, sidebands, harmonics - np.maximum(siblings, self.noise_decibels)]
        return [*features, decibels(spectrum.max(axis=1) / np.float32(self.bands)) - strongest]

    def _impulsiveness(self, heights: Floats) -> list[Floats]:
        """Each band's kurtosis, through two logarithms since one knock makes it huge. Noise gives 0.66."""
        squares = heights * heights
        second, fourth = ordered_sum(squares, axis=1) + np.float32(1), ordered_sum(squares * squares, axis=1)
        bands = log2(log2(fourth * np.float32(heights.shape[1]) / (second * second) + np.float32(1)))
        low, high = bands[: self.low_bands], bands[self.low_bands :]
        return [low.max(axis=0), high.max(axis=0), ordered_sum(bands, axis=0) / np.float32(self.bands)]

    @property
    def loudness_scale(self) -> np.float32:
        """From a block's summed logarithms to their mean in decibels."""
        doublings = 2.0 ** (demodulation.DROPPED_BITS - np.finfo(np.float32).nmant)
        return np.float32(doublings * DECIBELS_PER_DOUBLING / (self.edges[-1] - self.edges[0]))

    def _burstiness(self, loudness: Integers) -> Floats:
        """How far a block rises above the quietest before it and after it. A trend or a step gives nothing.

        Whitening hides such bursts, and they are often all that a damaged ball shows.
        """
        before, after = np.minimum.accumulate(loudness), np.minimum.accumulate(loudness[::-1])[::-1]
        rise = (loudness - np.maximum(before, after)).max(axis=0)
        return log2(rise.astype(np.float32) * self.loudness_scale + np.float32(1))

    def _cells_per_turn(self, orders: Orders | None) -> float:
        assert orders is not None
        room = self.capacity / (self.window * self.top_rpm / (60 * self.sample_rate))
        order = combs.fastest_order(orders)
        if room < sizing.FEWEST_CELLS_PER_IMPACT * order * (1 - 1e-9):
            raise InputError(
                f"this bearing strikes {order:g} times a turn, and the model has room for "
                f"{room / sizing.FEWEST_CELLS_PER_IMPACT:.2f}; train one with this bearing's fault orders"
            )
        return min(room, sizing.CELLS_PER_IMPACT * order)

    def _speed_scales(self, orders: Orders | None) -> tuple[np.float32, np.float32]:
        top_step = self._cells_per_turn(orders) * DECIMATION * self.top_rpm / (60 * self.sample_rate)
        return np.float32((1 << FRACTION_BITS) / self.top_rpm), np.float32(top_step)

    def _combs(self, orders: Orders | None) -> dict[str, Comb]:
        assert orders is not None
        return combs.combs_of(orders, self.capacity / self._cells_per_turn(orders), self.tolerance)

    def tables(self, orders: Orders | None) -> dict[str, Table]:
        sought = self._combs(orders)
        speed_scale, step_scale = self._speed_scales(orders)
        words = {
            "positions": 2 * self.transforms.positions,
            "band_edges": self.edges,
            "first_tops": [comb.tops[0] for comb in sought.values()],
            "last_tops": [comb.tops[-1] for comb in sought.values()],
            "fault_harmonics": sought["outer"].harmonics,
            "cage_harmonics": sought["cage"].harmonics,
            "shaft_harmonics": sought["shaft"].harmonics,
            "sidebands": [sought[fault].sidebands for fault in FAULTS],
            "siblings": [sought[fault].siblings for fault in FAULTS],
        }
        return {
            "sines": self.transforms.sines,
            "twiddles": self.transforms.twiddles,
            "band_gains": demodulation.band_gains(self.edges),
            "speed_scale": np.asarray(speed_scale),
            "step_scale": np.asarray(step_scale),
            **{name: np.asarray(values, np.uint32) for name, values in words.items()},
        }

    def probes(self, rpm: float, orders: Orders | None) -> dict[str, Floats]:
        """Bare impacts at each comb's rate: each wins the search in turn, and lone ones overflow a byte."""
        assert orders is not None
        turns = np.arange(self.window) * (rpm / (60 * self.sample_rate))
        rates = {name: marks[0] for name, marks in fault_marks(orders).items()} | {"shaft": 1.0}
        return {
            f"{name} impacts": np.diff(np.floor(turns * order), prepend=0).astype(np.float32)
            for name, order in rates.items()
        }

    def view(
        self, computed: dict[str, Floats], sample_rate: float, rpm: float, orders: Orders | None
    ) -> SpectrumView:
        assert orders is not None
        spectrum, sought = computed["spectrum"].reshape(1, -1), self._combs(orders)
        peaks = [combs.line_bins(sought[f].best_top(spectrum), sought[f].harmonics)[0] for f in FAULTS]
        return SpectrumView(
            axis="Order (multiples of shaft speed)",
            quantity="Envelope over its noise floor (dB)",
            positions=np.arange(spectrum.size, dtype=np.float64)
            * (self._cells_per_turn(orders) / self.capacity),
            decibels=10 * np.log10(spectrum[0] / self.bands, dtype=np.float64),
            peaks=np.concatenate(peaks),
            marks=fault_marks(orders),
        )
