"""Vectors that take whole windows from raw samples to verdict."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from bearingwatch.codegen.verification.exchange import Exchange
from bearingwatch.codegen.verification.expecting import Windows, expect_call
from bearingwatch.codegen.verification.protocol import (
    Call,
    Command,
    Setup,
    Status,
    call,
    command,
    load_samples,
)
from bearingwatch.common.arrays import Floats
from bearingwatch.runtime.features.extraction import extract
from bearingwatch.runtime.model.inference import diagnose_windows
from bearingwatch.runtime.model.model import Model
from bearingwatch.runtime.model.verdicts import Reason

BLOCK = 64
"""The frames in a push whose worst cost is reported: a usual size for an ADC's buffer."""
BLOCK_PUSH = f"push of {BLOCK} frames"


class Signal(NamedTuple):
    name: str
    samples: Floats
    """(window, channels)."""
    rpm: float
    thorough: bool = True
    """Whether it is also pushed in blocks, and diagnosed in memory that holds rubbish."""


def window_vectors(model: Model, signals: Sequence[Signal]) -> Iterator[Exchange]:
    expected = Windows(model)
    speeds = np.array([signal.rpm for signal in signals], np.float32)
    samples = np.stack([signal.samples for signal in signals])
    results = diagnose_windows(model, samples, speeds, trace=True)
    hidden = np.flatnonzero(np.isin(results.reasons, (Reason.FLAT, Reason.CLIPPED)))
    features = extract(model.stages, samples[hidden], speeds[hidden], model.orders).features
    hidden_features = dict(zip(hidden.tolist(), features, strict=True))

    for row, (name, window, rpm, thorough) in enumerate(signals):
        load = load_samples(window)
        if row in hidden_features:
            # First, or a difference in these features would be blamed on the classifier that reads them.
            request = load_samples(window.T) + command(Command.RUN_STAGES, float(rpm))
            yield Exchange(
                f"{name}, stages alone", request, expected.stages(results, row, hidden_features[row])
            )
            load = load if model.channels > 1 else b""
        spoil = command(Command.SPOIL, 0, Setup.ALL_ONES) if thorough else b""
        request = load + spoil + call(Call.DIAGNOSE, rpm=rpm)
        yield expected.completed(expect_call(name, request, Call.DIAGNOSE), results, row)
        if thorough:
            # Diagnosing leaves the state ready for pushes.
            request = call(Call.PUSH, frames=range(model.window), chunk=BLOCK, rpm=rpm)
            pushed = expect_call(
                f"{name}, in blocks",
                request,
                Call.PUSH,
                Status.READY,
                taken=model.window,
                measured=BLOCK_PUSH,
            )
            yield expected.completed(pushed, results, row)
