"""The envelopes' spectrum in shaft orders, as height above the local noise floor."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from bearingwatch.common.arrays import Floats
from bearingwatch.runtime.features.envelope.taper import taper
from bearingwatch.runtime.numerics.butterflies import power
from bearingwatch.runtime.numerics.fourier import Fourier

LEAST_POWER = np.float32(1)
"""Far below the rounding noise of a byte, it keeps the floor of a silent band above zero."""
STRETCHES = 16
"""The floor is measured over this many equal stretches of the spectrum."""
DROPPED_BITS = 12
"""Dropped from each logarithm, so that the sum over a stretch fits 32 bits."""
RECIPROCAL_BITS = 0x7E8A0000
"""Less the bits of the geometric mean of noise power, this is about the reciprocal of its mean."""


def order_spectra(cells: Sequence[NDArray[np.uint8]], capacity: int, fourier: Fourier) -> Floats:
    """Each window's (bands, cells) to (bands, n, capacity / 2): 1 + power / floor, so noise is near 2."""
    bands, lengths = len(cells[0]), np.array([window.shape[1] for window in cells])
    centred = np.zeros((capacity, bands, len(cells)), np.float32)
    for number, window in enumerate(cells):
        means = window.sum(axis=1).astype(np.float32) / np.float32(window.shape[1])
        centred[: window.shape[1], :, number] = window.T - means
    tapered = (centred * taper(capacity, lengths)[:, None]).reshape(capacity, -1)
    low, high = fourier.real_bins(tapered, np.arange(capacity // 4 + 1))
    powers = np.concatenate([power(low), power(high)[-2:0:-1]]) + LEAST_POWER
    ratios = powers * _floor_reciprocals(powers) + np.float32(1)
    return ratios.T.reshape(bands, len(cells), -1)


def _floor_reciprocals(powers: Floats) -> Floats:
    """The geometric mean of each stretch, which peaks barely move, joined from middle to middle.

    A float's bits, read as an integer, are nearly its logarithm, so all of this is integer arithmetic.
    """
    width = len(powers) // STRETCHES
    logarithms = (powers.view(np.uint32) >> DROPPED_BITS).reshape(STRETCHES, width, -1)
    means = logarithms.sum(axis=1, dtype=np.int64) // width
    knots = np.concatenate([means[:1], means, means[-1:]])
    stretch, along = np.divmod(np.arange(len(powers)) + width // 2, width)
    floors = knots[stretch] * (width - along[:, None]) + knots[stretch + 1] * along[:, None]
    return (RECIPROCAL_BITS - floors * ((1 << DROPPED_BITS) // width)).astype(np.uint32).view(np.float32)
