import dataclasses

import msgspec
import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from bearingwatch.common.errors import InputError
from bearingwatch.common.progress import SILENT
from bearingwatch.trainer.recipes.loading import recipe_from
from bearingwatch.trainer.search.genetic import Genetics
from bearingwatch.trainer.search.grey import grey_grades
from bearingwatch.trainer.search.networks import Pass, as_signals
from bearingwatch.trainer.search.problem import Fold, Problem
from bearingwatch.trainer.search.trainers.backpropagation import Backpropagation
from bearingwatch.trainer.search.trainers.base import binary_codes
from bearingwatch.trainer.search.trainers.discriminant import Discriminant
from bearingwatch.trainer.search.trainers.genetic_network import GeneticNetwork
from bearingwatch.trainer.search.trainers.hybrid import Hybrid

QUICK_GA = GeneticNetwork(genetics=Genetics(population=30, generations=20))


def problem_of(inputs, classes):
    rows = np.arange(len(classes))
    folds = tuple(Fold(rows[rows % 2 != side], rows[rows % 2 == side]) for side in (0, 1))
    return Problem(
        inputs.astype(np.float32), classes, ("healthy", "inner", "outer")[: classes.max() + 1], folds
    )


def solve(trainer, problem):
    return trainer.solve(problem, np.random.default_rng(0), SILENT)


def predict(solution, inputs):
    signals = as_signals(inputs[:, solution.inputs].astype(np.float32))
    outputs = Pass(solution.shape, solution.network[None], len(inputs)).forward(signals)[0].T
    return (outputs if solution.codes is None else outputs @ solution.codes.T).argmax(axis=1)


def exclusive_or(rows, seed, columns=10):
    inputs = np.random.default_rng(seed).normal(size=(rows, columns))
    return inputs, (inputs[:, 0] * inputs[:, 1] > 0).astype(int)


def test_the_class_code_is_the_papers_table():
    codes = binary_codes(("healthy", "inner", "outer", "ball"))
    assert codes.tolist() == [[1, 1], [-1, 1], [-1, -1], [1, -1]]
    assert len({tuple(code) for code in binary_codes(tuple("abcde"))}) == 5


def test_grey_grades_on_a_case_worked_by_hand():
    # Scaled, the first feature is 0, .2, .8, 1 and the second 0, 1, .5, .5. Their distances from the class
    # means are .1, .1, .1, .1 and .5, .5, 0, 0, so the coefficient is .25 / (d + .25).
    features = np.array([[0, 10], [1, 30], [4, 20], [5, 20]])[:, None, :]
    assert grey_grades(features, np.array([0, 0, 1, 1]), 0.5) == pytest.approx([5 / 7, 2 / 3])
    assert grey_grades(features, np.array([0, 0, 1, 1]), 1.0) == pytest.approx([5 / 6, 3 / 4])
    swapped = np.concatenate([features, features[..., ::-1]], axis=1)
    assert grey_grades(swapped, np.array([0, 0, 1, 1]), 1.0) == pytest.approx([19 / 24, 19 / 24])


def test_a_constant_feature_is_graded_last():
    features = np.array([[0, 7], [1, 7], [4, 7], [5, 7]])[:, None, :]
    first, constant = grey_grades(features, np.array([0, 0, 1, 1]), 0.5)
    assert constant == 0 < first


@pytest.mark.parametrize("labels", [2, 3])
def test_the_discriminant_layer_decides_as_scikit_learn_does(labels):
    rng = np.random.default_rng(0)
    classes = rng.integers(labels, size=200)
    problem = problem_of(rng.normal(size=(200, 4)) + classes[:, None] * 0.5, classes)
    expected = LinearDiscriminantAnalysis().fit(problem.inputs, classes).predict(problem.inputs)
    np.testing.assert_array_equal(predict(solve(Discriminant(), problem), problem.inputs), expected)


def test_the_discriminant_layer_survives_an_input_that_barely_varies():
    rng = np.random.default_rng(0)
    classes = rng.integers(3, size=300)
    inputs = np.column_stack([rng.normal(4 * classes), rng.normal(-1, 1e-5, 300), np.full(300, -1)])
    assert (predict(solve(Discriminant(), problem_of(inputs, classes)), inputs) == classes).mean() > 0.9


def test_the_hybrid_search_learns_and_thrift_makes_it_cheaper():
    problem, (inputs, classes) = problem_of(*exclusive_or(600, 0)), exclusive_or(500, 1)
    lavish, thrifty = (solve(Hybrid(thrift=thrift, final_epochs=30), problem) for thrift in (0, 0.3))
    assert thrifty.shape.parameters < lavish.shape.parameters
    assert {0, 1} <= set(thrifty.inputs) and len(thrifty.inputs) < 10
    assert (predict(thrifty, inputs) == classes).mean() > 0.9


def test_pruning_finds_the_few_inputs_that_matter():
    problem = problem_of(*exclusive_or(600, 0, columns=30))
    pruned, blind = (solve(Hybrid(pruning=share, thrift=0.1, final_epochs=1), problem) for share in (0.4, 0))
    assert {0, 1} <= set(pruned.inputs)
    assert len(pruned.inputs) <= len(blind.inputs) / 2
    (chosen,) = (candidate for candidate in pruned.candidates if candidate.chosen)
    assert chosen.sizes == pruned.shape.sizes and len(pruned.candidates) > 20


def test_the_hybrid_search_balances_a_rare_label():
    rng = np.random.default_rng(0)
    classes = (np.arange(2000) < 100).astype(int)
    problem = problem_of(rng.normal(size=(2000, 1)) + 2 * classes[:, None], classes)
    quick = Hybrid(genetics=Genetics(population=2, generations=1), final_epochs=20)
    # Balanced, the boundary is half-way, at 1. By frequency it would be at 2.5.
    assert predict(solve(quick, problem), np.array([[0.6], [1.4]])).tolist() == [0, 1]
    wary = msgspec.structs.replace(quick, healthy_weight=20)
    assert predict(solve(wary, problem), np.array([[1.4]])).tolist() == [0]


@pytest.mark.parametrize(
    "trainer",
    [
        {"method": "hybrid", "thrift": 0.002, "final_epochs": 5, "genetics": {"generations": 2}},
        {"method": "ga", "weight_range": 0.5, "genetics": {"generations": 30, "tournament_size": 3}},
    ],
)
def test_a_recipe_without_the_newer_keys_loads_and_trains(trainer):
    recipe = recipe_from({"stages": [{"kind": "peaks"}], "trainer": trainer})
    inputs = np.random.default_rng(0).normal(size=(200, 3))
    classes = (inputs[:, 1] > 0).astype(int)
    assert (predict(solve(recipe.trainer, problem_of(inputs, classes)), inputs) == classes).mean() > 0.9


def test_the_width_sweep_picks_a_width_that_can_learn():
    solution = solve(Backpropagation(widths=(1, 8)), problem_of(*exclusive_or(400, 0, columns=2)))
    assert solution.shape.sizes == (2, 8, 1)


@pytest.mark.parametrize("trainer", [Hybrid(final_epochs=1), QUICK_GA, Backpropagation(widths=(2, 20))])
def test_a_budget_limits_the_search(trainer):
    problem = problem_of(*exclusive_or(100, 0))
    tight = dataclasses.replace(problem, overrun=lambda shape: max(shape.parameters / 40 - 1, 0))
    assert solve(trainer, tight).shape.parameters <= 40
    with pytest.raises(InputError, match="over the memory budget"):
        solve(trainer, dataclasses.replace(problem, overrun=lambda shape: 0.5))
