"""Trials as the cells and tables of a Markdown page."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean, stdev

from bearingwatch.papers.trials import Trial
from bearingwatch.trainer.scoring.scores import Scores
from bearingwatch.trainer.scoring.text import confusion_rows, markdown
from bearingwatch.trainer.search.problem import Curve

Figure = Callable[[Scores], float]


def spread(trials: Sequence[Trial], figure: Figure) -> str:
    """The mean over seeds, and the standard deviation where there are several."""
    values = [figure(trial.scores) for trial in trials]
    return f"{fmean(values):.4f}" + (f" ± {stdev(values):.4f}" if len(values) > 1 else "")


def accuracy(scores: Scores) -> float:
    return scores.accuracy


def balanced_accuracy(scores: Scores) -> float:
    return scores.balanced_accuracy


def macro_f1(scores: Scores) -> float:
    return scores.macro_f1


def seconds(trials: Sequence[Trial]) -> str:
    return f"{fmean(trial.seconds for trial in trials):.1f}"


def section(title: str, remark: str, rows: Sequence[Sequence[object]]) -> str:
    return f"### {title}\n\n{remark}\n\n{markdown(rows)}"


def pooled_confusion(title: str, trials: Sequence[Trial]) -> str:
    pairs = (
        (label, verdict)
        for trial in trials
        for label, row in trial.scores.confusion.items()
        for verdict, count in row.items()
        for _ in range(count)
    )
    pooled = Scores.count(pairs, trials[0].scores.window_seconds, trials[0].scores.split)
    return section(title, f"Test windows of all {len(trials)} seeds together.", confusion_rows(pooled))


def held_out_section(remark: str, results: dict[str, tuple[list[Trial], list[Trial]]]) -> str:
    """`results` holds, for each recipe, the trials by load and those by bearing."""
    seeds = len(next(iter(results.values()))[0])
    rows = [[name, *(spread(trials, balanced_accuracy) for trials in both)] for name, both in results.items()]
    header = ["Recipe", "Held-out loads", "Held-out bearings"]
    return section(
        "Held-out loads and bearings", f"Balanced accuracy, {seeds} seeds. {remark}", [header, *rows]
    )


@dataclass(frozen=True)
class Chapter:
    sections: list[str]
    convergence: dict[str, tuple[Curve, ...]]
    """The first seed's search, for each method to plot."""
