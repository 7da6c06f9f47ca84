"""From a model's windows to its gauges. The C drives each channel as it does a feature stage."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from bearingwatch.common.arrays import Flags, Floats
from bearingwatch.runtime.features.stages.envelope import Envelope
from bearingwatch.runtime.gauges import pace as paces
from bearingwatch.runtime.gauges import schedule, zoom
from bearingwatch.runtime.gauges import survey as surveys
from bearingwatch.runtime.gauges.pace import WHOLE_SPEED, Pace
from bearingwatch.runtime.gauges.survey import Survey
from bearingwatch.runtime.gauges.table import BURIED, UNREAD, WIDEST, Gauge, Gauged, gauges_of
from bearingwatch.runtime.gauges.tones import Excess
from bearingwatch.runtime.gauges.tracks import (
    CELLS_PER_CYCLE,
    GEAR_SLOTS,
    HARMONICS,
    SHAFT_SLOTS,
    Speeds,
    Sums,
    Track,
)
from bearingwatch.runtime.gauges.velocity import Band, band_of
from bearingwatch.runtime.numerics.elementary import decibels
from bearingwatch.runtime.numerics.fourier import Fft

_SAMPLES_AT_ONCE = 1 << 21


class Heard(NamedTuple):
    """What one channel gave."""

    velocity: Floats
    tracks: dict[int, list[Sums]]
    has_tones: Flags
    pickup: Floats


class Measured(NamedTuple):
    gauges: Floats
    """(n, gauges)."""
    has_tones: Flags
    """(n, channels): whether it shows tones that only a machine makes."""
    pickup: Floats
    """(n, channels): as in the survey's `Opening`."""


