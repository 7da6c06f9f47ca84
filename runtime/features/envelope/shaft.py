"""A shaft's true speed, from the comb that its turning leaves in the envelope spectrum."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bearingwatch.common.arrays import Floats, Integers
from bearingwatch.runtime.features.envelope.heights import Heights, at_bins, at_places, nearest, steps

HARMONICS = 4
CLOSE = np.float32(0.988), np.float32(1.012)
FAR = np.float32(0.895), np.float32(1.115)
"""The true speed over a stated one that is right, and over one that is up to 10% out."""
NEAR = np.float32(0.045)
NEAR_PLAIN = HARMONICS * steps(7.5)
FAR_PLAIN = HARMONICS * steps(8.5)
"""The scores that show a speed within NEAR of the stated one, and beyond. Noise seldom reaches them."""
CLOSE_MARGIN = HARMONICS * steps(3)
"""A plain comb at the stated speed yields only to one this much higher: other shafts are heard too."""
MIDWAY_DROP = HARMONICS * steps(3)
RISE = steps(3)
"""The third and fourth harmonics, which may be a fault's lines, count up to this over the first two."""
FITTED_HARMONICS = 2
PEAK_REACH = np.float32(0.6)
"""In resolutions."""
MOST_REACH = 16
FAINT = steps(6)
FEWEST_TURNS = np.float32(8)


class Turning(NamedTuple):
    """Each is (n,)."""

    order: Floats
    """One order, in bins."""
    other: Floats
    """The stated order, unless the signal rules it out. A fault's sidebands can pull the found one aside."""
    is_sure: NDArray[np.bool_]
    """Whether the signal shows a speed near the stated one."""
    score: Integers
    """The sum of the harmonics' heights."""


def find_turning(heights: Heights, stated: Floats, resolution: Floats) -> Turning:
    """`heights` is (n, bins), and `stated` is one order in bins at the stated speed."""
    (close_top, close), (far_top, far) = (_best_comb(heights, stated, span) for span in (CLOSE, FAR))
    is_close = (close >= NEAR_PLAIN) & (close + CLOSE_MARGIN > far)
    top, score = np.where(is_close, close_top, far_top), np.where(is_close, close, far)
    refined = _refine(heights, top.astype(np.float32) / np.float32(HARMONICS), resolution)
    is_near = np.abs(refined - stated) <= NEAR * stated
    # Every other harmonic of the cage also makes a comb near one order.
    midway = at_places(heights, refined[:, None] * (np.arange(HARMONICS, dtype=np.float32) + np.float32(0.5)))
    least = np.where(is_near, NEAR_PLAIN, np.maximum(midway.sum(axis=1) + MIDWAY_DROP, FAR_PLAIN))
    is_found = (score >= least) & (stated >= FEWEST_TURNS * resolution)
    order = np.where(is_found, refined, stated)
    return Turning(order, np.where(is_near, stated, order), is_found & is_near, score)


def _harmonic_bin(tops: Integers, harmonic: int) -> Integers:
    return (tops * harmonic + HARMONICS // 2) // HARMONICS


def _best_comb(
    heights: Heights, stated: Floats, span: tuple[np.float32, np.float32]
) -> tuple[Integers, Integers]:
    """The bin of the top harmonic, and the comb's score."""
    first, last = (nearest(stated * np.float32(HARMONICS) * end, heights.shape[1] - 1) for end in span)
    tops = np.minimum(first[:, None] + np.arange((last - first).max() + 1), last[:, None])
    one, two, three, four = (at_bins(heights, _harmonic_bin(tops, h + 1)) for h in range(HARMONICS))
    most = np.maximum(one, two) + RISE
    # A smooth swell has no harmonics, so a high fundamental by itself counts twice.
    scores = one + np.maximum(two + np.minimum(three, most) + np.minimum(four, most), one)
    return first + scores.argmax(axis=1), scores.max(axis=1)


def _refine(heights: Heights, order: Floats, resolution: Floats) -> Floats:
    """Fits one spacing to the first two harmonics' peaks, each placed between bins by a parabola."""
    total, weights = np.zeros((2, len(order)), np.float32)
    reach = nearest(PEAK_REACH * resolution, MOST_REACH)[:, None]
    around = np.clip(np.arange(-reach.max(), reach.max() + 1), -reach, reach)
    for harmonic in np.arange(1, FITTED_HARMONICS + 1, dtype=np.float32):
        nearby = np.maximum(nearest(harmonic * order, heights.shape[1])[:, None] + around, 1)
        bins = nearby[np.arange(len(order)), at_bins(heights, nearby).argmax(axis=1)]
        below, at, above = (at_bins(heights, bins + side) for side in (-1, 0, 1))
        bend = np.maximum(2 * at - below - above, np.maximum(np.abs(above - below), 1))
        place = bins.astype(np.float32) + (above - below).astype(np.float32) / (2 * bend).astype(np.float32)
        weight = (np.maximum(at - FAINT, 0) ** 2 + 1).astype(np.float32)
        total += weight * place
        weights += weight * harmonic
    return total / weights
