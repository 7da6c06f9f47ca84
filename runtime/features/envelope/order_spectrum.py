"""The envelopes' spectra in shaft orders, averaged over time, as height above the local noise floor."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bearingwatch.common.arrays import Floats, Integers
from bearingwatch.runtime.features.envelope.taper import taper
from bearingwatch.runtime.numerics.fourier import real_powers
from bearingwatch.runtime.numerics.sums import ordered_sum

LEAST_POWER = np.float32(1)
"""Far below the rounding noise of a byte, it keeps the floor of a silent band above zero."""
STRETCHES = 16
"""The floor is measured over this many equal stretches of the spectrum."""
DROPPED_BITS = 12
"""Dropped from each logarithm, so that the sum over a stretch fits 32 bits."""
RECIPROCAL_BITS = 0x7E8A0000
"""Less the bits of the geometric mean of one spectrum's noise, this is about the reciprocal of its mean."""
NOISE = np.float32(2)
"""The mean of what `over_floor` gives for noise. Its standard deviation is 1."""


def order_powers(cells: Sequence[NDArray[np.uint8]], capacity: int) -> Floats:
    """Each segment's (bands, cells) to (capacity / 2, bands, segments)."""
    bands, lengths = len(cells[0]), np.array([segment.shape[1] for segment in cells])
    centred = np.zeros((capacity, bands, len(cells)), np.float32)
    for number, segment in enumerate(cells):
        means = segment.sum(axis=1).astype(np.float32) / np.float32(segment.shape[1])
        centred[: segment.shape[1], :, number] = segment.T - means
    return real_powers(centred * taper(capacity, lengths)[:, None])


def fading(remembered: int) -> np.float32:
    """What is kept of the sum of spectra at each new window, so that about `remembered` windows count."""
    return np.float32((remembered - 1) / (remembered + 1))


def average(powers: Floats, remembered: int, memory: dict[str, Any] | None) -> tuple[Floats, Integers]:
    """Adds up (bins, bands, segments, n) over the segments, and over the windows before if there is `memory`.

    Also returns each window's age, which is its row of `gains`.
    """
    ages = np.zeros(powers.shape[-1], np.intp)
    if memory is None or remembered == 1:
        return ordered_sum(powers, axis=2), ages
    sums = np.empty_like(powers[:, :, 0])
    for window in range(len(ages)):
        ages[window] = min(memory.get("age", -1) + 1, remembered - 1)
        total = memory.get("sums", np.float32(0)) * fading(remembered)
        for segment in range(powers.shape[2]):
            total = total + powers[:, :, segment, window]
        sums[..., window] = total
        memory |= {"sums": total, "age": int(ages[window])}
    return sums, ages


@cache
def gains(segments: int, remembered: int) -> Floats:
    """(windows, 2): the gain and offset of `over_floor` after each window. The last serves from then on.

    The mean of m spectra has noise sqrt(m) times smaller, which the gain restores, and a geometric mean
    nearer to its mean.
    """
    weights = float(fading(remembered)) ** np.arange(remembered)
    spectra = segments * np.cumsum(weights) ** 2 / np.cumsum(weights**2)
    # Within 0.2% of exp(digamma(m)) / m, with no library function whose last bit might differ.
    geometric, of_one = (1 - 1 / (2 * m) + 1 / (16.3 * m * m) for m in (spectra, 1))
    return np.stack([np.sqrt(spectra) * geometric / of_one, NOISE - np.sqrt(spectra)], axis=1).astype("f4")


def over_floor(powers: Floats, gain: Floats, offset: Floats) -> Floats:
    """(bins, ...) power over its floor, scaled so that noise is the same however many spectra were added."""
    floored = powers + LEAST_POWER
    reciprocals = _floor_reciprocals(floored.reshape(len(powers), -1)).reshape(powers.shape)
    return floored * reciprocals * gain + offset


def pooling(bands: int) -> tuple[np.float32, np.float32]:
    """The gain and offset that give the sum of the bands' spectra the noise of one."""
    return np.float32(1 / np.sqrt(bands)), np.float32(NOISE * (1 - np.sqrt(bands)))


def _floor_reciprocals(powers: Floats) -> Floats:
    """The geometric mean of each stretch, which peaks barely move, joined from middle to middle.

    A float's bits, read as an integer, are nearly its logarithm, so all of this is integer arithmetic.
    """
    width = len(powers) // STRETCHES
    logarithms = (powers.view(np.uint32) >> DROPPED_BITS).reshape(STRETCHES, width, -1)
    means = logarithms.sum(axis=1, dtype=np.uint32) // np.uint32(width)
    knots = np.concatenate([means[:1], means, means[-1:]])
    stretch, along = np.divmod(np.arange(len(powers), dtype=np.uint32) + np.uint32(width // 2), width)
    floors = knots[stretch] * (width - along[:, None]) + knots[stretch + 1] * along[:, None]
    return (np.uint32(RECIPROCAL_BITS) - floors * np.uint32((1 << DROPPED_BITS) // width)).view(np.float32)
