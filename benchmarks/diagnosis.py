"""Diagnosis of bearings that the model has never seen, beside two baselines. Needs BEARINGWATCH_DATA."""

import dataclasses
import os
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from bearingwatch.codegen.engine import diagnose_windows
from bearingwatch.runtime.model.model import Model
from bearingwatch.runtime.recording import Recording
from bearingwatch.trainer.recipes.loading import load_recipe, recipe_from
from bearingwatch.trainer.recipes.recipe import Recipe
from bearingwatch.trainer.recordings.loading import load_recordings
from bearingwatch.trainer.recordings.manifest import STANDARD_LABELS
from bearingwatch.trainer.scoring.evaluation import score_recordings
from bearingwatch.trainer.scoring.scores import Scores
from bearingwatch.trainer.scoring.text import markdown
from bearingwatch.trainer.simulation.fleet import Fleet
from bearingwatch.trainer.training.comparison import crossval
from bearingwatch.trainer.training.train import train
from benchmarks import textbook

SEEDS = (0, 1, 2)
CWRU, ADI, IMS = "cwru/both_ends.csv", "adi/all.csv", "ims/later.csv"
RACES = ("healthy", "inner", "outer")
PEAKS = {"stages": [{"kind": "peaks"}], "trainer": {"method": "hybrid"}}
"""The first paper's features, under the same search as ours."""


class Case(NamedTuple):
    title: str
    scored: str
    """A manifest."""
    training: str | None
    """A manifest; "simulated" for a simulation of the scored rig; None to cross-validate by fault size."""
    labels: Sequence[str] = STANDARD_LABELS
    """Whose recalls are averaged."""
    gain: float = 1.0
    speed_error: float = 0.0


CASES = (
    Case("CWRU, held-out fault sizes", CWRU, None, ("inner", "outer", "ball")),
    Case("CWRU, from simulation", CWRU, "simulated"),
    Case("ADI, from simulation", ADI, "simulated", RACES),
    Case("IMS, from its healthy first day", IMS, "ims/first_day.csv", ("healthy", "outer")),
    Case("IMS, from simulation", IMS, "simulated", ("healthy", "outer")),
    Case("CWRU's sound neighbours, from simulation", "cwru/neighbour.csv", "simulated", ("healthy",)),
    Case("ADI, gain x100, speed stated 3% high", ADI, "simulated", RACES, 100, 0.03),
    Case("ADI, gain /100, speed stated 3% low", ADI, "simulated", RACES, 0.01, -0.03),
)


def run() -> str:
    if "BEARINGWATCH_DATA" not in os.environ:
        return "Set BEARINGWATCH_DATA to the folder of real recordings."
    header = ["Case", "Method", "Mean recall", *STANDARD_LABELS, "False alarms (95% bound)", "Healthy time"]
    return f"{markdown([header, *(row for case in CASES for row in _rows(case))])}\n\n{_unfamiliar_rig()}"


def _rows(case: Case) -> Iterator[list[str]]:
    recordings = [
        dataclasses.replace(one, samples=one.samples * case.gain, rpm=_speed(one) * (1 + case.speed_error))
        for one in _recordings(case.scored)
    ]
    ours = [_scores(case, recordings, "envelope", seed) for seed in SEEDS]
    window = round(ours[0].window_seconds * recordings[0].sample_rate)
    yield [case.title, "**envelope**", *_figures(ours, case.labels)]
    yield ["", "textbook", *_figures([textbook.score(recordings, window)], case.labels)]
    yield ["", "peaks", *_figures([_scores(case, recordings, "peaks", seed) for seed in SEEDS], case.labels)]


def _scores(case: Case, recordings: list[Recording], method: str, seed: int) -> Scores:
    if case.training is None:
        return crossval(recordings, "size", recipe=_recipe(method), seed=seed)
    rig = CWRU if case.scored.startswith("cwru") else case.scored
    model = _model(rig, case.training, method, seed)
    return score_recordings(model, recordings, diagnose=diagnose_windows)


def _figures(runs: Sequence[Scores], labels: Sequence[str]) -> list[str]:
    """Means over the seeds. They share their healthy windows, so the bound is that of the worst seed."""
    recall = {label: fmean(run.recall[label] for run in runs) for label in runs[0].recall}
    alarms = [run.false_alarms for run in runs if run.false_alarms]
    return [
        f"{fmean(recall[label] for label in labels):.3f}",
        *(f"{recall[label]:.3f}" if label in recall else "" for label in STANDARD_LABELS),
        f"{fmean(one.rate for one in alarms):.1%} ({max(one.upper_bound for one in alarms):.0%})",
        f"{alarms[0].healthy_seconds:.0f} s",
    ]


def _unfamiliar_rig() -> str:
    manifest = "cwru/drive_end.csv"
    shares, own = [], []
    for seed in SEEDS:
        scores = score_recordings(_model(manifest, manifest, "spectrum", seed), _recordings(ADI, 12_000))
        shares.append(sum(row.get("unknown", 0) for row in scores.confusion.values()) / scores.windows)
        own.append(crossval(_recordings(manifest), "load", seed=seed).balanced_accuracy)
    return (
        f"A `spectrum` model of CWRU's drive end calls {fmean(shares):.1%} of ADI's windows `unknown`. "
        f"On its own held-out loads, its balanced accuracy is {fmean(own):.3f}."
    )


def _recipe(method: str) -> Recipe:
    return recipe_from(PEAKS) if method == "peaks" else load_recipe(method)


@cache
def _model(rig: str, training: str, method: str, seed: int) -> Model:
    recordings = _simulation_of(rig, seed) if training == "simulated" else _recordings(training)
    return train(recordings, recipe=_recipe(method), seed=seed).model


@cache
def _simulation_of(rig: str, seed: int) -> list[Recording]:
    """Told only the first row's fault orders, the speed range, the rate and, if it is short, the length."""
    recordings = _recordings(rig)
    first, speeds = recordings[0], list(map(_speed, recordings))
    assert first.orders is not None
    fleet = Fleet(first.orders, (min(speeds), max(speeds)), first.sample_rate)
    seconds = min(fleet.seconds, *(len(one.samples) / one.sample_rate for one in recordings))
    return list(dataclasses.replace(fleet, duration=seconds).recordings(seed))


def _speed(recording: Recording) -> float:
    assert isinstance(recording.rpm, float)
    return recording.rpm


@cache
def _recordings(manifest: str, sample_rate: float | None = None) -> list[Recording]:
    return load_recordings(Path(os.environ["BEARINGWATCH_DATA"]) / manifest, sample_rate=sample_rate)
