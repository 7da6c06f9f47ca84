"""Training and scoring with what only the code generator knows: sizes on the board, and compiled speed."""

import os
from typing import Any

from bearingwatch.codegen.budget import MemoryBudget
from bearingwatch.codegen.engine import diagnose_windows
from bearingwatch.codegen.rendering import Optimize, require_optimize
from bearingwatch.common.progress import SILENT, Progress
from bearingwatch.runtime.model.file import require_replaceable, save_model
from bearingwatch.runtime.model.model import Model
from bearingwatch.trainer.scoring import evaluation
from bearingwatch.trainer.scoring.scores import Scores
from bearingwatch.trainer.training import train as trainer
from bearingwatch.trainer.training.preparation import Labelled


def train(
    manifest: Labelled,
    output: str | os.PathLike[str] | None = None,
    *,
    max_ram: int | None = None,
    max_flash: int | None = None,
    optimize: Optimize = "speed",
    **options: Any,
) -> trainer.Training:
    """Trains on a manifest, and saves the model to `output` if that is given.

    The options are `recipe`, `window`, `sample_rate`, `seed`, `jobs` and `progress`. With a budget,
    the search keeps to networks whose C, generated with `optimize`, fits it on the Cortex-M4.
    """
    require_optimize(optimize)
    if output is not None:
        require_replaceable(output)
    budget = MemoryBudget(max_ram, max_flash, optimize)
    training = trainer.train(manifest, budget=budget or None, **options)
    budget.require_fits(training.model)
    if output is not None:
        save_model(training.model, output)
    return training


def evaluate(
    model: Model | str | os.PathLike[str], manifest: str | os.PathLike[str], *, progress: Progress = SILENT
) -> Scores:
    """Scores every whole window of every recording in a manifest, each with its own row's fault orders."""
    return evaluation.evaluate(model, manifest, progress=progress, diagnose=diagnose_windows)
