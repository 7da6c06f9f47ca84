"""Short made-up lives of a machine, which between them take a history down every path."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np

from bearingwatch.runtime.history import Settings
from bearingwatch.runtime.history.conditions import LEAST_WINDOWS
from bearingwatch.runtime.history.drawn import drawn_results
from bearingwatch.runtime.history.plan import plan_of
from bearingwatch.runtime.model.model import Model
from bearingwatch.runtime.model.results import Results
from bearingwatch.runtime.model.verdicts import FIRST_LABEL, INVALID, UNKNOWN, Reason, is_invalid
from bearingwatch.runtime.orders import FAULTS

QUICK = Settings(false_alarms_per_hour=1, interval=1e7, raise_count=2, span=3, clear_count=3, smoothing=0.3)
"""Everything happens in three windows."""
_LONGEST_RUN = 40
_RANDOM_SCENES = 12


@dataclass(frozen=True)
class Part:
    """What one bearing does in a scene. Rises are in decibels."""

    verdict: int | None = None
    """None for healthy."""
    reason: Reason = Reason.NONE
    level: float = 0.0
    lines: Mapping[int, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Scene:
    windows: int
    first: Part = Part()
    others: Part = Part()
    learning: bool = False
    speed: float = 0.0
    """From 0 at the model's lowest to 1 at its highest."""
    frozen: bool = False
    """Whether the windows repeat exactly."""


@dataclass(frozen=True)
class Maintenance:
    bearing: int | None
    replaced: bool


Event = Scene | Maintenance | Settings


def _without_diagnosis(reason: Reason, level: float = 0.0) -> Part:
    return Part(INVALID if is_invalid(np.array(reason)) else UNKNOWN, reason, level)


def lives(model: Model, rng: np.random.Generator) -> dict[str, list[Event]]:
    plan = plan_of(model)
    labels = range(FIRST_LABEL, len(model.verdicts))
    faults = [verdict for verdict in labels if not plan.healthy[verdict]] or [FIRST_LABEL]
    plain = Part(faults[0], lines=dict.fromkeys(range(plan.lines), 12.0))
    span, recovery = model.alarm.span, min(model.alarm.clear_count + 1, _LONGEST_RUN)
    doubts = [_without_diagnosis(reason) for reason in Reason if reason]
    clipped, knocks, heard = map(_without_diagnosis, (Reason.CLIPPED, Reason.NO_LINE, Reason.NEIGHBOUR))
    learn = Scene(LEAST_WINDOWS, learning=True)
    repaired = [Scene(1), Scene(span, Part(faults[-1], level=10), heard), Scene(1, Part(level=-40))]
    repaired += [Scene(2, Part(level=20)), Scene(recovery)]
    recurring = [Scene(1, plain), Scene(2)] * 2 + [Scene(1, plain), Scene(2, knocks)] * 4
    stalled = [Scene(3, frozen=True), Scene(3, plain, frozen=True), Scene(2, Part(level=2000))]
    refused = [Scene(2, clipped, learning=True), Scene(3, learning=True)]
    refused += [Scene(1, Part(faults[0]), learning=True), Scene(2, plain, learning=True)]
    knocking = [Scene(LEAST_WINDOWS, knocks, _without_diagnosis(Reason.TOO_LOUD), learning=True, speed=1)]
    knocking += [Scene(3, knocks, speed=1), Scene(3), Scene(2, plain, speed=1), Scene(1, speed=10)]
    return {
        "a fault that is repaired": [*repaired],
        "windows with no diagnosis": [QUICK, *(Scene(2, doubt, doubt) for doubt in doubts), Scene(3)],
        "a fault that comes and goes": [QUICK, *recurring],
        "a stalled buffer": [QUICK, *stalled],
        "refused commissioning": [QUICK, *refused],
        "a machine that knocks by nature": [QUICK, *knocking],
        "a level that grows": [learn, *_growing_level(plain, knocks, clipped)],
        "lines that grow": [QUICK, learn, *_growing_lines(model, faults[0])],
        "random scenes": [QUICK, learn, *_random_scenes(model, [plain, *doubts], rng)],
    }


