"""Checks the recordings against the recipe, plants faults where there are none, and computes the features."""

import dataclasses
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from bearingwatch.common.errors import InputError
from bearingwatch.common.limits import MAX_FEATURES, MAX_WINDOW, require_range
from bearingwatch.common.progress import Progress
from bearingwatch.runtime.features.extraction import feature_names
from bearingwatch.runtime.model.inference import classify
from bearingwatch.runtime.model.model import Model
from bearingwatch.runtime.model.screening import gravest
from bearingwatch.runtime.model.verdicts import is_healthy, require_labels
from bearingwatch.runtime.recording import Recording
from bearingwatch.trainer.recipes.loading import (
    RecipeSource,
    default_recipe,
    has_speed_and_orders,
    load_recipe,
)
from bearingwatch.trainer.recipes.recipe import MIN_WINDOW, Recipe
from bearingwatch.trainer.recordings.leaks import find_leaks
from bearingwatch.trainer.recordings.loading import load_recordings
from bearingwatch.trainer.recordings.request import blaming
from bearingwatch.trainer.scoring.provenance import is_synthetic, synthetic_note
from bearingwatch.trainer.scoring.scores import Scores, in_label_order
from bearingwatch.trainer.training.batches import batches, require_speed, require_window
from bearingwatch.trainer.training.corpus import Corpus, Entry
from bearingwatch.trainer.training.windows import measure_windows

Labelled = str | os.PathLike[str] | Sequence[Recording]
"""A manifest, or recordings at one rate and in one unit."""

_HOST_CELL = "\0host"


@dataclass(frozen=True)
class Prepared:
    recipe: Recipe
    recordings: list[Recording]
    """In the order of the corpus's entries, planted copies last."""
    corpus: Corpus

    def verdicts(self, model: Model, part: Corpus) -> list[tuple[str, str]]:
        """The true label of each consecutive window in `part`, and the verdict that `diagnose` gives."""
        windows = part.consecutive().windows
        starts = np.split(windows.starts, np.searchsorted(windows.recordings, range(1, len(self.recordings))))
        screened = {
            (number, start): reason
            for batch in batches(self.recordings, model.window, by_orders=False, starts=starts)
            for number, start, reason in zip(
                batch.numbers, batch.starts, model.sensor.reasons(batch.windows()), strict=True
            )
        }
        faults = np.array(
            [screened[key] for key in zip(windows.recordings, windows.starts, strict=True)], int
        )
        if model.speed:
            faults = gravest(faults, model.speed.reasons(windows.speeds))
        verdicts = classify(model, windows.features, windows.levels, faults).verdicts
        return [
            (self.recordings[number].label, model.verdicts[verdict])
            for number, verdict in zip(windows.recordings, verdicts, strict=True)
        ]

    def scores(self, pairs: Iterable[tuple[str, str]], split: str, notes: Iterable[str] = ()) -> Scores:
        seconds = self.corpus.window / self.corpus.sample_rate
        return Scores.count(pairs, seconds, split, [*notes, *synthetic_note(self.recordings)])


def read(labelled: Labelled, sample_rate: float | None, progress: Progress) -> list[Recording]:
    if isinstance(labelled, str | os.PathLike):
        return load_recordings(labelled, sample_rate=sample_rate, progress=progress)
    kinds = {(recording.sample_rate, recording.units, recording.samples.shape[1:]) for recording in labelled}
    if len(kinds) != 1:
        raise InputError("give at least one recording, and all with the same rate, unit and channels")
    return list(labelled)


def choose_recipe(source: RecipeSource | None, recordings: Sequence[Recording], progress: Progress) -> Recipe:
    if source is not None:
        return load_recipe(source)
    recipe = default_recipe(recordings)
    lacking = [recording for recording in recordings if not has_speed_and_orders(recording)]
    if 0 < len(lacking) < len(recordings):
        progress.note(
            f"The recipe is {recipe.name}, because {lacking[0].source} lacks speed or fault orders."
        )
    return recipe


def prepare(
    recordings: Sequence[Recording],
    recipe: Recipe,
    window: int | None,
    seed: int,
    jobs: int,
    progress: Progress,
) -> Prepared:
    require_range("the seed", seed, 0, 2**64 - 1)
    _require_trainable_labels(recordings)
    if recipe.uses_speed:
        require_speed(recordings, f"the {recipe.name} recipe")
    with blaming(f"the {recipe.name} recipe"):
        window = recipe.choose_window(recordings) if window is None else window
        require_range("the window", window, MIN_WINDOW, MAX_WINDOW)
    require_window(recordings, window)
    first = recordings[0]
    channels = first.samples.shape[1]
    with blaming(f"the {recipe.name} recipe"):
        stages = recipe.design_stages(recordings, window)
        require_range("the number of features", len(feature_names(stages, channels)), 1, MAX_FEATURES)
    everything = [*recordings, *_planted(recordings, seed, progress)]
    entries = tuple(
        Entry(
            label=recording.label,
            source=recording.source,
            bearing=recording.bearing,
            orders=recording.orders,
            synthetic=is_synthetic(recording),
            host=int(recording.cells.get(_HOST_CELL, number)),
            slots=len(recording.samples) // window,
        )
        for number, recording in enumerate(everything)
    )
    windows = measure_windows(everything, stages, recipe.min_windows, jobs, progress)
    corpus = Corpus(entries, windows, stages, first.sample_rate, channels, first.units)
    for note in corpus.invalid_notes():
        progress.note(note)
    if not any(map(is_healthy, corpus.labels)):
        progress.note("No label is healthy, so every diagnosis counts toward the alarm.")
    return Prepared(recipe, everything, corpus)


def _only_healthy(recordings: Sequence[Recording]) -> bool:
    return len({recording.label for recording in recordings}) == 1 and is_healthy(recordings[0].label)


def _require_trainable_labels(recordings: Sequence[Recording]) -> None:
    labels = in_label_order(recording.label for recording in recordings)
    if _only_healthy(recordings) and "|" not in labels[0]:
        require_speed(recordings, "with only one label, healthy, faults must be planted, and that")
    elif len(labels) == 1:
        raise InputError(
            f"{recordings[0].source}: every row has this one label, {labels[0]}; training needs two"
        )
    else:
        for recording in {recording.label: recording for recording in reversed(recordings)}.values():
            with blaming(recording.source):
                require_labels([recording.label, next(name for name in "ab" if name != recording.label)])
        require_labels(labels)


def _planted(recordings: Sequence[Recording], seed: int, progress: Progress) -> list[Recording]:
    if not _only_healthy(recordings):
        return []
    from bearingwatch.trainer.simulation.planting import plant_faults

    hosts = [
        dataclasses.replace(recording, cells={**recording.cells, _HOST_CELL: str(number)})
        for number, recording in enumerate(recordings)
    ]
    copies = plant_faults(hosts, seed)
    progress.note(
        f"Every row is healthy, so simulated faults were planted in {len(copies)} copies of the recordings."
    )
    return copies


def warn_of_leaks(
    recordings: Sequence[Recording], progress: Progress, by: str | None = None
) -> tuple[str, ...]:
    warnings = tuple(find_leaks(recordings, by))
    for warning in warnings:
        progress.note(f"Warning: {warning}")
    return warnings
