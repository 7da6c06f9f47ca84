"""Trains a model, and scores the method on data that had no part in it."""

from dataclasses import dataclass
from typing import Any

import msgspec

from bearingwatch.common.parallel import require_jobs
from bearingwatch.common.progress import SILENT, NoteKeeper, Progress
from bearingwatch.runtime.model.model import Model
from bearingwatch.runtime.recording import Recording
from bearingwatch.trainer.recipes.loading import RecipeSource, load_recipe
from bearingwatch.trainer.recipes.recipe import Recipe
from bearingwatch.trainer.scoring.provenance import fingerprint
from bearingwatch.trainer.scoring.scores import Scores
from bearingwatch.trainer.scoring.text import describe_scores
from bearingwatch.trainer.search.problem import Curve
from bearingwatch.trainer.training.corpus import Corpus
from bearingwatch.trainer.training.fitting import Budget, fit_each
from bearingwatch.trainer.training.holdout import hold_out
from bearingwatch.trainer.training.preparation import (
    Labelled,
    Prepared,
    choose_recipe,
    prepare,
    read,
    warn_of_leaks,
)


@dataclass(frozen=True)
class Training:
    model: Model
    recipe: Recipe
    held_out: Scores | None
    """None only if the recordings are too short for any of them to be held out."""
    history: tuple[Curve, ...]
    """Of the search that found `model`."""
    warnings: tuple[str, ...]
    """What in the manifest could make the scores lie."""
    notes: tuple[str, ...]
    """What was done to the data on the way."""
    recordings: tuple[Recording, ...]
    """As they were trained on, planted copies included."""

    def summary(self) -> str:
        model = self.model
        lines = [
            f"Recipe {self.recipe.name}: windows of {model.window} samples at {model.sample_rate:g} Hz, "
            f"a {'-'.join(map(str, model.network.widths))} network of {model.network.size} parameters."
        ]
        if speed := model.speed:
            lines.append(
                f"It holds from {speed.low:.0f} to {speed.high:.0f} rpm, "
                f"with up to {speed.drift:.1%} of drift in a window."
            )
        nothing = "There is no held-out figure: the recordings are too short for any part to be held out."
        return "\n".join([*lines, describe_scores(self.held_out) if self.held_out else nothing])


def train(
    manifest: Labelled,
    *,
    recipe: RecipeSource | None = None,
    window: int | None = None,
    sample_rate: float | None = None,
    seed: int = 0,
    jobs: int = 1,
    budget: Budget | None = None,
    progress: Progress = SILENT,
) -> Training:
    """The same recordings, recipe and seed give the same model, whatever `jobs` is."""
    require_jobs(jobs)
    recipe = None if recipe is None else load_recipe(recipe)
    keeper = NoteKeeper(progress)
    recordings = read(manifest, sample_rate, keeper)
    warnings = warn_of_leaks(recordings, progress)
    prepared = prepare(recordings, choose_recipe(recipe, recordings, keeper), window, seed, jobs, keeper)
    model, scores, history = _fit_and_score(prepared, seed, budget, jobs, progress)
    notes = tuple(keeper.notes)
    return Training(model, prepared.recipe, scores, history, warnings, notes, tuple(prepared.recordings))


def _fit_and_score(
    prepared: Prepared, seed: int, budget: Budget | None, jobs: int, progress: Progress
) -> tuple[Model, Scores | None, tuple[Curve, ...]]:
    corpus, refit = prepared.corpus, prepared.recipe.holdout.refit
    held = hold_out(corpus, prepared.recipe.holdout.one_in, seed)
    can_score = bool(held.held_out.labels)
    parts = [("for the held-out figure", held.training)] if can_score else []
    if refit or not can_score:
        parts.append(("on everything", corpus))
    fitted = list(fit_each(parts, prepared.recipe, seed, budget, jobs, progress))
    scores = None
    if can_score:
        notes = list(held.notes)
        if refit:
            notes.append("The model that ships was then refitted on everything, the held-out data included.")
        pairs = prepared.verdicts(fitted[0].model, held.held_out)
        scores = prepared.scores(pairs, held.description, notes)
    model = msgspec.structs.replace(fitted[-1].model, origin=_origin(prepared, parts[-1][1], seed, scores))
    return model, scores, fitted[-1].history


def _origin(prepared: Prepared, trained_on: Corpus, seed: int, scores: Scores | None) -> dict[str, Any]:
    hosts = sorted({entry.host for entry in trained_on.present()})
    return {
        "recipe": prepared.recipe.name,
        "seed": seed,
        "synthetic": any(entry.synthetic for entry in trained_on.present()),
        "held_out": scores and scores.to_json(),
        "settings": msgspec.json.decode(msgspec.json.encode(prepared.recipe)),
        "trained_on": " ".join(fingerprint(prepared.recordings[host]) for host in hosts),
    }
