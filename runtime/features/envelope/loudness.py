"""What needs no speed: how loud each part of the spectrum is, and how unevenly the sound comes."""

from itertools import pairwise

import numpy as np

from bearingwatch.common.arrays import Floats, Integers
from bearingwatch.runtime.features.envelope.demodulation import DROPPED_BITS, Blocks, logarithms
from bearingwatch.runtime.numerics.elementary import DECIBELS_PER_DOUBLING, log2
from bearingwatch.runtime.numerics.sums import ordered_sum

LEVELS = 7
_INNER_LEVEL_EDGES = (1 / 16, 1 / 8, 1 / 4, 3 / 8, 1 / 2, 0.7)
"""Shares of half the sample rate. The outer two are those of the envelopes' bands."""
_DECIBELS_PER_UNIT = 2.0 ** (DROPPED_BITS - np.finfo(np.float32).nmant) * float(DECIBELS_PER_DOUBLING)
_EXPONENT_BIAS = 127


def level_edges(edges: tuple[int, ...], block: int) -> tuple[int, ...]:
    return edges[0], *(int(edge * block / 2) for edge in _INNER_LEVEL_EDGES), edges[-1]


def widths(edges: tuple[int, ...]) -> list[int]:
    return [high - low for low, high in pairwise(edges)]


def level_scaling(blocks: Blocks) -> tuple[np.float32, np.float32]:
    """From summed logarithms to decibels, about 0 where the samples' differences have a mean square of 1."""
    doublings = _EXPONENT_BIAS + blocks.size.bit_length()
    return np.float32(_DECIBELS_PER_UNIT / (blocks.count - 1)), np.float32(-doublings * DECIBELS_PER_DOUBLING)


def levels(powers: Floats, blocks: Blocks, edges: tuple[int, ...]) -> Floats:
    """(LEVELS, n): the mean logarithm of power, without the loudest block, so no tone or knock moves it."""
    means = np.stack([logarithms(powers[low:high]) // (high - low) for low, high in pairwise(edges)])
    gain, offset = level_scaling(blocks)
    return (means.sum(axis=1) - means.max(axis=1)).astype(np.float32) * gain + offset


def impulsiveness(heights: Floats) -> Floats:
    """(bands, n): kurtosis, through two logarithms since one knock makes it huge. Noise gives 0.66."""
    squares = heights * heights
    second, fourth = ordered_sum(squares, axis=1) + np.float32(1), ordered_sum(squares * squares, axis=1)
    return log2(log2(fourth * np.float32(heights.shape[1]) / (second * second) + np.float32(1)))


def burst_scale(edges: tuple[int, ...]) -> np.float32:
    """From a block's summed logarithms to their mean in decibels."""
    return np.float32(_DECIBELS_PER_UNIT / (edges[-1] - edges[0]))


def burstiness(loudness: Integers, edges: tuple[int, ...]) -> Floats:
    """How far a block rises above the quietest of its segment before it and after it.

    `loudness` is (segments, blocks, n). A trend or a step gives nothing. Whitening hides such bursts, and
    they are often all that a damaged ball shows.
    """
    before = np.minimum.accumulate(loudness, axis=1)
    after = np.minimum.accumulate(loudness[:, ::-1], axis=1)[:, ::-1]
    rise = (loudness - np.maximum(before, after)).max(axis=(0, 1))
    return log2(rise.astype(np.float32) * burst_scale(edges) + np.float32(1))
