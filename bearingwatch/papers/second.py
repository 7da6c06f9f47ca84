"""The second paper: statistics ranked by GRA, and back-propagation seeded by an adaptive GA."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any

import numpy as np

from bearingwatch.common.progress import SILENT
from bearingwatch.papers import tables
from bearingwatch.papers.mixing import WINDOW, having
from bearingwatch.papers.trials import Bench, Trial
from bearingwatch.runtime.recording import Recording
from bearingwatch.trainer.recipes.loading import load_recipe, recipe_from
from bearingwatch.trainer.training.inputs import feature_grades
from bearingwatch.trainer.training.preparation import prepare

SIZE, LOAD = "7mil", "0"
"""The paper doesn't say which records it used. These are the first that CWRU lists."""
COEFFICIENTS = (0.3, 0.5, 0.6, 1.0)

_TEST_SHARE = 0.1
_CONVERGED = 0.01
_PAPERS_OWN = "AGA-BP, best 5"
_PRINTED = {_PAPERS_OWN: "0.967", "AGA-BP, best 7": "0.925"}
_VARIANTS: dict[str, dict[str, Any]] = {
    **{f"AGA-BP, best {count}": {"selection": {"highest": count}} for count in (1, 3, 5, 7)},
    "AGA-BP, all 10": {"selection": {"method": "all"}},
    **{f"AGA-BP, worst {count}": {"selection": {"highest": 0, "lowest": count}} for count in (1, 3, 5)},
    "AGA-BP, best 2 and worst 3": {"selection": {"highest": 2, "lowest": 3}},
    "GA-BP, best 5": {"trainer": {"genetics": {"adaptive": False}}},
    "BP, best 5": {"trainer": {"genetics": False}},
    "spectrum": {"base": "spectrum"},
}


def second_paper(recordings: Sequence[Recording], bench: Bench, held_out: Bench) -> tables.Chapter:
    own = having(recordings, size=SIZE, load=LOAD)
    at_random = {
        name: bench.run(
            f"Second paper: {name}", own, recipe_from({"base": "gra-aga"} | table), WINDOW, _TEST_SHARE
        )
        for name, table in _VARIANTS.items()
    }
    rows = [
        [
            name,
            _PRINTED.get(name, ""),
            tables.spread(trials, tables.accuracy),
            tables.seconds(trials),
            _epochs_to_converge(trials),
        ]
        for name, trials in at_random.items()
    ]
    loads, sizes = having(recordings, size=SIZE), having(recordings, load=LOAD)
    honest = {
        name: (
            held_out.run(f"Second paper: {name} by load", loads, load_recipe(name), WINDOW, "load"),
            held_out.run(f"Second paper: {name} by size", sizes, load_recipe(name), WINDOW, "size"),
        )
        for name in ("gra-aga", "spectrum")
    }
    sections = [
        "## Second paper",
        _grades(own),
        tables.section(
            "The paper's split",
            f"Windows at random, {bench.seeds} seeds; sixteen classes of {SIZE} faults at load {LOAD}.",
            [["Method and features", "Paper", "Accuracy", "Seconds", f"Epochs to error {_CONVERGED}"], *rows],
        ),
        tables.held_out_section(
            f"Folds by load on the {SIZE} faults, and by fault size at load {LOAD}. "
            "The healthy record is cut in time.",
            honest,
        ),
    ]
    plotted = ("BP, best 5", "GA-BP, best 5", _PAPERS_OWN)
    return tables.Chapter(sections, {name: at_random[name][0].history for name in plotted})


def _grades(recordings: Sequence[Recording]) -> str:
    corpus = prepare(recordings, load_recipe("gra-aga"), WINDOW, 0, 1, SILENT).corpus
    grades = np.array([feature_grades(corpus, coefficient) for coefficient in COEFFICIENTS]).T
    names = corpus.stages[0].names()
    rows = [[names[row], *(f"{grade:.3f}" for grade in grades[row])] for row in np.argsort(-grades[:, 1])]
    return tables.section(
        "Grey relational grades",
        "For each distinguishing coefficient, over all windows. A trial ranks on its own training windows.",
        [["Feature", *(f"{coefficient:g}" for coefficient in COEFFICIENTS)], *rows],
    )


def _epochs_to_converge(trials: Sequence[Trial]) -> str:
    """The mean over the seeds whose training error got there, and how many did if not all."""
    curves = [curve.values for trial in trials for curve in trial.history if curve.name == "training error"]
    epochs = [
        1 + int(np.argmax(np.array(curve) <= _CONVERGED)) for curve in curves if min(curve) <= _CONVERGED
    ]
    if not epochs:
        return "never" if curves else ""
    return f"{fmean(epochs):.0f}" + (f" ({len(epochs)} seeds)" if len(epochs) < len(curves) else "")
