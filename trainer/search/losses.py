"""Labelled rows, and how wrong a batch of networks is on them."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from bearingwatch.common.arrays import Floats, Integers
from bearingwatch.trainer.search.networks import Shape, as_signals, outputs_of

Loss = Literal["squared", "cross-entropy", "logistic"]
"""Under `cross-entropy` the outputs compete for one answer. Under `logistic` each answers yes or no alone."""


@dataclass(frozen=True)
class Examples:
    signals: Floats
    """(inputs + 1, rows)"""
    targets: Floats
    """(outputs, rows)"""
    shares: Floats
    """(rows,): how much each row counts. They add up to 1."""

    @classmethod
    def of(cls, inputs: Floats, classes: Integers, codes: Floats, weights: np.ndarray | None = None) -> Self:
        """`codes` (classes, outputs) holds the outputs wanted for each class."""
        weights = np.ones(len(classes)) if weights is None else weights
        targets = np.ascontiguousarray(codes[classes].T, dtype=np.float32)
        return cls(as_signals(inputs), targets, (weights / weights.sum()).astype(np.float32))

    @property
    def rows(self) -> int:
        return len(self.shares)


def softmax(outputs: Floats) -> Floats:
    """Over the outputs of (count, outputs, rows)."""
    chances = outputs - outputs.max(axis=1, keepdims=True)
    # Chances far below this would be subnormal by the time they are gradients, which is very slow.
    np.maximum(chances, np.float32(-25), out=chances)
    np.exp(chances, out=chances)
    chances /= chances.sum(axis=1, keepdims=True)
    return chances


def logistic(outputs: Floats) -> Floats:
    half = np.float32(0.5)
    chances = np.tanh(outputs * half)
    chances *= half
    chances += half
    return chances


def output_errors(outputs: Floats, targets: Floats, loss: Loss) -> Floats:
    """The slope, at each output, of half the squared error or of the cross-entropy."""
    if loss == "squared":
        return outputs - targets
    return (softmax if loss == "cross-entropy" else logistic)(outputs) - targets


def mean_squared_error(shape: Shape, networks: Floats, examples: Examples, loss: Loss = "squared") -> Floats:
    """(count,). Under either cross-entropy it is taken on the chances (Brier's score), so it is bounded."""
    errors = output_errors(outputs_of(shape, networks, examples.signals), examples.targets, loss)
    errors *= errors
    return (errors @ examples.shares).sum(axis=1) / np.float32(shape.sizes[-1])
