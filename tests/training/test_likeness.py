from itertools import pairwise

import msgspec
import numpy as np
import pytest

import bearingwatch
from bearingwatch.codegen.rendering import Renderer
from bearingwatch.runtime.model.network import Layer, Network
from bearingwatch.trainer.scoring.evaluation import score_recordings
from bearingwatch.trainer.training.likeness import shaped_like

LABELS = ("healthy", "inner", "outer")


@pytest.fixture(scope="module")
def fielded(tone, quick):
    rows = [tone(label, n) for label in LABELS for n in range(3)]
    return bearingwatch.train(rows, recipe=quick(holdout={"refit": False})).model


def test_retraining_changes_only_the_parameters(fielded, tone):
    moved = [tone(label, n, frequency=0.1 + 0.13 * k) for k, label in enumerate(LABELS) for n in range(3)]
    model = bearingwatch.train(moved, like=fielded, seed=4).model
    assert Renderer(model).layout == Renderer(fielded).layout
    assert score_recordings(model, moved).accuracy > 0.9 > score_recordings(fielded, moved).accuracy


def test_a_smaller_network_is_filled_up_and_answers_as_before(fielded):
    inputs, *hidden, outputs = fielded.network.widths
    sizes = [inputs, *[hidden[0] + 3] * (len(hidden) + 1), outputs]
    ones = [Layer(np.ones((b, a), np.float32), np.ones(b, np.float32)) for a, b in pairwise(sizes)]
    filled = shaped_like(fielded, msgspec.structs.replace(fielded, network=Network(tuple(ones)))).network
    rows = np.random.default_rng(0).standard_normal((50, inputs), np.float32)
    assert filled.widths == sizes
    np.testing.assert_allclose(filled.activations(rows)[-1], fielded.network.activations(rows)[-1], atol=0.01)


def test_other_labels_are_refused(fielded, tone):
    with pytest.raises(bearingwatch.InputError, match="give the labels healthy, inner, but"):
        bearingwatch.train([tone(label, n) for label in LABELS[:2] for n in range(2)], like=fielded)
