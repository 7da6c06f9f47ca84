"""From samples to the envelopes of several whitened bands, against shaft angle.

Overlapping blocks go through an FFT, and every bin is scaled to unit size. That silences gear, shaft and
electrical tones, takes out the sensor's gain and the housing's colour, and keeps the phases that make an
impact an impact. A small inverse FFT of each band then gives its envelope.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bearingwatch.common.arrays import Floats, Integers
from bearingwatch.runtime.features.envelope.taper import EDGE_SHARE, taper
from bearingwatch.runtime.numerics.butterflies import power
from bearingwatch.runtime.numerics.elementary import SQRT_GUESS_BITS
from bearingwatch.runtime.numerics.fourier import Fourier
from bearingwatch.runtime.numerics.layout import time_first
from bearingwatch.runtime.numerics.sums import ordered_sum

DECIMATION = 8
"""Samples for each point of an envelope. No band may be wider than the rate divided by this."""
LOUDEST = np.float32(255)
"""Envelopes are kept as bytes."""
TYPICAL_HEIGHT = 24
FRACTION_BITS = 16
"""Of speeds, as shares of the top speed, and of shaft angles, in cells."""
DROPPED_BITS = 13
"""Dropped from each bin's logarithm, so that the sum over a block fits 32 bits."""
INVERSE_SQRT_GUESS_BITS = 0x5F375A86


@dataclass(frozen=True)
class Blocks:
    """How a window is cut. Neighbours overlap by at least their tapered edges, which are thrown away."""

    window: int
    size: int

    @property
    def count(self) -> int:
        longest_hop = self.size - 2 * (self.size // EDGE_SHARE)
        return 1 + -(-(self.window - self.size) // longest_hop)

    @property
    def hop(self) -> int:
        return (self.window - self.size) // (self.count - 1) // DECIMATION * DECIMATION

    @property
    def overlap(self) -> int:
        return self.size - self.hop

    @property
    def ends(self) -> Integers:
        return self.size + self.hop * np.arange(self.count)

    @property
    def points(self) -> int:
        """In the envelope of one block."""
        return self.size // DECIMATION

    @property
    def kept(self) -> slice:
        """The points of a block that join up with those of the next."""
        first = self.overlap // (2 * DECIMATION)
        return slice(first, first + self.hop // DECIMATION)


class Envelopes(NamedTuple):
    heights: Floats
    """(bands, points, n), from 0 to LOUDEST."""
    powers: Floats
    """(bands, n), before whitening. Not finite if any sample is not."""
    loudness: Integers
    """(blocks, n): the sum of every bin's logarithm, which tones barely move, read from its bits."""


def band_gains(edges: tuple[int, ...]) -> Floats:
    """What brings each band's envelope to TYPICAL_HEIGHT, for band edges in bins."""
    return (TYPICAL_HEIGHT / np.sqrt(np.diff(edges))).astype(np.float32)


def demodulate(samples: Floats, blocks: Blocks, edges: tuple[int, ...], fourier: Fourier) -> Envelopes:
    """`samples` is (n, window). Their differences are analysed, so that a sensor's offset changes nothing."""
    n = len(samples)
    changes = time_first(np.diff(samples, prepend=samples[:, :1]))
    cut = np.lib.stride_tricks.sliding_window_view(changes, blocks.size, axis=0)[:: blocks.hop][
        : blocks.count
    ]
    weights = taper(blocks.size, np.array([blocks.size]))
    tapered = np.multiply(cut.transpose(2, 0, 1), weights[:, :, None], order="C").reshape(blocks.size, -1)
    spectrum, _ = fourier.real_bins(tapered, np.arange(edges[0], edges[-1]))
    powers = power(spectrum)
    whitening = _rough_inverse_sqrt(powers)
    bands = np.zeros((2, blocks.points, len(edges) - 1, blocks.count * n), np.float32)
    band_powers = []
    for band, (low, high) in enumerate(pairwise(edges)):
        bins = slice(low - edges[0], high - edges[0])
        bands[:, : high - low, band] = [part[bins] * whitening[bins] for part in spectrum]
        band_powers.append(ordered_sum(powers[bins], axis=0).reshape(blocks.count, n))
    # The spectrum is conjugated, so a forward transform serves as the inverse.
    heights = _rough_sqrt(power(fourier.transform(*bands))[blocks.kept]) * band_gains(edges)[:, None]
    heights = np.minimum(heights.view(np.uint32), LOUDEST.view(np.uint32)).view(np.float32)
    heights = heights.reshape(len(heights), -1, blocks.count, n)
    unused = ordered_sum(changes[blocks.ends[-1] - 1 :] * np.float32(0), axis=0)
    totals = ordered_sum(np.stack(band_powers), axis=1) + unused
    loudness = (powers.view(np.uint32) >> DROPPED_BITS).sum(axis=0, dtype=np.intp).reshape(blocks.count, n)
    return Envelopes(heights.transpose(1, 2, 0, 3).reshape(len(edges) - 1, -1, n), totals, loudness)


def angle_steps(rpm: Floats, blocks: Blocks, speed_scale: np.float32, step_scale: np.float32) -> Integers:
    """(blocks, n): how far the shaft turns for each envelope point, at each block's mean speed.

    Speeds are added as integers, so the size of the pushes can change nothing.
    """
    speeds = np.broadcast_to((rpm * speed_scale).astype(np.uint32), (len(rpm), blocks.window))
    starts = np.append(0, blocks.ends[:-1])
    sums = np.add.reduceat(speeds[:, : blocks.ends[-1]], starts, axis=1)
    means = sums.astype(np.float32) / (blocks.ends - starts).astype(np.float32)
    return (means * step_scale).astype(np.intp).T


def over_angle(heights: Floats, steps: Integers) -> NDArray[np.uint8]:
    """One window's (bands, points) envelopes, averaged over equal cells of shaft angle: (bands, cells)."""
    whole = heights.astype(np.int64)
    widths = np.repeat(steps, heights.shape[1] // len(steps))
    ends = np.cumsum(widths)
    borders = np.arange((ends[-1] >> FRACTION_BITS) + 1) << FRACTION_BITS
    point = np.searchsorted(ends, borders)
    areas = np.cumsum(whole * widths, axis=1)[:, point] - whole[:, point] * (ends[point] - borders)
    return (np.diff(areas) >> FRACTION_BITS).astype(np.uint8)


def _rough_sqrt(x: Floats) -> Floats:
    """Within 4%, far less than an envelope's own noise, for a shift and an add."""
    return ((x.view(np.uint32) >> 1) + np.uint32(SQRT_GUESS_BITS)).view(np.float32)


def _rough_inverse_sqrt(x: Floats) -> Floats:
    return (np.uint32(INVERSE_SQRT_GUESS_BITS) - (x.view(np.uint32) >> 1)).view(np.float32)
