"""Lines of the envelope spectrum at a bearing's fault orders, in decibels over the local noise floor.

No input of the network depends on the sensor's gain, the housing's resonances or the bearing's size, so a
classifier that learns them on one bearing, or on a simulated one, carries over to others.

To add a feature, give it a row in TABLE and a value in `compute` here, and a line in stages/envelope.j2.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise, product
from typing import Self

import msgspec
import numpy as np

from bearingwatch.common.arrays import Floats, Integers
from bearingwatch.common.errors import InputError
from bearingwatch.common.limits import MAX_NFFT, MAX_WINDOW, require_range
from bearingwatch.runtime.features.envelope import (
    collisions,
    combs,
    demodulation,
    heights,
    lines,
    loudness,
    order_spectrum,
    probes,
    schedule,
    shaft,
    sizing,
    taper,
    wander,
)
from bearingwatch.runtime.features.envelope.combs import STRUCK
from bearingwatch.runtime.features.envelope.demodulation import FRACTION_BITS, Blocks
from bearingwatch.runtime.features.envelope.heights import Heights, Rulers
from bearingwatch.runtime.features.stage import Computed, Sensors, Shafts, Stage, StageMemory
from bearingwatch.runtime.features.table import Feature, Parameter
from bearingwatch.runtime.features.view import SpectrumView, fault_marks
from bearingwatch.runtime.machine import Machine
from bearingwatch.runtime.numerics.elementary import decibels
from bearingwatch.runtime.numerics.fourier import Fft
from bearingwatch.runtime.numerics.sums import ordered_sum
from bearingwatch.runtime.orders import FAULTS, Orders, Shaft
from bearingwatch.runtime.recording import Recording

# Unfamiliar are a strong line at no known order, and an envelope smoother than any machine's. A fault that is
# plainer than any trained on is still that fault, so no other feature is watched.
_LINES = (
    *(Feature(f"{fault} line dB", "line", fault, "neither", symptom=True) for fault in FAULTS),
    *(Feature(f"{fault} line in low bands dB", "band line", fault, "neither") for fault in STRUCK),
    *(Feature(f"{fault} line in all bands dB", fault=fault, novelty="neither") for fault in STRUCK),
    *(Feature(f"{fault} line sidebands dB", fault=fault, novelty="neither") for fault in ("inner", "ball")),
    Feature("shaft line dB", novelty="neither"),
    Feature("stray line dB", novelty="above", classify=False),
    Feature("speed correction", novelty="neither", classify=False),
)
_BURSTS = (
    Feature("impulsiveness in low bands", "burst", novelty="neither"),
    Feature("impulsiveness in high bands", "burst", novelty="neither"),
    Feature("impulsiveness across bands", novelty="below"),
    Feature("burstiness", "burst", novelty="neither"),
)
_LEVELS = tuple(
    Feature(f"band {band + 1} level dB", "level", novelty="neither", classify=False)
    for band in range(loudness.LEVELS)
)
_COMBS = (
    *(Feature(f"{fault} harmonics in low bands dB", novelty="neither", default=False) for fault in STRUCK),
    *(
        Feature(f"{fault} {part} dB", novelty="neither", symptom=part == "harmonics", default=False)
        for fault in STRUCK
        for part in ("harmonics", "fundamental", "sidebands", "harmonics over shaft lines")
    ),
    Feature("cage harmonics dB", novelty="neither", default=False),
    Feature("shaft harmonics dB", novelty="neither", default=False),
    Feature("highest line over all harmonics dB", novelty="above", default=False),
)
TABLE = (*_LINES, *_BURSTS, *_LEVELS, *_COMBS)

_SCALES = {
    "speed_scale": "From rpm to a fixed-point share of the top speed.",
    "step_scale": "From that to the fixed-point cells of shaft angle in one point of an envelope.",
    "order_scale": "Divided by the step scale, the bins in one order.",
    "hertz_scale": "Divided by a step, the bins in one hertz.",
}
_DRIFT = 0.25
_RELEASED_TURNS = 4
_MOST_BANDS = 16
_FILL = 0.98
"""Of the cells, at a window's first speed."""


class EnvelopeSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    tolerance: float = 0.045
    """How far a fault's lines may lie from their stated place, unless the signal bears out the speed."""
    headroom: float = 0.15
    """How far above the recordings' top speed the stage still works."""
    capacity: int | None = None
    """With `block` and `decimation`, the stage's sizes. By default they follow from the speeds and orders."""
    block: int | None = None
    decimation: int | None = None


class Envelope(Stage, frozen=True, tag="envelope"):
    Settings = EnvelopeSettings
    VERSION = 3
    uses_speed = True

    # What the template reads its constants and arithmetic from.
    combs, demodulation, heights, lines, loudness = combs, demodulation, heights, lines, loudness
    order_spectrum, shaft, taper, wander = order_spectrum, shaft, taper, wander

    window: int
    sample_rate: float
    capacity: int
    """Cells of shaft angle that each envelope has room for, and the length of its FFT."""
    top_rpm: float
    """Of the fastest shaft."""
    tolerance: float
    ratio: float = 1.0
    """That shaft's speed over the stated one."""
    cell_rate: float | None = None
    """The most cells for each sample, at top speed. Version 1 has none, and fits them to its one bearing."""
    block: int | None = None
    decimation: int = 8
    band_edges: tuple[float, ...] = sizing.RELEASED_BAND_EDGES
    """Shares of half the sample rate."""
    segments: int = 1
    """Order spectra that are averaged within a window."""
    remembered: int = 1
    """About how many windows' spectra are averaged."""
    follows_wander: bool = False
    least_rpm: float | None = None
    """The lowest stated speed that it was designed for, at which its warnings are judged."""

    def __post_init__(self) -> None:
        require_range("the envelope's capacity", self.capacity, sizing.MIN_CAPACITY, sizing.MAX_CAPACITY)
        require_range("the window", self.window, sizing.MIN_WINDOW, MAX_WINDOW)
        require_range("the sample rate", self.sample_rate, 1e-3, 1e9)
        require_range("the envelope's segments", self.segments, 1, self.window // sizing.MIN_WINDOW)
        require_range("the top speed", self.top_rpm, self._lowest_rpm, 20 * self.sample_rate)
        require_range("the tolerance", self.tolerance, 0, combs.MAX_TOLERANCE)
        require_range("the envelope's ratio", self.ratio, 1e-3, 1e3)
        require_range("the windows remembered", self.remembered, 1, sizing.MOST_REMEMBERED)
        require_range("the envelope's decimation", self.decimation, 2, max(sizing.BAND_EDGES))
        longest = min(MAX_NFFT, self.window // (2 * self.segments))
        require_range(
            "the envelope's block", self.blocks.size, max(sizing.MIN_BLOCK, 32 * self.decimation), longest
        )
        if any(size.bit_count() != 1 for size in (self.capacity, self.blocks.size, self.decimation)):
            raise InputError("the envelope's capacity, block and decimation must be powers of two")
        self._check_bands()
        require_range("the envelope's least speed", self.least_rpm or 0, 0, 1e9)
        if self.cell_rate is not None:
            require_range("the envelope's cell rate", self.cell_rate, 1e-6, 4)
        if self.uses_combs and (
            self.cell_rate or self.averages or self.pools_heights or self.bands <= combs.LOW_BANDS
        ):
            raise InputError("the envelope's features of version 1 need a stage of version 1")

    def _check_bands(self) -> None:
        require_range("the number of bands", self.bands, 1, _MOST_BANDS)
        require_range("the lowest band edge", self.band_edges[0], 1 / 128, 1 / 32)
        require_range("the highest band edge", self.band_edges[-1], 3 / 4, 0.99)
        for low, high in pairwise(self.band_edges):
            require_range("a band's width", high - low, 1 / 64, 2 / self.decimation)

    @classmethod
    def suggest_window(cls, settings: EnvelopeSettings, recordings: Sequence[Recording]) -> int:
        ideal = sizing.Duty.of(recordings).window(recordings[0].sample_rate)
        shortest = min(len(recording.samples) for recording in recordings)
        # One stray fragment is reported as too short, instead of spoiling the window for all.
        return min(
            ideal, max(shortest, min(ideal, int(np.median([len(r.samples) for r in recordings]))) // 4)
        )

    @classmethod
    def design(cls, settings: EnvelopeSettings, recordings: Sequence[Recording], window: int) -> Self:
        require_range("the headroom", settings.headroom, 0, 1)
        duty, rate = sizing.Duty.of(recordings), recordings[0].sample_rate
        if window * duty.slowest < sizing.MIN_TURNS:
            raise InputError(
                f"a window of {window} samples holds {window * duty.slowest:.1f} turns of the slowest shaft, "
                f"and needs {sizing.MIN_TURNS}; use longer recordings and windows, or the spectrum recipe"
            )
        # A stream that the user cuts short is no snapshot: each of its windows must answer by itself.
        snapshots = np.median([len(recording.samples) for recording in recordings]) < 2 * window
        segments, remembered = duty.segments(window), duty.remembered(window) if snapshots else 1
        block = settings.block or duty.block(window // segments, rate)
        decimation = settings.decimation or duty.decimation
        if decimation not in sizing.BAND_EDGES or decimation > duty.decimation:
            raise InputError(f"the decimation must be a power of two from 2 to {duty.decimation}")
        return cls(
            window=window,
            sample_rate=float(rate),
            capacity=settings.capacity or duty.capacity(window / segments),
            top_rpm=duty.fastest * (1 + settings.headroom) * 60 * rate,
            tolerance=settings.tolerance,
            cell_rate=sizing.CELLS_PER_IMPACT * duty.impacts * (1 + settings.headroom),
            block=block,
            decimation=decimation,
            band_edges=sizing.BAND_EDGES[decimation],
            segments=segments,
            remembered=remembered,
            follows_wander=remembered == 1 and duty.follows_wander(block),
            least_rpm=duty.slowest * 60 * rate,
            version=cls.VERSION,
        )

    def economies(self) -> Iterator[dict[str, int]]:
        # Eight bands can give way to four. Fewer would let one band's noise bury another's resonance.
        decimations = dict.fromkeys((self.decimation, min(self.decimation, 8)))
        for fewer_cells, shorter, decimation in product((1, 2, 4), (1, 2, 4), decimations):
            yield {
                "capacity": self.capacity // fewer_cells,
                "block": self.blocks.size // shorter,
                "decimation": decimation,
            }

    def outline(self) -> dict[str, int]:
        return {
            "bands": self.bands,
            "cells in an envelope": self.capacity,
            "samples in a block": self.blocks.size,
        }

    @property
    def buffer_bytes(self) -> int:
        sums = self.bands * self.capacity // 2 if self.averages else 0
        return self.bands * self.capacity + 4 * (
            max(self.capacity, self.blocks.size) + self.blocks.overlap + sums
        )

    def for_machine(self, machine: Machine) -> Self:
        ratios = {bearing.ratio for bearing in machine.bearings}
        if self.cell_rate is None and (len(machine.bearings) > 1 or ratios != {1.0}):
            raise InputError("this model's envelope stage serves one bearing; train it again for a machine")
        return msgspec.structs.replace(
            self, ratio=max(ratios), least_rpm=machine.rpm[0] if machine.rpm else None
        )

    def table(self) -> Sequence[Feature]:
        return TABLE

    def released_features(self) -> tuple[str, ...]:
        return tuple(feature.name for feature in (*_COMBS, *_BURSTS))

    @property
    def uses_lines(self) -> bool:
        return any(feature in _LINES for feature in self.chosen)

    @property
    def uses_levels(self) -> bool:
        return any(feature in _LEVELS for feature in self.chosen)

    @property
    def uses_combs(self) -> bool:
        return any(feature.name in (self.features or ()) for feature in _COMBS)

    @property
    def remembers(self) -> bool:
        return self.remembered > 1

    @property
    def averages(self) -> bool:
        return self.remembers or self.segments > 1

    @property
    def pools_heights(self) -> bool:
        """Whether the bands are added up from their heights, which spares C a running sum of floats."""
        return self.version >= 3 and not self.averages

    @property
    def adds_in_fours(self) -> bool:
        return self.version >= 3

    @property
    def blocks(self) -> Blocks:
        size = self.block or sizing.block_size(self.window)
        return Blocks(self.window, size, self.decimation, self.segments)

    @property
    def bands(self) -> int:
        return len(self.band_edges) - 1

    @property
    def low_bands(self) -> int:
        """Those that start in the lower half of the spectrum."""
        return sum(edge < 0.5 for edge in self.band_edges)

    @property
    def edges(self) -> tuple[int, ...]:
        """Band i holds a block's bins from edges[i] up to edges[i + 1]."""
        return tuple(int(edge * self.blocks.size / 2) for edge in self.band_edges)

    @property
    def level_edges(self) -> tuple[int, ...]:
        return loudness.level_edges(self.edges, self.blocks.size)

    @property
    def stretches(self) -> list[list[range]]:
        """For each band, its bins in each level. Most of those are empty."""
        levels = list(pairwise(self.level_edges))
        return [[range(max(low, a), min(high, b)) for a, b in levels] for low, high in pairwise(self.edges)]

    @property
    def zones(self) -> int:
        """In which tones are followed."""
        return wander.zones_for(self.blocks.size) if self.follows_wander else 0

    @property
    def level_scale(self) -> np.float32:
        """Brings the summed power to about the mean square of the samples' differences."""
        return np.float32(0.6 / (self.blocks.size**2 * self.blocks.count))

    @property
    def widest_step(self) -> np.float32:
        """The fixed-point cells for each point with which a segment just fits."""
        return np.float32(_FILL * self.capacity * (1 << FRACTION_BITS) / self.blocks.segment_points)

    @property
    def most_step(self) -> int:
        """What a speed that rises as far as it may, and wanders, can make of that."""
        return math.ceil(float(self.widest_step) * (1 + _DRIFT) * float(wander.MOST_FACTOR))

    @property
    def fits_speed(self) -> bool:
        """Whether each window's cells are sized for its own speed. Spectra that are remembered must agree."""
        return self.cell_rate is not None and not self.remembers

    @property
    def slip(self) -> np.float32:
        return np.float32(min(lines.SLIP, self.tolerance))

    @property
    def _lowest_rpm(self) -> float:
        turns = 0.75 * (sizing.MIN_TURNS if self.cell_rate else _RELEASED_TURNS)
        return turns * 60 * self.sample_rate * self.segments / self.window

    def speed_limits(self) -> tuple[float, float, float]:
        return self._lowest_rpm / self.ratio, self.top_rpm / self.ratio, _DRIFT

    def compute(self, samples: Floats, rpm: Floats, shafts: Shafts, memory: StageMemory | None) -> Computed:
        blocks, edges, scales = self.blocks, self.edges, self._scales(shafts)
        spectra = demodulation.block_spectra(samples, blocks)
        envelopes = demodulation.envelopes(spectra, blocks, edges)
        steps, step_scales = self._steps(spectra.powers, rpm, scales)
        ordered, cells = self._order_spectra(envelopes, steps, memory)
        added = heights.ratio_of(heights.height_of(ordered)) if self.pools_heights else ordered
        spectrum = ordered_sum(added, axis=0)

        band_levels = loudness.levels(spectra.powers, blocks, self.level_edges)
        shared = self._loudness_features(spectra.powers, envelopes)
        shared |= {feature.name: level for feature, level in zip(_LEVELS, band_levels, strict=True)}
        features = [dict(shared) for _ in shafts]
        if self.uses_combs:
            features[0] |= combs.comb_features(ordered, self._combs(shafts))
        if self.uses_lines:
            rulers = Rulers(
                scales["order_scale"] / step_scales,
                np.float32(self.capacity) / cells.astype(np.float32),
                scales["hertz_scale"] / steps.max(axis=0).astype(np.float32),
                scales["hertz_scale"] / steps.min(axis=0).astype(np.float32),
            )
            views = self._views(ordered, spectrum)
            for own, one in zip(features, shafts, strict=True):
                own |= self._line_features(views, rulers, one, shafts)
        powers = demodulation.band_powers(spectra, self.stretches, self.adds_in_fours)
        return {
            "powers": powers.T,
            "step_scale": step_scales[:, None],
            "spectrum": spectrum,
            "band_levels": band_levels.T,
            "features": features,
            "level": decibels(ordered_sum(powers, axis=0) * self.level_scale),
        }

    def _steps(
        self, powers: Floats, rpm: Floats, scales: Mapping[str, np.float32]
    ) -> tuple[Integers, Floats]:
        """Each block's step of angle, (blocks, n), and each window's step for a unit of speed, (n,)."""
        speeds, is_steady = wander.block_speeds(rpm, self.blocks, scales["speed_scale"])
        step_scales = np.full(len(rpm), scales["step_scale"])
        if self.fits_speed:
            step_scales = np.minimum(step_scales, self.widest_step / speeds[0])
        if self.zones:
            speeds = speeds * wander.factors(powers, is_steady, self.zones)
        return wander.angle_steps(speeds, step_scales, self.most_step), step_scales

    def _order_spectra(
        self, envelopes: Floats, steps: Integers, memory: StageMemory | None
    ) -> tuple[Floats, Integers]:
        """Each band's spectrum over its floor, (bands, n, bins), and the cells of each last segment, (n,)."""
        n, fitting = steps.shape[1], wander.fitting_steps(steps, self.blocks, self.capacity)
        cells = [
            demodulation.over_angle(points[..., window], turned[:, window])
            for points, turned in zip(np.split(envelopes, self.segments, axis=1), fitting, strict=True)
            for window in range(n)
        ]
        powers = order_spectrum.order_powers(cells, self.capacity).reshape(-1, self.bands, self.segments, n)
        sums, ages = order_spectrum.average(powers, self.remembered, memory)
        gain, offset = order_spectrum.gains(self.segments, self.remembered)[ages].T
        spectra = order_spectrum.over_floor(sums, gain, offset)
        return np.ascontiguousarray(spectra.transpose(1, 2, 0)), np.array(
            [one.shape[1] for one in cells[-n:]]
        )

    def _views(self, ordered: Floats, spectrum: Floats) -> Heights:
        gain, offset = order_spectrum.pooling(self.bands)
        return heights.to_heights(np.concatenate([ordered, [spectrum * gain + offset]]))

    def _loudness_features(self, powers: Floats, envelopes: Floats) -> dict[str, Floats]:
        edges, bands = self.edges, loudness.impulsiveness(envelopes)
        blocks = demodulation.logarithms(powers[edges[0] : edges[-1]])
        return {
            "impulsiveness in low bands": bands[: self.low_bands].max(axis=0),
            "impulsiveness in high bands": bands[min(self.low_bands, self.bands - 1) :].max(axis=0),
            "impulsiveness across bands": ordered_sum(bands, axis=0) / np.float32(self.bands),
            "burstiness": loudness.burstiness(np.stack(np.split(blocks, self.segments)), edges),
        }

    def _line_features(self, views: Heights, rulers: Rulers, own: Shaft, shafts: Shafts) -> dict[str, Floats]:
        stated = rulers.order * np.float32(own.ratio)
        turning = shaft.find_turning(views[-1], stated, rulers.resolution)
        others = np.array([other.ratio for other in shafts], np.float32) / np.float32(own.ratio)
        table = lines.patterns(own.orders, self.tolerance)
        found = lines.find_lines(views, rulers, turning, others, table, self.slip)
        stray = lines.score_decibels(lines.stray(views[-1], turning.order, rulers.resolution))
        features = {
            "shaft line dB": lines.score_decibels(turning.score),
            "stray line dB": stray - found.each.max(axis=(0, 1)),
            "speed correction": turning.order / stated - np.float32(1),
        }
        for index, fault in enumerate(FAULTS):
            features[f"{fault} line dB"] = found.each[index].max(axis=0)
            features[f"{fault} line in low bands dB"] = found.each[index, : self.low_bands].max(axis=0)
            features[f"{fault} line in all bands dB"] = found.each[index, -1]
            features[f"{fault} line sidebands dB"] = found.sidebands[index]
        return features

    @property
    def _top_turns(self) -> float:
        """Of the stated shaft, for each sample."""
        return self.top_rpm / self.ratio / (60 * self.sample_rate)

    def _cells_per_turn(self, shafts: Shafts) -> float:
        """Of the stated shaft, before any fitting to a window's speed."""
        room = self.capacity / (self.window * self.top_rpm / (60 * self.sample_rate))
        order = max(combs.fastest_order(one.orders) * one.ratio for one in shafts)
        if self.cell_rate is None:
            self._require_room(order, room / sizing.FEWEST_CELLS_PER_IMPACT)
            return min(room, sizing.CELLS_PER_IMPACT * order)
        fitting = min(self.cell_rate, _FILL * self.capacity * self.segments / self.window) / self._top_turns
        # At top speed the spectrum must hold at least the fundamental.
        self._require_room(order, fitting / 2)
        return self.cell_rate / self._top_turns if self.fits_speed else fitting

    @staticmethod
    def _require_room(order: float, room: float) -> None:
        if room < order * (1 - 1e-9):
            raise InputError(
                f"this bearing strikes {order:g} times a turn, and the model has room for {room:.2f}; "
                "train one with this bearing's fault orders"
            )

    def _scales(self, shafts: Shafts) -> dict[str, np.float32]:
        whole, points = 1 << FRACTION_BITS, self.capacity * self.decimation
        top_rpm = self.top_rpm / self.ratio
        top_step = self._cells_per_turn(shafts) * self.decimation * top_rpm / (60 * self.sample_rate)
        return {
            "speed_scale": np.float32(whole / top_rpm),
            "step_scale": np.float32(top_step),
            "order_scale": np.float32(points * self._top_turns),
            "hertz_scale": np.float32(points * whole / self.sample_rate),
        }

    def _combs(self, shafts: Shafts) -> dict[str, combs.Comb]:
        return combs.combs_of(shafts[0].orders, self.capacity / self._cells_per_turn(shafts), self.tolerance)

    @property
    def schedule(self) -> schedule.Schedule:
        return schedule.Schedule.of(self)

    @property
    def ffts(self) -> Sequence[Fft]:
        return self.schedule.ffts

    def pieces(self, sensors: Sensors) -> list[tuple[int, int]]:
        return self.schedule.pieces(max(map(len, sensors)))

    def tables(self, sensors: Sensors) -> dict[str, Parameter]:
        every = tuple(one for shafts in sensors for one in shafts)
        scales = self._scales(every)
        tables = {
            name: Parameter(np.asarray(scales[name]), meaning)
            for name, meaning in _SCALES.items()
            if self.uses_lines or name in ("speed_scale", "step_scale")
        }
        if self.uses_lines:
            tables |= lines.tables(sensors, self.tolerance)
        if self.uses_combs:
            tables |= combs.tables(self._combs(every), self.capacity // 2)
        return tables

    def warnings(self, shafts_by_name: Mapping[str, Shaft]) -> list[str]:
        seconds = self.window / (self.segments * self.sample_rate)
        return collisions.warnings(shafts_by_name, seconds * (self.least_rpm or self.top_rpm) / 60)

    def probes(self, rpm: float, orders: Orders | None) -> dict[str, Floats]:
        assert orders is not None
        return probes.impacts(self.window, self.sample_rate, rpm, orders)

    def view(self, computed: Computed, sample_rate: float, rpm: float, orders: Orders | None) -> SpectrumView:
        assert orders is not None
        spectrum, marks = np.ravel(computed["spectrum"]), fault_marks(orders)
        order = self.capacity * self.decimation * self._top_turns / float(np.ravel(computed["step_scale"])[0])
        positions = np.arange(spectrum.size) / order
        nearby = (np.abs(positions / marks[fault][0] - 1) for fault in STRUCK)
        peaks = [
            np.where(off <= max(self.tolerance, off.min()), spectrum, -np.inf).argmax() for off in nearby
        ]
        for fault, spacing in (("inner", 1.0), ("ball", orders.ftf)):
            marks[f"{fault} sidebands"] = [
                line + side for line in marks[fault][:2] for side in (-spacing, spacing)
            ]
        return SpectrumView(
            axis="Order (multiples of shaft speed)",
            quantity="Envelope over its noise floor (dB)",
            positions=positions,
            decibels=10 * np.log10(np.maximum(spectrum / self.bands, 1), dtype=np.float64),
            peaks=np.array(peaks),
            marks=marks,
        )
