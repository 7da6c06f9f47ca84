"""Checks on the sensor and the shaft speed. A window that fails one is `invalid`."""

from typing import Self

import msgspec
import numpy as np
from numpy.typing import NDArray

from bearingwatch.common.arrays import Flags, Floats, Integers
from bearingwatch.common.limits import MAX_WINDOW, require_range
from bearingwatch.runtime.model.novelty import UNBOUNDED
from bearingwatch.runtime.model.verdicts import Reason, gravest

_MIN_LOOKS = 256
_CLIPPED_SHARE = 0.05
_STUCK_SHARE = 0.1
_REPEATED_SHARE = 0.25
_MIN_COUNT = 8

RESTING_STEPS = np.float32(16)
"""A signal that spans no more steps of its ADC than this is only the converter's noise."""
SATURATED_SHARE = 0.75
"""But noise is mostly between its extremes. With this share at them, the few values between are no steps."""
FINE_STEPS = np.float32(40)
COARSE_REPEATS = 3
"""A signal of fewer steps repeats a few samples by chance, so it must do that this often."""
RUN_LOOKS = 7
HASH_SHIFT = 5
HASH_MULTIPLIER = 0x9E3779B1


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
        """(n, window, channels) to (n,): the gravest of any channel."""
        return gravest(*self.channel_reasons(windows).T)

    def channel_reasons(self, windows: Floats) -> Integers:
        """(n, window, channels) to (n, channels): FLAT, STOPPED, CLIPPED, REPEATING or NONE."""
        looks = np.ascontiguousarray(windows[:, :: self.stride].transpose(0, 2, 1))
        low, high = looks.min(axis=2, keepdims=True), looks.max(axis=2, keepdims=True)
        at_rails = np.count_nonzero(looks == low, axis=2) + np.count_nonzero(looks == high, axis=2)
        differs = looks[..., 1:] != looks[..., :-1]
        changes = np.zeros(looks.shape, np.int32)
        np.cumsum(differs, axis=2, out=changes[..., 1:])
        reach = self.stuck_count - 1
        stuck = (changes[..., reach:] == changes[..., :-reach]).any(axis=2)
        flickering = looks.shape[2] - 1 - changes[..., -1] >= self.repeat_count
        with np.errstate(all="ignore"):
            span = (high - low)[..., 0]
            steps = np.abs(np.diff(windows[:, : RUN_LOOKS * self.stride], axis=1))
            finest = steps.min(axis=1, where=steps > 0, initial=UNBOUNDED)
            coarse = (span <= finest * RESTING_STEPS) & (at_rails < SATURATED_SHARE * looks.shape[2])
            fine = span > finest * FINE_STEPS
        clipped = at_rails >= self.clipped_count
        # A signal of a few ADC steps also sits at its extremes. Only real clipping counts toward an alarm.
        return np.select(
            [
                stuck | (span <= np.float32(self.min_range)) | (clipped & (span <= finest)),
                (clipped | flickering) & coarse,
                clipped,
                flickering,
                self._repeats(windows, looks, differs) >= np.where(fine, 1, COARSE_REPEATS),
            ],
            [Reason.FLAT, Reason.STOPPED, Reason.CLIPPED, Reason.FLAT, Reason.REPEATING],
            Reason.NONE,
        )

    def _repeats(self, windows: Floats, looks: Floats, differs: Flags) -> Integers:
        """How often the window's opening comes round again, as from a buffer that is no longer refilled.

        Whatever the period, some later run of looks then equals one of the `stride` runs in the opening.
        """
        if looks.shape[2] <= RUN_LOOKS:
            return np.zeros(looks.shape[:2], np.intp)
        opening = windows[:, : RUN_LOOKS * self.stride].transpose(0, 2, 1)
        firsts = _run_hashes(opening.reshape(*looks.shape[:2], RUN_LOOKS, self.stride).swapaxes(2, 3))
        later = _run_hashes(looks[..., 1:])
        again = np.logical_or.reduce([later == firsts[:, :, n] for n in range(self.stride)])
        return (again & differs[..., RUN_LOOKS - 1 :]).sum(axis=2)


def _run_hashes(samples: Floats) -> NDArray[np.uint32]:
    """A hash of each RUN_LOOKS neighbours along the last axis. Older ones are shifted out of the word."""
    bits = samples.view(np.uint32)
    mixed = (bits ^ (bits >> 16)) * np.uint32(HASH_MULTIPLIER)
    hashes = np.zeros_like(mixed[..., RUN_LOOKS - 1 :])
    for first in range(RUN_LOOKS):
        hashes = (hashes << HASH_SHIFT) + mixed[..., first : first + hashes.shape[-1]]
    return hashes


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

    @staticmethod
    def middle(rpm: Floats) -> Floats:
        """(n, 1) or (n, window) to (n,): halfway between the lowest and the highest; 0 if not a speed."""
        with np.errstate(all="ignore"):
            middle = (rpm.min(axis=1) + rpm.max(axis=1)) * np.float32(0.5)
        return np.where((rpm.min(axis=1) > 0) & np.isfinite(middle), middle, np.float32(0))

    def usable(self, rpm: Floats) -> Floats:
        """What the stages are given: a speed outside the range, whose window is invalid, becomes `low`."""
        low = np.float32(self.low)
        return np.where((rpm >= low) & (rpm <= np.float32(self.high)), rpm, low)
