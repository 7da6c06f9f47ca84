"""Shaft speed from a tachometer's pulses as they arrive. The generated `bw_tacho` gives the same bits."""

from enum import IntEnum

import numpy as np

from bearingwatch.common.errors import InputError
from bearingwatch.common.limits import require_range

FEWEST_TIMER_BITS = 16
MOST_TIMER_BITS = 32
FASTEST_TIMER_HZ = 1e10
FEWEST_PULSES = 1e-3
MOST_PULSES = 65536

BOUNCE = np.float32(0.1)
"""A pulse that comes within this share of an interval is the last one's echo."""
TOLERANCE = np.float32(0.3)
"""How far an interval may lie from a whole number of the last one."""
MOST_MARKS = 4
"""An interval may hide three missed pulses. After a longer silence the shaft has stopped."""
MOST_DOUBTS = 3
"""So many intervals in a row with a missed or an extra pulse show that the rhythm itself was misheard."""
RACE_SHIFT = 4
"""A time up to a sixteenth of the timer's period before the last pulse was read just before that came."""


class Phase(IntEnum):
    WAITING = 0
    ONE_PULSE = 1
    ONE_INTERVAL = 2
    LOCKED = 3


class Tacho:
    """Takes a free-running timer's count at each pulse, and gives the speed over the latest whole turn.

    The speed is 0, which makes a window `invalid`, until two intervals agree and whenever the rhythm is lost.
    """

    def __init__(self, ticks_per_second: float, pulses_per_turn: float = 1.0, timer_bits: int = 32) -> None:
        require_range("the timer's rate", ticks_per_second, 1, FASTEST_TIMER_HZ)
        require_range("the pulses a turn", pulses_per_turn, FEWEST_PULSES, MOST_PULSES)
        if not FEWEST_TIMER_BITS <= timer_bits <= MOST_TIMER_BITS:
            raise InputError(f"the timer has {timer_bits} bits; it must have 16 to 32")
        self._mask = (1 << timer_bits) - 1
        self._pulses_per_turn = np.float32(pulses_per_turn)
        self._gain = np.float32(60) * np.float32(ticks_per_second) / self._pulses_per_turn
        self._last = 0
        self._restart(Phase.WAITING, np.float32(0))

    def _restart(self, phase: Phase, usual: np.float32) -> None:
        self._phase, self._usual = phase, usual
        self._marks = self._ticks = self._rpm = np.float32(0)
        self._doubts, self._has_extra = 0, False

    def pulse(self, tick: int) -> None:
        """`tick` is the timer's count at the pulse. Pulses must be less than half its period apart."""
        elapsed = (tick - self._last) & self._mask
        interval = np.float32(elapsed)
        if self._phase == Phase.WAITING or elapsed > self._mask // 2:
            self._restart(Phase.ONE_PULSE, np.float32(0))
        elif interval <= BOUNCE * self._usual:
            return
        elif self._phase == Phase.LOCKED and interval < (np.float32(1) - TOLERANCE) * self._usual:
            self._has_extra = True
            return
        else:
            self._follow(interval)
        self._last = tick & self._mask

    def _marks_in(self, interval: np.float32) -> int:
        """How many usual intervals it spans; 0 if no whole number of them."""
        for marks in range(1, 1 + (MOST_MARKS if self._phase == Phase.LOCKED else 1)):
            count = np.float32(marks)
            if (count - TOLERANCE) * self._usual <= interval <= (count + TOLERANCE) * self._usual:
                return marks
        return 0

    def _follow(self, interval: np.float32) -> None:
        marks = self._marks_in(interval)
        self._doubts = self._doubts + 1 if marks > 1 or self._has_extra else 0
        if not marks or self._doubts >= MOST_DOUBTS:
            self._restart(Phase.ONE_INTERVAL, interval)
            return
        self._phase, self._has_extra = Phase.LOCKED, False
        self._usual = interval / np.float32(marks)
        self._marks += np.float32(marks)
        self._ticks += interval
        # Over a whole turn, the uneven spacing of the marks cancels.
        if self._marks + np.float32(0.5) >= self._pulses_per_turn:
            self._rpm = self._gain * (self._marks / self._ticks)
            self._marks = self._ticks = np.float32(0)

    def rpm(self, now: int) -> np.float32:
        """The speed at the count `now`. Ask at least every quarter of the timer's period, to see a stop."""
        elapsed = (now - self._last) & self._mask
        if elapsed <= self._mask - (self._mask >> RACE_SHIFT):
            silent = np.float32(elapsed) > (np.float32(MOST_MARKS) + TOLERANCE) * self._usual
            if elapsed > self._mask // 2 or (silent and self._phase == Phase.LOCKED):
                self._restart(Phase.WAITING, np.float32(0))
        return self._rpm
