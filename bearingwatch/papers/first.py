"""The first paper: Welch peaks with discriminant analysis, back-propagation and the GA network."""

import dataclasses
from collections import Counter
from collections.abc import Sequence
from typing import Any

from bearingwatch.common.errors import InputError
from bearingwatch.papers import tables
from bearingwatch.papers.trials import Bench, Trial
from bearingwatch.runtime.model.verdicts import is_healthy
from bearingwatch.runtime.recording import Recording
from bearingwatch.trainer.recipes.loading import load_recipe, recipe_from

WINDOW = 4096
PRINTED = {"peaks-lda": "0.9233", "peaks-bp": "0.9667", "peaks-ga": "0.9912"}
"""The paper's test F1, on its own recordings."""

_SIZE = "7mil"
# This cuts CWRU's five healthy seconds into about as many windows as a fault's four records give.
_HEALTHY_HOP = 512

_RECIPES = (*PRINTED, "spectrum")
_COLUMNS = {"scaling": "standard"}
_LOGS = _COLUMNS | {"stages": [{"kind": "peaks", "decibels": True}]}
_UNFOCUSED = {"base": "peaks-ga", "trainer": {"focus": 0}}
_ALIKE_VARIANTS: dict[str, dict[str, Any]] = {
    **{name: {"base": name} for name in PRINTED},
    "peaks-ga, focus 0": _UNFOCUSED,
}
VARIANTS: dict[str, dict[str, Any]] = {
    **_ALIKE_VARIANTS,
    **{f"{name}, columns scaled": {"base": name} | _COLUMNS for name in PRINTED},
    **{f"{name}, log densities, columns scaled": {"base": name} | _LOGS for name in PRINTED},
    "peaks-ga, log densities, columns scaled, focus 0": _UNFOCUSED | _LOGS,
    "spectrum": {"base": "spectrum"},
}


def like_for_like(recordings: Sequence[Recording]) -> list[Recording]:
    """One size of defect under each label, as in the paper, and a healthy class of comparable size."""
    faulty = [one for one in recordings if one.cells.get("size") == _SIZE and not is_healthy(one.label)]
    healthy = [
        dataclasses.replace(one, samples=one.samples[start : start + WINDOW])
        for one in recordings
        if is_healthy(one.label)
        for start in range(0, len(one.samples) - WINDOW + 1, _HEALTHY_HOP)
    ]
    if not (faulty and healthy):
        raise InputError(
            f"{recordings[0].source}: this needs healthy rows and rows of size {_SIZE}, as CWRU has"
        )
    return [*healthy, *faulty]


def at_random(
    recordings: Sequence[Recording], table: dict[str, Any], bench: Bench, title: str
) -> list[Trial]:
    """The recipe `table` under the paper's split."""
    test_share = 313 / 1044 if table["base"] == "peaks-lda" else 0.2
    return bench.run(title, recordings, recipe_from(table), WINDOW, test_share)


def first_paper(recordings: Sequence[Recording], bench: Bench, held_out: Bench) -> tables.Chapter:
    alike = like_for_like(recordings)
    on_alike, on_all = (
        {
            name: at_random(some, table, bench, f"First paper, {part}: {name}")
            for name, table in variants.items()
        }
        for part, some, variants in ((_SIZE, alike, _ALIKE_VARIANTS), ("all sizes", recordings, VARIANTS))
    )
    honest = {
        name: (
            held_out.run(f"First paper: {name} by load", recordings, load_recipe(name), WINDOW, "load"),
            held_out.run(f"First paper: {name} by size", recordings, load_recipe(name), WINDOW, "size"),
        )
        for name in _RECIPES
    }
    split = f"Windows at random, {bench.seeds} seeds."
    sections = [
        "## First paper",
        _results(
            "Like for like",
            "The paper has one defect under each label, and classes of comparable size. So this set is "
            f"every {_SIZE} record, and the healthy record cut into windows that start every {_HEALTHY_HOP} "
            f"samples. {split} The windows leak: each recording is on both sides of the split, and healthy "
            f"test windows share samples with training ones. Windows of each label: {_counts(alike)}.",
            on_alike,
        ),
        _results(
            "All fault sizes, under the paper's split",
            f"{split} Each recording is on both sides. Windows of each label: {_counts(recordings)}.",
            on_all,
        ),
        tables.held_out_section(
            "Folds by load, and by fault size. The healthy record is cut in time.", honest
        ),
        *(tables.pooled_confusion(f"Confusion of {name}, all fault sizes", on_all[name]) for name in PRINTED),
    ]
    return tables.Chapter(sections, {name: on_all[name][0].history for name in ("peaks-bp", "peaks-ga")})


def _results(title: str, remark: str, results: dict[str, list[Trial]]) -> str:
    rows = [
        [
            name,
            PRINTED.get(name, ""),
            tables.spread(trials, tables.accuracy),
            tables.spread(trials, tables.macro_f1),
            f"{min(min(trial.scores.recall.values()) for trial in trials):.2f}",
            tables.seconds(trials),
        ]
        for name, trials in results.items()
    ]
    header = ["Recipe", "Paper", "Accuracy", "Macro F1", "Lowest recall", "Seconds"]
    return tables.section(
        title, f"{remark} The lowest recall is of any label with any seed.", [header, *rows]
    )


def _counts(recordings: Sequence[Recording]) -> str:
    counts: Counter[str] = Counter()
    for recording in recordings:
        counts[recording.label] += len(recording.samples) // WINDOW
    return ", ".join(f"{label} {count}" for label, count in counts.items())
