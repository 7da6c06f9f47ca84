"""Input scaling and the feed-forward network, with their exact arithmetic."""

from collections.abc import Callable
from itertools import pairwise
from typing import Literal

import msgspec
import numpy as np

from bearingwatch.common.arrays import Floats
from bearingwatch.common.errors import InputError
from bearingwatch.common.limits import MAX_FEATURES, MAX_LAYERS, MAX_WIDTH, require_range
from bearingwatch.runtime.model.tables import require_table
from bearingwatch.runtime.numerics.elementary import tanh

Activation = Literal["tansig", "logsig", "relu", "linear"]

_HALF = np.float32(0.5)
ACTIVATIONS: dict[Activation, Callable[[Floats], Floats]] = {
    "tansig": tanh,
    "logsig": lambda x: tanh(x * _HALF) * _HALF + _HALF,
    # Multiplying, where a constant would do, keeps an overflow visible.
    "relu": lambda x: np.where(x > 0, x, x * np.float32(0)),
    "linear": lambda x: x,
}


class Scaling(msgspec.Struct, frozen=True, eq=False, forbid_unknown_fields=True):
    """Picks the network's inputs from the features, and brings them to its range."""

    inputs: tuple[int, ...]
    """Indexes of features."""
    offsets: Floats
    gains: Floats
    """Each input is (feature - offset) * gain."""
    by_row: bool = False
    """Whether each window's inputs are first stretched to span [-1, 1], as in the first paper."""

    def __post_init__(self) -> None:
        require_range("the number of inputs", len(self.inputs), 1, MAX_FEATURES)
        require_table("offsets", self.offsets, len(self.inputs))
        require_table("gains", self.gains, len(self.inputs))

    def apply(self, features: Floats) -> Floats:
        chosen = features[:, self.inputs]
        return ((stretch_rows(chosen) if self.by_row else chosen) - self.offsets) * self.gains


def stretch_rows(rows: Floats) -> Floats:
    """Each row to [-1, 1]. A row of equal values becomes -1."""
    low = rows.min(axis=1, keepdims=True)
    span = (rows.max(axis=1, keepdims=True) - low) + np.finfo(np.float32).tiny
    return (rows - low) * (np.float32(2) / span) - np.float32(1)


class Layer(msgspec.Struct, frozen=True, eq=False, forbid_unknown_fields=True):
    weights: Floats
    """(neurons, inputs)."""
    biases: Floats
    activation: Activation = "tansig"

    def __post_init__(self) -> None:
        require_table("weights", self.weights, None, None)
        require_table("biases", self.biases, len(self.weights))
        require_range("the width of a layer", len(self.weights), 1, MAX_WIDTH)

    def apply(self, inputs: Floats) -> Floats:
        """Each neuron starts from its bias and adds its weighted inputs from first to last."""
        totals = np.repeat(self.biases[:, None], len(inputs), axis=1)
        for weights, values in zip(self.weights.T, np.ascontiguousarray(inputs.T), strict=True):
            totals += weights[:, None] * values
        return ACTIVATIONS[self.activation](totals).T


class Network(msgspec.Struct, frozen=True, eq=False, forbid_unknown_fields=True):
    layers: tuple[Layer, ...]

    def __post_init__(self) -> None:
        require_range("the number of layers", len(self.layers), 1, MAX_LAYERS)
        for number, (before, after) in enumerate(pairwise(self.layers), start=1):
            if after.weights.shape[1] != len(before.weights):
                raise InputError(f"layer {number + 1} does not fit layer {number}")

    @property
    def widths(self) -> list[int]:
        """The number of inputs, then the neurons in each layer."""
        return [self.layers[0].weights.shape[1], *(len(layer.weights) for layer in self.layers)]

    @property
    def size(self) -> int:
        """Weights and biases."""
        return sum(layer.weights.size + layer.biases.size for layer in self.layers)

    def activations(self, inputs: Floats) -> list[Floats]:
        """(n, inputs) to each layer's (n, neurons); the last is the output."""
        values = [inputs]
        for layer in self.layers:
            values.append(layer.apply(values[-1]))
        return values[1:]
