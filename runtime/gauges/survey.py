"""Two coarse spectra that tell a machine's tones from those that a dead sensor picks up.

Pickup is the mains and its harmonics, or a drive's switching, which is far higher. So the window's first
samples are searched for sharp tones on a level floor, and the cells after them for a slow tone that is not
hum.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from bearingwatch.common.arrays import Flags, Floats
from bearingwatch.runtime.gauges import tones, zoom
from bearingwatch.runtime.gauges.pace import Pace
from bearingwatch.runtime.numerics.elementary import SMALLEST_NORMAL, decibels
from bearingwatch.runtime.numerics.fourier import Fft, real_powers
from bearingwatch.runtime.numerics.sums import ordered_sum

POINTS = 128
"""In a snippet."""
FFT = Fft("power", POINTS)
BINS = 64
SIDE = 3
"""The bins from a tone's top to its foot."""
FLOOR_STRIDE = 2

OPENING_SNIPPETS = 8
FLOOR_MIDDLE = 32
LAST_LEVEL = 52
"""Above this bin, the filter before the converter may cut."""
TONE = np.float32(4)
"""A tone stands so many times over the floor,"""
FOOT, FOOT_LEAKAGE = np.float32(3), np.float32(0.003)
"""and its feet no higher than these shares of the floor and of itself. A resonance is wider."""
SHOULDERS, PLAIN_TONE = np.float32(0.125), np.float32(32)
"""A faint resonance has low feet too. So unless it is plain, the bins two off hold only this share of it."""
LOUD_TONE = np.float32(1e4)
"""From so many times the floor, it leaks twice as far."""
UNEVEN = np.float32(1.3)
"""The bins' mean square over their squared mean. White noise gives 1.125, and seldom more than this."""
LEAKAGE = np.float32(1e-4)
"""Of the loudest tone's power, the most that thinning folds down."""
TO_MEAN_SQUARE = np.float32(1 / (2 * 1.5**2 * POINTS**2 * OPENING_SNIPPETS))
_RUMBLE_HERTZ = 400

FIRST_SLOW, LAST_SLOW = 4, 46
SLOW_MIDDLE = 25
HUM_BINS = np.float32(0.35)
_SAMPLES_PER_SNIPPET = 4096
_FEWEST_SNIPPETS = 4


class Opening(NamedTuple):
    """Each is (n,)."""

    pickup: Floats
    """The loudest tone's decibels over the floor, if that is level between the tones; or else 0."""
    echo: Floats
    """The greatest mean square that the loudest of them can have at some lower frequency."""


