"""The default trainer: a GA over layers, width, inputs and weights, whose candidates gradient steps refine.

A chromosome carries one set of weights for each inner fold. Each set is refined on its fold's training side
and judged on the other, so that every recording has a say in the fitness and none judges weights that it
trained. The winner is then refined on all the rows.
"""

from typing import Annotated

import msgspec
import numpy as np
from msgspec import Meta

from bearingwatch.common.arrays import Doubles, Floats, Integers
from bearingwatch.common.progress import Progress
from bearingwatch.trainer.search.chromosome import SWITCH_ON, Chromosome
from bearingwatch.trainer.search.descent import Descent, descend
from bearingwatch.trainer.search.genetic import Genetics, evolve
from bearingwatch.trainer.search.losses import Examples, mean_squared_error
from bearingwatch.trainer.search.networks import Shape
from bearingwatch.trainer.search.problem import Problem, Solution
from bearingwatch.trainer.search.settings import Count, HiddenLayers, NotNegative, Positive, Width
from bearingwatch.trainer.search.trainers.base import Trainer, follow, over_budget

# Judging every candidate on more rows than this would take longer than training it.
_MAX_JUDGED_ROWS = 2048


class Hybrid(Trainer, frozen=True, kw_only=True, tag="hybrid"):
    max_layers: HiddenLayers = 3
    min_width: Width = 4
    max_width: Width = 20
    choose_inputs: bool = True
    thrift: NotNegative = 0.002
    """The error that a network may add in return for saving 1000 parameters."""
    healthy_weight: Positive = 1.0
    """How much `healthy` counts beside each other label. More means fewer false alarms and more misses."""
    first_epochs: Count = 6
    """Of the first generation. Each later child has `descent.epochs`."""
    final_epochs: Annotated[int, Meta(ge=1, le=1_000_000)] = 100
    descent: Descent = Descent(epochs=2, steps=20, anneal=True, weight_decay=1e-4, noise=0.1)
    genetics: Genetics = Genetics(
        population=16,
        generations=10,
        tournament_size=2,
        crossover="uniform",
        mutation_rate=0.7,
        mutation_step=0.05,
        structure_rate=0.15,
    )

    def __post_init__(self) -> None:
        if self.min_width > self.max_width:
            raise ValueError("min_width is above max_width")

    def solve(self, problem: Problem, rng: np.random.Generator, progress: Progress) -> Solution:
        search = _Search(self, problem, rng)
        generations = evolve(
            search.founders(), search.assess, self.genetics, rng, search.chromosome.structure
        )
        best, history = follow(generations, self.genetics.generations, "validation cost", progress)
        return Solution(*search.finish(best), history=history)


