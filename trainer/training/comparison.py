"""Scores methods without keeping a model: one recipe over a column's folds, or several side by side."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, Unpack

from bearingwatch.common.errors import InputError
from bearingwatch.common.limits import require_range
from bearingwatch.common.options import spelled_out
from bearingwatch.common.parallel import require_jobs
from bearingwatch.common.progress import SILENT, NoteKeeper, Progress
from bearingwatch.common.tables import table
from bearingwatch.runtime.recording import Recording
from bearingwatch.trainer.options import DEFAULT_MAX_FOLDS, CompareOptions, CrossvalOptions
from bearingwatch.trainer.recipes.loading import (
    RecipeSource,
    builtin_recipes,
    has_speed_and_orders,
    load_recipe,
)
from bearingwatch.trainer.recipes.recipe import Recipe
from bearingwatch.trainer.scoring.scores import Scores
from bearingwatch.trainer.training.fitting import Fitted, fit_each
from bearingwatch.trainer.training.preparation import Prepared, prepare
from bearingwatch.trainer.training.reading import Labelled, choose_recipe, read, warn_of_leaks
from bearingwatch.trainer.training.validation import by_column, column_values, hold_out


@spelled_out
def crossval(
    manifest: Labelled, by: str, *, progress: Progress = SILENT, **options: Unpack[CrossvalOptions]
) -> Scores:
    """Repeats the whole of training with each value of a manifest column held out, and pools the scores.

    Args:
        manifest: A manifest's path, or recordings in memory with that column among their `cells`.
        by: The column. A recording whose cell is empty is cut in time, a part to each fold.

    Example:
        `bearingwatch.crossval("manifest.csv", "load").recall["outer"]`
    """
    recipe, max_folds = options.get("recipe"), options["max_folds"]
    seed, jobs = options["seed"], options["jobs"]
    require_jobs(jobs)
    require_range("the number of folds", max_folds, 2, 10_000)
    chosen = None if recipe is None else load_recipe(recipe)
    recordings = read(manifest, options.get("sample_rate"), progress)
    values = column_values(recordings, by)
    warn_of_leaks(recordings, progress, by)
    prepared = prepare(
        recordings, chosen or choose_recipe(recordings, progress), options.get("window"), seed, jobs, progress
    )
    return cross_validate(prepared, by, values, max_folds, seed, jobs, progress)[0]


def cross_validate(
    prepared: Prepared,
    by: str,
    values: Sequence[str],
    max_folds: int,
    seed: int,
    jobs: int,
    progress: Progress,
) -> tuple[Scores, list[Fitted]]:
    plan = by_column(prepared.corpus, by, values, max_folds, seed)
    fitted = list(fit_each(plan.parts(), prepared.recipe, seed, None, jobs, progress))
    return plan.score(prepared, fitted), fitted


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


@spelled_out
def compare(
    manifest: Labelled,
    recipes: Sequence[RecipeSource] = (),
    *,
    progress: Progress = SILENT,
    **options: Unpack[CompareOptions],
) -> Comparison:
    """Scores several recipes on the same folds, with each one's training time and network size.

    Args:
        manifest: A manifest's path, or recordings in memory.
        recipes: Names, files or `Recipe`s. By default every built-in one that the recordings allow.

    Example:
        `print(bearingwatch.compare("manifest.csv", ["envelope", "spectrum"]).summary())`
    """
    by, window, seed, jobs = options.get("by"), options.get("window"), options["seed"], options["jobs"]
    require_jobs(jobs)
    chosen = [load_recipe(source) for source in recipes]
    keeper = NoteKeeper(progress)
    recordings = read(manifest, options.get("sample_rate"), keeper)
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
            plan = by_column(prepared.corpus, by, values, DEFAULT_MAX_FOLDS, seed)
        elif not (plan := hold_out(prepared.corpus, entries[0].recipe.holdout, seed)).folds:
            raise InputError(f"{recordings[0].source}: the recordings are too short to hold any part out")
        fitted = list(fit_each(plan.parts(), prepared.recipe, seed, None, jobs, progress))
        entrants.append(
            Entrant(
                prepared.recipe.name,
                prepared.corpus.window,
                plan.score(prepared, fitted),
                seconds=fmean(one.seconds for one in fitted),
                parameters=round(fmean(one.model.network.size for one in fitted)),
                widths=fitted[0].model.network.widths,
            )
        )
    return Comparison(tuple(entrants))


def _usable(recordings: Sequence[Recording]) -> list[Recipe]:
    recipes = map(load_recipe, builtin_recipes())
    return [
        recipe for recipe in recipes if not recipe.uses_speed or all(map(has_speed_and_orders, recordings))
    ]