@dataclass(frozen=True)
class Survey:
    first_level: int
    """The opening's first bin that is clear of hum and rumble."""
    first_cell: int
    snippets: int
    """Of cells. None where the window is too short to tell a slow tone from noise."""
    bin_hertz: np.float32
    margin: np.float32
    """How far a slow tone must stand over the floor. Noise does so in about one window in 10,000."""
    power_scale: np.float32
    """From a slow tone's mean square to its bin."""
    fold_scale: np.float32
    """From the velocity's energy within cells to the most that it can fold into a bin, but for its place."""

    @classmethod
    def of(cls, pace: Pace) -> Self | None:
        if pace.ends[-1] < OPENING_SNIPPETS * POINTS:
            return None
        first_cell = pace.batch * int((pace.ends < OPENING_SNIPPETS * POINTS).sum())
        wanted = max(pace.window // _SAMPLES_PER_SNIPPET, _FEWEST_SNIPPETS)
        count = min((pace.cells - first_cell) // POINTS, wanted)
        power_scale = 2 * POINTS**2 * count
        return cls(
            first_level=min(SIDE + 1 + int(_RUMBLE_HERTZ * POINTS / pace.sample_rate), FLOOR_MIDDLE // 2),
            first_cell=first_cell,
            snippets=count if count >= _FEWEST_SNIPPETS else 0,
            bin_hertz=np.float32(pace.cell_rate / POINTS),
            margin=np.float32(1 + 6 / max(count, 1) ** 0.5 + 8 / max(count, 1)),
            power_scale=np.float32(power_scale * pace.cell_samples**4),
            # Twice as much allows for the taper's ripple.
            fold_scale=np.float32(2 * power_scale * (2 * np.pi / POINTS) ** 2 * pace.cell / pace.cells),
        )

    def ends(self, pace: Pace) -> list[int]:
        """For each piece of C's work, the frames that it waits for. One more reads the opening."""
        cells = [self.first_cell + POINTS * (n + 1) for n in range(self.snippets)]
        slow = [int(pace.ends[(count - 1) // pace.batch]) for count in cells]
        return [*range(POINTS, POINTS * OPENING_SNIPPETS + 1, POINTS), POINTS * OPENING_SNIPPETS, *slow]

    def opening(self, samples: Floats) -> Opening:
        """`samples` is (window, n)."""
        spectrum = summed_spectrum(samples[: OPENING_SNIPPETS * POINTS], is_steep=True)
        floor, bins = tones.median(spectrum, FLOOR_MIDDLE, FLOOR_STRIDE), np.arange(SIDE, BINS - 1)
        at = spectrum[bins]
        is_tone = _is_top(spectrum, bins) & (at > floor * TONE)
        for feet in (bins - SIDE, bins + SIDE):
            is_seen = ((feet >= self.first_level) & (feet < BINS))[:, None]
            is_tone &= ~is_seen | (spectrum[feet % BINS] < floor * FOOT + at * FOOT_LEAKAGE)
        shoulders = spectrum[bins - 2] + spectrum[np.minimum(bins + 2, BINS - 1)]
        is_tone &= (at > floor * PLAIN_TONE) | (shoulders < floor * FOOT + at * SHOULDERS)
        loudest = np.where(is_tone, at, np.float32(0)).max(axis=0)

        levels, divisor = np.arange(self.first_level, LAST_LEVEL + 1), floor + SMALLEST_NORMAL
        apart = np.abs(levels[:, None] - bins)
        is_clear = ~((apart <= SIDE) @ is_tone | (apart <= 2 * SIDE) @ (is_tone & (at > floor * LOUD_TONE)))
        shares = np.where(is_clear, spectrum[levels] / divisor, np.float32(0))
        count, total, squares = (
            ordered_sum(one, axis=0) for one in (is_clear.astype(np.float32), shares, shares * shares)
        )
        is_pickup = (loudest > 0) & (squares * count <= total * total * UNEVEN)
        pickup = np.where(is_pickup, decibels(loudest) - decibels(divisor), np.float32(0))
        return Opening(pickup, loudest * (LEAKAGE * TO_MEAN_SQUARE))

    def has_slow_tone(self, cells: Floats, fast: Floats, echo: Floats) -> Flags:
        """(n,). `fast` is the velocity's energy within cells."""
        if not self.snippets:
            return np.zeros(len(fast), bool)
        spectrum = summed_spectrum(cells[self.first_cell :][: self.snippets * POINTS], is_steep=False)
        bins = np.arange(FIRST_SLOW, LAST_SLOW + 1)
        below, at, above = (spectrum[bins + side] for side in (-1, 0, 1))
        found = _is_top(spectrum, bins) & (
            at > tones.median(spectrum, SLOW_MIDDLE, FLOOR_STRIDE) * self.margin
        )
        for side in (-1, 1):
            found &= (
                at + at > (spectrum[bins + side * SIDE] + spectrum[bins + side * (SIDE - 1)]) * self.margin
            )
        # The nearest frequency that folds onto a bin is as far below the rate of cells.
        place = bins.astype(np.float32)[:, None]
        fold = place * place / (np.float32(POINTS) - place)
        found &= at > fast * self.fold_scale * (fold * fold) + echo * self.power_scale
        centre = place + (above - below) / (below + at + above + SMALLEST_NORMAL)
        found &= ~tones.is_hum(centre * self.bin_hertz, HUM_BINS * self.bin_hertz)
        return np.asarray(found.any(axis=0))


def summed_spectrum(points: Floats, *, is_steep: bool) -> Floats:
    """(points, n) to (BINS, n), under a Hann taper or else its square. Zeros where it is not finite."""
    weights = zoom.hann(POINTS)
    each = points.reshape(-1, POINTS, points.shape[1]).transpose(1, 0, 2)
    tapered = each * (weights * weights if is_steep else weights)[:, None, None]
    spectrum = ordered_sum(real_powers(tapered), axis=1)
    return np.where(tones.is_finite(spectrum), spectrum, np.float32(0))


def _is_top(spectrum: Floats, bins: np.ndarray) -> Flags:
    return (spectrum[bins] >= spectrum[bins - 1]) & (spectrum[bins] >= spectrum[bins + 1])
