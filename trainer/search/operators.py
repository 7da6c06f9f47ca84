"""The genetic algorithm's interchangeable operators. Each works on a population; lower cost is fitter."""

import numpy as np

from bearingwatch.common.arrays import Doubles, Floats, Integers

Generator = np.random.Generator


def fitness_of(costs: Doubles) -> Doubles:
    return 1 / np.maximum(costs, 1e-30)


def tournament(costs: Doubles, count: int, size: int, rng: Generator) -> Integers:
    entrants = rng.integers(len(costs), size=(count, size))
    return entrants[np.arange(count), costs[entrants].argmin(axis=1)]


def roulette(costs: Doubles, count: int, size: int, rng: Generator) -> Integers:
    fitness = fitness_of(costs)
    return rng.choice(len(costs), size=count, p=fitness / fitness.sum())


def adaptive_rates(rate: float, fitness: Doubles, population_fitness: Doubles) -> Doubles:
    """Srinivas and Patnaik's rule: whole below the mean fitness, falling from there to 0 at the best."""
    best, mean = population_fitness.max(), population_fitness.mean()
    if best <= mean * (1 + 1e-12):  # a population of equals must still be able to move
        return np.full(len(fitness), rate)
    return rate * np.minimum((best - fitness) / (best - mean), 1)


def _swap_runs(first: Floats, second: Floats, starts: Integers, ends: Integers) -> None:
    # Slices move only the genes between the cuts, which is several times quicker than a mask over all.
    for one, other, start, end in zip(first, second, starts.tolist(), ends.tolist(), strict=True):
        one[start:end], other[start:end] = other[start:end], one[start:end].copy()


def one_point(first: Floats, second: Floats, rng: Generator, cuts: Integers) -> None:
    """Like every crossover, it turns the parents (pairs, genes) into their children in place.

    `cuts` lists the genes before which a cut may fall.
    """
    pairs, length = first.shape
    _swap_runs(first, second, cuts[rng.integers(len(cuts), size=pairs)], np.full(pairs, length))


def two_point(first: Floats, second: Floats, rng: Generator, cuts: Integers) -> None:
    one, other = cuts[rng.integers(len(cuts), size=(2, len(first)))]
    _swap_runs(first, second, np.minimum(one, other), np.maximum(one, other))


def uniform(first: Floats, second: Floats, rng: Generator, cuts: Integers) -> None:
    swapped = rng.integers(2, size=first.shape, dtype=bool)
    first[:], second[:] = np.where(swapped, second, first), np.where(swapped, first, second)


def blend(first: Floats, second: Floats, rng: Generator, cuts: Integers) -> None:
    shift = rng.random((len(first), 1), dtype=np.float32) * (second - first)
    first += shift
    second -= shift


def gaussian(genes: Floats, step: float, rng: Generator) -> Floats:
    return genes + np.float32(step) * rng.standard_normal(genes.shape, dtype=np.float32)


def reset(genes: Floats, step: float, rng: Generator) -> Floats:
    return rng.uniform(-step, step, genes.shape).astype(np.float32)


SELECTIONS = {"tournament": tournament, "roulette": roulette}
CROSSOVERS = {"one-point": one_point, "two-point": two_point, "uniform": uniform, "blend": blend}
MUTATIONS = {"gaussian": gaussian, "reset": reset}