def _growing_level(plain: Part, knocks: Part, clipped: Part) -> Iterator[Event]:
    yield from (Scene(2, Part(level=10), learning=True), Scene(2, knocks), Scene(2, Part(level=-30)))
    yield from (Scene(9, Part(level=25), Part(level=18)), QUICK, Scene(3, Part(level=25), Part(level=45)))
    yield from (Scene(1, learning=True), Scene(2, clipped), Scene(2, plain))
    yield from (Maintenance(0, False), Maintenance(None, False))
    # A level that has only changed is enough beside clipping, or beside the network's word.
    yield from (Scene(3, Part(level=10.5)), Scene(3, clipped), Maintenance(None, False))
    yield from (Scene(3, Part(plain.verdict, level=10.5)), Scene(9), Scene(3, plain))
    yield from (Maintenance(0, True), Scene(1), Maintenance(None, True))


def _growing_lines(model: Model, fault: int) -> Iterator[Event]:
    plan, afresh = plan_of(model), Maintenance(None, False)
    for line in range(min(plan.lines, len(FAULTS))):
        strong = Part(fault, level=5, lines={line: 20, (line + 1) % plan.lines: 6})
        yield from (Scene(4, Part(lines={line: 2.8})), Scene(3, strong, Part(level=10, lines={0: 8})), afresh)
    if plan.lines:
        others = Part(level=10), Part(level=40), Part(lines={0: 5}), Part(level=20, lines={plan.lines - 1: 5})
        for other in others:
            yield from (Scene(4, Part(lines={0: 20}), other), Maintenance(0, False), afresh)
    kinds = list(plan.line_faults)
    for own, theirs in np.argwhere(plan.collisions[0, 1:].sum(axis=0)[kinds][:, kinds])[:1].tolist():
        yield from (Scene(5, Part(lines={own: 12}), Part(lines={theirs: 7})), afresh)


def _random_scenes(model: Model, fixed: list[Part], rng: np.random.Generator) -> Iterator[Event]:
    def part() -> Part:
        rises = {line: rng.uniform(0, 15) for line in range(plan_of(model).lines) if rng.random() < 0.3}
        return (
            fixed[rng.integers(len(fixed))]
            if rng.random() < 0.3
            else Part(level=rng.uniform(0, 15), lines=rises)
        )

    for _ in range(_RANDOM_SCENES):
        yield Scene(4, part(), part(), learning=rng.random() < 0.1, speed=rng.uniform(0, 0.2))
        if rng.random() < 0.3:
            yield Maintenance(int(rng.integers(len(model.watched))), False)


def results_of(model: Model, scene: Scene, rng: np.random.Generator) -> Results:
    plan = plan_of(model)
    parts = [scene.first, *[scene.others] * (plan.bearings - 1)]
    values = rng.normal(0, 0.4, (1 if scene.frozen else scene.windows, plan.bearings, len(plan.indicators)))
    for bearing, part in enumerate(parts):
        values[:, bearing, plan.lines :] += part.level - 20
        values[:, bearing, : plan.lines] += [6 + part.lines.get(line, 0) for line in range(plan.lines)]
    sound = plan.healthy.index(True) if any(plan.healthy) else FIRST_LABEL
    verdicts = np.array([sound if part.verdict is None else part.verdict for part in parts])
    low, high = (model.speed.low, model.speed.high) if model.speed else (0, 0)
    return drawn_results(
        model,
        np.broadcast_to(values, (scene.windows, *values.shape[1:])),
        verdicts,
        [part.reason for part in parts],
        rng.random((scene.windows, plan.bearings)) * (verdicts != INVALID),
        (low + scene.speed * (high - low)) * rng.uniform(1, 1.001, scene.windows),
    )
