"""Adds up, window by window, the evidence that an indicator has risen over its baseline.

Each sum is Page's CUSUM of a log-likelihood ratio, in nats. While a bearing is sound, a sum reaches h in at
most one window of e^h on average (Lorden, 1971), so the threshold follows from the false-alarm rate. A
window's share is capped at the surprise of an outlier (Huber, 1965), so that knocks cannot break the bound.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from bearingwatch.common.arrays import Floats
from bearingwatch.runtime.history.memory import ZERO, Memory, Regime
from bearingwatch.runtime.history.plan import Plan
from bearingwatch.runtime.history.settings import Settings

SIGMA_PER_DEVIATION = np.float32(1.2533)
"""Of a normal distribution."""
LEAST_SIGMA = np.float32(0.5)
"""Decibels. Commissioning is short, and cannot show that anything is steadier than this."""
LIMIT_SIGMAS = np.float32(3)
"""A limit lies at least this far above its baseline."""
GAIN_SIGMAS = np.float32(4)
"""The likelihood ratio is between two means this far apart, one on each side of the limit."""
CAUTION_SHARE = np.float32(2 / 3)
"""Of the rise that raises an alarm."""

LINE_SURPRISE = np.float32(8)
"""Chance or a knock fakes a fault's whole comb in fewer than one window of 6,000."""
LEVEL_SURPRISE = np.float32(4.2)
"""Knocks may raise a level in one window of 100."""
DOUBT_SHARE = np.float32(1 / 3)
"""A window takes back at most this share of what one can add, so a rise in one window of three adds up."""
LEAST_THRESHOLD = np.float32(4)
MOST_SHARE = np.float32(0.4)
"""No window adds more than this share of the threshold, so at least three are needed."""
NATS_PER_STEP = np.float32(np.log(2) / 2**23)
BITS_OF_ONE = np.float32((127 - 0.087) * 2**23)
"""A float's bits give its logarithm. With this offset that errs upward, by at most 0.06 nats."""
SECONDS_PER_HOUR = np.float32(3600)

RISE_SMOOTHING = np.float32(0.25)
DOUBLING_DECIBELS = np.float32(6)
"""Of amplitude."""
QUIET_DECIBELS = np.float32(15)
"""Half the levels this far below the baseline mean a failed sensor or a stopped machine. Run-in takes 10."""


@dataclass(frozen=True)
class Limits:
    """The settings, in the form in which each window uses them."""

    settings: Settings
    threshold: np.float32
    allowances: Floats
    """For each indicator."""
    caps: Floats

    @classmethod
    def of(cls, plan: Plan, settings: Settings) -> Self:
        # Every indicator's sum, and that of the verdicts, is a chance to be wrong.
        chances = np.float32(plan.bearings * (len(plan.indicators) + 1)) * SECONDS_PER_HOUR
        seconds = max(np.float32(settings.interval), plan.seconds)
        odds = chances / (seconds * np.float32(settings.false_alarms_per_hour))
        threshold = max((np.float32(odds.view(np.uint32)) - BITS_OF_ONE) * NATS_PER_STEP, LEAST_THRESHOLD)
        is_line = np.arange(len(plan.indicators)) < plan.lines
        allowances = np.where(is_line, np.float32(settings.line_rise), np.float32(settings.level_rise))
        caps = np.minimum(np.where(is_line, LINE_SURPRISE, LEVEL_SURPRISE), threshold * MOST_SHARE)
        return cls(settings, threshold, allowances, caps)

    def alarm_rises(self, regime: Regime) -> Floats:
        """Each indicator's alarm limit, over its baseline."""
        return np.maximum(sigmas(regime) * LIMIT_SIGMAS, self.allowances)


def sigmas(regime: Regime) -> Floats:
    return np.maximum(regime.deviations * SIGMA_PER_DEVIATION, LEAST_SIGMA)


def is_quiet(plan: Plan, regime: Regime, values: Floats) -> bool:
    fallen = int(np.count_nonzero((regime.means - values)[plan.lines :] > QUIET_DECIBELS))
    return 2 * fallen >= len(values) - plan.lines


def weigh(limits: Limits, memory: Memory, regime: Regime, values: Floats) -> None:
    rises, sigma = values - regime.means, sigmas(regime)
    gains, least = GAIN_SIGMAS / sigma, sigma * LIMIT_SIGMAS
    memory.rises += (rises - memory.rises) * RISE_SMOOTHING
    change = gains * (rises - np.maximum(least, limits.allowances * CAUTION_SHARE))
    growth = gains * (rises - np.maximum(least, limits.allowances))
    memory.change_evidence, memory.changed = _added(limits, memory.change_evidence, change, memory.changed)
    memory.growth_evidence, memory.grown = _added(limits, memory.growth_evidence, growth, memory.grown)


def _added(limits: Limits, sums: Floats, steps: Floats, passed: int) -> tuple[Floats, int]:
    """An indicator's bit is set when its sum reaches the threshold, and cleared when it is back at 0."""
    sums = sums + np.minimum(np.maximum(steps, -(limits.caps * DOUBT_SHARE)), limits.caps)
    sums = np.minimum(np.maximum(sums, ZERO), limits.threshold)
    return sums, (passed & _bits(sums > 0)) | _bits(sums >= limits.threshold)


def _bits(flags: np.ndarray) -> int:
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")


class Growth(NamedTuple):
    """A bearing's evidence in brief."""

    line: int | None
    """The line that has risen most, of those that have changed."""
    line_rise: np.float32
    level_rise: np.float32
    """Of the level that has risen most; at least 0."""

    @classmethod
    def of(cls, plan: Plan, memory: Memory) -> Self:
        line, line_rise = None, ZERO
        for index in range(plan.lines):
            if memory.changed >> index & 1 and memory.rises[index] > line_rise:
                line, line_rise = index, memory.rises[index]
        return cls(line, line_rise, max(ZERO, memory.rises[plan.lines :].max()))

    @property
    def strength(self) -> np.float32:
        """A line is measured over the floor and the floor by the level, so their sum is the fault's rise."""
        return self.line_rise + self.level_rise


def severity(plan: Plan, limits: Limits, memory: Memory, regime: Regime) -> np.float32:
    """The greatest share of its alarm limit that an indicator has reached.

    A line stops rising once its impacts fill the band, while spreading damage lifts every level. So past its
    limit a line tends to 2, and gives 1 more for each doubling of the mean level.
    """
    alarm_rises, one = limits.alarm_rises(regime), np.float32(1)
    shares = memory.rises / alarm_rises
    levels = memory.rises[plan.lines :]
    doublings = max(ZERO, np.cumsum(levels)[-1]) / (np.float32(len(levels)) * DOUBLING_DECIBELS)
    for index in np.flatnonzero(shares[: plan.lines] > one):
        beyond = memory.rises[index] - alarm_rises[index]
        saturating = beyond / (beyond + DOUBLING_DECIBELS)
        shares[index] = (one + saturating) + doublings * min(shares[index] - one, one)
    return max(ZERO, shares.max())
