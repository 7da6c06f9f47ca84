"""The report of `diagnose`: the health trend, and why each verdict was given."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from bearingwatch.common.atomic import write_atomically
from bearingwatch.common.errors import InputError
from bearingwatch.diagnosis.series import Diagnosis
from bearingwatch.report import plots
from bearingwatch.report.page import render_page
from bearingwatch.report.spectra import spectrum_figures
from bearingwatch.runtime.model.explanation import explain
from bearingwatch.runtime.model.file import model_hash
from bearingwatch.runtime.model.history import Condition
from bearingwatch.runtime.model.verdicts import NO_DIAGNOSIS, is_healthy

# Beyond this many windows, each stretch of like ones gets one row.
_MOST_ROWS = 1000


def write_diagnosis_report(
    diagnoses: Sequence[Diagnosis], path: str | Path, failures: Sequence[Exception] = ()
) -> None:
    if not diagnoses:
        raise InputError("there are no diagnoses to report")
    model = diagnoses[0].model
    counts = [len(diagnosis.trend) for diagnosis in diagnoses]
    conditions = np.concatenate([diagnosis.conditions for diagnosis in diagnoses])
    trend = plots.health_trend(
        model.window / model.sample_rate,
        np.concatenate([diagnosis.results.health for diagnosis in diagnoses]),
        np.concatenate([diagnosis.trend for diagnosis in diagnoses]),
        conditions == Condition.ALARM,
        np.cumsum([0, *counts[:-1]]).tolist(),
    )
    merged = sum(counts) > _MOST_ROWS
    page = render_page(
        "diagnosis.html.j2",
        model=model,
        model_hash=model_hash(model),
        condition=Condition(conditions[-1]).name.lower(),
        verdicts=Counter(verdict for diagnosis in diagnoses for verdict in diagnosis.verdicts).most_common(),
        trend=trend,
        spectra=list(_spectra(diagnoses)),
        files=[
            (item.name, Counter(item.verdicts).most_common(), list(_rows(item, merged))) for item in diagnoses
        ],
        merged=merged,
        failures=failures,
        tone=lambda verdict: "doubt" if verdict in NO_DIAGNOSIS else "good" if is_healthy(verdict) else "bad",
    )
    write_atomically(Path(path), page)


def _rows(diagnosis: Diagnosis, merged: bool) -> Iterator[dict[str, Any]]:
    runs = diagnosis.runs() if merged else [range(index, index + 1) for index in range(len(diagnosis.trend))]
    worst = [run[diagnosis.results.health[run.start : run.stop].argmin()] for run in runs]
    for run, index, entry in zip(runs, worst, diagnosis.entries(worst), strict=True):
        times = {"start_s": diagnosis.start_of(run.start), "end_s": diagnosis.start_of(run.stop)}
        yield entry | times | {"why": explain(diagnosis.model, diagnosis.results, index)}


def _spectra(diagnoses: Sequence[Diagnosis]) -> Iterator[tuple[str, str]]:
    shown = set()
    for diagnosis in diagnoses:
        model = diagnosis.model
        for verdict, example in diagnosis.examples.items():
            if verdict not in shown:
                shown.add(verdict)
                start = diagnosis.start_of(example.index)
                caption = f"{model.verdicts[verdict]}: {diagnosis.name} at {start:.2f} s"
                yield from spectrum_figures(model, caption, example.samples, example.rpm, model.orders)
