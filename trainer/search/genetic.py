"""The genetic algorithm. It knows nothing of networks: a chromosome is a row of float32 genes."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from bearingwatch.common.arrays import Doubles, Flags, Floats, Integers
from bearingwatch.trainer.search import operators
from bearingwatch.trainer.search.settings import Count, NotNegative, Settings, Share

Assess = Callable[[Floats], Doubles]
"""The cost of each chromosome in (count, genes). Improvements made in place are inherited."""


class Genetics(Settings, frozen=True, kw_only=True):
    population: Annotated[int, Meta(ge=2, le=10_000)] = 100
    generations: Count = 1000
    selection: Literal["tournament", "roulette"] = "tournament"
    tournament_size: Annotated[int, Meta(ge=1, le=100)] = 3
    crossover: Literal["one-point", "two-point", "uniform", "blend"] = "two-point"
    crossover_rate: Share = 0.7
    mutation: Literal["gaussian", "reset"] = "gaussian"
    mutation_rate: Share = 0.3
    """The share of chromosomes that mutate."""
    gene_rate: Share = 0.03
    """The share of a mutant's genes that change."""
    mutation_step: NotNegative = 0.2
    """The standard deviation of a `gaussian` step, or the bound of a `reset` gene."""
    cooling: Annotated[float, Meta(ge=1, le=1e6)] = 1.0
    """The step shrinks steadily by this factor from the first generation to the last."""
    structure_rate: Share = 0.0
    """A mutant also draws each gene for a layer, the width or an input afresh with this chance."""
    adaptive: bool = False
    """Lower both rates for chromosomes fitter than the mean."""
    replacement: Literal["best", "generational"] = "best"
    """The best of parents and children survive, or the children do, with the best parent."""
    distinct: bool = False
    """Under `best`, a child that costs exactly what another does is taken for its copy, and dies first."""
    patience: Count = 0
    """Stop after this many generations without a better chromosome. 0 never stops."""


@dataclass(frozen=True)
class Population:
    """Each generation changes it in place."""

    genes: Floats
    costs: Doubles

    @property
    def best(self) -> Floats:
        return self.genes[self.costs.argmin()]


@dataclass(frozen=True)
class Loci:
    """The places on a chromosome that the operators treat apart."""

    structure: Integers
    """The genes that are not weights."""
    cuts: Integers
    """The genes before which crossover may cut."""


def _chosen(
    rate: float, costs: Doubles, among: Population, adaptive: bool, rng: np.random.Generator
) -> Flags:
    if not adaptive:
        return rng.random(len(costs)) < rate
    rates = operators.adaptive_rates(rate, operators.fitness_of(costs), operators.fitness_of(among.costs))
    return rng.random(len(costs)) < rates


def _mutate(
    children: Floats,
    mutants: Integers,
    structure: Integers,
    step: float,
    settings: Genetics,
    rng: np.random.Generator,
) -> None:
    length = children.shape[1]
    count = max(1, round(settings.gene_rate * length)) if settings.gene_rate else 0
    places = mutants[:, None], rng.integers(length, size=(len(mutants), count))
    children[places] = operators.MUTATIONS[settings.mutation](children[places], step, rng)
    if settings.structure_rate:
        rows, columns = np.nonzero(rng.random((len(mutants), len(structure))) < settings.structure_rate)
        children[mutants[rows], structure[columns]] = rng.random(len(rows), dtype=np.float32)


def _breed(
    population: Population, loci: Loci, step: float, settings: Genetics, rng: np.random.Generator
) -> tuple[Floats, Integers]:
    """The children that differ from their parents, and the parents that would pass on unchanged."""
    size = len(population.costs)
    pool = operators.SELECTIONS[settings.selection](population.costs, size, settings.tournament_size, rng)
    costs = population.costs[pool]
    pairs = np.arange(0, size - 1, 2)
    fitter = np.minimum(costs[pairs], costs[pairs + 1])
    pairs = pairs[_chosen(settings.crossover_rate, fitter, population, settings.adaptive, rng)]
    mutates = _chosen(settings.mutation_rate, costs, population, settings.adaptive, rng)
    alone = np.ones(size, dtype=bool)
    alone[pairs] = alone[pairs + 1] = False
    changed = np.concatenate([pairs, pairs + 1, np.flatnonzero(alone & mutates)])
    children = population.genes[pool[changed]]
    operators.CROSSOVERS[settings.crossover](
        children[: len(pairs)], children[len(pairs) : 2 * len(pairs)], rng, loci.cuts
    )
    _mutate(children, np.flatnonzero(mutates[changed]), loci.structure, step, settings, rng)
    return children, pool[alone & ~mutates]


def _best_replace_worst(population: Population, children: Floats, costs: Doubles, distinct: bool) -> None:
    size, all_costs = len(population.costs), np.concatenate([population.costs, costs])
    order = np.argsort(all_costs, kind="stable")
    if distinct:
        ranked = all_costs[order]
        repeats = np.concatenate([[False], ranked[1:] == ranked[:-1]])
        order = np.concatenate([order[~repeats], order[repeats]])
    winners, losers = order[:size], order[size:]
    entering, leaving = winners[winners >= size] - size, losers[losers < size]
    population.genes[leaving], population.costs[leaving] = children[entering], costs[entering]


def _replace_generation(population: Population, children: Floats, costs: Doubles, copied: Integers) -> None:
    elite = population.best.copy(), population.costs.min()
    population.genes[:] = np.concatenate([children, population.genes[copied]])
    population.costs[:] = np.concatenate([costs, population.costs[copied]])
    worst = population.costs.argmax()
    population.genes[worst], population.costs[worst] = elite


def evolve(
    genes: Floats,
    assess: Assess,
    settings: Genetics,
    rng: np.random.Generator,
    loci: Loci | None = None,
) -> Iterator[Population]:
    """Yield the first population and each generation."""
    loci = loci or Loci(np.empty(0, np.intp), np.arange(1, genes.shape[1]))
    genes = genes.copy()
    population = Population(genes, assess(genes))
    yield population
    stalled = 0
    for generation in range(settings.generations):
        best = population.costs.min()
        step = settings.mutation_step / settings.cooling ** (generation / settings.generations)
        children, copied = _breed(population, loci, step, settings, rng)
        costs = assess(children) if len(children) else np.empty(0)
        if settings.replacement == "best":
            _best_replace_worst(population, children, costs, settings.distinct)
        else:
            _replace_generation(population, children, costs, copied)
        yield population
        stalled = 0 if population.costs.min() < best else stalled + 1
        if settings.patience and stalled >= settings.patience:
            return
