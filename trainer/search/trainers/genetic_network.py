"""The first paper's GA network: evolution alone finds the depth, the width and the weights."""

from functools import cached_property
from typing import Annotated

import numpy as np
from msgspec import Meta

from bearingwatch.common.arrays import Doubles, Floats, Integers
from bearingwatch.common.progress import Progress
from bearingwatch.trainer.search.chromosome import Chromosome
from bearingwatch.trainer.search.genetic import Genetics, evolve
from bearingwatch.trainer.search.losses import Examples, mean_squared_error
from bearingwatch.trainer.search.networks import Shape
from bearingwatch.trainer.search.problem import Problem, Solution
from bearingwatch.trainer.search.relevance import relevance
from bearingwatch.trainer.search.settings import Count, HiddenLayers, Positive, Share, Width
from bearingwatch.trainer.search.trainers.base import Trainer, binary_codes, follow, over_budget

_REMEMBERED_BYTES = 32 << 20
# An input that says nothing alone may still say much together with another.
_LEAST_FOCUS = 0.05


class TrainingErrors:
    """The cost of each chromosome. Most genes are unused, so many children are a network seen before."""

    def __init__(self, chromosome: Chromosome, examples: Examples) -> None:
        self._chromosome, self._examples = chromosome, examples
        self._known: dict[bytes, float] = {}
        self._bytes = 0

    def __call__(self, genes: Floats) -> Doubles:
        if self._bytes > _REMEMBERED_BYTES:
            self._known, self._bytes = {}, 0
        costs = np.empty(len(genes))
        for family in self._chromosome.families(genes):
            networks = genes.take(family.members[:, None] * genes.shape[1] + family.positions)
            keys = networks.view(f"V{networks[0].nbytes}").ravel().tolist()  # each one's bytes
            if new := {key: row for row, key in enumerate(keys) if key not in self._known}:
                errors = mean_squared_error(family.shape, networks[list(new.values())], self._examples)
                self._known.update(zip(new, errors.tolist(), strict=True))
                self._bytes += len(new) * len(keys[0])
            costs[family.members] = [self._known[key] for key in keys]
        return costs


class GeneticNetwork(Trainer, frozen=True, kw_only=True, tag="ga"):
    max_layers: HiddenLayers = 5
    max_width: Width = 20
    weight_range: Positive = 1.0
    """The first layer's first weights are drawn evenly from plus and minus this."""
    later_range: Positive = 0.05
    """The same for later layers. Large ones saturate a wide network, which then loses to narrow ones."""
    width_hold: Count = 200
    """For this many generations, every network is as wide as it may be."""
    balance: Share = 1.0
    """At 1 every label counts alike in the error, and at 0 every row."""
    centred: bool = True
    """Whether the first layer's genes are counted from the mean input."""
    focus: Annotated[float, Meta(ge=0, le=10)] = 2.0
    """An input's first weights and mutations scale with its relevance to this power. 0 treats all alike."""
    genetics: Genetics = Genetics(tournament_size=6, mutation_step=0.2, cooling=3.0, distinct=True)

    def solve(self, problem: Problem, rng: np.random.Generator, progress: Progress) -> Solution:
        run = Evolution(self, problem)
        generations = evolve(run.founders(rng), run.assess, self.genetics, rng, run.chromosome.loci)
        best, history = follow(generations, self.genetics.generations, "training error", progress)
        return Solution(*run.decode(best), run.codes, history)


class Evolution:
    """One run's chromosome and fitness.

    Where inputs lie far from 0, a change to one weight shifts its neuron for every row alike, and nearly
    always does harm. And a random weight on a noisy input takes many generations to undo. So the genes act on
    inputs that are centred and scaled by their relevance, and the winner's first layer takes both in.
    """

    def __init__(self, settings: GeneticNetwork, problem: Problem) -> None:
        self._settings, self._problem = settings, problem
        self.codes = binary_codes(problem.labels)
        self.chromosome = Chromosome(
            problem.inputs.shape[1], settings.max_layers, settings.max_width, self.codes.shape[1]
        )
        rows = problem.folds[0].training
        inputs, classes = problem.inputs[rows], problem.classes[rows]
        self._centre = inputs.mean(axis=0) * settings.centred
        units = np.maximum(relevance(inputs, classes) ** settings.focus, _LEAST_FOCUS)
        self._units = (units / (np.std((inputs - inputs.mean(axis=0)) * units) or 1)).astype(np.float32)
        weights = np.bincount(classes)[classes] ** -float(settings.balance)
        self.examples = Examples.of((inputs - self._centre) * self._units, classes, self.codes, weights)
        self._errors = TrainingErrors(self.chromosome, self.examples)
        self._limited = problem.overrun(self.chromosome.largest) > 0
        self._held = settings.width_hold

    def founders(self, rng: np.random.Generator) -> Floats:
        settings, chromosome = self._settings, self.chromosome
        genes = chromosome.random(settings.genetics.population, rng, settings.later_range)
        genes[:, chromosome.layer_genes(0)] *= np.float32(settings.weight_range / settings.later_range)
        chromosome.vary_depth(genes, rng)
        if self._limited:
            chromosome.shrink(genes[-1])
            self._problem.require_fit(chromosome.shape(genes[-1]))
        return genes

    @cached_property
    def _widest(self) -> float:
        """The width gene of the widest single hidden layer that fits the budget."""
        most = self._settings.max_width
        fitting = (
            w for w in range(most, 0, -1) if not self._problem.overrun(self.chromosome.express(0, w)[0])
        )
        return (next(fitting) - 0.5) / most

    def assess(self, genes: Floats) -> Doubles:
        if self._held:
            self._held -= 1
            genes[:, self.chromosome.width_gene] = self._widest
        costs = self._errors(genes)
        for family in self.chromosome.families(genes) if self._limited else ():
            costs[family.members] += over_budget(self._problem, family.shape)
        return costs

    def decode(self, genes: Floats) -> tuple[Integers, Shape, Floats]:
        inputs, shape, network = self.chromosome.decode(genes)
        first = shape.layers(network)[0]
        first[:, :-1] *= self._units
        first[:, -1] -= first[:, :-1] @ self._centre
        return inputs, shape, network
