"""What every trainer is given, and what it returns."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from bearingwatch.common.arrays import Doubles, Floats, Integers
from bearingwatch.common.errors import InputError
from bearingwatch.trainer.search.losses import Examples
from bearingwatch.trainer.search.networks import Shape


@dataclass(frozen=True)
class Fold:
    """Row numbers on the two sides of a split."""

    training: Integers
    held_out: Integers


def _unlimited(shape: Shape) -> float:
    return 0.0


@dataclass(frozen=True)
class Problem:
    inputs: Floats
    """(rows, inputs), scaled."""
    classes: Integers
    """(rows,): positions in `labels`."""
    labels: tuple[str, ...]
    folds: tuple[Fold, ...]
    """The inner splits. A trainer that needs only one takes the first."""
    overrun: Callable[[Shape], float] = _unlimited
    """How far a model with such a network is over its memory budget, as a share of it; 0 if it fits."""
    fixed_inputs: bool = False
    """Whether the network must read every input, as when each row was scaled as a whole."""
    ties: Integers | None = None
    """(inputs,): the position in `labels` of the fault that each input is evidence of, or -1."""
    also: Integers | None = None
    """(rows,): the position in `labels` of a second fault that is present, or -1."""

    def examples(self, rows: Integers, codes: Floats, weights: Doubles | None = None) -> Examples:
        return Examples.of(self.inputs[rows], self.classes[rows], codes, weights)

    def one_hot(self) -> Floats:
        return np.eye(len(self.labels), dtype=np.float32)

    def require_fit(self, shape: Shape) -> None:
        if excess := self.overrun(shape):
            raise InputError(
                f"the model is {excess:.1%} over the memory budget even with a "
                f"{'-'.join(map(str, shape.sizes))} network; "
                "raise the budget, optimize for size, or choose smaller stages"
            )


@dataclass(frozen=True)
class Curve:
    """One line of a convergence plot."""

    name: str
    step: str
    """What one entry of `values` stands for: a generation, an epoch or a width."""
    values: tuple[float, ...]


@dataclass(frozen=True)
class Candidate:
    """A network that the search weighed: what it gets wrong, and what it costs on a Cortex-M4."""

    sizes: tuple[int, ...]
    error: float
    """On the inner held-out rows. A confident mistake counts 1, as in an error rate."""
    cycles: int
    """Modelled, for one window."""
    flash: int
    """Modelled, in bytes."""
    chosen: bool = False


def frontier(candidates: Iterable[Candidate], cost: Literal["cycles", "flash"]) -> list[Candidate]:
    """Those that err less than every cheaper one, the cheapest first."""
    best: list[Candidate] = []
    for candidate in sorted(candidates, key=lambda one: (getattr(one, cost), one.error)):
        if not best or candidate.error < best[-1].error:
            best.append(candidate)
    return best


@dataclass(frozen=True)
class Solution:
    inputs: Integers
    """The columns of the problem that the network reads."""
    shape: Shape
    network: Floats
    """(parameters,)"""
    codes: Floats | None = None
    """(classes, outputs) of +-1. Without them, each class has an output and the highest wins."""
    history: tuple[Curve, ...] = ()
    candidates: tuple[Candidate, ...] = ()
