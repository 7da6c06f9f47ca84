"""What the trainers share."""

from collections.abc import Iterable

import numpy as np

from bearingwatch.common.arrays import Floats
from bearingwatch.common.progress import Progress
from bearingwatch.trainer.search.genetic import Population
from bearingwatch.trainer.search.networks import Shape
from bearingwatch.trainer.search.problem import Curve, Problem, Solution
from bearingwatch.trainer.search.settings import Settings

# The first paper's Table 3 counts through the classes in this order.
_CODE_ORDER = ("healthy", "inner", "ball", "outer")


class Trainer(Settings, frozen=True, kw_only=True, tag_field="method"):
    def solve(self, problem: Problem, rng: np.random.Generator, progress: Progress) -> Solution:
        raise NotImplementedError


def binary_codes(labels: tuple[str, ...]) -> Floats:
    """(labels, outputs) of +-1, with as few outputs as tell the labels apart."""
    ordered = [label for label in _CODE_ORDER if label in labels]
    ordered += [label for label in labels if label not in _CODE_ORDER]
    numbers = np.array([ordered.index(label) for label in labels])
    bits = numbers[:, None] >> np.arange((len(labels) - 1).bit_length()) & 1
    return (1 - 2 * bits).astype(np.float32)


def follow(
    generations: Iterable[Population], total: int, cost: str, progress: Progress
) -> tuple[Floats, tuple[Curve, Curve]]:
    """Run an evolution to its end. Returns the best chromosome and how the `cost` fell."""
    best, median = [], []
    for done, population in enumerate(generations):
        costs = np.sort(population.costs)
        best.append(float(costs[0]))
        median.append(float(costs[len(costs) // 2]))
        progress.step("Evolving", done, total, f"{cost} {best[-1]:.4f}")
    progress.step("Evolving", total, total, f"{cost} {best[-1]:.4f}")
    curves = (
        Curve(f"best {cost}", "generation", tuple(best)),
        Curve(f"median {cost}", "generation", tuple(median)),
    )
    return population.best, curves


def over_budget(problem: Problem, shape: Shape) -> float:
    """For a network that doesn't fit, a cost above any error, and higher the further off it is."""
    excess = problem.overrun(shape)
    return 10 + excess if excess else 0.0
