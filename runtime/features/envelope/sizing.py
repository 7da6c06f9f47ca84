"""How long a window must be, and how finely it is cut, for a machine's speeds and bearings."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from bearingwatch.common.errors import InputError
from bearingwatch.common.limits import MAX_NFFT, MAX_WINDOW
from bearingwatch.runtime.features.envelope.combs import REACH, fastest_order
from bearingwatch.runtime.orders import Orders
from bearingwatch.runtime.recording import Recording

MIN_TURNS = 4
MIN_BLOCK = 256
MIN_CAPACITY = 256
MAX_CAPACITY = 1 << 15
FEWEST_CELLS_PER_IMPACT = 2 * REACH + 0.05
CELLS_PER_IMPACT = 8

# 64 turns tell a fault's lines from shaft harmonics 2% away; below 16 they merge.
_GOOD_TURNS = 64
_FAIR_TURNS = 16
_GOOD_SAMPLES = 24_000
_PATIENCE_SECONDS = 2.0
_MODEST_CAPACITY = 4096
_BLOCKS_PER_WINDOW = 10
_WIDEST_SPEED_RATIO = 8
_SAMPLES_PER_IMPACT = 12


def require_bandwidth(orders: Orders, rpm: float, sample_rate: float) -> None:
    """A band is an eighth of the sample rate wide, and must hold more than one line of a fault's comb."""
    impacts = fastest_order(orders) * rpm / 60
    if sample_rate < _SAMPLES_PER_IMPACT * impacts:
        raise InputError(
            f"at {rpm:g} rpm a defect strikes up to {impacts:.0f} times a second; telling the impacts apart "
            f"needs a sample rate of at least {_SAMPLES_PER_IMPACT * impacts:.0f} Hz, not {sample_rate:g}"
        )


def block_size(window: int) -> int:
    """Long blocks whiten tones best, but many are needed to keep slow modulation and to follow the speed."""
    return min(max(1 << round(math.log2(window / _BLOCKS_PER_WINDOW)), MIN_BLOCK), MAX_NFFT)


@dataclass(frozen=True)
class Duty:
    """What the recordings ask of the stage. Speeds are in turns a sample."""

    slowest: float
    fastest: float
    order: float
    """The most impacts a turn, of any of their bearings."""

    @classmethod
    def of(cls, recordings: Sequence[Recording], headroom: float) -> Self:
        rate, duties = recordings[0].sample_rate, []
        for recording in recordings:
            assert recording.rpm is not None and recording.orders is not None
            speeds = np.atleast_1d(recording.rpm)
            turning = speeds[np.isfinite(speeds) & (speeds > 0)]
            if len(turning):
                # A tachometer's glitches must not size the stage.
                low, high = np.quantile(turning, [0.005, 0.995]).tolist()
                require_bandwidth(recording.orders, high, rate)
                duties.append((low, high, fastest_order(recording.orders)))
        if not duties:
            raise InputError("no recording has a shaft speed above zero")
        lows, highs, orders = zip(*duties, strict=True)
        slowest = max(min(lows), max(highs) / _WIDEST_SPEED_RATIO)
        return cls(slowest / (60 * rate), max(highs) * (1 + headroom) / (60 * rate), max(orders))

    @property
    def _cells_per_sample(self) -> float:
        return FEWEST_CELLS_PER_IMPACT * self.order * self.fastest

    def window(self, sample_rate: float) -> int:
        """Enough turns at the lowest speed, unless that takes too long or too much memory."""
        wanted = max(_GOOD_TURNS / self.slowest, _GOOD_SAMPLES)
        affordable = min(_PATIENCE_SECONDS * sample_rate, _MODEST_CAPACITY / self._cells_per_sample)
        return int(min(max(min(wanted, affordable), _FAIR_TURNS / self.slowest), MAX_WINDOW))

    def capacity(self, window: int) -> int:
        """Cells of shaft angle for a window at top speed. Where memory allows, some are zero padding."""
        needed = window * self._cells_per_sample
        if needed > MAX_CAPACITY:
            longest = int(MAX_CAPACITY / self._cells_per_sample)
            raise InputError(f"the window is {window} samples; at these speeds it can be at most {longest}")
        padded = max(needed, min(1.25 * needed, _MODEST_CAPACITY), MIN_CAPACITY)
        return 1 << math.ceil(math.log2(padded))
