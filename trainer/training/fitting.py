"""One recipe and one set of training windows in, one Model out. It sees nothing that was held out."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import msgspec
import numpy as np

from bearingwatch.common.parallel import starmap
from bearingwatch.common.progress import SILENT, Progress
from bearingwatch.runtime.model.model import Model
from bearingwatch.runtime.model.network import Layer, Network
from bearingwatch.trainer.recipes.recipe import Recipe
from bearingwatch.trainer.search.networks import Shape
from bearingwatch.trainer.search.problem import Candidate, Curve, Fold, Problem, Solution
from bearingwatch.trainer.search.threads import one_blas_thread
from bearingwatch.trainer.training.corpus import Corpus
from bearingwatch.trainer.training.guards import fit_gate, fit_health, fit_novelty, fit_sensor, fit_speed
from bearingwatch.trainer.training.inputs import (
    fit_scaling,
    narrowed,
    select_features,
    ties_of,
    without_doubtful,
)
from bearingwatch.trainer.training.relief import fit_relief
from bearingwatch.trainer.training.sharing import is_shared, one_channel, spread_network, spread_scaling
from bearingwatch.trainer.training.splits import inner_folds

Budget = Callable[[Model], float]
"""How far a model is over its memory budget, as a share of that budget. 0 or less means that it fits."""


# Novelty boxes give way to a tight budget until a network with this many inputs and neurons has room.
_MODEST_NETWORK = 16, 6


@dataclass(frozen=True)
class Fitted:
    model: Model
    history: tuple[Curve, ...]
    seconds: float
    """Of processor time."""
    candidates: tuple[Candidate, ...]


def fit(corpus: Corpus, recipe: Recipe, seed: int, budget: Budget | None, progress: Progress) -> Fitted:
    with one_blas_thread():
        started = time.thread_time()
        corpus, rng = corpus.valid(), np.random.default_rng(seed)
        folds = inner_folds(corpus, recipe.validation.by, recipe.validation.folds, rng)
        draft = _Draft(corpus, recipe, folds, budget)
        if draft.seen is not corpus:
            corpus = draft.seen
            folds = inner_folds(corpus, recipe.validation.by, recipe.validation.folds, rng)
        inputs = draft.scaling.apply(corpus.windows.features)
        problem = Problem(
            inputs,
            corpus.classes(),
            draft.labels,
            folds,
            cache(draft.overrun),
            draft.scaling.by_row,
            ties=ties_of(corpus, np.array(draft.scaling.inputs)),
            also=corpus.second_classes(),
        )
        solution = recipe.trainer.solve(problem, rng, progress)
        seconds = time.thread_time() - started
        return Fitted(draft.completed(solution), solution.history, seconds, solution.candidates)


class _Draft:
    """All of a model but its network."""

    def __init__(self, corpus: Corpus, recipe: Recipe, folds: Sequence[Fold], budget: Budget | None) -> None:
        self._corpus, self._alarm, self._budget = corpus, recipe.alarm, budget
        self.labels = corpus.labels
        self.shared = is_shared(corpus.stages, corpus.channels, self.labels, recipe)
        self.seen = without_doubtful(
            one_channel(corpus) if self.shared else corpus, recipe.unknown.least_line
        )
        """What the network is trained on."""
        selected = select_features(self.seen, recipe.selection)
        self.scaling = fit_scaling(self.seen.windows.features, selected, recipe.scaling)
        self._speed = fit_speed(corpus, recipe.speed_margin)
        orders = {entry.orders for entry in corpus.present()}
        self._orders = orders.pop() if self._speed and len(orders) == 1 else None
        self._sensor, self._health = fit_sensor(corpus), fit_health(corpus, recipe.unknown.loudness_margin)
        unknown = recipe.unknown
        self._gate, self._relief = fit_gate(corpus, unknown), fit_relief(corpus)
        self._novelty = fit_novelty(corpus, folds, unknown)
        inputs, width = _MODEST_NETWORK
        modest = Shape((min(inputs, len(selected)), width, len(self.labels)))
        while self._novelty and unknown.boxes > 1 and self.overrun(modest):
            unknown = msgspec.structs.replace(unknown, boxes=unknown.boxes // 2)
            self._novelty = fit_novelty(corpus, folds, unknown)

    def overrun(self, shape: Shape) -> float:
        return (
            max(self._budget(self.completed(_stand_in(shape, len(self.labels)))), 0.0)
            if self._budget
            else 0.0
        )

    def completed(self, solution: Solution) -> Model:
        corpus, scaling, network = self._corpus, narrowed(self.scaling, solution.inputs), network_of(solution)
        if self.shared:
            scaling = spread_scaling(scaling, corpus.channels, self.seen.windows.features.shape[1])
            network = spread_network(network, corpus.channels)
        return Model(
            labels=self.labels,
            sample_rate=corpus.sample_rate,
            window=corpus.window,
            channels=corpus.channels,
            units=corpus.units,
            orders=self._orders,
            speed=self._speed,
            stages=corpus.stages,
            sensor=self._sensor,
            health=self._health,
            alarm=self._alarm,
            scaling=scaling,
            network=network,
            codes=None if solution.codes is None else tuple(map(tuple, solution.codes.astype(int).tolist())),
            novelty=self._novelty,
            gate=self._gate,
            relief=self._relief,
        )


def network_of(solution: Solution) -> Network:
    layers = zip(solution.shape.layers(solution.network), solution.shape.activations, strict=True)
    return Network(tuple(Layer(layer[:, :-1].copy(), layer[:, -1].copy(), name) for layer, name in layers))


def _stand_in(shape: Shape, labels: int) -> Solution:
    """A network of this shape, whose weights don't matter to its size."""
    codes = None if shape.sizes[-1] == labels else np.ones((labels, shape.sizes[-1]), np.float32)
    return Solution(np.arange(shape.sizes[0]), shape, np.ones(shape.parameters, np.float32), codes)


class _Titled(Progress):
    def __init__(self, title: str, progress: Progress) -> None:
        self._title, self._progress = title, progress

    def step(self, task: str, done: int, total: int, detail: str = "") -> None:
        self._progress.step(f"{task} ({self._title})", done, total, detail)


def fit_each(
    parts: Sequence[tuple[str, Corpus]],
    recipe: Recipe,
    seed: int,
    budget: Budget | None,
    jobs: int,
    progress: Progress,
) -> Iterator[Fitted]:
    """A model for each titled corpus. Workers can't report generations, so then models are counted."""
    shared_out = jobs != 1 and len(parts) > 1
    calls = [
        (corpus, recipe, seed, budget, SILENT if shared_out else _Titled(title, progress))
        for title, corpus in parts
    ]
    for done, fitted in enumerate(starmap(fit, calls, jobs), start=1):
        if shared_out:
            progress.step("Training models", done, len(parts))
        yield fitted
