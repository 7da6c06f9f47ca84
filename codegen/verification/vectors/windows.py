"""Vectors that take whole windows from raw samples to verdict."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from bearingwatch.codegen.stepping import Stepping
from bearingwatch.codegen.verification.exchange import Exchange, Field
from bearingwatch.codegen.verification.expecting import Windows, expect_call
from bearingwatch.codegen.verification.protocol import (
    Call,
    Command,
    Pace,
    Setup,
    Status,
    call,
    command,
    load_samples,
)
from bearingwatch.common.arrays import Floats
from bearingwatch.runtime.features.extraction import extract
from bearingwatch.runtime.model.inference import block_starts, diagnose_windows
from bearingwatch.runtime.model.model import Model
from bearingwatch.runtime.model.results import Results
from bearingwatch.runtime.model.verdicts import Reason, is_invalid

BLOCK = Stepping.FEED_FRAMES
"""The frames in a push or feed whose worst cost is reported: a usual size for an ADC's buffer."""
BLOCK_PUSH = f"push of {BLOCK} frames"
BLOCK_FEED = f"feed of {BLOCK} frames"

_WITHOUT_FEATURES = np.arange(Reason.NONE + 1, Reason.NOT_FINITE + 1)


class Signal(NamedTuple):
    name: str
    samples: Floats
    """(window, channels)."""
    rpm: float
    fed: bool = True
    """Whether it is also fed and stepped, and diagnosed in memory that holds rubbish."""
    pushed: bool = False
    """Whether it is also pushed in blocks."""


def window_vectors(model: Model, signals: Sequence[Signal]) -> Iterator[Exchange]:
    return chain.from_iterable(vectors_by_signal(model, signals))


def vectors_by_signal(model: Model, signals: Sequence[Signal]) -> list[list[Exchange]]:
    """No signal's vectors rely on those before, so each may start a run."""
    expected = Windows(model)
    speeds = np.array([signal.rpm for signal in signals], np.float32)
    samples = np.stack([signal.samples for signal in signals])
    results = diagnose_windows(model, samples, speeds, trace=True)
    alone = _stages_alone(expected, signals, results)
    whole = range(model.window)

    def vectors_of(row: int) -> Iterator[Exchange]:
        name, window, rpm, fed, pushed = signals[row]
        load = load_samples(window)
        if row in alone:
            # First, or a difference in these features would be blamed on the classifier that reads them.
            yield alone[row]
            load = load if model.channels > 1 else b""
        spoil = command(Command.SPOIL, 0, Setup.ALL_ONES) if fed else b""
        request = load + spoil + call(Call.DIAGNOSE, rpm=rpm)
        yield expected.completed(expect_call(name, request, Call.DIAGNOSE), results, row, forgets=True)
        # Diagnosing leaves the state ready for more.
        if fed:
            request = call(Call.FEED, frames=whole, chunk=BLOCK, rpm=rpm, pace=Pace.STATED)
            yield expected.stepped(f"{name}, fed and stepped", request, [(results, row)], BLOCK_FEED)
        if pushed:
            yield expect_call("starting a monitor", call(Call.INIT), Call.INIT)
            request = call(Call.PUSH, frames=whole, chunk=BLOCK, rpm=rpm)
            push = expect_call(
                f"{name}, in blocks", request, Call.PUSH, Status.READY, taken=len(whole), measured=BLOCK_PUSH
            )
            yield expected.completed(push, results, row)

    return [list(vectors_of(row)) for row in range(len(signals))]


def _stages_alone(expected: Windows, signals: Sequence[Signal], results: Results) -> dict[int, Exchange]:
    """By row, for the windows whose features a sensor's fault hides."""
    model = expected.model
    reasons = np.stack([own.reasons for own in results.each])
    rows = np.flatnonzero(is_invalid(reasons).any(axis=0) & ~np.isin(reasons, _WITHOUT_FEATURES).any(axis=0))
    if not len(rows):
        return {}
    samples = np.stack([signal.samples for signal in signals])[rows]
    speeds = np.array([signal.rpm for signal in signals], np.float32)[rows]
    seen = extract(model.stages, samples, speeds, model.sensors, trace=True)
    places = [(stage, channel) for stage in model.stages for channel in range(model.channels)]
    exchanges = {}
    for index, row in enumerate(rows.tolist()):
        blocks = np.split(seen.features[index], block_starts(model)[1:-1])
        fields = [
            Field(
                expected.place(stage.kind(), channel), "features", block, stage.names() * len(model.watched)
            )
            for (stage, channel), block in zip(places, blocks, strict=True)
        ]
        request = load_samples(samples[index].T) + command(Command.RUN_STAGES, speeds[index])
        question, traces = expected.traces(seen.trace, index, classifier=False)
        exchanges[row] = Exchange(f"{signals[row].name}, stages alone", request + question, fields + traces)
    return exchanges
