"""The specification: from raw windows to verdicts, in the arithmetic that the generated C repeats."""

from dataclasses import dataclass, field

import numpy as np

from bearingwatch.common.arrays import Flags, Floats, Integers
from bearingwatch.common.errors import InputError
from bearingwatch.runtime.features.extraction import extract, speed_per_window
from bearingwatch.runtime.model.model import Model
from bearingwatch.runtime.model.screening import gravest
from bearingwatch.runtime.model.verdicts import FIRST_LABEL, INVALID, UNKNOWN, Reason, is_healthy
from bearingwatch.runtime.numerics.sums import ordered_sum
from bearingwatch.runtime.orders import Orders


@dataclass(frozen=True)
class Results:
    """One row for each window, as in C's `bw_result`. An invalid window's numbers are all zero."""

    verdicts: Integers
    """Indexes into `Model.verdicts`."""
    reasons: Integers
    health: Floats
    features: Floats
    outputs: Floats
    trace: dict[tuple[str, int, str], Floats] = field(default_factory=dict)
    """If asked for: intermediates in the order they are computed, each (n, k), by stage, channel and name.

    The last stage is `classifier`, with `levels`, `inputs`, `hidden1`... and, given novelty, `distance`.
    C's are the same wherever the reason is NONE or comes after NOT_FINITE.
    """


def as_windows(model: Model, windows: Floats) -> Floats:
    """`windows` as float32 (n, window, channels). The last axis may be left out for one channel."""
    with np.errstate(over="ignore"):
        shaped = np.asarray(windows, np.float32)
    if shaped.ndim == 2:
        shaped = shaped[:, :, None]
    if shaped.shape[1:] != (model.window, model.channels):
        raise InputError(f"the model takes (n, {model.window}, {model.channels}) samples, not {shaped.shape}")
    return shaped


def diagnose_windows(
    model: Model,
    windows: Floats,
    rpm: float | Floats | None = None,
    orders: Orders | None = None,
    *,
    dropped: Flags | bool = False,
    trace: bool = False,
) -> Results:
    """`windows` is (n, window, channels); `rpm` is one speed, (n,) or (n, window)."""
    model, windows = model.for_bearing(orders), as_windows(model, windows)
    speeds = speed_per_window(rpm, len(windows), model.window)
    faults = model.sensor.reasons(windows)
    if model.speed:
        faults = gravest(faults, model.speed.reasons(speeds))
        speeds = model.speed.usable(speeds)
    faults = np.where(dropped, Reason.DROPPED, faults)
    extracted = extract(model.stages, windows, speeds, model.orders, trace)
    return classify(model, extracted.features, extracted.levels, faults, extracted.trace if trace else None)


def classify(
    model: Model,
    features: Floats,
    levels: Floats,
    faults: Integers,
    trace: dict[tuple[str, int, str], Floats] | None = None,
) -> Results:
    """The part after the stages. `faults` is (n,): what screening found wrong with each window."""
    with np.errstate(all="ignore"):
        inputs = model.scaling.apply(features)
        *hidden, outputs = model.network.activations(inputs)
        chosen = label_scores(model, outputs).argmax(axis=1)
        excess = model.health.excess(levels)
        health = model.health.indicator(levels, features)
        distance = model.novelty.distance(features) if model.novelty else None
    finite = np.isfinite(np.concatenate([features, levels, outputs], axis=1)).all(axis=1)
    called_healthy = np.array([is_healthy(label) for label in model.labels])[chosen]
    reasons = np.where(called_healthy & (excess > np.float32(model.health.ceiling)), Reason.TOO_LOUD, 0)
    if model.novelty and distance is not None:
        reasons = np.where(distance > np.float32(model.novelty.limit), Reason.UNFAMILIAR, reasons)
    reasons = gravest(reasons, faults, np.where(finite, Reason.NONE, Reason.NOT_FINITE))
    invalid = (reasons != Reason.NONE) & (reasons < Reason.UNFAMILIAR)

    if trace is not None:
        steps = {"levels": levels, "inputs": inputs}
        steps |= {f"hidden{number}": values for number, values in enumerate(hidden, start=1)}
        steps |= {} if distance is None else {"distance": distance[:, None]}
        trace = trace | {("classifier", 0, name): values for name, values in steps.items()}
    zero = np.float32(0)
    return Results(
        verdicts=np.select([invalid, reasons != Reason.NONE], [INVALID, UNKNOWN], FIRST_LABEL + chosen),
        reasons=reasons,
        health=np.where(invalid, zero, health),
        features=np.where(invalid[:, None], zero, features),
        outputs=np.where(invalid[:, None], zero, outputs),
        trace=trace or {},
    )


def label_scores(model: Model, outputs: Floats) -> Floats:
    """(n, outputs) to (n, labels). The highest wins, and the first of equals."""
    if model.codes is None:
        return outputs
    return ordered_sum(outputs[:, None, :] * np.array(model.codes, np.float32))
