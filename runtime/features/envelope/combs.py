"""Finds each fault's harmonics in the order spectrum, allowing for slip and for error in the stated speed."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from bearingwatch.common.arrays import Floats, Integers
from bearingwatch.runtime.numerics.elementary import decibels
from bearingwatch.runtime.numerics.sums import ordered_sum
from bearingwatch.runtime.orders import Orders

FAULTS = ("outer", "inner", "ball")
FAULT_HARMONICS = 3
CAGE_HARMONICS = 4
SHAFT_HARMONICS = 8
SIDEBANDS = 4
SIBLINGS = 6
RATIO_BITS = 16
DROPPED_BITS = 4
"""Dropped from each logarithm, so that the sum over a comb fits 32 bits."""
MAX_TOLERANCE = 0.05
REACH = 3.5
"""No line lies beyond this many times `fastest_order`."""


def fastest_order(orders: Orders) -> float:
    """The most impacts a turn. Counting at least 3 leaves room for the shaft's own comb."""
    return max(orders.bpfo, orders.bpfi, 2 * orders.bsf, 3.0)


@dataclass(frozen=True)
class Comb:
    """Lines that move together. Their places are fixed-point shares of the top harmonic's bin."""

    tops: Integers
    """The bins that the top harmonic may lie in."""
    harmonics: Integers
    sidebands: Integers
    siblings: Integers
    """Where else lines would stand if the harmonics were really the shaft's."""

    @classmethod
    def at(cls, order: float, count: int, modulation: float, bins_per_order: float, tolerance: float) -> Self:
        top = order * count * bins_per_order
        sidebands = [abs(h * order + side * modulation) / order for h in (1, 2) for side in (-1, 1)]
        nearest = max(round(order), 3)
        # Midway between the harmonics, the fault's own sidebands are weakest. The last stays within REACH.
        midway = nearest // 2
        siblings = [
            *(h * nearest + side for h in (1, 2) for side in (-midway, midway)),
            3 * nearest - midway,
            3 * nearest + 1,
        ]
        lines = (np.arange(1, count + 1), np.array(sidebands), np.array(siblings) / nearest)
        return cls(
            np.arange(math.floor(top * (1 - tolerance)), math.ceil(top * (1 + tolerance)) + 1),
            *(np.rint(multiples / count * (1 << RATIO_BITS)).astype(np.intp) for multiples in lines),
        )

    def best_top(self, spectrum: Floats) -> Integers:
        """(n,): where the harmonics' geometric mean is highest. A float's bits stand for its log."""
        lines = spectrum[:, line_bins(self.tops, self.harmonics)].view(np.uint32)
        return self.tops[(lines >> DROPPED_BITS).sum(axis=2).argmax(axis=1)]


def combs_of(orders: Orders, bins_per_order: float, tolerance: float) -> dict[str, Comb]:
    """An outer or inner race is modulated by the shaft, and a ball by the cage."""
    patterns = {
        "outer": (orders.bpfo, FAULT_HARMONICS, 1.0),
        "inner": (orders.bpfi, FAULT_HARMONICS, 1.0),
        "ball": (2 * orders.bsf, FAULT_HARMONICS, orders.ftf),
        "cage": (orders.ftf, CAGE_HARMONICS, 0.0),
        "shaft": (1.0, SHAFT_HARMONICS, 0.0),
    }
    return {name: Comb.at(*pattern, bins_per_order, tolerance) for name, pattern in patterns.items()}


def line_bins(tops: Integers, ratios: Integers) -> Integers:
    return (tops[:, None] * ratios + (1 << (RATIO_BITS - 1))) >> RATIO_BITS


def mean_height(spectrum: Floats, bands: int, tops: Integers, ratios: Integers) -> Floats:
    """(n,): the lines' mean height in decibels, in a spectrum summed over `bands`."""
    lines = np.take_along_axis(spectrum, line_bins(tops, ratios), axis=1)
    return ordered_sum(decibels(lines / np.float32(bands))) / np.float32(len(ratios))
