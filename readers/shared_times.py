"""Rows that share a time: one sensor under a coarse clock, or several that take turns with no key column."""

import math

import numpy as np

from bearingwatch.common.arrays import Doubles
from bearingwatch.readers.interleaving import levels_differ
from bearingwatch.readers.source import MAX_SENSORS

_SAME_TIME = 0.25
"""Of the usual step. Sensors that are read one after another may be stamped a little apart."""
_REGULAR = 0.9
_TICKS = np.array([1e-5, 1e-4, 5e-4, 1e-3, 2e-3, 4e-3, 5e-3, 1e-2, 2e-2, 0.1, 1, *0.5 ** np.arange(4, 16)])
"""In seconds, those of common clocks."""
_FEWEST_TURNS = 64
_UNLIKE = 0.4
"""The share by which the levels of two sensors' rows differ, beyond what chance gives."""
_CHANCE = 6
"""Standard errors."""
_RELATED = 0.25
_LAGS = 4


def sensors_in_turn(times: Doubles, unit: float, signal: Doubles) -> int:
    """How many sensors seem to take turns in `signal`, or 1. `unit` is the seconds in one of `times`.

    A clock with a common tick is taken to be coarse, unless the signal says otherwise. Any other could have
    told one sensor's rows apart, so a few rows under each of its times are always in doubt.
    """
    steps = np.diff(times)
    if not (rises := steps[steps > 0]).size:
        return 1
    starts = np.flatnonzero(steps > _SAME_TIME * np.quantile(rises, 0.98, method="lower")) + 1
    lengths = np.diff(starts)
    if len(lengths) < _FEWEST_TURNS or (usual := np.median(lengths)) < 2:
        return 1
    is_coarse = np.isclose(np.median(np.diff(times[starts])) * unit, _TICKS, rtol=5e-3, atol=0).any()
    for count in range(2, MAX_SENSORS + 1):
        is_whole = lengths % count == 0
        if is_whole.mean() > _REGULAR:
            turns = signal[starts[0] : starts[-1]][np.repeat(is_whole, lengths)].reshape(-1, count)
            if (usual == count and not is_coarse) or _are_several(turns[np.isfinite(turns).all(axis=1)]):
                return count
    return 1


def _are_several(turns: Doubles) -> bool:
    """`turns` is (turns, rows in each). One sensor's rows are alike, and each follows on from the last."""
    if len(turns) < _FEWEST_TURNS:
        return False
    # A few knocks must not make one of the rows look louder.
    rows, count = np.clip(turns.ravel(), *np.quantile(turns, [0.005, 0.995])), turns.shape[1]
    rows = (rows - rows.mean()) / (np.ptp(rows) or 1)
    if 0 < np.count_nonzero(np.ptp(turns, axis=0)) < count:
        return True  # One of them is dead.
    alike = 1 + _UNLIKE + _CHANCE / math.sqrt(len(turns))
    if any(levels_differ(one.reshape(-1, count).T, alike) for one in (rows, rows - np.roll(rows, 1))):
        return True
    lags = np.arange(1, _LAGS * count + 1)
    related = np.abs([np.mean(rows[lag:] * rows[:-lag]) for lag in lags])
    own, between = related[lags % count == 0].max(), related[lags % count != 0].max()
    return bool(own > rows.var() * _CHANCE / math.sqrt(len(rows)) and between < _RELATED * own)
