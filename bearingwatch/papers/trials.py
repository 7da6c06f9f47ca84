"""One recipe trained and scored with one seed, under a paper's split or an honest one."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from bearingwatch.common.parallel import starmap
from bearingwatch.common.progress import SILENT, Progress
from bearingwatch.runtime.recording import Recording
from bearingwatch.trainer.recipes.recipe import Recipe
from bearingwatch.trainer.scoring.scores import Scores
from bearingwatch.trainer.search.problem import Curve
from bearingwatch.trainer.training.comparison import cross_validate
from bearingwatch.trainer.training.fitting import fit
from bearingwatch.trainer.training.preparation import Prepared, prepare
from bearingwatch.trainer.training.splits import Slots
from bearingwatch.trainer.training.validation import column_values


@dataclass(frozen=True)
class Trial:
    scores: Scores
    seconds: float
    """Of processor time to train one model, without its features."""
    widths: list[int]
    history: tuple[Curve, ...]


@dataclass(frozen=True)
class Bench:
    seeds: int
    jobs: int
    progress: Progress

    def run(
        self, title: str, recordings: Sequence[Recording], recipe: Recipe, window: int, held_out: float | str
    ) -> list[Trial]:
        """`held_out` is the share of windows to draw at random, as the papers do, or a column to fold by."""
        prepared = prepare(recordings, recipe, window, 0, 1, SILENT)
        trial = _across if isinstance(held_out, str) else _at_random
        trials = []
        for done in starmap(trial, [(prepared, held_out, seed) for seed in range(self.seeds)], self.jobs):
            trials.append(done)
            self.progress.step(title, len(trials), self.seeds)
        return trials


def _at_random(prepared: Prepared, share: float, seed: int) -> Trial:
    from sklearn.model_selection import train_test_split

    corpus = prepared.corpus
    rows = np.flatnonzero(corpus.windows.starts % corpus.window == 0)
    _, test = train_test_split(rows, test_size=share, stratify=corpus.classes()[rows], random_state=seed)
    slots = Slots(corpus)
    slots.give_windows(test, 0)
    fold = slots.fold(0)
    fitted = fit(corpus.take(fold.training), prepared.recipe, seed, None, SILENT)
    scores = prepared.scores(prepared.verdicts(fitted.model, corpus.take(fold.held_out)), "windows at random")
    return Trial(scores, fitted.seconds, fitted.model.network.widths, fitted.history)


def _across(prepared: Prepared, column: str, seed: int) -> Trial:
    values = column_values(prepared.recordings, column)
    scores, fitted = cross_validate(prepared, column, values, len(values), seed, 1, SILENT)
    seconds = fmean(one.seconds for one in fitted)
    return Trial(scores, seconds, fitted[0].model.network.widths, fitted[0].history)
