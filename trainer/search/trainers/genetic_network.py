"""The first paper's GA network: evolution alone finds the depth, the width and the weights."""

import numpy as np

from bearingwatch.common.arrays import Doubles, Floats
from bearingwatch.common.progress import Progress
from bearingwatch.trainer.search.chromosome import Chromosome
from bearingwatch.trainer.search.genetic import Genetics, evolve
from bearingwatch.trainer.search.losses import Examples, mean_squared_error
from bearingwatch.trainer.search.problem import Problem, Solution
from bearingwatch.trainer.search.settings import HiddenLayers, Positive, Width
from bearingwatch.trainer.search.trainers.base import Trainer, binary_codes, follow, over_budget

_REMEMBERED_BYTES = 32 << 20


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
    genetics: Genetics = Genetics()

    def solve(self, problem: Problem, rng: np.random.Generator, progress: Progress) -> Solution:
        codes = binary_codes(problem.labels)
        chromosome = Chromosome(problem.inputs.shape[1], self.max_layers, self.max_width, codes.shape[1])
        genes = chromosome.random(self.genetics.population, rng, self.weight_range)
        if limited := problem.overrun(chromosome.largest) > 0:
            chromosome.shrink(genes[-1])
            problem.require_fit(chromosome.shape(genes[-1]))
        errors = TrainingErrors(chromosome, problem.examples(problem.folds[0].training, codes))

        def assess(children: Floats) -> Doubles:
            costs = errors(children)
            for family in chromosome.families(children) if limited else ():
                costs[family.members] += over_budget(problem, family.shape)
            return costs

        generations = evolve(genes, assess, self.genetics, rng, chromosome.structure)
        best, history = follow(generations, self.genetics.generations, "training error", progress)
        return Solution(*chromosome.decode(best), codes, history)
