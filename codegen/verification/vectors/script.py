"""All the vectors for one model, in runs of the harness."""

import math
from collections.abc import Iterator, Sequence
from itertools import chain

from bearingwatch.codegen.verification.exchange import Exchange
from bearingwatch.codegen.verification.vectors.alarms import alarm_vectors
from bearingwatch.codegen.verification.vectors.classifier import classifier_vectors
from bearingwatch.codegen.verification.vectors.edge_signals import (
    edge_signals,
    edge_speeds,
    plain_noise,
    usual_speed,
)
from bearingwatch.codegen.verification.vectors.feeding import feeding_vectors
from bearingwatch.codegen.verification.vectors.identity import self_test_vectors
from bearingwatch.codegen.verification.vectors.labelled_signals import labelled_signals
from bearingwatch.codegen.verification.vectors.misuse import misuse_vectors
from bearingwatch.codegen.verification.vectors.recorded import Place, recorded_vectors, windows_per_run
from bearingwatch.codegen.verification.vectors.regimes import regime_vectors
from bearingwatch.codegen.verification.vectors.spectra import spectrum_vectors
from bearingwatch.codegen.verification.vectors.streaming import streaming_vectors
from bearingwatch.codegen.verification.vectors.tachometer import tachometer_vectors
from bearingwatch.codegen.verification.vectors.turns import turn_vectors
from bearingwatch.codegen.verification.vectors.windows import Signal, vectors_by_signal, window_vectors
from bearingwatch.runtime.model.model import Model

_SIGNAL_RUNS = 8
"""The edge signals are cut into at most so many runs, which the cores can share."""
_FEWEST_SAMPLES = 1 << 19


def all_vectors(model: Model, places: Sequence[Place] = ()) -> Iterator[list[Exchange]]:
    """The model's own vectors, the recorded windows, and then a window for each label still unseen."""
    unseen = dict.fromkeys(model.labels)
    for source in (built_in_vectors(model), recorded_vectors(model, places)):
        for exchanges in source:
            for exchange in exchanges:
                for verdict in exchange.verdicts if exchange.from_samples else ():
                    unseen.pop(verdict, None)
            yield exchanges
    if unseen and (signals := labelled_signals(model, unseen)):
        yield list(window_vectors(model, signals))


def most_runs(model: Model, places: Sequence[Place]) -> int:
    return _SIGNAL_RUNS + 3 + len(range(0, len(places), windows_per_run(model)))


def built_in_vectors(model: Model) -> Iterator[list[Exchange]]:
    """Ordered so that the first difference is as near its cause as can be."""
    noise = plain_noise(model)
    signals = [
        ordinary_signal(model),
        *(Signal(name, samples, usual_speed(model)) for name, samples in edge_signals(model).items()),
        *(Signal(f"noise at {name}", noise, rpm, pushed=True) for name, rpm in edge_speeds(model).items()),
    ]
    each = vectors_by_signal(model, signals)
    size = max(math.ceil(len(each) / _SIGNAL_RUNS), _FEWEST_SAMPLES // noise.size)
    for first in range(0, len(each), size):
        yield list(chain.from_iterable(each[first : first + size]))
    yield [*classifier_vectors(model), *streaming_vectors(model), *feeding_vectors(model)]
    yield [
        *regime_vectors(model),
        *turn_vectors(model),
        *spectrum_vectors(model),
        *(tachometer_vectors() if model.speed else ()),
        *alarm_vectors(model),
        *misuse_vectors(),
        *self_test_vectors(),
    ]


def ordinary_signal(model: Model) -> Signal:
    return Signal("noise", plain_noise(model), usual_speed(model), pushed=True)
