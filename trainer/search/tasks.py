"""What the default trainer asks of a network: its targets, its loss and the signs of its weights."""

import dataclasses

import numpy as np

from bearingwatch.common.arrays import Doubles, Floats, Integers
from bearingwatch.runtime.model.verdicts import is_healthy
from bearingwatch.runtime.orders import FAULTS
from bearingwatch.trainer.search.losses import Examples, Loss, output_errors
from bearingwatch.trainer.search.networks import Bounds, Shape, as_signals, outputs_of
from bearingwatch.trainer.search.problem import Problem

_CONFIDENCES = (0.3, 0.55, 1.0, 2.0)


class Task:
    """One output for each label, of which the highest wins. Every weight is free."""

    loss: Loss = "cross-entropy"
    _spoilt_outputs = 2
    """By one mistake: the label that was missed, and the one that was named."""

    def __init__(self, problem: Problem, healthy_weight: float) -> None:
        self._inputs = problem.inputs
        self._targets = problem.one_hot()[problem.classes]
        self._groups = problem.classes
        """(rows,): each group counts alike, however many rows it has."""
        self._worth = np.array([healthy_weight if is_healthy(label) else 1 for label in problem.labels])
        self.least_width = 1

    @property
    def outputs(self) -> int:
        """How many are trained."""
        return self._targets.shape[1]

    def balanced(self, rows: Integers) -> Doubles:
        groups = self._groups[rows]
        weights = self._worth[groups] / np.bincount(groups)[groups]
        return weights / weights.sum()

    def thinned(self, rows: Integers, most: int) -> Integers:
        """At most about `most` of `rows`, evenly spaced within each group."""
        groups, each = self._groups[rows], max(1, most // len(self._worth))
        by_group = [rows[groups == group] for group in np.unique(groups)]
        return np.concatenate([some[:: -(-len(some) // each)] for some in by_group])

    def examples(
        self, rows: Integers, weights: Doubles | None = None, inputs: Integers | slice = slice(None)
    ) -> Examples:
        weights = self.balanced(rows) if weights is None else weights / weights.sum()
        targets = np.ascontiguousarray(self._targets[rows].T)
        return Examples(as_signals(self._inputs[rows][:, inputs]), targets, weights.astype(np.float32))

    def errors(self, shape: Shape, networks: Floats, examples: Examples) -> Floats:
        """(count,): Brier's score, in which a confident mistake costs 1, as in an error rate.

        Each network's outputs are scaled as suits it best. No verdict depends on that scale, and without it
        a small network would win only by being less sure of itself.
        """
        outputs = outputs_of(shape, networks, examples.signals)
        errors = (output_errors(outputs * scale, examples.targets, self.loss) for scale in _CONFIDENCES)
        return np.min([(each**2 @ examples.shares).sum(axis=1) for each in errors], 0) / self._spoilt_outputs

    def bounds(self, shape: Shape, inputs: Integers | slice = slice(None)) -> Bounds:
        return Bounds.none(shape)

    def shipped(self, shape: Shape) -> Shape:
        """The shape that a trained network has in the model."""
        return shape

    def completed(self, shape: Shape, network: Floats) -> Floats:
        """The parameters that a trained network has in the model."""
        return network


class EvidenceTask(Task):
    """Each fault's output says alone whether that fault is present: above 0 is yes. `healthy` is always 0.

    Hidden neuron j belongs to fault j modulo the number of faults. It feeds only that fault's later neurons
    and output, by weights that are not negative. In the first layer, its weights are not negative from its
    own fault's evidence and not positive from another's. Tansig never falls, so more of a fault's evidence
    never lowers that fault's output and never raises another, whatever the other inputs are.

    A label of the user's own, such as "severe" or "inner and outer", may well rise with a fault's evidence.
    So its neurons take any weights in the first layer.
    """

    loss: Loss = "logistic"
    _spoilt_outputs = 1

    def __init__(self, problem: Problem, healthy_weight: float, ties: Integers, also: Integers) -> None:
        super().__init__(problem, healthy_weight)
        self._labels, self._ties = len(problem.labels), ties
        self._faults = np.flatnonzero([not is_healthy(label) for label in problem.labels])
        self._bound = np.array([label in FAULTS or n in ties for n, label in enumerate(problem.labels)])
        both = np.flatnonzero(also >= 0)
        self._targets[both, also[both]] = 1
        self._targets = self._targets[:, self._faults]
        self._groups = np.where(also >= 0, self._labels, problem.classes)
        self._worth = np.append(self._worth, 1)
        self.least_width = len(self._faults)

    def bounds(self, shape: Shape, inputs: Integers | slice = slice(None)) -> Bounds:
        bounds, sources = Bounds.none(shape), self._ties[inputs]
        layers = zip(shape.layers(bounds.low), shape.layers(bounds.high), strict=True)
        for number, (low, high) in enumerate(layers):
            owners = np.resize(self._faults, len(low))
            own = owners[:, None] == sources
            low[:, :-1][own | (number > 0)] = 0
            high[:, :-1][~own & (sources >= 0) & (self._bound[owners, None] | (number > 0))] = 0
            sources = owners
        return bounds

    def shipped(self, shape: Shape) -> Shape:
        return dataclasses.replace(shape, sizes=(*shape.sizes[:-1], self._labels))

    def completed(self, shape: Shape, network: Floats) -> Floats:
        last = shape.layers(network)[-1]
        outputs = np.zeros((self._labels, last.shape[1]), np.float32)
        outputs[self._faults] = last
        # Adding 0 turns the -0 that a bound can leave into the 0 that a reader of the C expects.
        return np.concatenate([network[: -last.size], outputs.ravel()]) + np.float32(0)


def task_of(problem: Problem, healthy_weight: float, *, monotone: bool = True) -> Task:
    rows, inputs = problem.inputs.shape
    # Where a row is scaled as a whole, one feature moves every input, and no sign can be promised.
    tied = monotone and not problem.fixed_inputs
    ties = problem.ties if tied and problem.ties is not None else np.full(inputs, -1)
    also = np.full(rows, -1) if problem.also is None else problem.also
    if max(ties.max(), also.max()) < 0:
        return Task(problem, healthy_weight)
    return EvidenceTask(problem, healthy_weight, ties, also)
