"""The alarm's settings, which change without retraining and are saved with the history."""

import struct
from typing import Self

import msgspec
import numpy as np

from bearingwatch.common.limits import require_range
from bearingwatch.runtime.model.health import MAX_SPAN, AlarmRule

RANGES = {
    "false_alarms_per_hour": (1e-9, 1.0),
    "interval": (0.0, 1e7),
    "line_rise": (0.5, 60.0),
    "level_rise": (0.5, 60.0),
    "smoothing": (1e-6, 1.0),
}
"""Of the real settings. C compares with these as float32."""
MAX_CLEAR_COUNT = 1 << 30

PACKED = struct.Struct("<5f3I")


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """C's `bw_settings`. Real values are used as float32."""

    false_alarms_per_hour: float = 1e-3
    """The most that chance may raise in an operating hour, on the whole machine."""
    interval: float = 0.0
    """Seconds from one window to the next. With 0 they follow without a pause, which is the safe bound."""
    line_rise: float = 3.0
    """Decibels by which a fault's line must rise over its baseline for an alarm; more if it scatters."""
    level_rise: float = 12.0
    """The same for a level."""
    smoothing: float = AlarmRule().smoothing
    """The weight of the newest window in the health trend."""
    raise_count: int = AlarmRule().raise_count
    span: int = AlarmRule().span
    """Verdicts persist when they are `raise_count` of the last `span`."""
    clear_count: int = AlarmRule().clear_count
    """What fault verdicts have raised is cleared by this many healthy windows in a row."""

    def __post_init__(self) -> None:
        for name, (low, high) in RANGES.items():
            if not low <= getattr(self, name) <= high:
                # A value that has been through float32 may lie a rounding outside its range.
                require_range(name, getattr(self, name), float(np.float32(low)), float(np.float32(high)))
        require_range("span", self.span, 1, MAX_SPAN)
        require_range("raise_count", self.raise_count, 1, self.span)
        require_range("clear_count", self.clear_count, self.span, MAX_CLEAR_COUNT)

    @classmethod
    def of(cls, rule: AlarmRule) -> Self:
        """The defaults, with what a model's recipe has set."""
        return cls(**msgspec.structs.asdict(rule))

    def pack(self) -> bytes:
        return PACKED.pack(*msgspec.structs.astuple(self))

    @classmethod
    def unpack(cls, packed: bytes) -> Self:
        values = PACKED.unpack(packed)
        # The shortest decimal that gives each float32, so that a setting reads back as it was written.
        reals = (float(str(np.float32(value))) for value in values[: len(RANGES)])
        return cls(*reals, *values[len(RANGES) :])  # type: ignore[arg-type]
