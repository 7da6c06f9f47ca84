"""From samples to the envelopes of several whitened bands, against shaft angle.

Overlapping blocks go through an FFT, and every bin is scaled to unit size. That silences gear, shaft and
electrical tones, takes out the sensor's gain and the housing's colour, and keeps the phases that make an
impact an impact. A small inverse FFT of each band then gives its envelope.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bearingwatch.common.arrays import Floats, Integers
from bearingwatch.runtime.features.envelope.taper import EDGE_SHARE, taper
from bearingwatch.runtime.numerics.butterflies import Complex, power
from bearingwatch.runtime.numerics.elementary import SQRT_GUESS_BITS
from bearingwatch.runtime.numerics.fourier import complex_dft, real_bins
from bearingwatch.runtime.numerics.layout import time_first
from bearingwatch.runtime.numerics.sums import ordered_sum

LOUDEST = np.float32(255)
"""Envelopes are kept as bytes."""
TYPICAL_HEIGHT = 24
FRACTION_BITS = 16
"""Of speeds, as shares of the top speed, and of shaft angles, in cells."""
DROPPED_BITS = 13
"""Dropped from each bin's logarithm, so that the sum over a block fits 32 bits."""
INVERSE_SQRT_GUESS_BITS = 0x5F375A86
_LEAST_GRAIN = 8


@dataclass(frozen=True)
class Blocks:
    """How a window is cut. Neighbours overlap by at least their tapered edges, which are thrown away."""

    window: int
    size: int
    decimation: int
    """Samples for each point of an envelope. No band may be wider than the rate divided by this."""
    segments: int
    """Runs of equally many blocks, each of which gives an order spectrum."""

    @property
    def count(self) -> int:
        longest_hop = self.size - 2 * (self.size // EDGE_SHARE)
        fewest = 1 + -(-(self.window - self.size) // longest_hop)
        return -(-fewest // self.segments) * self.segments

    @property
    def per_segment(self) -> int:
        return self.count // self.segments

    @property
    def hop(self) -> int:
        grain = max(self.decimation, _LEAST_GRAIN)
        return (self.window - self.size) // (self.count - 1) // grain * grain

    @property
    def overlap(self) -> int:
        return self.size - self.hop

    @property
    def ends(self) -> Integers:
        return self.size + self.hop * np.arange(self.count)

    @property
    def points(self) -> int:
        """In the envelope of one block."""
        return self.size // self.decimation

    @property
    def kept(self) -> slice:
        """The points of a block that join up with those of the next."""
        first = self.overlap // (2 * self.decimation)
        return slice(first, first + self.hop // self.decimation)

    @property
    def segment_points(self) -> int:
        return self.per_segment * self.hop // self.decimation


class Spectra(NamedTuple):
    """Those of every block, with shapes (bins, blocks, n)."""

    bins: Complex
    powers: Floats
    unused: Floats
    """(n,): zero, unless a sample after the last block is not finite."""


def block_spectra(samples: Floats, blocks: Blocks) -> Spectra:
    """`samples` is (n, window). Their differences are analysed, so that a sensor's offset changes nothing."""
    changes = time_first(np.diff(samples, prepend=samples[:, :1]))
    cut = np.lib.stride_tricks.sliding_window_view(changes, blocks.size, axis=0)[:: blocks.hop]
    weights = taper(blocks.size, np.array([blocks.size]))
    bins = real_bins(np.multiply(cut[: blocks.count].transpose(2, 0, 1), weights[:, :, None], order="C"))
    return Spectra(bins, power(bins), ordered_sum(changes[blocks.ends[-1] :] * np.float32(0), axis=0))


def band_powers(spectra: Spectra, stretches: Sequence[Sequence[range]], in_fours: bool) -> Floats:
    """(bands, n), before whitening, from each band's stretches of bins. Not finite if any sample is not.

    Adding four neighbours among themselves first spares vectors a wait at every bin.
    """

    def terms(bins: range) -> Floats:
        own, whole = spectra.powers[bins.start : bins.stop], len(bins) // 4 * 4 * in_fours
        first, second, third, fourth = (own[at:whole:4] for at in range(4))
        return np.concatenate([(first + second) + (third + fourth), own[whole:]])

    each = [ordered_sum(np.concatenate([*map(terms, band)]), axis=0) for band in stretches]
    return ordered_sum(np.stack(each), axis=1) + spectra.unused


def logarithms(powers: Floats) -> Integers:
    """The sum of logarithms down the first axis, which tones barely move. A float's bits serve as its own."""
    return (powers.view(np.uint32) >> DROPPED_BITS).sum(axis=0, dtype=np.intp)


def band_gains(edges: tuple[int, ...]) -> Floats:
    """What brings each band's envelope to TYPICAL_HEIGHT, for band edges in bins."""
    return (TYPICAL_HEIGHT / np.sqrt(np.diff(edges))).astype(np.float32)


def envelopes(spectra: Spectra, blocks: Blocks, edges: tuple[int, ...]) -> Floats:
    """(bands, points, n), from 0 to LOUDEST."""
    n = spectra.powers.shape[-1]
    bands = np.zeros((2, blocks.points, len(edges) - 1, blocks.count, n), np.float32)
    for band, (low, high) in enumerate(pairwise(edges)):
        whitening = _rough_inverse_sqrt(spectra.powers[low:high])
        bands[:, : high - low, band] = [part[low:high] * whitening for part in spectra.bins]
    # The spectrum is conjugated, so a forward transform serves as the inverse.
    heights = _rough_sqrt(power(complex_dft(*bands))[blocks.kept]) * band_gains(edges)[:, None, None]
    heights = np.minimum(heights.view(np.uint32), LOUDEST.view(np.uint32)).view(np.float32)
    return heights.transpose(1, 2, 0, 3).reshape(len(edges) - 1, -1, n)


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
