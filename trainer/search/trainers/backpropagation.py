"""Both papers' back-propagation: the first sweeps the width, the second starts from evolved weights."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from bearingwatch.common import limits
from bearingwatch.common.arrays import Floats
from bearingwatch.common.progress import Progress
from bearingwatch.trainer.search.descent import Descent, descend
from bearingwatch.trainer.search.genetic import Genetics, evolve
from bearingwatch.trainer.search.losses import Examples, mean_squared_error
from bearingwatch.trainer.search.networks import Activation, Shape
from bearingwatch.trainer.search.problem import Curve, Problem, Solution
from bearingwatch.trainer.search.settings import HiddenLayers, Positive, Width
from bearingwatch.trainer.search.trainers.base import Trainer, binary_codes, follow


@dataclass(frozen=True)
class _Candidate:
    shape: Shape
    network: Floats
    validation_error: float
    history: tuple[Curve, ...]


class Backpropagation(Trainer, frozen=True, kw_only=True, tag="bp"):
    layers: HiddenLayers = 1
    widths: Annotated[tuple[Width, ...], Meta(max_length=64)] = ()
    """Each is trained and the lowest validation error wins. With none, the width is the number of inputs."""
    hidden: Activation = "tansig"
    output: Activation = "tansig"
    coding: Literal["binary", "one-hot"] = "binary"
    weight_range: Positive = 1.0
    """The first weights and biases are drawn evenly from plus and minus this."""
    descent: Descent = Descent()
    genetics: Genetics | bool = False
    """A GA whose best chromosome is where back-propagation starts; true is one with the default settings."""

    def solve(self, problem: Problem, rng: np.random.Generator, progress: Progress) -> Solution:
        codes = binary_codes(problem.labels) if self.coding == "binary" else None
        targets = problem.one_hot() if codes is None else codes
        fold = problem.folds[0]
        training, validation = (
            problem.examples(fold.training, targets),
            problem.examples(fold.held_out, targets),
        )
        candidates = [
            self._train(shape, training, validation, rng, progress)
            for shape in self._shapes(problem, targets.shape[1])
        ]
        best = min(candidates, key=lambda candidate: candidate.validation_error)
        history = best.history
        if len(candidates) > 1:
            widths = ", ".join(str(candidate.shape.sizes[1]) for candidate in candidates)
            errors = tuple(candidate.validation_error for candidate in candidates)
            history += (Curve(f"validation error at widths {widths}", "width tried", errors),)
        return Solution(np.arange(best.shape.sizes[0]), best.shape, best.network, codes, history)

    def _shapes(self, problem: Problem, outputs: int) -> list[Shape]:
        inputs = problem.inputs.shape[1]
        widths = sorted(self.widths) or [min(inputs, limits.MAX_WIDTH)]
        shapes = [
            Shape((inputs, *[width] * self.layers, outputs), self.hidden, self.output) for width in widths
        ]
        problem.require_fit(shapes[0])
        return [shape for shape in shapes if not problem.overrun(shape)]

    def _start(
        self, shape: Shape, training: Examples, rng: np.random.Generator, progress: Progress
    ) -> tuple[Floats, tuple[Curve, ...]]:
        genetics = Genetics() if self.genetics is True else self.genetics
        count = genetics.population if genetics else 1
        genes = rng.uniform(-self.weight_range, self.weight_range, (count, shape.parameters)).astype(
            np.float32
        )
        if not genetics:
            return genes[0], ()
        generations = evolve(
            genes,
            lambda networks: mean_squared_error(shape, networks, training).astype(float),
            genetics,
            rng,
        )
        return follow(generations, genetics.generations, "training error", progress)

    def _train(
        self,
        shape: Shape,
        training: Examples,
        validation: Examples,
        rng: np.random.Generator,
        progress: Progress,
    ) -> _Candidate:
        start, history = self._start(shape, training, rng, progress)
        epochs = self.descent.epochs

        def show(epoch: int) -> None:
            progress.step("Back-propagating", epoch, epochs, f"width {shape.sizes[1]}")

        result = descend(
            shape, start[None], training, "squared", self.descent, rng, validation=validation, on_epoch=show
        )
        show(epochs)
        history += tuple(
            Curve(name, "epoch", tuple(float(errors[0]) for errors in curve))
            for name, curve in (
                ("training error", result.training_errors),
                ("validation error", result.validation_errors),
            )
        )
        error = float(mean_squared_error(shape, result.networks, validation)[0])
        return _Candidate(shape, result.networks[0], error, history)
