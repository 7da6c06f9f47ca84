"""Diagnoses recordings in order, and follows the alarm and the health trend across them."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from bearingwatch.common.arrays import Floats, Integers
from bearingwatch.common.errors import BearingwatchError, InputError
from bearingwatch.common.parallel import starmap
from bearingwatch.common.progress import SILENT, Progress
from bearingwatch.diagnosis.recording import Example, Reading, diagnose_file
from bearingwatch.runtime.model.file import as_model
from bearingwatch.runtime.model.history import Condition, History
from bearingwatch.runtime.model.inference import Results
from bearingwatch.runtime.model.model import Model
from bearingwatch.runtime.model.verdicts import Reason
from bearingwatch.runtime.orders import Orders
from bearingwatch.trainer.recordings.folders import expand_recordings

FilePath = str | os.PathLike[str]

_REASONS = [reason.name.lower() if reason else None for reason in Reason]
_CONDITIONS = [condition.name.lower() for condition in Condition]


@dataclass(frozen=True, eq=False)
class Diagnosis:
    """One recording's windows, which follow each other from sample 0."""

    model: Model
    path: Path
    results: Results
    conditions: Integers
    """The history's `Condition` after each window."""
    trend: Floats
    examples: dict[int, Example]

    @property
    def name(self) -> str:
        """The path as text that can be written anywhere, even if its bytes are not UTF-8."""
        return os.fsencode(self.path).decode(errors="replace")

    @property
    def verdicts(self) -> list[str]:
        names = self.model.verdicts
        return [names[verdict] for verdict in self.results.verdicts]

    def start_of(self, index: int) -> float:
        return index * self.model.window / self.model.sample_rate

    def runs(self) -> list[range]:
        """Stretches of windows with one verdict, reason and condition."""
        keys = np.stack([self.results.verdicts, self.results.reasons, self.conditions])
        starts = [0, *(np.flatnonzero(np.diff(keys).any(axis=0)) + 1).tolist()]
        return list(map(range, starts, [*starts[1:], keys.shape[1]]))

    def entries(self, indexes: Iterable[int] | None = None) -> Iterator[dict[str, Any]]:
        """Windows as `diagnose --json` prints them. The numbers are the exact float32 values."""
        model, results, name = self.model, self.results, self.name
        names = model.verdicts
        states = [model.states_of(verdict) for verdict in range(len(names))] if model.bearings > 1 else None
        for index in range(len(self.trend)) if indexes is None else indexes:
            verdict = results.verdicts[index]
            yield {
                "file": name,
                "start_s": self.start_of(index),
                "verdict": names[verdict],
                **({"bearings": states[verdict]} if states else {}),
                "reason": _REASONS[results.reasons[index]],
                "health": float(results.health[index]),
                "trend": float(self.trend[index]),
                "condition": _CONDITIONS[self.conditions[index]],
                "alarm": bool(self.conditions[index] == Condition.ALARM),
                "features": results.features[index].tolist(),
                "outputs": results.outputs[index].tolist(),
            }


class RecordingsError(InputError):
    """Some recordings could not be diagnosed. All the others were."""

    def __init__(self, failures: list[BearingwatchError], total: int) -> None:
        heading = f"{len(failures)} of {total} recordings could not be diagnosed:"
        super().__init__("\n  ".join([heading, *map(str, failures)]) if total > 1 else str(failures[0]))
        self.failures = failures
        self.diagnoses: list[Diagnosis] = []
        """From `diagnose`, those that succeeded."""


def diagnose_each(
    model: Model | FilePath,
    recordings: FilePath | Iterable[FilePath],
    *,
    channel: str | None = None,
    sample_rate: float | None = None,
    rpm: float | str | None = None,
    units: str | None = None,
    scale: float | None = None,
    orders: Orders | None = None,
    history: History | None = None,
    separate: bool = False,
    jobs: int = 1,
    progress: Progress = SILENT,
) -> Iterator[Diagnosis]:
    """Yields each recording's diagnosis, taking a folder's files in order of name.

    The recordings are one bearing's, in order of time, and `history` follows it through them. With `separate`
    each starts afresh. A damaged file is passed over, and `RecordingsError` lists all such at the end.
    """
    model = as_model(model).for_bearing(orders)
    paths = expand_recordings(
        [recordings] if isinstance(recordings, str | os.PathLike) else recordings, progress
    )
    reading = Reading(channel, sample_rate, rpm, units, scale)
    history = history or History(model)
    failures = []
    outcomes = starmap(diagnose_file, [(model, path, reading) for path in paths], jobs)
    for path, outcome in zip(paths, outcomes, strict=True):
        if isinstance(outcome, BearingwatchError):
            failures.append(outcome)
            continue
        for note in outcome.notes:
            progress.note(note)
        if separate:
            history.reset()
        yield Diagnosis(model, path, outcome.results, *_follow(history, outcome.results), outcome.examples)
    if failures:
        raise RecordingsError(failures, len(paths))


def diagnose(
    model: Model | FilePath,
    recordings: FilePath | Iterable[FilePath],
    *,
    channel: str | None = None,
    sample_rate: float | None = None,
    rpm: float | str | None = None,
    units: str | None = None,
    scale: float | None = None,
    orders: Orders | None = None,
    history: History | None = None,
    separate: bool = False,
    jobs: int = 1,
    progress: Progress = SILENT,
) -> list[Diagnosis]:
    """All of `diagnose_each` at once, with the same options."""
    diagnoses: list[Diagnosis] = []
    try:
        diagnoses.extend(
            diagnose_each(
                model,
                recordings,
                channel=channel,
                sample_rate=sample_rate,
                rpm=rpm,
                units=units,
                scale=scale,
                orders=orders,
                history=history,
                separate=separate,
                jobs=jobs,
                progress=progress,
            )
        )
    except RecordingsError as error:
        error.diagnoses = diagnoses
        raise
    return diagnoses


def _follow(history: History, results: Results) -> tuple[Integers, Floats]:
    conditions, trend = [], []
    for window in zip(results.verdicts.tolist(), results.reasons.tolist(), results.health, strict=True):
        conditions.append(history.update(*window))
        trend.append(history.trend)
    return np.array(conditions, np.intp), np.array(trend, np.float32)
