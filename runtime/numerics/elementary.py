"""tanh, log2 and square root without libm, whose last bits differ from one library to the next.

All three turn infinity into NaN, so that an overflow anywhere stays visible to the end.
"""

from collections.abc import Sequence

import numpy as np

from bearingwatch.common.arrays import Floats
from bearingwatch.runtime.numerics import Value

SMALLEST_NORMAL = np.finfo(np.float32).tiny
DECIBELS_PER_DOUBLING = np.float32(10 * np.log10(2))

# A minimax rational of degree 9/8 on [0, 8]. In float32 it is within 4e-7 of tanh.
TANH_LIMIT = np.float32(8)
_TANH_NUMERATOR = (1.0, 0.13446794, 0.0035743127, 2.1939115e-05, 1.5292448e-08)
_TANH_DENOMINATOR = (1.0, 0.46780124, 0.026174802, 0.00034157178, 8.5476887e-07)

SQRT_HALF_BITS = 0x3F3504F3
_LOG2_SERIES = tuple(2 / (power * 0.6931471805599453) for power in (1, 3, 5, 7))

# Halving a float's bits halves its exponent; adding this restores the bias and centres the error.
SQRT_GUESS_BITS = 0x1FBD1DF5


def _horner(coefficients: Sequence[float], x: Value) -> Value:
    total = np.float32(coefficients[-1])
    for coefficient in reversed(coefficients[:-1]):
        total = x * total + np.float32(coefficient)
    return total


def tanh_of_clamped(clamped: Value, original: Value) -> Value:
    square = clamped * clamped
    ratio = clamped * _horner(_TANH_NUMERATOR, square) / _horner(_TANH_DENOMINATOR, square)
    return ratio + original * np.float32(0)


def tanh(x: Floats) -> Floats:
    return tanh_of_clamped(np.clip(x, -TANH_LIMIT, TANH_LIMIT), x)


def log2_of_parts(exponent: Value, mantissa: Value, original: Value) -> Value:
    """`mantissa` lies in [sqrt(1/2), sqrt(2)), where four terms of the series for atanh are enough."""
    ratio = (mantissa - np.float32(1)) / (mantissa + np.float32(1))
    return exponent + ratio * _horner(_LOG2_SERIES, ratio * ratio) + original * np.float32(0)


def log2(x: Floats) -> Floats:
    """Anything below the smallest normal number counts as that, so silence gives -126."""
    shifted = np.maximum(x, SMALLEST_NORMAL).view(np.uint32) + np.uint32(0x3F800000 - SQRT_HALF_BITS)
    exponent = (shifted >> 23).astype(np.float32) - np.float32(127)
    mantissa = ((shifted & np.uint32(0x007FFFFF)) + np.uint32(SQRT_HALF_BITS)).view(np.float32)
    return log2_of_parts(exponent, mantissa, x)


def decibels(power: Floats) -> Floats:
    return log2(power) * DECIBELS_PER_DOUBLING


def sqrt_from_guess(x: Value, guess: Value) -> Value:
    """Three of Heron's steps take a guess that is within 4% to within an ulp."""
    for _ in range(3):
        guess = (guess + x / guess) * np.float32(0.5)
    return guess + x * np.float32(0)


def sqrt(x: Floats) -> Floats:
    """Anything below the smallest normal number counts as that, so the result is never zero."""
    floored = np.maximum(x, SMALLEST_NORMAL)
    guess = ((floored.view(np.uint32) >> 1) + np.uint32(SQRT_GUESS_BITS)).view(np.float32)
    return sqrt_from_guess(floored, guess)
