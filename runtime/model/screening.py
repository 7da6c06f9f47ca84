"""Checks on the sensor and the shaft speed. A window that fails one is `invalid`."""

from typing import Self

import msgspec
import numpy as np

from bearingwatch.common.arrays import Floats, Integers
from bearingwatch.common.limits import MAX_WINDOW, require_range
from bearingwatch.runtime.model.novelty import UNBOUNDED
from bearingwatch.runtime.model.verdicts import Reason

_MIN_LOOKS = 256
_CLIPPED_SHARE = 0.05
_STUCK_SHARE = 0.1
_REPEATED_SHARE = 0.25
_MIN_COUNT = 8


class SensorLimits(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Flat lines and heavy clipping last, so looking at every `stride`-th frame finds them for less."""

    stride: int
    clipped_count: int
    """This many looks at the window's highest or lowest value mean clipping."""
    stuck_count: int
    """This many equal looks in a row mean a flat line."""
    repeat_count: int
    """So do this many looks equal to the one before: a dead input that flickers by a step of the ADC."""
    min_range: float = 0.0
    """And so does a peak-to-peak range of no more than this."""

    def __post_init__(self) -> None:
        require_range("the sensor stride", self.stride, 1, MAX_WINDOW)
        require_range("the clipped count", self.clipped_count, 3, MAX_WINDOW)
        require_range("the stuck count", self.stuck_count, 2, MAX_WINDOW)
        require_range("the repeat count", self.repeat_count, 2, MAX_WINDOW)
        require_range("the least range", self.min_range, 0, UNBOUNDED)

    @classmethod
    def for_window(cls, window: int, min_range: float = 0.0) -> Self:
        # A prime stride is the least likely to keep step with a tone.
        stride = next((prime for prime in (13, 7, 3) if window >= prime * _MIN_LOOKS), 1)
        looks = window // stride
        shares = _CLIPPED_SHARE, _STUCK_SHARE, _REPEATED_SHARE
        clipped, stuck, repeats = (max(_MIN_COUNT, round(looks * share)) for share in shares)
        return cls(stride, clipped, stuck, repeats, min_range)

    def reasons(self, windows: Floats) -> Integers:
        """(n, window, channels) to (n,): FLAT, CLIPPED or NONE."""
        looks = np.ascontiguousarray(windows[:, :: self.stride].transpose(0, 2, 1))
        low, high = looks.min(axis=2, keepdims=True), looks.max(axis=2, keepdims=True)
        at_rails = np.count_nonzero(looks == low, axis=2) + np.count_nonzero(looks == high, axis=2)
        changes = np.zeros(looks.shape, np.int32)
        np.cumsum(looks[..., 1:] != looks[..., :-1], axis=2, out=changes[..., 1:])
        reach = self.stuck_count - 1
        stuck = (changes[..., reach:] == changes[..., :-reach]).any(axis=2)
        flickering = looks.shape[2] - 1 - changes[..., -1] >= self.repeat_count
        with np.errstate(all="ignore"):
            flat = stuck | ((high - low)[..., 0] <= np.float32(self.min_range))
        clipped = at_rails >= self.clipped_count
        # Clipping repeats values too, and must stay clipping, which counts toward an alarm.
        flat |= flickering & ~clipped
        return np.select([flat.any(axis=1), clipped.any(axis=1)], [Reason.FLAT, Reason.CLIPPED], Reason.NONE)


class SpeedRange(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The shaft speeds, in rpm, that a model holds over."""

    low: float
    high: float
    drift: float
    """The most that speed may vary within a window, as a share of its lowest value there."""

    def __post_init__(self) -> None:
        require_range("the lowest speed", self.low, 1e-3, 1e7)
        require_range("the highest speed", self.high, self.low, 1e7)
        require_range("the speed drift", self.drift, 0, 10)

    def reasons(self, rpm: Floats) -> Integers:
        """(n, 1) or (n, window) to (n,). A speed that is NaN, zero or negative is missing."""
        slowest, fastest = rpm.min(axis=1), rpm.max(axis=1)
        outside = (slowest < np.float32(self.low)) | (fastest > np.float32(self.high))
        with np.errstate(all="ignore"):
            drifting = fastest - slowest > slowest * np.float32(self.drift)
        return np.select(
            [~(slowest > 0), outside, drifting],
            [Reason.SPEED_MISSING, Reason.SPEED_RANGE, Reason.SPEED_DRIFT],
            Reason.NONE,
        )

    def usable(self, rpm: Floats) -> Floats:
        """What the stages are given: a speed outside the range, whose window is invalid, becomes `low`."""
        low = np.float32(self.low)
        return np.where((rpm >= low) & (rpm <= np.float32(self.high)), rpm, low)


def gravest(*reasons: Integers) -> Integers:
    """For each window, the lowest of its reasons that is not NONE."""
    lowest = reasons[0]
    for other in reasons[1:]:
        is_graver = (other != Reason.NONE) & ((lowest == Reason.NONE) | (other < lowest))
        lowest = np.where(is_graver, other, lowest)
    return lowest
