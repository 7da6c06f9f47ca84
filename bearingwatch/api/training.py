"""Training and scoring with what only the code generator knows: sizes on the board, and compiled speed."""

import os
from typing import Unpack

from bearingwatch.api.options import TrainOptions
from bearingwatch.codegen.budget import MemoryBudget
from bearingwatch.codegen.engine import diagnose_windows
from bearingwatch.codegen.options import BudgetOptions, Optimize
from bearingwatch.codegen.rendering import Renderer, require_optimize
from bearingwatch.common.errors import InputError
from bearingwatch.common.options import pick, spelled_out
from bearingwatch.common.outputs import MODEL, require_replaceable
from bearingwatch.common.progress import SILENT, Progress
from bearingwatch.runtime.model.file import as_model, save_model
from bearingwatch.runtime.model.known_answers import runnable
from bearingwatch.runtime.model.model import Model
from bearingwatch.trainer.options import ModelOptions
from bearingwatch.trainer.scoring import evaluation
from bearingwatch.trainer.scoring.scores import Scores
from bearingwatch.trainer.training import train as trainer
from bearingwatch.trainer.training.reading import Labelled


@spelled_out
def train(
    manifest: Labelled | None = None,
    output: str | os.PathLike[str] | None = None,
    *,
    progress: Progress = SILENT,
    **options: Unpack[TrainOptions],
) -> trainer.Training:
    """Trains a model, and scores its method on bearings that were held out.

    Args:
        manifest: A manifest's path, or `Recording`s at one rate, each with samples of (frames, channels).
        output: Where to save the model.
        progress: Receives notes and steps.

    Where the usual design does not fit `max_ram` and `max_flash`, the most sensitive one that does is chosen,
    and a note gives its cost.

    Example:
        `model = bearingwatch.train("manifest.csv", "model.json").model`
    """
    like, optimize = options.get("like"), options["optimize"]
    require_optimize(optimize)
    if output is not None:
        require_replaceable(output, MODEL)
    budget = MemoryBudget(**pick(BudgetOptions, options))
    fielded = None if like is None else as_model(like)
    training = trainer.train(
        manifest, like=fielded, budget=budget, progress=progress, **pick(ModelOptions, options)
    )
    budget.require_fits(training.model)
    if fielded and _layout(training.model, optimize) != _layout(fielded, optimize):
        raise InputError("the new model needs other code than the fielded one; generate a new library for it")
    if output is not None:
        save_model(training.model, output)
    return training


def _layout(model: Model, optimize: Optimize) -> int:
    return Renderer(runnable(model), optimize=optimize).layout


def evaluate(
    model: Model | str | os.PathLike[str], manifest: str | os.PathLike[str], *, progress: Progress = SILENT
) -> Scores:
    """Scores every whole window of every recording in a manifest, each with its own row's fault orders.

    For a machine's model, a row has one sensor or all of them, and each bearing that it labels is scored.

    Example:
        `bearingwatch.evaluate("model.json", "other.csv").confusion["outer"]["healthy"]`
    """
    return evaluation.evaluate(model, manifest, progress=progress, diagnose=diagnose_windows)
