"""Results made from chosen indicators and verdicts, with no samples behind them. They exercise a history."""

import numpy as np
from numpy.typing import ArrayLike

from bearingwatch.runtime.history.plan import plan_of
from bearingwatch.runtime.model.model import Model
from bearingwatch.runtime.model.results import Results, of_machine


def drawn_results(
    model: Model,
    values: ArrayLike,
    verdicts: ArrayLike,
    reasons: ArrayLike = 0,
    health: ArrayLike = 1.0,
    rpm: ArrayLike = 0.0,
) -> Results:
    """`values` is (n, bearings, indicators). The rest are broadcast to (n, bearings), and `rpm` to (n,)."""
    plan, values, width = plan_of(model), np.asarray(values, np.float32), len(model.features)
    numbers = np.zeros((*values.shape[:2], width + len(plan.references)), np.float32)
    numbers[..., plan.sources] = values
    verdicts, reasons, health = (
        np.broadcast_to(one, values.shape[:2]) for one in (verdicts, reasons, health)
    )
    each = [
        Results(
            verdicts=verdicts[:, bearing].astype(np.intp),
            reasons=reasons[:, bearing].astype(np.intp),
            health=health[:, bearing].astype(np.float32),
            features=numbers[:, bearing, :width],
            outputs=np.zeros((len(values), model.network.widths[-1]), np.float32),
            levels=numbers[:, bearing, width:],
            faults=np.zeros(len(values), np.intp),
            rpm=np.broadcast_to(rpm, len(values)).astype(np.float32),
        )
        for bearing in range(plan.bearings)
    ]
    return of_machine(model, each) if model.machine else each[0]
