"""Fixed inputs and a model's exact answers to them, kept in its file and in its firmware's self-test."""

from functools import lru_cache

import msgspec
import numpy as np

from bearingwatch.common.arrays import Floats
from bearingwatch.runtime.model.inference import diagnose_windows
from bearingwatch.runtime.model.model import Model
from bearingwatch.runtime.orders import Orders

# Noise that C can make without a table: a counter, multiplied, folded and multiplied again.
NOISE_MULTIPLIERS = (0x9E3779B1, 0x85EBCA77)
STAND_IN_ORDERS = Orders(3.5, 5.5, 2.25, 0.375)


class KnownAnswers(msgspec.Struct, frozen=True, eq=False, forbid_unknown_fields=True):
    amplitude: float
    rpm: float
    verdict: int
    features: Floats
    outputs: Floats
    """The result for one window of noise of that amplitude, at that speed."""
    network_outputs: Floats
    """The network's answer to noise as its inputs. The window above may saturate it; this does not."""


def noise(count: int) -> Floats:
    """Values in [-1, 1), each a multiple of 2^-23."""
    mixed = np.arange(1, count + 1, dtype=np.uint32) * np.uint32(NOISE_MULTIPLIERS[0])
    mixed = (mixed ^ (mixed >> 15)) * np.uint32(NOISE_MULTIPLIERS[1])
    return (mixed >> 8).astype(np.float32) * np.float32(2**-23) - np.float32(1)


def runnable(model: Model) -> Model:
    """The model, with stand-in fault orders if it was trained on several bearing types."""
    return model if model.machine or model.orders else model.for_bearing(STAND_IN_ORDERS)


def _amplitude(model: Model) -> np.float32:
    return np.float32(max(1.0, model.sensor.min_range))


def known_window(model: Model) -> Floats:
    return noise(model.window * model.channels).reshape(1, model.window, model.channels) * _amplitude(model)


@lru_cache(maxsize=16)
def known_answers(model: Model) -> KnownAnswers:
    rpm = np.float32((model.speed.low + model.speed.high) / 2 if model.speed else 0)
    results = diagnose_windows(runnable(model), known_window(model), float(rpm))
    network_outputs = model.network.activations(noise(len(model.scaling.inputs))[None])[-1]
    return KnownAnswers(
        amplitude=float(_amplitude(model)),
        rpm=float(rpm),
        verdict=int(results.verdicts[0]),
        features=results.features[0],
        outputs=results.outputs[0],
        network_outputs=network_outputs[0],
    )
