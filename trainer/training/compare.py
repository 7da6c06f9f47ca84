"""Several recipes side by side, on the same split."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from bearingwatch.common.errors import InputError
from bearingwatch.common.parallel import require_jobs
from bearingwatch.common.progress import SILENT, NoteKeeper, Progress
from bearingwatch.runtime.recording import Recording
from bearingwatch.trainer.recipes.loading import (
    RecipeSource,
    builtin_recipes,
    has_speed_and_orders,
    load_recipe,
)
from bearingwatch.trainer.recipes.recipe import Recipe
from bearingwatch.trainer.scoring.scores import Scores
from bearingwatch.trainer.scoring.text import table
from bearingwatch.trainer.training.crossval import DEFAULT_MAX_FOLDS, column_values, cross_validate
from bearingwatch.trainer.training.fitting import Fitted, fit
from bearingwatch.trainer.training.holdout import hold_out
from bearingwatch.trainer.training.preparation import Labelled, Prepared, prepare, read, warn_of_leaks


@dataclass(frozen=True)
class Entrant:
    recipe: str
    window: int
    scores: Scores
    seconds: float
    """Of processor time to train one model from its features; the mean over folds, like `parameters`."""
    parameters: int
    widths: list[int]
    """Of the first fold's network."""


@dataclass(frozen=True)
class Comparison:
    entrants: tuple[Entrant, ...]

    def to_json(self) -> list[dict[str, Any]]:
        return [
            {"recipe": one.recipe, "window": one.window, "training_seconds": one.seconds}
            | {"parameters": one.parameters, "network": one.widths}
            | one.scores.to_json()
            for one in self.entrants
        ]

    def summary(self) -> str:
        header = ["recipe", "window", "balanced accuracy", "macro F1", "training s", "network", "parameters"]
        rows = [
            [
                one.recipe,
                one.window,
                f"{one.scores.balanced_accuracy:.4f}",
                f"{one.scores.macro_f1:.4f}",
                f"{one.seconds:.1f}",
                "-".join(map(str, one.widths)),
                one.parameters,
            ]
            for one in self.entrants
        ]
        notes = dict.fromkeys(note for one in self.entrants for note in one.scores.notes)
        return "\n".join(
            [f"On {self.entrants[0].scores.split}:", "", table([header, *rows]), "", *notes]
        ).rstrip()


def compare(
    manifest: Labelled,
    recipes: Sequence[RecipeSource] = (),
    *,
    by: str | None = None,
    window: int | None = None,
    sample_rate: float | None = None,
    seed: int = 0,
    jobs: int = 1,
    progress: Progress = SILENT,
) -> Comparison:
    """By default every built-in recipe that the manifest allows, on the split that `train` would use.

    With `by`, each is cross-validated over that column instead.
    """
    require_jobs(jobs)
    chosen = [load_recipe(source) for source in recipes]
    keeper = NoteKeeper(progress)
    recordings = read(manifest, sample_rate, keeper)
    values = column_values(recordings, by) if by else []
    warn_of_leaks(recordings, progress, by)
    # Preparing them all first finds a recipe that doesn't suit the recordings before any is trained.
    entries = [
        prepare(recordings, recipe, window, seed, jobs, keeper) for recipe in chosen or _usable(recordings)
    ]
    entrants = []
    for prepared in entries:
        progress.note(f"Recipe {prepared.recipe.name}")
        if by:
            scores, fitted = cross_validate(prepared, by, values, DEFAULT_MAX_FOLDS, seed, jobs, progress)
        else:
            scores, fitted = _held_out(prepared, entries[0].recipe.holdout.one_in, seed, progress)
        seconds, size = fmean(one.seconds for one in fitted), fmean(one.model.network.size for one in fitted)
        widths = fitted[0].model.network.widths
        entrants.append(
            Entrant(prepared.recipe.name, prepared.corpus.window, scores, seconds, round(size), widths)
        )
    return Comparison(tuple(entrants))


def _usable(recordings: Sequence[Recording]) -> list[Recipe]:
    recipes = map(load_recipe, builtin_recipes())
    return [
        recipe for recipe in recipes if not recipe.uses_speed or all(map(has_speed_and_orders, recordings))
    ]


def _held_out(prepared: Prepared, one_in: int, seed: int, progress: Progress) -> tuple[Scores, list[Fitted]]:
    held = hold_out(prepared.corpus, one_in, seed)
    if not held.held_out.labels:
        raise InputError(
            f"{prepared.recordings[0].source}: the recordings are too short to hold any part out"
        )
    fitted = fit(held.training, prepared.recipe, seed, None, progress)
    return prepared.scores(prepared.verdicts(fitted.model, held.held_out), held.description, held.notes), [
        fitted
    ]
