"""Many networks of one shape, run and differentiated together as batched float32 matrix products.

A network is a flat vector: layer after layer, neuron after neuron, each neuron's weights and then its bias.
Signals are (units + 1, rows), the last unit fixed at 1, so that a layer is a single product.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Literal, Self

import numpy as np
from numpy.lib.introspect import opt_func_info

from bearingwatch.common.arrays import Flags, Floats

Activation = Literal["tansig", "logsig", "linear"]

_ZERO = np.float32(0)
_HALF = np.float32(0.5)
_ONE = np.float32(1)
# Without AVX-512, NumPy's exp takes half the time of its tanh, which from this size repays four more calls.
_QUICK_TANH = any(name in opt_func_info("^tanh$")["tanh"]["ff"]["current"] for name in ("AVX512", "X86_V4"))
_WORTH_EXP = np.inf if _QUICK_TANH else 16384
# Networks are run a few at a time, so that a layer's signals stay in the processor's cache.
_CACHED_SIGNALS = 96 * 1024


@dataclass(frozen=True)
class Shape:
    sizes: tuple[int, ...]
    """The inputs, each hidden layer, and the outputs."""
    hidden: Activation = "tansig"
    output: Activation = "linear"

    @cached_property
    def parameters(self) -> int:
        return sum(units * (sources + 1) for sources, units in pairwise(self.sizes))

    @cached_property
    def activations(self) -> tuple[Activation, ...]:
        return (self.hidden,) * (len(self.sizes) - 2) + (self.output,)

    def layers(self, networks: np.ndarray) -> list[np.ndarray]:
        """Views (..., units, sources + 1) of `networks` (..., parameters)."""
        views, start = [], 0
        for sources, units in pairwise(self.sizes):
            end = start + units * (sources + 1)
            views.append(networks[..., start:end].reshape(*networks.shape[:-1], units, sources + 1))
            start = end
        return views

    def is_weight(self) -> Flags:
        """(parameters,), false for the biases."""
        flags = np.ones(self.parameters, dtype=bool)
        for layer in self.layers(flags):
            layer[:, -1] = False
        return flags

    def glorot(self, rng: np.random.Generator) -> Floats:
        """Random weights that keep the signal's variance from layer to layer, and zero biases."""
        network = rng.uniform(-1, 1, self.parameters).astype(np.float32) * self.is_weight()
        for layer in self.layers(network):
            layer *= np.float32(np.sqrt(6 / sum(layer.shape)))
        return network


@dataclass(frozen=True)
class Bounds:
    """The least and the most that each parameter may be. Both are 0 for a connection that is absent."""

    low: Floats
    high: Floats

    @classmethod
    def none(cls, shape: Shape) -> Self:
        high = np.full(shape.parameters, np.inf, np.float32)
        return cls(-high, high)

    def only(self, present: Flags) -> Self:
        return type(self)(np.where(present, self.low, _ZERO), np.where(present, self.high, _ZERO))

    def reflected(self, networks: Floats) -> Floats:
        """Random weights given the signs that they must have, where `confine` would make half of them 0."""
        turned = np.where((networks < self.low) | (networks > self.high), -networks, networks)
        self.confine(turned)
        return turned

    def confine(self, networks: Floats) -> None:
        np.maximum(networks, self.low, out=networks)
        np.minimum(networks, self.high, out=networks)


def as_signals(inputs: Floats) -> Floats:
    """(rows, inputs) to (inputs + 1, rows)."""
    signals = np.ones((inputs.shape[1] + 1, len(inputs)), dtype=np.float32)
    signals[:-1] = inputs.T
    return signals


def _activate(sums: Floats, activation: Activation) -> None:
    if activation == "linear":
        return
    if activation == "logsig":
        sums *= _HALF
    if sums.size < _WORTH_EXP:
        np.tanh(sums, out=sums)
    else:
        _tanh_by_exp(sums)
    if activation == "logsig":
        sums *= _HALF
        sums += _HALF


@np.errstate(over="ignore")  # infinity gives the right answer, 1
def _tanh_by_exp(values: Floats) -> None:
    values += values
    np.exp(values, out=values)
    values += _ONE
    np.divide(np.float32(-2), values, out=values)
    values += _ONE


def _apply_slope(errors: Floats, outputs: Floats, activation: Activation) -> None:
    if activation == "tansig":
        errors *= _ONE - outputs * outputs
    elif activation == "logsig":
        errors *= outputs - outputs * outputs


def outputs_of(shape: Shape, networks: Floats, signals: Floats) -> Floats:
    """(count, outputs, rows) of `networks` (count, parameters) for `signals` (inputs + 1, rows)."""
    count, rows = len(networks), signals.shape[1]
    *hidden, last = shape.layers(networks)
    stride = min(count, max(1, _CACHED_SIGNALS // (max(shape.sizes[1:]) * rows)))
    scratch = [np.empty((stride, size, rows), np.float32) for size in shape.sizes[1:-1]]
    outputs = np.empty((count, shape.sizes[-1], rows), np.float32)
    for start in range(0, count, stride):
        some, units = slice(start, start + stride), signals[:-1]
        for number, (layer, sums) in enumerate(zip(hidden, scratch, strict=True)):
            sums = sums[: count - start]
            if number:
                np.matmul(layer[some, :, :-1], units, out=sums)
                sums += layer[some, :, -1:]
            else:
                np.matmul(layer[some], signals, out=sums)
            _activate(sums, shape.hidden)
            units = sums
        np.matmul(last[some, :, :-1], units, out=outputs[some])
    outputs += last[:, :, -1:]
    _activate(outputs, shape.output)
    return outputs


class Pass:
    """Runs `networks` (count, parameters) on `rows` rows at a time. It sees changes made to them in place."""

    def __init__(self, shape: Shape, networks: Floats, rows: int) -> None:
        self._layers = shape.layers(networks)
        self._activations = shape.activations
        self._signals = [np.empty((len(networks), size + 1, rows), np.float32) for size in shape.sizes[1:]]
        for signals in self._signals:
            signals[:, -1] = 1
        self._units = [signals[:, :-1] for signals in self._signals]

    def forward(self, signals: Floats) -> Floats:
        """Outputs (count, outputs, rows), valid until the next call, for `signals` (inputs + 1, rows)."""
        for layer, activation, units, following in zip(
            self._layers, self._activations, self._units, self._signals, strict=True
        ):
            np.matmul(layer, signals, out=units)
            _activate(units, activation)
            signals = following
        return self._units[-1]

    def backward(self, signals: Floats, errors: Floats, gradients: list[Floats]) -> None:
        """Propagate `errors`, the loss's slope at the last forward outputs, into each layer's gradient."""
        for index in range(len(self._layers) - 1, -1, -1):
            _apply_slope(errors, self._units[index], self._activations[index])
            sources = self._signals[index - 1] if index else signals
            np.matmul(errors, sources.mT, out=gradients[index])
            if index:
                errors = self._layers[index][..., :-1].mT @ errors
