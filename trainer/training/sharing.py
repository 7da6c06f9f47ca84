"""One classifier for all of a bearing's sensors.

A fault's line means the same on every channel, and may show on just one. A network that reads them all
learns to add them up, and misses it. So the network is trained on one channel at a time, and then laid beside
itself for each channel, under a layer that takes the highest.
"""

import dataclasses
from collections.abc import Sequence

import numpy as np
from scipy.linalg import block_diag
from scipy.special import expit

from bearingwatch.common.arrays import Integers
from bearingwatch.runtime.features.stage import Stage
from bearingwatch.runtime.model.network import Layer, Network, Scaling
from bearingwatch.runtime.model.verdicts import is_healthy
from bearingwatch.runtime.orders import FAULTS
from bearingwatch.trainer.recipes.recipe import Recipe
from bearingwatch.trainer.search.trainers.hybrid import Hybrid
from bearingwatch.trainer.training.corpus import Corpus

# Well below its middle tansig is an exponential, and a sum of steep exponentials is nearly their highest.
_BELOW_MIDDLE = 7.0
_STEEPNESS = 3.0


def is_shared(stages: Sequence[Stage], channels: int, labels: Sequence[str], recipe: Recipe) -> bool:
    """Only where every label has a line that shows which channel a fault is on."""
    lines = {feature.fault for feature in stages[0].chosen if feature.role == "line"}
    named = is_healthy(labels[0]) and set(labels[1:]) <= lines & set(FAULTS)
    suits = isinstance(recipe.trainer, Hybrid) and recipe.scaling != "rows"
    return channels > 1 and len(stages) == 1 and named and suits


def one_channel(corpus: Corpus) -> Corpus:
    """Every channel of a real healthy window, and of any other the channel on which its line is highest."""
    windows, table = corpus.windows, corpus.stages[0].chosen
    features = windows.features.reshape(len(windows.starts), corpus.channels, -1)
    sought = np.array(
        [
            [one.role == "line" and (is_healthy(label) or one.fault == label) for one in table]
            for label in corpus.labels
        ]
    )
    heights = np.where(sought[corpus.classes(), None], features, -np.inf).max(axis=2)
    highest = np.arange(corpus.channels) == heights.argmax(axis=1)[:, None]
    rows, channels = np.nonzero(highest | (corpus.sound() & corpus.real())[:, None])
    single = dataclasses.replace(windows.take(rows), features=features[rows, channels])
    return dataclasses.replace(corpus, windows=single, channels=1)


def spread_scaling(scaling: Scaling, channels: int, features: int) -> Scaling:
    inputs: Integers = np.add.outer(np.arange(channels) * features, scaling.inputs).ravel()
    return Scaling(
        tuple(inputs.tolist()), np.tile(scaling.offsets, channels), np.tile(scaling.gains, channels)
    )


def spread_network(network: Network, channels: int) -> Network:
    """Each fault's output is then a power of its odds against healthy, summed over the channels, less 1."""
    *hidden, last = network.layers
    weights, biases = last.weights[1:] - last.weights[0], last.biases[1:] - last.biases[0]
    odds = Layer(weights * (_STEEPNESS / 2), (biases * _STEEPNESS - _BELOW_MIDDLE) / 2)
    beside = [
        Layer(block_diag(*[layer.weights] * channels), np.tile(layer.biases, channels), layer.activation)
        for layer in (*hidden, odds)
    ]
    gain = np.float32(0.5 / expit(-_BELOW_MIDDLE))
    is_own = np.eye(len(last.biases), len(biases), -1, np.float32)
    total = Layer(gain * np.tile(is_own, channels), (gain * channels - 1) * is_own.sum(axis=1), "linear")
    return Network((*beside, total))
