"""What outlives a window: the alarm and the health trend. The twin of C's `bw_history`."""

import struct
import zlib
from enum import IntEnum

import numpy as np

from bearingwatch.common.errors import InputError
from bearingwatch.runtime.model.file import model_hash
from bearingwatch.runtime.model.model import Model
from bearingwatch.runtime.model.verdicts import FIRST_LABEL, INVALID, UNKNOWN, Reason, is_healthy

# Model tag, four masks, healthy run, flags, fault and trend, little-endian. A CRC-32 of them follows.
_RECORD = struct.Struct("<8If")
RECORD_BYTES = _RECORD.size + 4

ALARM, UNMONITORED, UNFAMILIAR, SEEN_HEALTHY, HAS_TREND = 1, 2, 4, 8, 16


class Condition(IntEnum):
    """Only NORMAL says that the bearing is sound."""

    STARTING = 0
    NORMAL = 1
    UNFAMILIAR = 2
    UNMONITORED = 3
    ALARM = 4


class History:
    def __init__(self, model: Model) -> None:
        self._rule = model.alarm
        self._healthy = [False] * FIRST_LABEL + [is_healthy(label) for label in model.labels]
        self._tag = int(model_hash(model)[:8], 16)
        self.reset()

    def reset(self) -> None:
        # One bit for each recent window, the newest lowest.
        self.faults = self.unknowns = self.invalids = self.clipped = 0
        self.healthy_run = 0
        self.flags = 0
        self.fault = INVALID
        """While the alarm is up, the latest fault verdict."""
        self.trend = np.float32(0)

    @property
    def condition(self) -> Condition:
        ranked = (
            (ALARM, Condition.ALARM),
            (UNMONITORED, Condition.UNMONITORED),
            (UNFAMILIAR, Condition.UNFAMILIAR),
            (SEEN_HEALTHY, Condition.NORMAL),
        )
        return next((condition for flag, condition in ranked if self.flags & flag), Condition.STARTING)

    def update(self, verdict: int, reason: int, health: float) -> Condition:
        """Takes one window's result."""
        healthy = self._healthy[verdict]
        faulty = verdict >= FIRST_LABEL and not healthy
        clipped = verdict == INVALID and reason == Reason.CLIPPED
        self.faults = self._shifted(self.faults, faulty)
        self.unknowns = self._shifted(self.unknowns, verdict == UNKNOWN)
        self.invalids = self._shifted(self.invalids, verdict == INVALID)
        self.clipped = self._shifted(self.clipped, clipped)
        self.healthy_run = min(self.healthy_run + 1, self._rule.clear_count) if healthy else 0
        if faulty:
            self.fault = int(verdict)
        self._update_flags(healthy)
        if verdict != INVALID or clipped:
            self._update_trend(np.float32(health), may_rise=verdict >= FIRST_LABEL)
        return self.condition

    def _shifted(self, recent: int, newest: bool) -> int:
        return (recent << 1 | bool(newest)) & ((1 << self._rule.span) - 1)

    def _update_flags(self, healthy: bool) -> None:
        needed = self._rule.raise_count
        if healthy:
            self.flags |= SEEN_HEALTHY
        # The worst faults clip or look like nothing in training, so beside a fault those count toward it.
        if self.faults and (self.faults | self.unknowns | self.clipped).bit_count() >= needed:
            self.flags |= ALARM
        if self.healthy_run == self._rule.clear_count:
            self.flags &= ~ALARM
            self.fault = INVALID
        troubled = (self.faults | self.unknowns | self.invalids).bit_count() >= needed
        for flag, recent in ((UNFAMILIAR, self.unknowns), (UNMONITORED, self.invalids)):
            if not recent:
                self.flags &= ~flag
            elif troubled:
                self.flags |= flag

    def _update_trend(self, health: np.float32, may_rise: bool) -> None:
        if not self.flags & HAS_TREND:
            self.trend = health
            self.flags |= HAS_TREND
        elif may_rise or health < self.trend:
            self.trend += (health - self.trend) * np.float32(self._rule.smoothing)

    def save(self) -> bytes:
        """The same bytes as `bw_history_save`."""
        masks = self.faults, self.unknowns, self.invalids, self.clipped
        body = _RECORD.pack(self._tag, *masks, self.healthy_run, self.flags, self.fault, self.trend)
        return body + zlib.crc32(body).to_bytes(4, "little")

    def restore(self, record: bytes) -> None:
        """A damaged record, or another model's, is refused and changes nothing."""
        body, crc = record[:-4], int.from_bytes(record[-4:], "little")
        if len(record) != RECORD_BYTES or zlib.crc32(body) != crc:
            raise InputError("the saved history is damaged")
        tag, *words, trend = _RECORD.unpack(body)
        if tag != self._tag:
            raise InputError("the saved history belongs to another model")
        self.faults, self.unknowns, self.invalids, self.clipped, self.healthy_run, self.flags, self.fault = (
            words
        )
        self.trend = np.float32(trend)
