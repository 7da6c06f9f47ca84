"""Trains a model, and scores the method on data that had no part in it."""

from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar, Unpack

import msgspec

from bearingwatch.common.errors import InputError
from bearingwatch.common.limits import require_range
from bearingwatch.common.options import spelled_out
from bearingwatch.common.parallel import require_jobs
from bearingwatch.common.progress import SILENT, NoteKeeper, Progress
from bearingwatch.runtime.machine_file import load_machine
from bearingwatch.runtime.model.model import Model
from bearingwatch.runtime.recording import Recording
from bearingwatch.trainer.options import ModelOptions
from bearingwatch.trainer.recipes.loading import has_speed_and_orders, load_recipe
from bearingwatch.trainer.recipes.recipe import Recipe
from bearingwatch.trainer.scoring.provenance import fingerprint
from bearingwatch.trainer.scoring.scores import Scores
from bearingwatch.trainer.scoring.text import describe_scores
from bearingwatch.trainer.search.problem import Candidate, Curve
from bearingwatch.trainer.training.corpus import Corpus
from bearingwatch.trainer.training.economy import Budget, Economy, overrun_on
from bearingwatch.trainer.training.fitting import fit_each
from bearingwatch.trainer.training.likeness import recipe_like, shaped_like, stages_like
from bearingwatch.trainer.training.machines import Material, material_for
from bearingwatch.trainer.training.preparation import Prepared, prepare
from bearingwatch.trainer.training.reading import Labelled, choose_recipe, read, warn_of_leaks
from bearingwatch.trainer.training.validation import hold_out

Number = TypeVar("Number", int, float)

_REFITTED = "The model that ships was then refitted on everything, the held-out data included."


@dataclass(frozen=True)
class Training:
    """What `train` returns: the model, and how its method scored on data that was held out."""

    model: Model
    recipe: Recipe
    held_out: Scores | None
    """None only if the recordings are too short for any of them to be held out."""
    history: tuple[Curve, ...]
    """Of the search that found `model`."""
    warnings: tuple[str, ...]
    """What in the manifest could make the scores lie, and fault lines that the model can't tell apart."""
    notes: tuple[str, ...]
    """What was done to the data on the way."""
    recordings: tuple[Recording, ...]
    """As they were trained on, with the simulated ones. For a machine, each is of one sensor."""
    candidates: tuple[Candidate, ...] = ()
    """The networks among which the search chose."""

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


@spelled_out
def train(
    manifest: Labelled | None = None,
    *,
    like: Model | None = None,
    budget: Budget | None = None,
    progress: Progress = SILENT,
    **options: Unpack[ModelOptions],
) -> Training:
    """The same recordings, recipe and seed give the same model, whatever `jobs` is."""
    recipe, machine = options.get("recipe"), options.get("machine")
    seed, jobs = options["seed"], options["jobs"]
    require_jobs(jobs)
    require_range("the seed", seed, 0, 2**64 - 1)
    chosen, keeper = None if recipe is None else load_recipe(recipe), NoteKeeper(progress)
    watched = None if machine is None else load_machine(machine)
    if like:
        watched, chosen = watched or like.machine, recipe_like(like, chosen)
    if manifest is None and watched is None:
        raise InputError("give a manifest, a machine file, or both")
    window = _agreed("window", options.get("window"), like.window if like else None)
    rates = (one.sample_rate for one in (like, watched) if one)
    sample_rate = _agreed("sample rate", options.get("sample_rate"), *rates)
    units = next((one.units for one in (like, watched) if one and one.units), None)

    recordings = [] if manifest is None else read(manifest, sample_rate, keeper, units)
    warnings = warn_of_leaks(recordings, progress) if recordings else ()
    economy = None if like or budget is None else Economy(budget, watched, seed, keeper)
    if watched:
        material = material_for(watched, recordings, chosen, window, seed, keeper, economy)
    else:
        chosen = chosen or choose_recipe(recordings, keeper)
        if economy and all(map(has_speed_and_orders, recordings)):
            chosen, window = economy.choose(recordings, chosen, window)
        material = Material(recordings, chosen, window)
    if like and (channels := material.recordings[0].samples.shape[1]) != like.inputs:
        raise InputError(f"the recordings have {channels} channels, and the model to be like {like.inputs}")
    chosen, stages = material.recipe, stages_like(like) if like else None
    prepared = prepare(
        material.recordings, chosen, material.window, seed, jobs, keeper, material.unscored, stages
    )

    plan = hold_out(prepared.corpus, chosen.holdout, seed)
    refit = chosen.holdout.refit or not plan.folds
    parts = [*plan.parts(), *([("on everything", prepared.corpus)] if refit else [])]
    overrun = partial(overrun_on, watched, budget) if budget else None
    fitted = list(fit_each(parts, chosen, seed, overrun, jobs, progress))
    scores = None
    if plan.folds:
        scores = plan.score(prepared, fitted[: len(plan.folds)], [_REFITTED] if refit else [])

    shipped = fitted[-1]
    model = msgspec.structs.replace(shipped.model, origin=_origin(prepared, parts[-1][1], seed, scores))
    if like:
        model = shaped_like(model, like)
    if watched:
        model = model.for_machine(watched)
    for warning in model.warnings:
        progress.note(f"Warning: {warning}")
    warnings, notes, used = (*warnings, *model.warnings), tuple(keeper.notes), tuple(prepared.recordings)
    return Training(model, chosen, scores, shipped.history, warnings, notes, used, shipped.candidates)


def _agreed(name: str, *values: Number | None) -> Number | None:
    """A setting that an option, a machine file and a fielded model may each state."""
    stated = list(dict.fromkeys(value for value in values if value is not None))
    if len(stated) > 1:
        raise InputError(
            f"the machine file or the model to be like sets the {name} to {stated[1]:g}, not {stated[0]:g}"
        )
    return stated[0] if stated else None


def _origin(prepared: Prepared, trained_on: Corpus, seed: int, scores: Scores | None) -> dict[str, Any]:
    hosts = sorted({entry.host for entry in trained_on.present() if not entry.synthetic or entry.scored})
    return {
        "recipe": prepared.recipe.name,
        "seed": seed,
        "synthetic": any(entry.synthetic for entry in trained_on.present()),
        "held_out": scores and scores.to_json(),
        "settings": msgspec.json.decode(msgspec.json.encode(prepared.recipe)),
        "trained_on": " ".join(fingerprint(prepared.recordings[host]) for host in hosts),
    }
