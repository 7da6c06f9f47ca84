"""What a history follows for one model: its indicators, and the speeds at which it learns them."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np

from bearingwatch.common.arrays import Flags, Floats, Integers
from bearingwatch.runtime.model import neighbours
from bearingwatch.runtime.model.file import model_hash
from bearingwatch.runtime.model.model import Model
from bearingwatch.runtime.model.results import Results
from bearingwatch.runtime.model.verdicts import is_healthy

MAX_INDICATORS = 32
"""Sets of indicators are the bits of one word."""
_MAX_REGIMES = 12
_SPEED_STEP = 1.15
"""Levels go with about the square of speed, so they differ by about 2.4 dB from one regime to the next."""
_REACH = 0.7
"""A regime serves speeds within this share of a step of its own mean."""


@dataclass(frozen=True)
class Indicator:
    """A figure in decibels that is compared with its baseline."""

    name: str
    kind: Literal["line", "level"]
    fault: str | None = None
    """Whose line it is."""


@dataclass(frozen=True, eq=False)
class Plan:
    indicators: tuple[Indicator, ...]
    """The lines, and then the levels."""
    lines: int
    sources: Integers
    """Each indicator's place in a bearing's features followed by its levels."""
    line_faults: tuple[int, ...]
    """Each line's index in FAULTS."""
    line_verdicts: tuple[int, ...]
    """The verdict that each line names, or INVALID where the model has no such label."""
    collisions: Flags
    """(bearings, bearings, faults, faults): whether two bearings' lines cannot be told apart."""
    bearings: int
    speeds: Floats
    """Each regime's nominal speed. A model that uses no speed has one regime."""
    reach: np.float32
    """The greatest ratio between a window's speed and its regime's."""
    healthy: tuple[bool, ...]
    """By verdict."""
    references: Floats
    seconds: np.float32
    """A window's length."""
    of_machine: bool
    tag: int

    def values(self, results: Results) -> Floats:
        """(n, bearings, indicators)."""
        each = [np.concatenate([one.features, one.levels], axis=1)[:, self.sources] for one in results.each]
        return np.stack(each, axis=1)


@lru_cache(maxsize=16)
def plan_of(model: Model) -> Plan:
    chosen = _indicators(model)
    lines = neighbours.lines_of(model)
    speeds = _speeds(model)
    return Plan(
        indicators=tuple(chosen.values()),
        lines=len(lines),
        sources=np.array(list(chosen), np.intp),
        line_faults=tuple(line.fault for line in lines),
        line_verdicts=tuple(line.verdict for line in lines),
        collisions=neighbours.collisions(model),
        bearings=len(model.watched),
        speeds=speeds.astype(np.float32),
        reach=np.float32(1 + (max(speeds[1] / speeds[0], _SPEED_STEP) - 1) * _REACH if model.speed else 1),
        healthy=tuple(name in model.labels and is_healthy(name) for name in model.verdicts),
        references=model.health.references,
        seconds=np.float32(model.window / model.sample_rate),
        of_machine=model.machine is not None,
        tag=int(model_hash(model)[:8], 16),
    )


def _indicators(model: Model) -> dict[int, Indicator]:
    """By source. Where there are too many, the stages' own levels come before an even choice of the bands."""
    features = list(enumerate(model.features))
    lines = (features[line.feature] for line in neighbours.lines_of(model))
    bands = [(at, Indicator(one.name, "level")) for at, one in features if one.role == "level"]
    channels = [f"channel {n + 1} " for n in range(model.inputs)] if model.inputs > 1 else [""]
    names = [f"{channel}{stage.kind()} level dB" for stage in model.stages for channel in channels]
    levels = [(at, Indicator(name, "level")) for at, name in enumerate(names, start=len(features))]
    chosen = [(at, Indicator(one.name, "line", one.fault)) for at, one in lines]
    for more in (levels, bands):
        count = min(len(more), MAX_INDICATORS - len(chosen))
        chosen += [more[number * len(more) // count] for number in range(count)]
    return dict(chosen)


def _speeds(model: Model) -> np.ndarray:
    if model.speed is None:
        return np.zeros(1)
    steps = math.ceil(math.log(model.speed.high / model.speed.low, _SPEED_STEP))
    count = min(max(steps + 1, 2), _MAX_REGIMES)
    # Rounded, since the last bits of a power differ between C libraries.
    step = float(f"{(model.speed.high / model.speed.low) ** (1 / (count - 1)):.6g}")
    return np.cumprod([model.speed.low, *[step] * (count - 1)])
