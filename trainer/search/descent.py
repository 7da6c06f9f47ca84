"""The gradient trainer: back-propagation through a batch of networks, with momentum or Adam."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from bearingwatch.common.arrays import Floats
from bearingwatch.common.errors import InputError
from bearingwatch.trainer.search.losses import Examples, Loss, mean_squared_error, output_errors
from bearingwatch.trainer.search.networks import Bounds, Pass, Shape
from bearingwatch.trainer.search.settings import Count, NotNegative, Positive, Settings

_ADAM_MEMORY = 0.99
_ADAM_FLOOR = np.float32(1e-12)
_SPARE_NOISE = 1 << 16


class Descent(Settings, frozen=True, kw_only=True):
    optimizer: Literal["adam", "momentum"] = "adam"
    rate: Positive = 0.02
    """Under `momentum` it is the rate for each row: a batch's gradients are added, not averaged."""
    momentum: Annotated[float, Meta(ge=0, lt=1)] = 0.9
    batch: Annotated[int, Meta(ge=1, le=65536)] = 128
    epochs: Count = 100
    steps: Count = 0
    """Batches in an epoch. 0 is as many as make one pass over the rows."""
    patience: Count = 0
    """Stop after this many epochs without a better validation error, and keep the best. 0 never stops."""
    anneal: bool = False
    """Lower the rate to zero along half a cosine."""
    weight_decay: NotNegative = 0.0
    noise: NotNegative = 0.0
    """Standard deviation of the noise added to the scaled inputs."""


@dataclass
class Descended:
    networks: Floats
    training_errors: list[Floats] = field(default_factory=list)
    """(count,) for each epoch, like `validation_errors`. Both need validation data."""
    validation_errors: list[Floats] = field(default_factory=list)


class _Momentum:
    def __init__(self, networks: Floats, settings: Descent) -> None:
        self._velocity = np.zeros_like(networks)
        self._momentum = np.float32(settings.momentum)

    def step(self, gradient: Floats, rate: float) -> Floats:
        gradient *= np.float32(rate)
        self._velocity *= self._momentum
        self._velocity += gradient
        return self._velocity


class _Adam:
    def __init__(self, networks: Floats, settings: Descent) -> None:
        self._mean = np.zeros_like(networks)
        self._square = np.zeros_like(networks)
        self._momentum = settings.momentum
        self._steps = 0

    def step(self, gradient: Floats, rate: float) -> Floats:
        # Both moments are kept as plain decaying sums; their normalisation goes into one scalar.
        self._steps += 1
        self._mean *= np.float32(self._momentum)
        self._mean += gradient
        gradient *= gradient
        gradient += _ADAM_FLOOR
        self._square *= np.float32(_ADAM_MEMORY)
        self._square += gradient
        np.sqrt(self._square, out=gradient)
        np.divide(self._mean, gradient, out=gradient)
        mean_terms = (1 - self._momentum**self._steps) / (1 - self._momentum)
        square_terms = (1 - _ADAM_MEMORY**self._steps) / (1 - _ADAM_MEMORY)
        gradient *= np.float32(rate * math.sqrt(square_terms) / mean_terms)
        return gradient


@lru_cache(maxsize=8)
def _noise(deviation: float, most: int) -> Floats:
    """A stock from which each batch takes a run of up to `most`. Fresh draws would double a step's time."""
    return np.float32(deviation) * np.random.default_rng(0).standard_normal(most + _SPARE_NOISE, np.float32)


def _batches(
    examples: Examples, settings: Descent, steps: int, rng: np.random.Generator
) -> Iterator[tuple[Floats, Floats]]:
    """One epoch's signals and targets. Each row is drawn in proportion to its share, as evenly as can be."""
    draws = steps * settings.batch
    edges = np.cumsum(examples.shares, dtype=np.float64)
    rows = np.searchsorted(edges, (np.arange(draws) + rng.random()) * (edges[-1] / draws))
    batches = list(rng.permutation(rows.clip(max=examples.rows - 1)).reshape(steps, settings.batch))
    if not settings.noise:
        for batch in batches:
            yield examples.signals.take(batch, axis=1), examples.targets.take(batch, axis=1)
        return
    size = (len(examples.signals) - 1) * settings.batch
    noise = _noise(settings.noise, 1 << size.bit_length())
    for batch, start in zip(batches, rng.integers(len(noise) - size, size=steps).tolist(), strict=True):
        signals = examples.signals.take(batch, axis=1)
        signals.ravel()[:size] += noise[start : start + size]
        yield signals, examples.targets.take(batch, axis=1)


def _epochs(
    shape: Shape,
    networks: Floats,
    examples: Examples,
    loss: Loss,
    settings: Descent,
    rng: np.random.Generator,
    bounds: Bounds | None,
) -> Iterator[int]:
    """Train `networks` in place, yielding the number of each epoch as it ends."""
    run = Pass(shape, networks, settings.batch)
    gradient = np.empty_like(networks)
    layer_gradients = shape.layers(gradient)
    optimizer = (_Adam if settings.optimizer == "adam" else _Momentum)(networks, settings)
    decay = shape.is_weight() * np.float32(settings.weight_decay * settings.batch)
    steps = settings.steps or math.ceil(examples.rows / settings.batch)
    for epoch in range(settings.epochs):
        for step, (signals, targets) in enumerate(_batches(examples, settings, steps, rng), epoch * steps):
            run.backward(signals, output_errors(run.forward(signals), targets, loss), layer_gradients)
            if settings.weight_decay:
                gradient += decay * networks
            cooling = (1 + math.cos(math.pi * step / (steps * settings.epochs))) / 2 if settings.anneal else 1
            networks -= optimizer.step(gradient, settings.rate * cooling)
            if bounds:
                bounds.confine(networks)
        if not np.isfinite(networks).all():
            raise InputError(f"back-propagation diverged: the recipe's rate, {settings.rate:g}, is too high")
        yield epoch + 1


def descend(
    shape: Shape,
    start: Floats,
    examples: Examples,
    loss: Loss,
    settings: Descent,
    rng: np.random.Generator,
    *,
    bounds: Bounds | None = None,
    validation: Examples | None = None,
    on_epoch: Callable[[int], None] | None = None,
) -> Descended:
    """Train the networks `start` (count, parameters). They start, and stay, within `bounds`."""
    networks = start.copy()
    if bounds:
        bounds.confine(networks)
    stops_early = validation is not None and settings.patience > 0
    result = Descended(networks.copy() if stops_early else networks)
    best_errors = np.full(len(start), np.inf)
    best_epochs = np.zeros(len(start), dtype=int)
    with np.errstate(over="ignore", invalid="ignore"):  # divergence is reported once, by _epochs
        for epoch in _epochs(shape, networks, examples, loss, settings, rng, bounds):
            if on_epoch:
                on_epoch(epoch)
            if validation is None:
                continue
            errors = mean_squared_error(shape, networks, validation, loss)
            result.validation_errors.append(errors)
            result.training_errors.append(mean_squared_error(shape, networks, examples, loss))
            if stops_early:
                better = (errors < best_errors) & (epoch - best_epochs <= settings.patience)
                best_errors[better], best_epochs[better] = errors[better], epoch
                result.networks[better] = networks[better]
                if (epoch - best_epochs >= settings.patience).all():
                    break
    return result
