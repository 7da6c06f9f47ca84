"""The first paper: Welch peaks with discriminant analysis, back-propagation and the GA network."""

from collections import Counter
from collections.abc import Sequence

from bearingwatch.papers import tables
from bearingwatch.papers.trials import Bench
from bearingwatch.runtime.recording import Recording
from bearingwatch.trainer.recipes.loading import recipe_from

WINDOW = 4096
PRINTED = {"peaks-lda": "0.9233", "peaks-bp": "0.9667", "peaks-ga": "0.9912"}
"""The paper's test F1, on its own recordings."""

_RECIPES = (*PRINTED, "spectrum")


def _test_share(recipe: str) -> float:
    return 313 / 1044 if recipe == "peaks-lda" else 0.2


def first_paper(recordings: Sequence[Recording], bench: Bench, held_out: Bench) -> tables.Chapter:
    variants = {name: {"base": name} for name in _RECIPES}
    variants |= {f"{name}, columns scaled": {"base": name, "scaling": "standard"} for name in PRINTED}
    at_random = {
        name: bench.run(
            f"First paper: {name}", recordings, recipe_from(table), WINDOW, _test_share(table["base"])
        )
        for name, table in variants.items()
    }
    rows = [
        [
            name,
            PRINTED.get(name, ""),
            tables.spread(trials, tables.accuracy),
            tables.spread(trials, tables.macro_f1),
            tables.seconds(trials),
        ]
        for name, trials in at_random.items()
    ]
    honest = {
        name: (
            held_out.run(
                f"First paper: {name} by load", recordings, recipe_from(variants[name]), WINDOW, "load"
            ),
            held_out.run(
                f"First paper: {name} by size", recordings, recipe_from(variants[name]), WINDOW, "size"
            ),
        )
        for name in _RECIPES
    }
    sections = [
        "## First paper",
        tables.section(
            "The paper's split",
            f"Windows at random, {bench.seeds} seeds. Windows of each label: {_counts(recordings)}.",
            [["Recipe", "Paper", "Accuracy", "Macro F1", "Seconds"], *rows],
        ),
        tables.held_out_section(
            "Folds by load, and by fault size. The healthy record is cut in time.", honest
        ),
        *(tables.pooled_confusion(f"Confusion of {name}", at_random[name]) for name in PRINTED),
    ]
    return tables.Chapter(sections, {name: at_random[name][0].history for name in ("peaks-bp", "peaks-ga")})


def _counts(recordings: Sequence[Recording]) -> str:
    counts: Counter[str] = Counter()
    for recording in recordings:
        counts[recording.label] += len(recording.samples) // WINDOW
    return ", ".join(f"{label} {count}" for label, count in counts.items())
