"""What makes the first paper's GA work where the paper is silent."""

import numpy as np
import pytest
from msgspec.structs import replace

from bearingwatch.common.progress import SILENT
from bearingwatch.trainer.search.genetic import Genetics, evolve
from bearingwatch.trainer.search.losses import Examples, mean_squared_error
from bearingwatch.trainer.search.networks import as_signals, outputs_of
from bearingwatch.trainer.search.problem import Fold, Problem
from bearingwatch.trainer.search.relevance import relevance
from bearingwatch.trainer.search.trainers.genetic_network import Evolution, GeneticNetwork

QUICK = GeneticNetwork(genetics=replace(GeneticNetwork().genetics, generations=60))


@pytest.fixture
def rare():
    """One row in fifty is healthy, and 2.5 deviations from the rest in one input. All lie far from 0."""
    rng, classes = np.random.default_rng(0), (np.arange(500) >= 10).astype(int)
    inputs = rng.normal(size=(500, 4)) + 2.5 * classes[:, None] * [1, 0, 0, 0] + 30
    rows = np.arange(500)
    return Problem(inputs.astype(np.float32), classes, ("healthy", "inner"), (Fold(rows, rows),))


def healthy_recall(trainer, problem):
    found = trainer.solve(problem, np.random.default_rng(0), SILENT)
    outputs = outputs_of(found.shape, found.network[None], as_signals(problem.inputs[:10]))
    return (outputs > 0).mean()


def test_a_rare_label_is_learned_only_with_balance(rare):
    assert healthy_recall(QUICK, rare) >= 0.9
    assert healthy_recall(replace(QUICK, balance=0), rare) <= 0.6


def test_the_decoded_network_errs_on_plain_inputs_as_its_chromosome_did(rare):
    run = Evolution(replace(QUICK, balance=0, later_range=1, width_hold=0), rare)
    genes, plain = (
        run.founders(np.random.default_rng(0))[:20],
        Examples.of(rare.inputs, rare.classes, run.codes),
    )
    errors = [
        mean_squared_error(shape, network[None], plain)[0] for _, shape, network in map(run.decode, genes)
    ]
    assert errors == pytest.approx(run.assess(genes), rel=1e-3)


def test_the_width_is_held_and_then_free(rare):
    run, rng = Evolution(replace(QUICK, width_hold=2), rare), np.random.default_rng(0)
    widths = []
    for _ in range(3):
        genes = run.founders(rng)
        run.assess(genes)
        widths.append(set(run.chromosome.widths(genes).tolist()))
    assert widths[0] == widths[1] == {20} and len(widths[2]) > 10


def test_relevance_sees_a_label_of_two_clusters():
    rng, classes = np.random.default_rng(0), np.arange(2000) % 2
    either_side = classes * rng.choice([-5, 5], 2000) + rng.normal(size=2000)
    assert relevance(np.c_[either_side, rng.normal(size=2000), np.ones(2000)], classes) == pytest.approx(
        [1, 0, 0], abs=0.02
    )
    assert relevance(np.ones((4, 2)), classes[:4]).tolist() == [1, 1]


@pytest.mark.parametrize(("distinct", "kinds"), [(True, range(20, 21)), (False, range(1, 8))])
def test_copies_take_over_unless_members_must_be_distinct(distinct, kinds):
    rng, settings = np.random.default_rng(0), Genetics(population=20, generations=30, mutation_rate=0)
    genes = rng.normal(size=(20, 6)).astype(np.float32)
    *_, last = evolve(
        genes, lambda rows: (rows**2).sum(1, dtype=float), replace(settings, distinct=distinct), rng
    )
    assert len(set(last.costs)) in kinds


def test_the_step_cools_by_its_factor():
    steps = []

    def assess(genes):
        steps.append(genes.std())
        return np.full(len(genes), len(steps), float)  # no child survives

    settings = Genetics(generations=2, mutation_rate=1, gene_rate=0.1, cooling=9)
    list(evolve(np.zeros((100, 500), np.float32), assess, settings, np.random.default_rng(0)))
    assert steps[1] / steps[2] == pytest.approx(3, rel=0.05)
