"""Scores as plain text."""

import json
from collections.abc import Sequence

from bearingwatch.common.tables import table
from bearingwatch.trainer.scoring.scores import FalseAlarms, Scores


def markdown(rows: Sequence[Sequence[object]]) -> str:
    """The first row is the header."""
    header, *body = ([str(cell) for cell in row] for row in rows)
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *body])


def confusion_rows(scores: Scores) -> list[list[object]]:
    """A header, then a row for each true label."""
    figures = scores.recall, scores.precision, scores.f1
    return [
        ["true \\ verdict", *scores.verdicts, "recall", "precision", "F1"],
        *(
            [label, *row.values(), *(f"{figure[label]:.3f}" for figure in figures)]
            for label, row in scores.confusion.items()
        ),
    ]


def describe_false_alarms(alarms: FalseAlarms) -> str:
    undiagnosed = f" {alarms.undiagnosed} had no diagnosis." if alarms.undiagnosed else ""
    bearings = f"{alarms.bearings} bearing{'s' if alarms.bearings > 1 else ''}"
    return (
        f"False alarms: {alarms.count} of {alarms.healthy_windows} healthy windows ({alarms.rate:.1%}) in "
        f"{alarms.healthy_seconds:.1f} s. From {bearings}, the rate on others is at most "
        f"{alarms.upper_bound:.1%} with {alarms.confidence:.0%} confidence.{undiagnosed}"
    )


def describe_scores(scores: Scores) -> str:
    headline = (
        f"On {scores.split}, {scores.windows} windows: balanced accuracy {scores.balanced_accuracy:.4f}, "
        f"accuracy {scores.accuracy:.4f}, macro F1 {scores.macro_f1:.4f}"
    )
    alarms = scores.false_alarms
    remarks = [*([describe_false_alarms(alarms)] if alarms else []), *scores.notes]
    return "\n".join([headline, "", table(confusion_rows(scores)), "", *remarks]).rstrip()


def render_scores(scores: Scores, as_json: bool) -> str:
    return json.dumps(scores.to_json(), indent=2) if as_json else describe_scores(scores)
