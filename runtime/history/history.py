"""The calls on a history, as in C's bw_history.h."""

from collections.abc import Iterator

import numpy as np

from bearingwatch.common.arrays import Floats
from bearingwatch.common.limits import require_range
from bearingwatch.runtime.history import baseline, judgement, record
from bearingwatch.runtime.history.conditions import LEAST_WINDOWS, BearingState, Condition
from bearingwatch.runtime.history.course import STATUS, Course
from bearingwatch.runtime.history.evidence import Limits
from bearingwatch.runtime.history.judgement import Window
from bearingwatch.runtime.history.memory import ZERO, Memory
from bearingwatch.runtime.history.plan import Indicator, plan_of
from bearingwatch.runtime.history.settings import Settings
from bearingwatch.runtime.model.model import Model
from bearingwatch.runtime.model.results import Results

_SAME_SPEED = 1.02


class History:
    """Follows every bearing that a model watches, through windows given in order of time.

    `commission` learns what is normal for them, and `follow` watches them. `save` gives C's bytes.
    """

    def __init__(self, model: Model, settings: Settings | None = None) -> None:
        self.model, self.plan = model, plan_of(model)
        self.configure(settings or Settings.of(model.alarm))
        self.reset()

    @property
    def settings(self) -> Settings:
        return self._limits.settings

    def configure(self, settings: Settings) -> None:
        """Changes the alarm's settings. Baselines, evidence and alarms stay."""
        self._limits = Limits.of(self.plan, settings)

    def reset(self) -> None:
        """Forgets everything but the settings."""
        self._memories = [Memory.fresh(self.plan) for _ in range(self.plan.bearings)]

    def maintain(self, bearing: int | None = None, replaced: bool = False) -> None:
        """Ends the alarm and the evidence of one bearing, or of all. A replaced one loses its baseline too.

        Bearings that only heard it start afresh with it, and keep their baselines.
        """
        if bearing is not None:
            require_range("the bearing's index", bearing, 0, self.plan.bearings - 1)
        for index, old in enumerate(self._memories):
            chosen = bearing in (None, index)
            if chosen or old.source - 1 == bearing:
                self._memories[index] = Memory.fresh(self.plan)
                if not (chosen and replaced):
                    self._memories[index].keep_baseline_of(old)

    def commission(self, results: Results) -> Course:
        """Adds consecutive windows of a sound machine to the baselines. `bearings` tells how it has gone."""
        return self._take(results, learning=True)

    def follow(self, results: Results) -> Course:
        """Watches consecutive windows."""
        return self._take(results, learning=False)

    def update(self, verdict: int, reason: int, health: float) -> Condition:
        """Follows one verdict alone. With no indicators it cannot use a baseline, so prefer `follow`."""
        values, levels = (
            np.full(len(like), np.nan, np.float32) for like in (self.indicators, self.plan.references)
        )
        window = Window(int(verdict), int(reason), np.float32(health), ZERO, ZERO, values, levels)
        judgement.take(self.plan, self._limits, self._memories, [window] * self.plan.bearings, learning=False)
        return self.condition

    def _take(self, results: Results, learning: bool) -> Course:
        values = self.plan.values(results)
        rpm = results.rpm if self.model.speed else np.zeros(len(values), np.float32)
        each = [_windows(one, rpm, values[:, at]) for at, one in enumerate(results.each)]
        statuses = np.empty((len(values), self.plan.bearings), STATUS)
        for index, windows in enumerate(zip(*each, strict=True)):
            judgement.take(self.plan, self._limits, self._memories, list(windows), learning)
            statuses[index] = self.statuses()
        return self.course(results, statuses)

    def course(self, results: Results, statuses: np.ndarray) -> Course:
        """From the `statuses` after each window of `results`, which this history has just taken."""
        return Course.of(self.plan, self._limits, self._memories, results, statuses)

    def statuses(self) -> np.ndarray:
        """(bearings,) of `course.STATUS`: C's `watched`."""
        rows = [
            (
                *judgement.condition_and_fault(self.plan, one),
                *(one.source, baseline.status(one), one.regime, one.severity, one.trend),
            )
            for one in self._memories
        ]
        return np.array(rows, STATUS)

    @property
    def indicators(self) -> tuple[Indicator, ...]:
        return self.plan.indicators

    @property
    def bearings(self) -> tuple[BearingState, ...]:
        return tuple(
            BearingState(
                bearing.name,
                *judgement.condition_and_fault(self.plan, one),
                hears=one.source - 1 if one.source else None,
                severity=float(one.severity),
                trend=float(one.trend),
                baseline=baseline.status(one),
                learned=one.learned,
                faulty=one.faulty,
                broken=one.broken,
                speeds=_learned_speeds(one) if self.model.speed else (),
            )
            for bearing, one in zip(self.model.watched, self._memories, strict=True)
        )

    def _gravest(self) -> tuple[Condition, int, np.float32]:
        """Of equals, the most severe, and then the first."""
        judged = [(judgement.condition_and_fault(self.plan, one), one) for one in self._memories]
        (condition, fault), memory = max(judged, key=lambda pair: (pair[0][0].gravity, pair[1].severity))
        return condition, fault, memory.trend

    @property
    def condition(self) -> Condition:
        """The gravest bearing's, as are `fault` and `trend`."""
        return self._gravest()[0]

    @property
    def fault(self) -> int:
        """The verdict that an alarm or a caution names, or 0."""
        return self._gravest()[1]

    @property
    def trend(self) -> np.float32:
        """Smoothed health."""
        return self._gravest()[2]

    def save(self) -> bytes:
        """The same bytes as `bw_history_save`."""
        return record.pack(self.plan, self.settings, self._memories)

    def restore(self, saved: bytes) -> None:
        """A damaged record, or another model's, is refused and changes nothing."""
        settings, self._memories = record.unpack(self.plan, saved, Settings.of(self.model.alarm))
        self.configure(settings)


def _windows(results: Results, rpm: Floats, values: Floats) -> Iterator[Window]:
    outcomes = results.verdicts.tolist(), results.reasons.tolist(), results.health
    numbers = rpm, results.features[:, 0], np.ascontiguousarray(values), results.levels.copy()
    return (Window(*row) for row in zip(*outcomes, *numbers, strict=True))


def _learned_speeds(memory: Memory) -> tuple[float, ...]:
    speeds: list[float] = []
    for rpm in sorted(float(regime.rpm) for regime in memory.regimes if regime.count >= LEAST_WINDOWS):
        if not speeds or rpm > speeds[-1] * _SAME_SPEED:
            speeds.append(rpm)
    return tuple(speeds)
