"""Cross-validation: the whole of training, once for each value of a manifest column held out."""

from collections.abc import Sequence

import numpy as np

from bearingwatch.common.errors import InputError
from bearingwatch.common.limits import require_range
from bearingwatch.common.parallel import require_jobs
from bearingwatch.common.progress import SILENT, Progress
from bearingwatch.runtime.recording import Recording
from bearingwatch.trainer.recipes.loading import RecipeSource, load_recipe
from bearingwatch.trainer.recordings.sheet import column_name
from bearingwatch.trainer.scoring.scores import Scores, in_label_order
from bearingwatch.trainer.training.corpus import Corpus, listed
from bearingwatch.trainer.training.fitting import Fitted, fit_each
from bearingwatch.trainer.training.holdout import scorable, unscored_note
from bearingwatch.trainer.training.preparation import (
    Labelled,
    Prepared,
    choose_recipe,
    prepare,
    read,
    warn_of_leaks,
)
from bearingwatch.trainer.training.splits import Dealer, Slots, hosts_by_label

DEFAULT_MAX_FOLDS = 20


def crossval(
    manifest: Labelled,
    by: str,
    *,
    recipe: RecipeSource | None = None,
    window: int | None = None,
    sample_rate: float | None = None,
    max_folds: int = DEFAULT_MAX_FOLDS,
    seed: int = 0,
    jobs: int = 1,
    progress: Progress = SILENT,
) -> Scores:
    """Scores pooled over the folds. With more than `max_folds` values, a fold holds out several."""
    require_jobs(jobs)
    require_range("the number of folds", max_folds, 2, 10_000)
    recipe = None if recipe is None else load_recipe(recipe)
    recordings = read(manifest, sample_rate, progress)
    values = column_values(recordings, by)
    warn_of_leaks(recordings, progress, by)
    prepared = prepare(recordings, choose_recipe(recipe, recordings, progress), window, seed, jobs, progress)
    return cross_validate(prepared, by, values, max_folds, seed, jobs, progress)[0]


def column_values(recordings: Sequence[Recording], by: str) -> list[str]:
    """Each recording's cell, which may be empty."""
    column = column_name(by)
    columns = dict.fromkeys(name for recording in recordings for name in recording.cells)
    if column not in columns:
        raise InputError(f"{recordings[0].source}: there is no column {by!r}; there are {', '.join(columns)}")
    values = [recording.cells.get(column, "").strip().casefold() for recording in recordings]
    if len(set(values) - {""}) < 2:
        raise InputError(
            f"{recordings[0].source}: the column {by!r} needs two different values to make folds"
        )
    return values


def cross_validate(
    prepared: Prepared,
    by: str,
    values: Sequence[str],
    max_folds: int,
    seed: int,
    jobs: int,
    progress: Progress,
) -> tuple[Scores, list[Fitted]]:
    corpus = prepared.corpus
    slots, fold_of = Slots(corpus), _folds_of_values(corpus, values, max_folds, seed)
    count = max(fold_of.values()) + 1
    for host, value in enumerate(values):
        if value:
            slots.give(host, fold_of[value])
        else:
            slots.share_out(slots.of(host), count)
    parts, tests = [], []
    for number in range(count):
        fold = slots.fold(number)
        training = corpus.take(fold.training)
        if (test := scorable(corpus.take(fold.held_out), training)).labels:
            parts.append((f"fold {number + 1} of {count}", training))
            tests.append(test)
    if not parts:
        raise InputError(
            f"{corpus.entries[0].source}: nothing can be scored by {by!r}: "
            "no fold has two labels to train on and one of them held out"
        )
    fitted = list(fit_each(parts, prepared.recipe, seed, None, jobs, progress))
    pairs = [
        pair for one, test in zip(fitted, tests, strict=True) for pair in prepared.verdicts(one.model, test)
    ]
    description = f"held-out values of {by} ({count} folds)"
    return prepared.scores(pairs, description, _notes(corpus, by, values, count, pairs)), fitted


def _folds_of_values(corpus: Corpus, values: Sequence[str], max_folds: int, seed: int) -> dict[str, int]:
    distinct = sorted(set(values) - {""})
    if len(distinct) <= max_folds:
        return {value: number for number, value in enumerate(distinct)}
    dealer = Dealer(max_folds, np.random.default_rng([seed, 1]))
    for hosts in hosts_by_label(corpus, range(len(values))).values():
        dealer.deal([values[host] for host in hosts if values[host]])
    return {value: dealer.given[value] for value in distinct}


def _notes(
    corpus: Corpus, by: str, values: Sequence[str], folds: int, pairs: Sequence[tuple[str, str]]
) -> list[str]:
    notes = []
    if (distinct := len(set(values) - {""})) > folds:
        notes.append(f"The {distinct} values of {by} were shared among {folds} folds.")
    if empty := [corpus.entries[host].label for host, value in enumerate(values) if not value]:
        notes.append(
            f"Recordings with no {by} ({len(empty)}, labelled {listed(in_label_order(empty))}) "
            "were cut in time, a part to each fold. Their figure is weaker evidence."
        )
    if left := len(corpus.consecutive().windows.starts) - len(pairs):
        notes.append(f"{left} windows could not be scored.")
    return [*notes, *unscored_note(corpus, {label for label, _ in pairs})]
