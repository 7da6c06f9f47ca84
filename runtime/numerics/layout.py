"""Array layouts that suit the processor's cache. They change no value."""

import math

import numpy as np

from bearingwatch.common.arrays import Floats

_LINE = 16
"""Floats in a cache line."""


def time_first(signals: Floats) -> Floats:
    """(n, samples) to a contiguous (samples, n)."""
    # Rows a power of two apart evict each other while they are transposed, so they are first spaced out.
    spaced = np.empty((len(signals), signals.shape[1] + _LINE), np.float32)[:, :-_LINE]
    spaced[...] = signals
    return np.ascontiguousarray(spaced.T)


def aligned(shape: tuple[int, ...]) -> Floats:
    """An empty array that starts on a cache line, so that vector loads and stores do not straddle two."""
    room = np.empty(math.prod(shape) + _LINE, np.float32)
    return room[-room.ctypes.data // room.itemsize % _LINE :][: math.prod(shape)].reshape(shape)
