import numpy as np
import pytest
from scipy.special import expit, log_softmax

from bearingwatch.common.errors import InputError
from bearingwatch.trainer.search.descent import Descent, descend
from bearingwatch.trainer.search.losses import Examples, mean_squared_error, output_errors
from bearingwatch.trainer.search.networks import Bounds, Pass, Shape, as_signals, outputs_of

FUNCTIONS = {"tansig": np.tanh, "logsig": expit, "linear": lambda x: x}


def in_doubles(shape, network, inputs):
    for layer, name in zip(shape.layers(network), shape.activations, strict=True):
        inputs = FUNCTIONS[name](inputs @ layer[:, :-1].T + layer[:, -1])
    return inputs


@pytest.mark.parametrize("hidden", ["tansig", "logsig"])
@pytest.mark.parametrize("rows", [3, 7000])
def test_a_batch_agrees_with_float64_even_when_saturated(hidden, rows, monkeypatch):
    monkeypatch.setattr(
        "bearingwatch.trainer.search.networks._WORTH_EXP", 1000
    )  # both ways, on any processor
    rng, shape = np.random.default_rng(0), Shape((4, 6, 5, 2), hidden, "tansig")
    networks = rng.normal(size=(3, shape.parameters)).astype(np.float32)
    inputs = rng.normal(size=(rows, 4)).astype(np.float32)
    inputs[0] *= 1000
    outputs = Pass(shape, networks, rows).forward(as_signals(inputs))
    np.testing.assert_allclose(outputs_of(shape, networks, as_signals(inputs)), outputs, atol=2e-5)
    for network, got in zip(networks, outputs, strict=True):
        np.testing.assert_allclose(got.T, in_doubles(shape, network.astype(float), inputs), atol=2e-5)


@pytest.mark.parametrize(
    ("hidden", "output", "loss"),
    [
        ("tansig", "tansig", "squared"),
        ("logsig", "linear", "squared"),
        ("tansig", "linear", "cross-entropy"),
        ("tansig", "linear", "logistic"),
    ],
)
def test_gradients_agree_with_finite_differences(hidden, output, loss):
    rng, shape = np.random.default_rng(0), Shape((3, 4, 4, 2), hidden, output)
    networks = rng.normal(0, 0.7, (2, shape.parameters)).astype(np.float32)
    inputs, classes = rng.normal(size=(7, 3)).astype(np.float32), rng.integers(2, size=7)
    examples, gradient = Examples.of(inputs, classes, np.eye(2)), np.empty_like(networks)
    run = Pass(shape, networks, 7)
    errors = output_errors(run.forward(examples.signals), examples.targets, loss)
    run.backward(examples.signals, errors, shape.layers(gradient))

    def total(network):
        outputs, targets = in_doubles(shape, network, inputs), np.eye(2)[classes]
        if loss == "squared":
            return ((outputs - targets) ** 2).sum() / 2
        if loss == "logistic":
            return (np.logaddexp(0, outputs) - outputs * targets).sum()
        return -(log_softmax(outputs, axis=1) * targets).sum()

    for network, got in zip(networks, gradient, strict=True):
        steps = 1e-6 * np.eye(shape.parameters)
        expected = [(total(network + step) - total(network - step)) / 2e-6 for step in steps]
        np.testing.assert_allclose(got, expected, atol=2e-5)


def test_two_momentum_steps_worked_by_hand():
    # y = w x + b with x = 2 and a target of 1. The errors are -1 and then -0.75.
    examples = Examples.of(np.array([[2.0]]), np.array([0]), np.ones((1, 1)))
    settings = Descent(optimizer="momentum", rate=0.05, momentum=0.25, batch=1, epochs=2)
    result = descend(
        Shape((1, 1)), np.zeros((1, 2), np.float32), examples, "squared", settings, np.random.default_rng(0)
    )
    assert result.networks[0] == pytest.approx([0.1 + 0.025 + 0.075, 0.05 + 0.0125 + 0.0375])


@pytest.fixture
def noise():
    """Labels that have nothing to do with the inputs, so that all learning is overfitting."""
    rng, shape = np.random.default_rng(0), Shape((10, 16, 2))
    parts = [Examples.of(rng.normal(size=(40, 10)), rng.integers(2, size=40), np.eye(2)) for _ in range(2)]
    return rng, shape, np.stack([shape.glorot(rng) for _ in range(3)]), *parts


def test_early_stopping_keeps_each_networks_best_epoch(noise):
    rng, shape, start, training, validation = noise
    settings = Descent(epochs=500, batch=20, patience=30)
    result = descend(shape, start, training, "squared", settings, rng, validation=validation)
    assert len(result.validation_errors) < 200
    best = np.min(result.validation_errors, axis=0)
    np.testing.assert_allclose(mean_squared_error(shape, result.networks, validation), best, rtol=1e-6)
    assert (best < result.validation_errors[-1]).all()


def test_absent_parameters_stay_zero(noise):
    rng, shape, start, training, _ = noise
    present = rng.random(start.shape) < 0.5
    bounds = Bounds.none(shape).only(present)
    trained = descend(shape, start, training, "squared", Descent(epochs=3), rng, bounds=bounds).networks
    assert not trained[~present].any()
    assert (trained != start)[present].mean() > 0.7


def test_divergence_is_reported(noise):
    rng, shape, start, training, _ = noise
    with pytest.raises(InputError, match="rate, 100, is too high"):
        descend(shape, start, training, "squared", Descent(optimizer="momentum", rate=100), rng)
