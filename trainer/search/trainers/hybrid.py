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
from bearingwatch.trainer.search import expense
from bearingwatch.trainer.search.chromosome import SWITCH_ON, Chromosome
from bearingwatch.trainer.search.descent import Descent, descend
from bearingwatch.trainer.search.genetic import Genetics, evolve
from bearingwatch.trainer.search.networks import Shape
from bearingwatch.trainer.search.problem import Candidate, Problem, Solution
from bearingwatch.trainer.search.settings import Count, HiddenLayers, NotNegative, Positive, Share, Width
from bearingwatch.trainer.search.tasks import task_of
from bearingwatch.trainer.search.trainers.base import Trainer, follow, over_budget

# Judging every candidate on more rows than this would take longer than training it.
_MAX_JUDGED_ROWS = 2048
# With more labels, the price and the pruning fall twice over: each label needs parameters of its own, and
# one label's loss shows less in the mean error.
_USUAL_LABELS = 5


class Hybrid(Trainer, frozen=True, kw_only=True, tag="hybrid"):
    max_layers: HiddenLayers = 3
    min_width: Width = 4
    max_width: Width = 20
    choose_inputs: bool = True
    monotone: bool = True
    """Whether an input that is evidence of a fault may only speak for that fault."""
    thrift: NotNegative = 0.015
    """The error that a network may add in return for saving what 1000 parameters cost in C."""
    cycles_share: Share = 0.5
    """How much of that cost is counted in modelled cycles. The rest is counted in flash."""
    pruning: Share = 0.4
    """A child loses up to this share of its inputs and neurons, the least used first."""
    healthy_weight: Positive = 1.0
    """How much `healthy` counts beside each other label. More means fewer false alarms and more misses."""
    first_epochs: Count = 6
    """Of the first generation. Each later child has `descent.epochs`."""
    final_epochs: Annotated[int, Meta(ge=1, le=1_000_000)] = 100
    descent: Descent = Descent(epochs=2, steps=20, anneal=True, weight_decay=1e-4, noise=0.1)
    genetics: Genetics = Genetics(
        population=16,
        generations=14,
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
        search = Search(self, problem, rng)
        generations = evolve(search.founders(), search.assess, self.genetics, rng, search.chromosome.loci)
        best, history = follow(generations, self.genetics.generations, "validation cost", progress)
        return Solution(*search.finish(best), history=history, candidates=search.candidates(best))


class Search:
    """A chromosome here is one `Chromosome` for each fold, end to end. The first sets the structure."""

    def __init__(self, settings: Hybrid, problem: Problem, rng: np.random.Generator) -> None:
        self.settings, self.problem, self.rng = settings, problem, rng
        self.task = task = task_of(problem, settings.healthy_weight, monotone=settings.monotone)
        self.chromosome = Chromosome(
            problem.inputs.shape[1],
            settings.max_layers,
            max(settings.max_width, task.least_width),
            task.outputs,
            min_width=max(settings.min_width, task.least_width),
            output="linear",
            chooses_inputs=settings.choose_inputs and not problem.fixed_inputs,
        )
        self._founded = False
        self._boldness = min(1, _USUAL_LABELS / len(problem.labels)) ** 2
        self._least_errors: dict[Shape, float] = {}
        self.training = [task.examples(fold.training) for fold in problem.folds]
        judged = [task.thinned(fold.held_out, _MAX_JUDGED_ROWS) for fold in problem.folds]
        weights = np.split(
            task.balanced(np.concatenate(judged)), np.cumsum([len(rows) for rows in judged])[:-1]
        )
        self.judged = [task.examples(rows, share) for rows, share in zip(judged, weights, strict=True)]
        for examples in self.judged:  # so that a narrow margin counts, even where no row is wrong
            examples.signals[:-1] += settings.descent.noise * rng.standard_normal(examples.signals[:-1].shape)
        self.fold_shares = [float(share.sum()) for share in weights]

    def founders(self) -> Floats:
        """Varied architectures on the same first weights, whose neurons still correspond when they cross."""
        chromosome, count = self.chromosome, self.settings.genetics.population
        genes = chromosome.random(count, self.rng)
        chromosome.vary_depth(genes, self.rng)
        leanings = np.linspace(SWITCH_ON, -SWITCH_ON, count, dtype=np.float32)
        genes[:, chromosome.input_genes] += leanings[:, None]
        genes[0, chromosome.optional_layers], genes[0, chromosome.width_gene] = 0, 1
        if self.problem.overrun(self.task.shipped(chromosome.largest)):
            self.fit_budget(genes)
        shape, positions = chromosome.express(
            (1 << len(chromosome.optional_layers)) - 1, chromosome.max_width
        )
        ancestor = shape.glorot(self.rng)
        # An optional layer is near the identity, so that switching it on breaks nothing.
        for layer in shape.layers(ancestor)[1:-1]:
            layer *= np.float32(0.1)
            layer += np.eye(*layer.shape, dtype=np.float32)
        genes[:, positions] = self.task.bounds(shape).reflected(ancestor)
        return np.tile(genes, len(self.training))

    def shape(self, genes: Floats) -> Shape:
        """Of the network that one chromosome would put in the model."""
        return self.task.shipped(self.chromosome.shape(genes[: self.chromosome.length]))

    def fit_budget(self, genes: Floats) -> None:
        """Lower each founder's structure genes until it fits."""
        chromosome = self.chromosome
        smallest = genes[0].copy()
        chromosome.shrink(smallest)
        self.problem.require_fit(self.shape(smallest))
        for founder in genes:
            founder[chromosome.structure] = founder[chromosome.structure].clip(0, 1)
            while self.problem.overrun(self.shape(founder)):
                founder[chromosome.structure] *= np.float32(0.9)

    def assess(self, genes: Floats) -> Doubles:
        """Prune children and refine each chromosome, in place. Returns the held-out errors plus prices."""
        descent = self.settings.descent
        if self._founded:
            for member in genes:
                self.prune(member.reshape(-1, self.chromosome.length))
        else:
            descent, self._founded = msgspec.structs.replace(descent, epochs=self.settings.first_epochs), True
        return self.priced(genes, self.refine(genes, descent))

    def prune(self, copies: Floats) -> None:
        """Switch off some of one chromosome's inputs, the least used first, and some neurons.

        Blind mutation seldom finds an input that can go. `copies` is (folds, genes).
        """
        chromosome, first = self.chromosome, copies[:1]
        width, used = int(chromosome.widths(first)[0]), np.flatnonzero(chromosome.inputs(first)[0])
        shares = self.settings.pruning * self._boldness * self.rng.random(2) ** 2
        inputs, neurons = (shares * (len(used), width) + self.rng.random(2)).astype(int)
        if len(chromosome.input_genes):
            use = np.square(copies[:, chromosome.layer_genes(0)[:width, used]]).sum(axis=(0, 1))
            first[0, chromosome.input_genes[used[np.argsort(use)[:-1][:inputs]]]] = 0
        chromosome.set_width(first, width - neurons)

    def refine(self, genes: Floats, descent: Descent) -> Doubles:
        """Train each fold's weights in place, and return each chromosome's error on the held-out rows."""
        chromosome, task, errors = self.chromosome, self.task, np.zeros(len(genes))
        for family in chromosome.families(genes, mixed_widths=True):
            shape, present = family.shape, chromosome.present(genes[family.members], family.shape)
            bounds = task.bounds(shape).only(present)
            for fold, share in enumerate(self.fold_shares):
                places = family.members[:, None], family.positions + fold * chromosome.length
                inherited, rows = genes[places], self.training[fold]
                networks = descend(
                    shape, inherited, rows, task.loss, descent, self.rng, bounds=bounds
                ).networks
                genes[places] = np.where(present, networks, inherited)
                errors[family.members] += share * task.errors(shape, networks, self.judged[fold])
        return errors

    def priced(self, genes: Floats, errors: Doubles) -> Doubles:
        settings, costs = self.settings, errors.copy()
        thrift = settings.thrift * self._boldness
        for number, shape in enumerate(map(self.shape, genes)):
            costs[number] += thrift * expense.in_parameters(shape, settings.cycles_share) / 1000
            if penalty := over_budget(self.problem, shape):
                costs[number] += penalty
            else:
                self._least_errors[shape] = min(errors[number], self._least_errors.get(shape, np.inf))
        return costs

    def candidates(self, winner: Floats) -> tuple[Candidate, ...]:
        """The best network of each shape that was tried and fits the budget."""
        chosen = self.shape(winner)
        return tuple(
            Candidate(shape.sizes, float(error), expense.cycles(shape), expense.flash(shape), shape == chosen)
            for shape, error in self._least_errors.items()
        )

    def finish(self, genes: Floats) -> tuple[Integers, Shape, Floats]:
        inputs, shape, network = self.chromosome.decode(genes[: self.chromosome.length])
        examples = self.task.examples(np.arange(len(self.problem.classes)), inputs=inputs)
        settings = msgspec.structs.replace(self.settings.descent, epochs=self.settings.final_epochs)
        bounds = self.task.bounds(shape, inputs)
        trained = descend(shape, network[None], examples, self.task.loss, settings, self.rng, bounds=bounds)
        return inputs, self.task.shipped(shape), self.task.completed(shape, trained.networks[0])
