"""Sample rates from time columns, and the check that no samples are missing."""

import math
from dataclasses import dataclass

import numpy as np

from bearingwatch.common.arrays import Doubles, Flags
from bearingwatch.common.errors import InputError
from bearingwatch.trainer.recordings.source import Channel, Source

_GAP = 0.75
"""A step that is off by more than this share of a sample means a missing or repeated one."""


@dataclass(frozen=True)
class Clock:
    """A column that counts time or samples, as judged from its first frames."""

    channel: Channel
    step: float
    """The advance from frame to frame, in the column's own unit."""
    slack: float
    """How far one step may differ from that, given the digits that the column keeps."""
    doubt: float
    """The share by which `step` may be wrong."""

    def rate(self, seconds_per_unit: float) -> float:
        return roundest(1 / (self.step * seconds_per_unit), self.doubt)


def roundest(rate: float, doubt: float) -> float:
    """The roundest rate that the stored digits allow: 12000, not 11999.98; 65536, not 65535.96."""
    candidates = [float(f"{rate:.{digits}g}") for digits in range(1, 10)]
    candidates.insert(2, 2.0 ** round(math.log2(rate / 5)) * 5)
    candidates.insert(2, 2.0 ** round(math.log2(rate)))
    return next((rounded for rounded in candidates if abs(rounded / rate - 1) <= doubt), rate)


def rate_of_interval(seconds: float) -> float:
    """The rate for a sample interval that was stored to six digits."""
    return roundest(1 / seconds, 5e-6)


def fit_clock(channel: Channel, head: Doubles) -> Clock | None:
    """None unless the values rise, apart from rounding and a few gaps."""
    times = head[np.isfinite(head)]
    steps = np.diff(times)
    rises = steps[steps > 0]
    if len(rises) <= 2 * np.count_nonzero(steps < 0) or np.count_nonzero(steps < 0) > 2 + len(rises) / 50:
        return None
    # Only the stretch before the first gap tells the rate; `ClockCheck` then reports the gap.
    usual = float(np.quantile(rises, 0.98, method="lower"))
    breaks = np.flatnonzero((steps < 0) | (steps > (1 + _GAP) * usual))
    steady = (times[: breaks[0] + 1] if len(breaks) else times) - times[0]
    if steady[-1] == 0:
        return Clock(channel, usual, _GAP * usual, 1e-3)
    index = np.arange(len(steady)) - (len(steady) - 1) / 2
    step = float((index * steady).sum() / (index * index).sum())
    wobble = float(np.abs(steady - steady.mean() - step * index).max())
    steps = np.diff(steady)
    # Rounding moves a time by less than one printed step, and makes uneven steps all along.
    uneven = np.abs(steps - step)[np.abs(steps - step) > _GAP * step]
    rounding = wobble < usual and len(uneven) > len(steps) / 50
    doubt = 4 * wobble / steady[-1] * min(1, 4 / math.sqrt(np.count_nonzero(steps)))
    return Clock(channel, step, 1.01 * uneven.max() if rounding else _GAP * step, max(float(doubt), 1e-7))


class ClockCheck:
    """Follows a time column through a file, and refuses a gap or a step back. A counter may wrap to 0."""

    def __init__(self, clock: Clock, source: Source) -> None:
        self._clock, self._source = clock, source
        self._last = np.empty(0)
        self._frames = 0

    def follow(self, block: Doubles) -> None:
        times = np.concatenate([self._last, block])
        with np.errstate(all="ignore"):
            error = np.abs(np.diff(times) - self._clock.step)
            off = np.flatnonzero(~(error <= self._clock.slack))
            off = off[~_lost_in_rounding(times[off], times[off + 1], error[off])]
            wrapped = (times[off + 1] == 0) & (np.log2(times[off] + 1) % 8 == 0) & (times[off] > 0)
            off = off[~wrapped]
        if len(off):
            place = self._source.place(self._frames - len(self._last) + int(off[0]) + 1)
            raise InputError(
                f"column {self._clock.channel.name!r} goes from {times[off[0]]:.15g} to "
                f"{times[off[0] + 1]:.15g} at {place}, where it should advance by {self._clock.step:.6g}; "
                "samples must be evenly spaced, with none missing"
            )
        self._last = times[-1:]
        self._frames += len(block)


def _lost_in_rounding(before: Doubles, after: Doubles, error: Doubles) -> Flags:
    """Late times lose decimals in float32, or when printed to 6, 7 or 8 significant digits."""
    decade = 10 ** np.floor(np.log10(np.abs(before)))
    explained = np.zeros(len(error), bool)
    for grid in (np.spacing(np.abs(before).astype(np.float32)), decade / 1e5, decade / 1e6, decade / 1e7):
        on_grid = [np.abs(time / grid - np.round(time / grid)) < 1e-6 for time in (before, after)]
        explained |= on_grid[0] & on_grid[1] & (error < 0.9999 * grid)
    return explained & (after >= before)
