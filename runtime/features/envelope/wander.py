"""How far the shaft turns in each block: by the stated speed, or by the signal's tones if that is constant.

A speed that never changes within a window is a nominal figure, and the true one wanders round it. The tones
of the shaft and its gears wander too, so their shift from block to block is the change of speed.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bearingwatch.common.arrays import Floats, Integers
from bearingwatch.runtime.features.envelope.demodulation import (
    DROPPED_BITS,
    FRACTION_BITS,
    Blocks,
    logarithms,
)

FIRST_BIN = 24
ZONE_BINS = 32
MOST_ZONES = 16
"""Each zone of a block's spectrum offers its highest peak. Higher tones would smear within a block."""
PROMINENCE = 3 << (np.finfo(np.float32).nmant - DROPPED_BITS)
"""A peak is a tone if it stands three doublings, 9 dB, over its zone's mean logarithm."""
LARGEST_SHIFT = np.float32(0.008)
"""Peaks further apart in neighbouring blocks are two different tones."""
FEWEST_TONES = 3
SAME_TONE = np.float32(0.003)
SETTLING = np.float32(0.25)
LEAST_FACTOR, MOST_FACTOR = np.float32(0.95), np.float32(1.05)


class Speeds(NamedTuple):
    means: Floats
    """(blocks, n), in fixed-point shares of the top speed."""
    is_steady: NDArray[np.bool_]
    """(blocks, n): whether the stated speed has stood still since the window began."""


def block_speeds(rpm: Floats, blocks: Blocks, speed_scale: np.float32) -> Speeds:
    """Speeds are added as integers, so the size of the pushes can change nothing."""
    stated = (rpm * speed_scale).astype(np.uint32)
    starts = np.append(0, blocks.ends[:-1])
    lengths = blocks.ends - starts
    if stated.shape[1] == 1:
        sums = stated * lengths
    else:
        sums = np.add.reduceat(stated[:, : blocks.ends[-1]], starts, axis=1)
    is_steady = np.logical_and.accumulate(sums == stated[:, :1] * lengths, axis=1)
    return Speeds((sums.astype(np.float32) / lengths.astype(np.float32)).T, is_steady.T)


def zones_for(block: int) -> int:
    return min(MOST_ZONES, (block // 2 - FIRST_BIN - 1) // ZONE_BINS)


def tones(powers: Floats, zones: int) -> Floats:
    """(bins, ...) to (zones, ...): each zone's tone in bins, or 0 if it has none."""
    zoned = powers[FIRST_BIN : FIRST_BIN + zones * ZONE_BINS].reshape(zones, ZONE_BINS, *powers.shape[1:])
    firsts = FIRST_BIN + ZONE_BINS * np.arange(zones).reshape(-1, *[1] * (powers.ndim - 1))
    # A bin's number takes the place of its power's last bits, so one maximum finds both.
    numbers = np.arange(ZONE_BINS, dtype=np.uint32).reshape(-1, *[1] * (powers.ndim - 1))
    peaks = firsts + (zoned.view(np.uint32) & ~np.uint32(ZONE_BINS - 1) | numbers).max(axis=1) % ZONE_BINS
    below, at, above = (np.take_along_axis(powers, peaks + side, axis=0) for side in (-1, 0, 1))
    floors = logarithms(zoned.swapaxes(0, 1)) // ZONE_BINS
    places = peaks.astype(np.float32) + (above - below) / (below + at + above)
    return np.where(at.view(np.uint32) >> DROPPED_BITS > floors + PROMINENCE, places, np.float32(0))


def median_shift(expected: Floats, found: Floats) -> Floats:
    """(zones, n) to (n,): how far the tones lie from where they were expected, as a share of their place."""
    shifts = found / expected - np.float32(1)
    is_shared = np.abs(shifts) < LARGEST_SHIFT
    count = is_shared.sum(axis=0)
    ranked = np.sort(np.where(is_shared, shifts, np.float32(1)), axis=0)
    low, high = (np.take_along_axis(ranked, rank[None], axis=0)[0] for rank in ((count - 1) // 2, count // 2))
    return np.where(count >= FEWEST_TONES, (low + high) * np.float32(0.5), np.float32(0))


def settle(known: Floats, seen: Floats) -> Floats:
    """Each tone's place at the first block's speed is an average, so that errors don't pile up."""
    is_same = np.abs(seen - known) < SAME_TONE * known
    return np.where(is_same, known + SETTLING * (seen - known), np.where(seen > 0, seen, known))


def factors(powers: Floats, is_steady: NDArray[np.bool_], zones: int) -> Floats:
    """(blocks, n): the true speed over the stated one, taking them to be equal in the first block."""
    found = tones(powers, zones)
    known, factor = np.zeros_like(found[:, 0]), np.ones(is_steady.shape[1], np.float32)
    result = np.empty(is_steady.shape, np.float32)
    for block, follows in enumerate(is_steady):
        moved = factor * (np.float32(1) + median_shift(known * factor, found[:, block]))
        factor = result[block] = np.where(follows, np.clip(moved, LEAST_FACTOR, MOST_FACTOR), factor)
        known = settle(known, found[:, block] / factor)
    return result


def angle_steps(speeds: Floats, step_scales: Floats, most: int) -> Integers:
    """(blocks, n): how far the shaft turns for each envelope point, in fixed-point cells."""
    return np.minimum(speeds * step_scales, np.float32(most)).astype(np.intp)


def fitting_steps(steps: Integers, blocks: Blocks, capacity: int) -> Integers:
    """(segments, blocks, n). Where a rising speed would overfill a segment, its last blocks are left out."""
    each = steps.reshape(blocks.segments, blocks.per_segment, -1)
    turned = np.cumsum(each, axis=1) * (blocks.hop // blocks.decimation)
    return np.where(turned < capacity << FRACTION_BITS, each, 0)
