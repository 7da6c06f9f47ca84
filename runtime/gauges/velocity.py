"""Overall velocity in the band of ISO 20816, whose edges ISO 2954 makes third-order Butterworth filters.

A short filter on the groups gives the upper edge. The velocity's energy is then that of the cells' means,
which go through the lower edge's filter, plus that within each cell, which is too fast for it to touch.

A filter that starts with a window rings, since it missed what came before. That ringing can only be a mix of
the filter's three free motions, so the mix that fits its output best is taken away.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from bearingwatch.common.arrays import Doubles, Floats
from bearingwatch.common.units import UNITS, canonical_units, quantity_of
from bearingwatch.runtime.gauges import pace as paces
from bearingwatch.runtime.gauges.pace import Pace, Thinned
from bearingwatch.runtime.numerics import Value
from bearingwatch.runtime.numerics.sums import ordered_sum

LOW_HERTZ = 10.0
HIGH_HERTZ = 1000.0
ORDER = 3
_FEWEST_CYCLES = 0.5
"""Of the lower edge. A shorter window says nothing of the band."""
_SETTLING_CYCLES = 5.0
_CYCLES_OF_EDGE = {2: 0.25, 3: 0.4}
"""For each order of filter, what it leaves to that edge."""
_CYCLES_FOR_THIRD_ORDER = 1.2
"""These give the least error over tones from 3 to 50 Hz, at every phase."""
_STRETCH = 32
_DIGITS = 6
_FEW_WINDOWS = 8

Motion = tuple[Value, Value, Value]
"""The lower edge's filter: its output, and the two sums that it feeds back."""


def in_millimetres(units: str | None) -> float | None:
    """The size of a unit of acceleration or velocity, in mm/s2 or mm/s. None for any other."""
    quantity, size = UNITS.get(canonical_units(units) or "", ("", 0.0))
    return 1000 * size if quantity in ("acceleration", "velocity") else None


def moved(motion: Motion, change: Value, feedback: Sequence[np.float32]) -> Motion:
    """One cell on, in which the velocity changed so much."""
    output, pull, drift = motion
    return (
        (np.float32(1) - feedback[0]) * output + (change - pull),
        feedback[1] * output + (pull + drift),
        drift + feedback[2] * output,
    )


class Energy(NamedTuple):
    cells: Floats
    """(cells, n): the acceleration at the rate of cells."""
    square: Floats
    """(n,): the mean square of the velocity."""
    fast: Floats
    """(n,): its energy within cells."""


@dataclass(frozen=True, eq=False)
class Band:
    """The constants of both edges."""

    pace: Pace
    differentiates: bool
    """Whether the samples are velocities already."""
    taps: Floats
    """Of the upper edge's filter, which is symmetric: from the outermost to the middle."""
    feedback: Floats
    settling: int
    """The cells within which the free motions die away."""
    motions: Floats
    """(ORDER, ORDER): each row mixes the free motions into one of unit energy, square to the others."""
    slow_scale: np.float32
    fast_scale: np.float32
    """From the two energies to their share of the mean square. Both are zero if the window is too short."""
    slope_scale: np.float32
    """From a slope times the rise that it gives, to its energy within cells."""

    @property
    def stretch(self) -> int:
        """In cells, which make whole batches."""
        return max(self.pace.batch, _STRETCH)

    def measure(self, grouped: Floats, offset: Floats) -> Energy:
        pace = self.pace
        smooth = self._smoothed(grouped, offset).reshape(pace.cells, pace.cell, -1)
        velocities = np.add.accumulate(smooth, axis=1)
        ramps = np.add.accumulate(velocities, axis=1)
        ramp = ramps[:, -1]
        cells = Thinned(velocities[:, -1], ramp).triangles(pace.cell)
        spreads = ordered_sum(velocities * velocities, axis=1) - ramp * ramp * np.float32(1 / pace.cell)
        tilts = ordered_sum(ramps, axis=1) - ramp * np.float32((pace.cell + 1) / 2)
        # A slope that lasts through a stretch is an acceleration below the band.
        firsts = np.arange(0, pace.cells, self.stretch)
        parts: tuple[Value, ...] = spreads, tilts, velocities[:, -1]
        spread, tilt, rise = (paces.padded_sums(part, firsts) for part in parts)
        slope = rise / (np.diff(firsts, append=pace.cells) * pace.cell).astype(np.float32)[:, None]
        fast = ordered_sum(spread + slope * ((tilt + tilt) + rise * self.slope_scale), axis=0)
        return Energy(cells, self._slow_energy(cells) * self.slow_scale + fast * self.fast_scale, fast)

    def _smoothed(self, grouped: Floats, offset: Floats) -> Floats:
        centred = grouped[1:] - (grouped[:-1] if self.differentiates else offset)
        count, reach = self.pace.cells * self.pace.cell, len(self.taps) - 1
        total = centred[reach : reach + count] * self.taps[reach]
        for at, tap in enumerate(self.taps[:-1]):
            total += (centred[at : at + count] + centred[2 * reach - at :][:count]) * tap
        return total

    def _slow_energy(self, cells: Floats) -> Floats:
        outputs, zero, feedback = np.empty_like(cells), np.float32(0), tuple(self.feedback)
        # NumPy takes ten times as long over the shortest array as over one number.
        for windows in range(cells.shape[1]) if cells.shape[1] < _FEW_WINDOWS else [slice(None)]:
            motion = zero, zero, zero
            outputs[:, windows] = [(motion := moved(motion, one, feedback))[0] for one in cells[:, windows]]
        free = _free_motions(feedback, self.settling)
        overlaps = ordered_sum(free[:, :, None] * outputs[: self.settling, None], axis=0)
        ringing = ordered_sum(self.motions[:, :, None] * overlaps, axis=1)
        return ordered_sum(outputs * outputs, axis=0) - ordered_sum(ringing * ringing, axis=0)


