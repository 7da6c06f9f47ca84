"""The report of `build`: scores, the search, the network, spectra and the verification evidence."""

from collections.abc import Iterator, Sequence

import numpy as np

from bearingwatch.codegen.proof.prove import Proof
from bearingwatch.codegen.verification.evidence import Evidence
from bearingwatch.report import plots
from bearingwatch.report.page import render_page
from bearingwatch.report.spectra import spectrum_figures
from bearingwatch.runtime.model.model import Model
from bearingwatch.trainer.scoring.text import describe_false_alarms
from bearingwatch.trainer.search.problem import Candidate, frontier
from bearingwatch.trainer.training.train import Training

_MOST_LABELS_PLOTTED = 8


def build_report(training: Training, model: Model, evidence: Evidence, proof: Proof | None = None) -> bytes:
    """`model` is the training's, with the fault orders that the C uses."""
    scores = training.held_out
    return render_page(
        "build.html.j2",
        training=training,
        model=model,
        model_hash=evidence.model_sha256,
        scores=scores,
        false_alarms=scores and scores.false_alarms and describe_false_alarms(scores.false_alarms),
        curves=[(curve.name, plots.convergence(curve)) for curve in training.history if curve.values],
        trade_offs=list(_trade_offs(training.candidates)),
        shortlist=_shortlist(training.candidates),
        network=plots.network(model),
        spectra=list(_spectra(training, model)),
        evidence=evidence,
        proof=proof,
    )


def _trade_offs(candidates: Sequence[Candidate]) -> Iterator[tuple[str, str]]:
    if candidates:
        yield "Error against cycles", plots.trade_off(candidates, "cycles")
        yield "Error against flash", plots.trade_off(candidates, "flash")


def _shortlist(candidates: Sequence[Candidate]) -> list[Candidate]:
    """The best networks for their cost in either measure, and the chosen one."""
    best = {*frontier(candidates, "cycles"), *frontier(candidates, "flash")}
    return sorted((one for one in candidates if one in best or one.chosen), key=lambda one: one.flash)


def _spectra(training: Training, model: Model) -> Iterator[tuple[str, str]]:
    for label in model.labels[:_MOST_LABELS_PLOTTED]:
        recording = next((item for item in training.recordings if item.label == label), None)
        if recording:
            rpm = float(
                np.median(np.atleast_1d(0 if recording.rpm is None else recording.rpm)[: model.window])
            )
            samples, orders = recording.samples[: model.window], recording.orders or model.orders
            yield from spectrum_figures(model, f"{label}: {recording.source}", samples, rpm, orders)