@dataclass(frozen=True, eq=False)
class Gauging:
    """How a model's gauges are measured."""

    model: Gauged
    band: Band
    slots: int
    tracks: tuple[Track, ...]
    """One for each two gauges, in their order: a shaft's or a mesh's, at one sensor."""

    @property
    def pace(self) -> Pace:
        return self.band.pace

    @property
    def gauges(self) -> tuple[Gauge, ...]:
        return gauges_of(self.model)

    @property
    def speed_scale(self) -> np.float32:
        assert self.model.speed
        return np.float32(WHOLE_SPEED / self.model.speed.high)

    @property
    def sensor_of(self) -> list[int]:
        """For each channel."""
        owners = {channel: n for n, place in enumerate(self.model.places) for channel in place.channels}
        return [owners[channel] for channel in range(self.model.channels)]

    def tracks_at(self, sensor: int) -> list[int]:
        return [index for index in range(len(self.tracks)) if self.gauges[2 * index].sensor == sensor]

    @property
    def listens(self) -> bool:
        """Whether it looks for a machine's tones, which is of use only if the floor can be found bare."""
        envelopes = [stage for stage in self.model.stages if isinstance(stage, Envelope)]
        return bool(self.tracks and (self.model.relief or not all(stage.uses_levels for stage in envelopes)))

    @property
    def survey(self) -> Survey | None:
        return Survey.of(self.pace) if self.listens else None

    @property
    def ffts(self) -> list[Fft]:
        """The tracks', and then the survey's. Each is small enough to be one piece."""
        return [*([zoom.fft(self.slots)] if self.tracks else []), *([surveys.FFT] if self.survey else [])]

    @property
    def first_floor(self) -> int:
        """Among the gauges, after the tones and the velocities."""
        return 2 * len(self.tracks) + len(self.model.places)

    @property
    def has_floors(self) -> bool:
        return self.first_floor < len(self.gauges)

    @property
    def most_tracks(self) -> int:
        return max(len(self.tracks_at(sensor)) for sensor in self.sensor_of)

    @property
    def has_meshes(self) -> bool:
        return any(track.teeth for track in self.tracks)

    @property
    def holds_samples(self) -> bool:
        return not all(track.in_cells for track in self.tracks)

    @property
    def costs(self) -> dict[str, int]:
        return schedule.costs(self.pace, self.slots, self.tracks)

    def pieces(self) -> list[tuple[int, int]]:
        """For all channels' C: frames taken, and the pieces of work then due. The last is the finish."""
        costs = self.costs
        due: list[tuple[int, int]] = []
        for sensor in self.sensor_of:
            jobs = schedule.jobs(self.pace, [self.tracks[row] for row in self.tracks_at(sensor)])
            due += zip(self.pace.ends.tolist(), (schedule.pieces(own, costs) for own in jobs), strict=True)
        if survey := self.survey:
            due += [(end, self.model.channels) for end in survey.ends(self.pace)]
        return [*due, (self.model.window, len(self.model.places))]

    def measure(self, windows: Floats, rpm: Floats, band_levels: Floats) -> Measured:
        """`windows` is (n, window, channels). `rpm` is (n, 1) or (n, window), and within range."""
        step = max(1, _SAMPLES_AT_ONCE // self.model.window)
        gauges = np.empty((len(windows), len(self.gauges)), np.float32)
        has_tones, pickup = np.empty(windows.shape[::2], bool), np.empty(windows.shape[::2], np.float32)
        with np.errstate(all="ignore"):
            for rows in (slice(first, first + step) for first in range(0, len(windows), step)):
                heard = [
                    self._hear(windows[rows, :, n], rpm[rows], at) for n, at in enumerate(self.sensor_of)
                ]
                has_tones[rows] = np.stack([one.has_tones for one in heard], axis=1)
                pickup[rows] = np.stack([one.pickup for one in heard], axis=1)
                gauges[rows, : self.first_floor] = np.stack(
                    [self._read(n, heard) for n in range(self.first_floor)], axis=1
                )
                if self.has_floors:
                    floors = [band_levels[rows][:, place.channels].max(axis=1) for place in self.model.places]
                    gauges[rows, self.first_floor :] = np.concatenate(floors, axis=1).clip(-WIDEST, WIDEST)
        return Measured(gauges, has_tones, pickup)

    def _hear(self, samples: Floats, rpm: Floats, sensor: int) -> Heard:
        pace = self.pace
        grouped = paces.groups(samples, pace)
        offset = paces.offset(grouped, pace)
        cells, velocity, fast = self.band.measure(grouped, offset)
        has_tones = np.zeros(len(samples), bool)
        pickup, echo = np.zeros((2, len(samples)), np.float32)
        if survey := self.survey:
            pickup, echo = survey.opening(samples.T)
            has_tones = survey.has_slow_tone(cells, fast, echo)
        found = {}
        for index in self.tracks_at(sensor):
            track, first = self.tracks[index], pace.lead * pace.group
            points = cells if track.in_cells else samples.T[first:] - offset * np.float32(1 / pace.group**2)
            found[index] = track.follow(
                points, paces.batch_speeds(rpm, pace, self.speed_scale), pace, self.slots
            )
            # Each search of a mesh is wide, and so one more chance for pickup to pass as a tone.
            for sums in found[index][: 1 if track.teeth else None]:
                has_tones |= self.listens & sums.is_machine & (sums.tone.power > echo)
        return Heard(velocity, found, has_tones, pickup)

    def _read(self, index: int, heard: list[Heard]) -> Floats:
        """A sensor's axes add up as powers, and so do a mesh's harmonics."""
        gauge, track = self.gauges[index], index // 2
        power, ceiling = np.zeros((2, len(heard[0].velocity)), np.float32)
        for own in (one for one, at in zip(heard, self.sensor_of, strict=True) if at == gauge.sensor):
            if gauge.kind == "velocity":
                power += own.velocity
            else:
                for part in _parts(gauge, own.tracks[track]):
                    power, ceiling = power + part.power, ceiling + part.ceiling
        return as_gauge(Excess(power, ceiling))


def _parts(gauge: Gauge, harmonics: list[Sums]) -> list[Excess]:
    chosen = {"shaft": harmonics[:1], "twice": harmonics[1:]}.get(gauge.kind, harmonics)
    return [sums.sidebands if gauge.kind == "sidebands" else sums.tone for sums in chosen]


def as_gauge(excess: Excess) -> Floats:
    stands_out = excess.power > excess.ceiling
    most = np.where(stands_out, excess.power, excess.ceiling)
    level = np.clip(decibels(most), -WIDEST, WIDEST)
    is_read = np.isfinite(excess.power + excess.ceiling) & (most > 0)
    return np.where(is_read, np.where(stands_out, level, level - BURIED), UNREAD)


@lru_cache(maxsize=64)
def gauging_of(model: Gauged) -> Gauging | None:
    """None for a model that has neither a speed nor a machine."""
    if not (model.speed or model.machine):
        return None
    speeds = Speeds(model.speed.low / 60, model.speed.high / 60) if model.speed else Speeds(0, 0)
    gears = model.machine.gears if model.machine else ()
    followed = [
        (gauge.order, tuple(dict.fromkeys(gears[gauge.part or 0].teeth)) if gauge.kind == "mesh" else ())
        for gauge in gauges_of(model)
        if gauge.kind in ("shaft", "mesh")
    ]
    shafts = [order for order, teeth in followed if not teeth]
    has_meshes = len(shafts) < len(followed)
    fastest = Pace.of(model.window, model.sample_rate, model.sample_rate).cell_rate
    rates = [order * speeds.high * HARMONICS * CELLS_PER_CYCLE for order in shafts]
    in_cells = [rate for rate in rates if rate <= fastest]
    pace = Pace.of(
        model.window, model.sample_rate, max(in_cells, default=0), holds_samples=len(in_cells) < len(followed)
    )
    slots = GEAR_SLOTS if has_meshes else SHAFT_SLOTS
    tracks = tuple(Track.of(order, teeth, pace, speeds, slots) for order, teeth in followed)
    return Gauging(model, band_of(pace, model.units), slots, tracks)
