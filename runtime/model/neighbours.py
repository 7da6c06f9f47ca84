"""Whose line it is. A sensor hears every bearing of a machine, and the nearest one best."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from bearingwatch.common.arrays import Flags, Floats, Integers
from bearingwatch.runtime.model.model import Model
from bearingwatch.runtime.model.results import Results
from bearingwatch.runtime.model.verdicts import INVALID, UNKNOWN, Reason
from bearingwatch.runtime.orders import FAULTS, Shaft

MAX_LINES = 16
TOLERANCE = 0.05
"""Two combs may each slip by half of this."""
DISTINCT_DECIBELS = np.float32(3)
"""A line at another frequency is a side effect of one that is this much higher..."""
OWN_DECIBELS = np.float32(18)
"""...unless it is this high itself."""


def collide(first: Shaft, second: Shaft) -> Flags:
    """(faults, faults): whether a comb of the first could be taken for one of the second.

    That is so if they have one frequency, or one has twice the other's.
    """
    rates = [
        shaft.ratio * np.array([shaft.orders.bpfo, shaft.orders.bpfi, 2 * shaft.orders.bsf, shaft.orders.ftf])
        for shaft in (first, second)
    ]
    ratios = np.maximum.outer(*rates) / np.minimum.outer(*rates)
    return (ratios < 1 + TOLERANCE) | (np.abs(ratios / 2 - 1) < TOLERANCE)


@lru_cache(maxsize=16)
def collisions(model: Model) -> Flags:
    """(bearings, bearings, faults, faults). None for bearings without orders."""
    count = len(model.watched)
    table = np.zeros((count, count, len(FAULTS), len(FAULTS)), bool)
    shafts = [Shaft(bearing.orders, bearing.ratio) for bearing in model.watched if bearing.orders]
    for first, second in np.ndindex(len(shafts), len(shafts)):
        table[first, second] = collide(shafts[first], shafts[second])
    return table


class Line(NamedTuple):
    feature: int
    fault: int
    """Its index in FAULTS."""
    verdict: int
    """The verdict that it names, or INVALID where the model has no such label."""


def lines_of(model: Model) -> list[Line]:
    return [
        Line(
            index,
            FAULTS.index(one.fault),
            model.verdicts.index(one.fault) if one.fault in model.labels else INVALID,
        )
        for index, one in enumerate(model.features)
        if one.role in ("line", "band line") and one.fault is not None
    ][:MAX_LINES]


def has_neighbours(model: Model) -> bool:
    return len(model.watched) > 1 and bool(lines_of(model))


def heard(model: Model, verdicts: Integers, features: Floats) -> Flags:
    """(n, bearings): where a fault verdict's line is better explained by another bearing's highest line.

    `verdicts` is (n, bearings), and `features` (n, bearings, features). Lines stand over their own floor,
    so the sensors' gains do not matter.
    """
    indexes, faults, names = map(np.array, zip(*lines_of(model), strict=True))
    lines, naming = features[..., indexes], (verdicts[..., None] == names) & (names != INVALID)
    own = np.take_along_axis(lines, naming.argmax(axis=2)[..., None], axis=2)
    highest = lines.max(axis=2)[:, None, :]
    each = np.arange(verdicts.shape[1])
    own_fault, their_fault = faults[naming.argmax(axis=2)], faults[lines.argmax(axis=2)]
    same = collisions(model)[each[:, None], each, own_fault[:, :, None], their_fault[:, None, :]]
    explains = np.where(same, highest > own, (highest > own + DISTINCT_DECIBELS) & (own < OWN_DECIBELS))
    others = (each[:, None] != each) & (verdicts != INVALID)[:, None, :]
    return naming.any(axis=2) & (explains & others).any(axis=2)


def attributed(model: Model, bearings: Sequence[Results]) -> Sequence[Results]:
    """Makes `unknown` of each fault verdict that is another bearing's doing."""
    if not has_neighbours(model):
        return bearings
    verdicts = np.stack([own.verdicts for own in bearings], axis=1)
    others = heard(model, verdicts, np.stack([own.features for own in bearings], axis=1))
    return [
        replace(
            own,
            verdicts=np.where(theirs, UNKNOWN, own.verdicts),
            reasons=np.where(theirs, Reason.NEIGHBOUR, own.reasons),
            faults=np.where(theirs, 0, own.faults),
        )
        for own, theirs in zip(bearings, others.T, strict=True)
    ]
