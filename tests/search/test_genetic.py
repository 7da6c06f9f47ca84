from itertools import product

import numpy as np
import pytest

from bearingwatch.trainer.search import operators
from bearingwatch.trainer.search.chromosome import Chromosome
from bearingwatch.trainer.search.genetic import Genetics, evolve
from bearingwatch.trainer.search.losses import Examples, mean_squared_error
from bearingwatch.trainer.search.networks import Pass, as_signals
from bearingwatch.trainer.search.trainers.genetic_network import TrainingErrors


def sphere(genes):
    return (genes.astype(float) ** 2).sum(axis=1)


def test_chromosome_lengths_are_the_papers():
    assert Chromosome(inputs=16, hidden_layers=5, width=20, outputs=2).length == 2069
    assert Chromosome(inputs=2, hidden_layers=2, width=2, outputs=1).length == 19


def test_the_papers_example_decodes_gene_by_gene():
    chromosome = Chromosome(2, 2, 2, 1)
    genes = np.arange(19, dtype=np.float32)
    # The first and last layers are on whatever their genes say; the middle one is on from 0.3.
    genes[[6, 13, 17, 18]] = 0, 0.3, 0, 1
    _, shape, network = chromosome.decode(genes)
    assert shape.sizes == (2, 2, 2, 1)
    assert network.tolist() == [0, 1, 4, 2, 3, 5, 7, 8, 11, 9, 10, 12, 14, 15, 16]
    genes[[13, 18]] = 0.29, 0.4
    _, shape, network = chromosome.decode(genes)
    assert shape.sizes == (2, 1, 1)
    assert network.tolist() == [0, 1, 4, 14, 16]


def test_a_masked_family_computes_what_each_decoded_network_does():
    rng = np.random.default_rng(0)
    chromosome = Chromosome(6, 3, 7, 2, chooses_inputs=True)
    genes, inputs = chromosome.random(20, rng), rng.normal(size=(5, 6)).astype(np.float32)
    for family in chromosome.families(genes, mixed_widths=True):
        members = genes[family.members]
        networks = members[:, family.positions] * chromosome.present(members, family.shape)
        together = Pass(family.shape, networks, 5).forward(as_signals(inputs))
        for member, outputs in zip(members, together, strict=True):
            kept, shape, network = chromosome.decode(member)
            alone = Pass(shape, network[None], 5).forward(as_signals(inputs[:, kept]))
            np.testing.assert_allclose(outputs, alone[0], atol=1e-5)


def test_remembered_errors_are_each_chromosomes_own():
    rng = np.random.default_rng(1)
    chromosome = Chromosome(4, 3, 5, 2)
    examples = Examples.of(rng.normal(size=(30, 4)), rng.integers(2, size=30), np.eye(2))
    genes, errors = chromosome.random(12, rng), TrainingErrors(chromosome, examples)
    decoded = map(chromosome.decode, genes)
    expected = np.array(
        [mean_squared_error(shape, network[None], examples)[0] for _, shape, network in decoded]
    )
    for order in (np.arange(6), rng.integers(12, size=30)):
        np.testing.assert_allclose(errors(genes[order]), expected[order], rtol=1e-5)


def test_adaptive_rates_on_a_case_worked_by_hand():
    # The mean is 4 and the best 10, so 7 is half-way: (10 - 7) / (10 - 4).
    population = np.array([1.0, 1.0, 1.0, 4.0, 7.0, 10.0])
    assert operators.adaptive_rates(0.6, population, population) == pytest.approx(
        [0.6, 0.6, 0.6, 0.6, 0.3, 0]
    )
    assert operators.adaptive_rates(0.01, np.array([8.5]), population) == pytest.approx([0.0025])
    assert operators.adaptive_rates(0.6, np.ones(2), np.ones(5)) == pytest.approx([0.6, 0.6])


def test_selection_frequencies():
    rng, costs = np.random.default_rng(0), np.array([1.0, 2.0, 4.0])
    spun = np.bincount(operators.roulette(costs, 20_000, 0, rng)) / 20_000
    assert spun == pytest.approx([4 / 7, 2 / 7, 1 / 7], abs=0.015)
    won = np.bincount(operators.tournament(costs, 20_000, 2, rng)) / 20_000
    assert won == pytest.approx([5 / 9, 3 / 9, 1 / 9], abs=0.015)


@pytest.mark.parametrize(("name", "changes"), [("one-point", {1}), ("two-point", {0, 2})])
def test_crossover_swaps_one_run(name, changes):
    first, second = np.zeros((200, 30), np.float32), np.ones((200, 30), np.float32)
    operators.CROSSOVERS[name](first, second, np.random.default_rng(0), np.arange(1, 30))
    assert (first + second == 1).all()
    assert set(np.count_nonzero(np.diff(first), axis=1)) == changes


def test_mutation_changes_three_percent_of_the_genes_of_thirty_percent_of_the_population():
    assessed = []

    def assess(genes):
        assessed.append(genes.copy())
        return sphere(genes)

    settings = Genetics(population=1000, generations=1, crossover_rate=0)
    list(evolve(np.zeros((1000, 500), np.float32), assess, settings, np.random.default_rng(0)))
    assert len(assessed[1]) == pytest.approx(300, abs=45)
    assert np.count_nonzero(assessed[1], axis=1).mean() == pytest.approx(15, abs=0.5)


@pytest.mark.parametrize(
    ("selection", "crossover", "mutation", "replacement"),
    list(product(operators.SELECTIONS, operators.CROSSOVERS, operators.MUTATIONS, ("best", "generational"))),
)
def test_every_combination_of_operators_improves_and_keeps_its_best(
    selection, crossover, mutation, replacement
):
    rng = np.random.default_rng(0)
    settings = Genetics(
        population=21,
        generations=40,
        selection=selection,
        crossover=crossover,
        mutation=mutation,
        replacement=replacement,
        adaptive=selection == "roulette",
    )
    best = []
    for population in evolve(rng.uniform(-1, 1, (21, 8)).astype(np.float32), sphere, settings, rng):
        np.testing.assert_array_equal(population.costs, sphere(population.genes))
        best.append(population.costs.min())
    assert best == sorted(best, reverse=True)
    assert best[-1] < best[0] / 3


def test_patience_ends_a_stalled_search():
    settings = Genetics(population=4, patience=5)
    run = evolve(np.zeros((4, 3), np.float32), sphere, settings, np.random.default_rng(0))
    assert len(list(run)) == 6
