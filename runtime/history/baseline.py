"""Commissioning: learns each indicator's usual value and scatter, by speed."""

import numpy as np

from bearingwatch.common.arrays import Floats
from bearingwatch.runtime.history.conditions import LEAST_WINDOWS, Baseline
from bearingwatch.runtime.history.memory import ZERO, Memory, Regime
from bearingwatch.runtime.history.plan import Plan

MAX_COUNT = 1 << 20
"""Counts stop here, where a float still feels one more window."""
MAX_DEVIATION = np.float32(6)
"""Decibels. A window farther out counts as this far, so that a knock cannot blunt the alarm."""
NOISE_LINE = np.float32(6)
"""Decibels. Noise gives a line this high. How far it falls below says nothing of how far it may rise."""
LEARNED_PER_FAULTY = 4
"""With fewer learned windows than this for each plain fault, the others show the same fault more faintly."""


def counted(count: int) -> int:
    return min(count + 1, MAX_COUNT)


def learn(plan: Plan, memory: Memory, values: Floats, rpm: np.float32) -> None:
    """Into the regimes on both sides of `rpm`, so that a steady speed is never split between two."""
    values = np.concatenate([np.maximum(values[: plan.lines], NOISE_LINE), values[plan.lines :]])
    below = int(np.count_nonzero(plan.speeds[1:-1] <= rpm))
    for regime in memory.regimes[below : below + 2]:
        _learn_in(regime, values, rpm)
    memory.learned = counted(memory.learned)


def _learn_in(regime: Regime, values: Floats, rpm: np.float32) -> None:
    before, regime.count = regime.count, counted(regime.count)
    weight = np.float32(1) / np.float32(regime.count)
    errors = values - regime.means
    regime.rpm += (rpm - regime.rpm) * weight
    regime.means = regime.means + errors * weight
    if before:
        # Errors of prediction include the mean's own, so few windows give a wider limit by themselves.
        sizes = np.minimum(np.abs(errors), MAX_DEVIATION)
        regime.deviations = regime.deviations + (sizes - regime.deviations) * (
            np.float32(1) / np.float32(before)
        )


def status(memory: Memory) -> Baseline:
    if memory.faulty * LEARNED_PER_FAULTY > memory.learned:
        return Baseline.PLAIN_FAULT
    if any(regime.count >= LEAST_WINDOWS for regime in memory.regimes):
        return Baseline.LEARNED
    if memory.broken > memory.learned:
        return Baseline.DEAD_SENSOR
    return Baseline.TOO_LITTLE if memory.learned else Baseline.NONE


def nearest_regime(plan: Plan, memory: Memory, rpm: np.float32) -> int:
    """One more than the index of the learned regime that is nearest to `rpm` and within reach, or 0."""
    found, least = 0, ZERO
    for number, regime in enumerate(memory.regimes, start=1):
        low, high = min(regime.rpm, rpm), max(regime.rpm, rpm)
        if regime.count >= LEAST_WINDOWS and high <= low * plan.reach and (not found or high - low < least):
            found, least = number, high - low
    return found