@lru_cache(maxsize=32)
def band_of(pace: Pace, units: str | None) -> Band:
    """Samples of no known unit are taken for accelerations. The velocity is in that unit times a second."""
    differentiates = quantity_of(canonical_units(units)) == "velocity"
    cycles = LOW_HERTZ * pace.cells / pace.cell_rate
    poles = np.exp(_poles(cycles) * 2 * np.pi * LOW_HERTZ / pace.cell_rate)
    feedback = _rounded(np.poly(poles - 1).real[1:])
    settling = min(pace.cells, math.ceil(_SETTLING_CYCLES * pace.cell_rate / LOW_HERTZ))
    # From a running sum of groups to a velocity.
    size = (in_millimetres(units) or 1.0) / pace.group**2
    size *= 1 if differentiates else pace.group / pace.sample_rate
    scale = (
        size**2 / (pace.cells * pace.cell)
        if cycles >= _FEWEST_CYCLES and pace.sample_rate > 2 * LOW_HERTZ
        else 0.0
    )
    return Band(
        pace,
        differentiates,
        _taps(pace, differentiates),
        feedback,
        settling,
        _at_right_angles(_free_motions(tuple(feedback), settling)),
        slow_scale=np.float32(_rounded(scale * abs(poles.prod()) / pace.cell)),
        fast_scale=np.float32(scale),
        slope_scale=np.float32((pace.cell**2 - 1) / 12),
    )


def _poles(cycles: float) -> Doubles:
    """Of the lower edge, in units of its frequency, for a window of so many of its cycles.

    Taking the ringing away also takes some of any slow tone, and so makes an edge of its own. The shorter the
    window, the less is left for the filter to do.
    """
    order = ORDER if cycles >= _CYCLES_FOR_THIRD_ORDER else 2
    angles = np.pi * (0.5 + (np.arange(order) + 0.5) / order)
    poles = max(0.0, 1 - _CYCLES_OF_EDGE[order] / cycles) * np.exp(1j * angles)
    return np.pad(poles, (0, ORDER - order))


def _taps(pace: Pace, differentiates: bool) -> Floats:
    """The least-squares fit of the whole path to a Butterworth edge. Thinning already gives part of one."""
    rate, reach = pace.sample_rate / pace.group, pace.lead // 2
    angles = np.pi * (np.arange(256) + 0.5) / 256
    hertz = angles * rate / (2 * np.pi)
    given = (np.sinc(hertz / rate) / np.sinc(hertz / pace.sample_rate)) ** 2
    given /= 1 if differentiates else np.sinc(hertz / rate)
    wanted = (1 + (hertz / HIGH_HERTZ) ** (2 * ORDER)) ** -0.5
    # Each of these is zero at rest, so that slow tones pass exactly.
    shapes = 2 * (np.cos(np.outer(angles, np.arange(reach, 0, -1))) - 1) * given[:, None]
    weights = wanted + 0.25  # Errors count for more within the band.
    outer = np.linalg.lstsq(shapes * weights[:, None], (wanted - given) * weights)[0].round(_DIGITS)
    return np.array([*outer, 1 - 2 * outer.sum()], np.float32)


@lru_cache(maxsize=32)
def _free_motions(feedback: tuple[np.float32, ...], count: int) -> Floats:
    """(count, ORDER): the filter's state after a push, which C works out as it goes."""
    zero, states = np.float32(0), np.empty((count, ORDER), np.float32)
    motion = zero, np.float32(1), zero
    for at in range(count):
        states[at] = motion = moved(motion, zero, feedback)
    return states


def _at_right_angles(free: Floats) -> Floats:
    """Gram and Schmidt's method. A motion that adds nothing to those before it gets a row of zeros."""
    motions, rows = free.astype(np.float64), np.zeros((ORDER, ORDER))
    for index, row in enumerate(np.eye(ORDER)):
        own = motions[:, index]
        row -= (own @ motions @ rows.T) @ rows
        length = np.linalg.norm(motions @ row)
        rows[index] = row / length if length > 1e-4 * np.linalg.norm(own) else 0
    return rows.astype(np.float32)


def _rounded(values: ArrayLike) -> Floats:
    """To so many digits, so that no library's last bit reaches a table."""
    return np.vectorize(lambda value: float(f"{value:.{_DIGITS}e}"))(values).astype(np.float32)