class _Search:
    """A chromosome here is one `Chromosome` for each fold, end to end. The first sets the structure."""

    def __init__(self, settings: Hybrid, problem: Problem, rng: np.random.Generator) -> None:
        self.settings, self.problem, self.rng = settings, problem, rng
        self.chromosome = Chromosome(
            problem.inputs.shape[1],
            settings.max_layers,
            settings.max_width,
            len(problem.labels),
            min_width=settings.min_width,
            output="linear",
            chooses_inputs=settings.choose_inputs and not problem.fixed_inputs,
        )
        self.descent = msgspec.structs.replace(settings.descent, epochs=settings.first_epochs)
        codes = problem.one_hot()
        self.training = [
            problem.examples(f.training, codes, self.balanced(f.training)) for f in problem.folds
        ]
        judged = [self.thinned(fold.held_out) for fold in problem.folds]
        weights = np.split(
            self.balanced(np.concatenate(judged)), np.cumsum([len(rows) for rows in judged])[:-1]
        )
        self.judged = [
            problem.examples(rows, codes, share) for rows, share in zip(judged, weights, strict=True)
        ]
        self.fold_shares = [float(share.sum()) for share in weights]

    def balanced(self, rows: Integers) -> Doubles:
        """A share for each row, such that every label counts alike however many rows it has."""
        classes = self.problem.classes[rows]
        worth = [self.settings.healthy_weight if label == "healthy" else 1 for label in self.problem.labels]
        weights = np.array(worth)[classes] / np.bincount(classes)[classes]
        return weights / weights.sum()

    def thinned(self, rows: Integers) -> Integers:
        classes = self.problem.classes[rows]
        most = max(1, _MAX_JUDGED_ROWS // len(self.problem.labels))
        by_label = [rows[classes == label] for label in np.unique(classes)]
        return np.concatenate([some[:: -(-len(some) // most)] for some in by_label])

    def founders(self) -> Floats:
        """Varied architectures on the same first weights, whose neurons still correspond when they cross."""
        chromosome, count = self.chromosome, self.settings.genetics.population
        genes = chromosome.random(count, self.rng)
        genes[:, chromosome.optional_layers] *= 2 * SWITCH_ON * self.rng.random((count, 1), dtype=np.float32)
        genes[:, chromosome.input_genes] += np.linspace(SWITCH_ON, -SWITCH_ON, count, dtype=np.float32)[
            :, None
        ]
        genes[0, chromosome.optional_layers], genes[0, chromosome.width_gene] = 0, 1
        if self.problem.overrun(chromosome.largest):
            self.fit_budget(genes)
        shape, positions = chromosome.express(
            (1 << len(chromosome.optional_layers)) - 1, chromosome.max_width
        )
        ancestor = shape.glorot(self.rng)
        for layer in shape.layers(ancestor)[
            1:-1
        ]:  # near the identity, so that switching it on breaks nothing
            layer *= np.float32(0.1)
            layer += np.eye(*layer.shape, dtype=np.float32)
        genes[:, positions] = ancestor
        return np.tile(genes, len(self.training))

    def fit_budget(self, genes: Floats) -> None:
        """Lower each founder's structure genes until it fits."""
        chromosome = self.chromosome
        smallest = genes[0].copy()
        chromosome.shrink(smallest)
        self.problem.require_fit(chromosome.shape(smallest))
        for founder in genes:
            founder[chromosome.structure] = founder[chromosome.structure].clip(0, 1)
            while self.problem.overrun(chromosome.shape(founder)):
                founder[chromosome.structure] *= np.float32(0.9)

    def assess(self, genes: Floats) -> Doubles:
        """Refine each chromosome in place, and return its error on held-out rows plus its price."""
        chromosome = self.chromosome
        costs = np.array([self.price(chromosome.shape(member[: chromosome.length])) for member in genes])
        for family in chromosome.families(genes, mixed_widths=True):
            present = chromosome.present(genes[family.members], family.shape)
            for fold, share in enumerate(self.fold_shares):
                places = family.members[:, None], family.positions + fold * chromosome.length
                inherited = genes[places]
                networks = descend(
                    family.shape,
                    inherited * present,
                    self.training[fold],
                    "cross-entropy",
                    self.descent,
                    self.rng,
                    free=present,
                ).networks
                genes[places] = np.where(present > 0, networks, inherited)
                errors = mean_squared_error(family.shape, networks, self.judged[fold], "cross-entropy")
                # Halved and summed over the outputs, a confident mistake costs 1, as in an error rate.
                costs[family.members] += share * errors * len(self.problem.labels) / 2
        self.descent = self.settings.descent
        return costs

    def price(self, shape: Shape) -> float:
        return self.settings.thrift * shape.parameters / 1000 + over_budget(self.problem, shape)

    def finish(self, genes: Floats) -> tuple[Integers, Shape, Floats]:
        inputs, shape, network = self.chromosome.decode(genes[: self.chromosome.length])
        rows = np.arange(len(self.problem.classes))
        examples = Examples.of(
            self.problem.inputs[:, inputs], self.problem.classes, self.problem.one_hot(), self.balanced(rows)
        )
        settings = msgspec.structs.replace(self.settings.descent, epochs=self.settings.final_epochs)
        return (
            inputs,
            shape,
            descend(shape, network[None], examples, "cross-entropy", settings, self.rng).networks[0],
        )
