"""The first paper's GA beside PyGAD's: the same population, generations, operators and fitness."""

import time
from collections.abc import Callable
from functools import partial

import numpy as np
import pygad

from bearingwatch.common.arrays import Floats
from bearingwatch.trainer.recipes.loading import load_recipe
from bearingwatch.trainer.scoring.text import markdown
from bearingwatch.trainer.search.genetic import Genetics, evolve
from bearingwatch.trainer.search.problem import Fold, Problem
from bearingwatch.trainer.search.threads import one_blas_thread
from bearingwatch.trainer.search.trainers.genetic_network import Evolution, GeneticNetwork

ROWS, INPUTS, LAYERS, WIDTH, OUTPUTS = 626, 16, 5, 20, 2
SEEDS = 3


def _synthetic_rows() -> tuple[Floats, np.ndarray]:
    """Four overlapping clouds in [-1, 1], as many rows as the paper trained on."""
    rng = np.random.default_rng(0)
    classes = np.arange(ROWS) % 4
    inputs = np.tanh(
        0.5 * rng.standard_normal((4, INPUTS))[classes] + 0.5 * rng.standard_normal((ROWS, INPUTS))
    )
    return inputs.astype(np.float32), classes


def _error_of_one(inputs: Floats, targets: Floats, genes: Floats) -> float:
    """The fitness as a PyGAD user would write it, with float32 products and only the neurons in use."""
    width = 1 + int(min(max(genes[-1] * WIDTH, 0), WIDTH - 1))
    signals, start = inputs, 0
    for layer in range(LAYERS + 1):
        sources, units = WIDTH if layer else INPUTS, WIDTH if layer < LAYERS else OUTPUTS
        used = width if layer < LAYERS else OUTPUTS
        weights = genes[start : start + units * sources].reshape(units, sources)[:used, : signals.shape[1]]
        start += units * sources + units + 1
        if layer in (0, LAYERS) or genes[start - 1] >= np.float32(0.3):
            signals = np.tanh(signals @ weights.T + genes[start - 1 - units :][:used])
    return float(np.mean((signals - targets) ** 2))


def _pygad(genes: Floats, error: Callable[[Floats], float], settings: Genetics, seed: int) -> Floats:
    # PyGAD mutates every child, so each gets fewer genes: a generation changes as many as ours does.
    mutated = round(settings.mutation_rate * settings.gene_rate * genes.shape[1])
    # Its steps are even and of one size, which is given the deviation of ours half-way through.
    reach = settings.mutation_step / settings.cooling**0.5 * 3**0.5
    search = pygad.GA(
        num_generations=settings.generations,
        num_parents_mating=settings.population,
        fitness_func=lambda _search, solution, _index: -error(np.asarray(solution, np.float32)),
        initial_population=genes,
        gene_type=np.float32,
        parent_selection_type="tournament",
        K_tournament=settings.tournament_size,
        crossover_type="two_points",
        crossover_probability=settings.crossover_rate,
        mutation_num_genes=mutated,
        random_mutation_min_val=-reach,
        random_mutation_max_val=reach,
        suppress_warnings=True,
        random_seed=seed,
    )
    search.run()
    return np.asarray(search.best_solution(search.last_generation_fitness)[0], np.float32)


def _ours(genes: Floats, evolution: Evolution, settings: Genetics, seed: int) -> Floats:
    rng = np.random.default_rng(seed)
    *_, population = evolve(genes, evolution.assess, settings, rng, evolution.chromosome.loci)
    return population.best


def run() -> str:
    trainer = load_recipe("peaks-ga").trainer
    assert isinstance(trainer, GeneticNetwork)
    inputs, classes = _synthetic_rows()
    everything = np.arange(ROWS)
    problem = Problem(inputs, classes, ("healthy", "inner", "ball", "outer"), (Fold(everything, everything),))
    names = "bearingwatch", f"PyGAD {pygad.__version__}"
    seconds, errors = np.empty((2, 2, SEEDS))
    with one_blas_thread():
        for seed in range(SEEDS):
            evolution = Evolution(trainer, problem)
            examples = evolution.examples
            error = partial(_error_of_one, examples.signals[:-1].T.copy(), examples.targets.T.copy())
            genes = evolution.founders(np.random.default_rng(seed))
            # Assessing gives the founders their full width, so both searches start from wide networks.
            costs = Evolution(trainer, problem).assess(genes)
            np.testing.assert_allclose(costs, list(map(error, genes)), 1e-3)
            searches = partial(_ours, evolution=evolution), partial(_pygad, error=error)
            for number, search in enumerate(searches):
                started = time.process_time()
                best = search(genes.copy(), settings=trainer.genetics, seed=seed)
                seconds[number, seed], errors[number, seed] = time.process_time() - started, error(best)
    means = seconds.mean(axis=1)
    rows = [
        [name, f"{means[number]:.2f}", f"{means[number] / means[0]:.1f}", f"{errors[number].mean():.4f}"]
        for number, name in enumerate(names)
    ]
    return markdown([[f"GA, mean of {SEEDS} seeds", "Processor seconds", "Ratio", "Final error"], *rows])
