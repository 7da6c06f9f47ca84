"""The default trainer's promise: a fault's evidence can only speak for that fault."""

import dataclasses

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bearingwatch.common.progress import SILENT
from bearingwatch.runtime.model.network import Layer, Network, Scaling
from bearingwatch.trainer.search.genetic import Genetics
from bearingwatch.trainer.search.problem import Fold, Problem
from bearingwatch.trainer.search.trainers.hybrid import Hybrid

LABELS = ("outer", "healthy", "inner", "ball")
QUICK = Hybrid(genetics=Genetics(population=4, generations=1, structure_rate=0.5), final_epochs=5)


def problem_of(inputs, classes, labels=LABELS, **more):
    rows = np.arange(len(classes))
    folds = tuple(Fold(rows[rows % 2 != side], rows[rows % 2 == side]) for side in (0, 1))
    return Problem(inputs.astype(np.float32), classes, labels, folds, **more)


def outputs_of(solution, features, gains=None):
    """By the model's own arithmetic."""
    layers = zip(solution.shape.layers(solution.network), solution.shape.activations, strict=True)
    network = Network(tuple(Layer(layer[:, :-1].copy(), layer[:, -1].copy(), name) for layer, name in layers))
    gains = (np.ones(features.shape[1]) if gains is None else gains)[solution.inputs].astype(np.float32)
    scaling = Scaling(tuple(solution.inputs.tolist()), gains - 1, gains)
    return network.activations(scaling.apply(features.astype(np.float32)))[-1]


def worst_breach(solution, ties, rng):
    """The most that raising a tied input lowers its own output or raises another, near and far."""
    gains = rng.uniform(0, 3, len(ties))
    features = rng.normal(size=(300, len(ties))) * 10 ** rng.uniform(-1, 2, (300, 1))
    before, worst = outputs_of(solution, features, gains), 0.0
    for column in np.flatnonzero(ties >= 0):
        raised = features.copy()
        raised[:, column] += 10 ** rng.uniform(-2, 2, 300)
        change = outputs_of(solution, raised, gains) - before
        change[:, ties[column]] *= -1
        worst = max(worst, change.max())
    return worst


def contrary(rng, labels, ties):
    """Rows in which each fault LOWERS its evidence, so that the data pull every weight the wrong way."""
    classes = np.arange(241) // 2 % len(labels)
    return problem_of(
        rng.normal(size=(241, len(ties))) - 2 * (classes[:, None] == ties), classes, labels, ties=ties
    )


@settings(max_examples=12, deadline=None, derandomize=True)
@given(
    labels=st.sampled_from([LABELS, ("healthy", "outer"), ("inner", "outer", "ball")]),
    layers=st.integers(1, 4),
    width=st.integers(1, 13),
    choose_inputs=st.booleans(),
    seed=st.integers(0, 2**32),
)
def test_more_evidence_never_speaks_against_its_fault(labels, layers, width, choose_inputs, seed):
    rng = np.random.default_rng(seed)
    faults = [number for number, label in enumerate(labels) if label != "healthy"]
    ties = np.array([faults[0], *rng.choice([-1, *faults], 6)])
    trainer = Hybrid(
        max_layers=layers,
        min_width=1,
        max_width=width,
        choose_inputs=choose_inputs,
        thrift=0,
        genetics=QUICK.genetics,
        first_epochs=1,
        final_epochs=3,
    )
    solution = trainer.solve(contrary(rng, labels, ties), rng, SILENT)
    assert worst_breach(solution, ties, rng) < 1e-5  # the rounding of tansig


def test_a_free_network_does_break_that_promise():
    rng, ties = np.random.default_rng(0), np.array([0, 2, 3, -1])
    solution = QUICK.solve(dataclasses.replace(contrary(rng, LABELS, ties), ties=None), rng, SILENT)
    assert worst_breach(solution, ties, rng) > 1


@pytest.mark.parametrize("ties", [np.array([0, -1, 2, 3]), None])
def test_two_faults_are_both_above_zero(ties):
    rng = np.random.default_rng(0)
    classes = rng.integers(4, size=800)
    also = np.where((classes == 0) & (rng.random(800) < 0.4), 2, -1)
    present = (classes[:, None] == np.arange(4)) | (also[:, None] == np.arange(4))
    inputs = rng.normal(0, 0.3, (800, 4)) + 2 * present * [1, 0, 1, 1]
    solution = QUICK.solve(problem_of(inputs, classes, ties=ties, also=also), rng, SILENT)
    cases = np.array([[0, 0, 0, 0], [1, 0, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1], [1, 0, 1, 0]])
    outputs = outputs_of(solution, 2 * cases)
    np.testing.assert_array_equal(outputs > 0, cases)
    assert not outputs[:, LABELS.index("healthy")].any()


def test_a_label_of_the_users_own_may_rise_with_a_faults_evidence():
    rng, classes = np.random.default_rng(0), np.arange(800) // 2 % 4
    centres = np.array([[0, 0], [2, 0], [0, 2], [2, 2]]) - 1
    inputs, labels = centres[classes] + rng.normal(0, 0.2, (800, 2)), ("healthy", "inner", "outer", "both")
    solution = QUICK.solve(problem_of(inputs, classes, labels, ties=np.array([1, 2])), rng, SILENT)
    assert outputs_of(solution, centres).argmax(axis=1).tolist() == [0, 1, 2, 3]
