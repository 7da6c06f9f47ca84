"""A narrow spectrum around a tone that follows the shaft.

The signal is turned backward by the tone's own angle, which brings the tone to rest however the speed
changes. It is then gathered into a few slots, each under a triangle, and those go through a small FFT.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from bearingwatch.common.arrays import Floats
from bearingwatch.runtime.numerics import Value
from bearingwatch.runtime.numerics.butterflies import Complex, power
from bearingwatch.runtime.numerics.fourier import Fft, complex_dft, quarter_wave
from bearingwatch.runtime.numerics.sums import ordered_sum

TURN = 1 << 32
"""In fixed point: one cycle of a tone, and the length of one segment."""
DROOP = np.array([np.pi**2 / 6, 2.1], np.float32)
"""The series for pi x / sin(pi x), with its last term fitted to stand for the rest."""
_FEWEST_STEPS = 128


@cache
def wave(slots: int) -> Floats:
    """A turn and a quarter of a sine, so that a right angle on from any sine is its cosine."""
    rising = quarter_wave(steps(slots) // 4)
    half = np.concatenate([rising, rising[-2:0:-1]])
    return np.concatenate([half, -half, rising[:-1]]) + np.float32(0)


def steps(slots: int) -> int:
    """Of `wave` in a turn."""
    return max(slots, _FEWEST_STEPS)


def fft(slots: int) -> Fft:
    return Fft("complex", 2 * slots)


def span(slots: int) -> int:
    """The bins that are used on each side. Further out, the triangles let too much fold in."""
    return slots * 5 // 16


def backward(angles: NDArray[np.uint32], slots: int) -> Complex:
    """The cosine of each angle, and its sine negated."""
    table, places = wave(slots), angles // np.uint32(TURN // steps(slots))
    return table[steps(slots) // 4 :][places], -table[places]


def gathered(points: Floats, angles: NDArray[np.uint32], slots: int) -> Floats:
    """(points, ...) to (slots, real and imaginary, ...).

    The sum of a slot's running sums weighs its points by a falling ramp, which takes no product.
    """
    width, stride = TURN // slots, TURN // len(points)
    ends = np.searchsorted(np.arange(len(points)) * stride // width, np.arange(slots) + 1)
    counts = np.diff(ends, prepend=0)
    turned = np.stack([points * part for part in backward(angles, slots)], axis=1)
    # Each slot's points come last in its column, after zeros.
    back = np.arange(counts.max(), 0, -1)[:, None]
    padded = np.concatenate([turned, np.zeros_like(turned[:1])])[np.where(back <= counts, ends - back, -1)]
    sums = np.add.accumulate(padded, axis=0)
    reach = (ends * stride - np.arange(slots) * width).astype(np.float32).reshape(-1, *[1] * points.ndim)
    later = (sums[-1] * reach - ordered_sum(sums, axis=0) * np.float32(stride)) * np.float32(1 / width)
    own = sums[-1] - later
    own[1:] += later[:-1]
    return own


def undrooped(share: Value) -> Value:
    """Undoes what a triangle takes from the power of a tone at that share of its output's rate."""
    square = share * share
    gain = np.float32(1) + square * (DROOP[0] + square * DROOP[1])
    return (gain * gain) * (gain * gain)


def hann(size: int) -> Floats:
    """Twice the usual height."""
    cosine, _ = backward(np.arange(size, dtype=np.uint32) * np.uint32(TURN // size), size)
    return np.float32(1) - cosine


def powers(gathered: Floats) -> Floats:
    """(slots, 2, n) to (bins, n), under a Hann taper. The middle bin is the tone's stated place."""
    slots = len(gathered)
    bins = np.arange(-span(slots), span(slots) + 1)
    found = power(complex_dft(*(gathered[:, part] * hann(slots)[:, None] for part in (0, 1))))
    return found[bins] * undrooped(bins.astype(np.float32) * np.float32(1 / slots))[:, None]
