"""Small DFTs as straight-line arithmetic, for any power of two up to 32.

Each splits its input into even and odd parts and takes a cosine and a sine transform of them. That has the
operation count of split radix (168 for 16 complex points) and drops every operation on a known zero.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bearingwatch.runtime.numerics import Value

Complex = tuple[Value, Value]


@dataclass(frozen=True, slots=True)
class _Term:
    """A value whose sign is carried apart, so that negating is free. No value means zero."""

    value: Value = None
    negative: bool = False

    def __neg__(self) -> "_Term":
        return _Term(self.value, not self.negative)

    def __add__(self, other: "_Term") -> "_Term":
        if self.value is None or other.value is None:
            return other if self.value is None else self
        if self.negative == other.negative:
            return _Term(self.value + other.value, self.negative)
        return _Term(other.value - self.value if self.negative else self.value - other.value)

    def __sub__(self, other: "_Term") -> "_Term":
        return self + -other

    def times_cosine(self, numerator: int, denominator: int) -> "_Term":
        """Times cos(pi * numerator / denominator)."""
        if self.value is None:
            return self
        factor = math.cos(math.pi * numerator / denominator)
        return _Term(self.value * np.float32(abs(factor)), self.negative != (factor < 0))

    def resolved(self) -> Value:
        if self.value is None:
            return np.float32(0)
        return -self.value if self.negative else self.value


_ZERO = _Term()


def _turn(real: _Term, imag: _Term, angle: int, half_turn: int) -> tuple[_Term, _Term]:
    """(real + i imag) turned backward by pi * angle / half_turn."""
    sine = half_turn // 2 - angle
    return (
        real.times_cosine(angle, half_turn) + imag.times_cosine(sine, half_turn),
        imag.times_cosine(angle, half_turn) - real.times_cosine(sine, half_turn),
    )


def _dct4(x: Sequence[_Term]) -> list[_Term]:
    """y[k] = sum of x[j] cos(pi (2j+1) (2k+1) / 4n), for n of 1, 2 or 4."""
    if len(x) == 1:
        return [x[0].times_cosine(1, 4)]
    if len(x) == 2:
        real, imag = _turn(x[0], x[1], 1, 8)
        return [real, -imag]
    sums, (real, imag) = _fold(list(zip(_turn(x[0], x[3], 1, 16), _turn(x[2], x[1], 5, 16), strict=True)))
    return [sums[0], (real - imag).times_cosine(1, 4), (real + imag).times_cosine(1, 4), -sums[1]]


def _dct2(x: Sequence[_Term]) -> list[_Term]:
    """y[k] = sum of x[j] cos(pi (2j+1) k / 2n)."""
    if len(x) == 1:
        return list(x)
    sums, differences = _fold([(x[j], x[-1 - j]) for j in range(len(x) // 2)])
    return [term for pair in zip(_dct2(sums), _dct4(differences), strict=True) for term in pair]


def _fold(pairs: Sequence[tuple[_Term, _Term]]) -> tuple[list[_Term], list[_Term]]:
    folded = [(first + second, first - second) for first, second in pairs]
    return [pair[0] for pair in folded], [pair[1] for pair in folded]


def _cosine_transform(x: Sequence[_Term]) -> list[_Term]:
    """y[k] = sum of x[m] cos(pi m k / n), with m and k from 0 to n."""
    if len(x) == 2:
        return [x[0] + x[1], x[0] - x[1]]
    even, odd = _cosine_transform(x[::2]), _dct2(x[1::2])
    low, high = _fold(list(zip(even[:-1], odd, strict=True)))
    return [*low, even[-1], *reversed(high)]


def _sine_transform(x: Sequence[_Term]) -> list[_Term]:
    """y[k] = sum of x[m] sin(pi m k / n), with m and k from 0 to n."""
    if len(x) == 2:
        return [_ZERO, _ZERO]
    even = _sine_transform(x[::2])
    odd = [_ZERO, *reversed(_dct2([-term if j % 2 else term for j, term in enumerate(x[1::2])]))]
    low, high = _fold(list(zip(odd[:-1], even[:-1], strict=True)))
    return [*low, odd[-1], *reversed(high)]


def _cosine_and_sine_sums(values: Sequence[Value]) -> tuple[list[_Term], list[_Term]]:
    x = [_Term(value) for value in values]
    half = len(x) // 2
    even, odd = _fold([(x[m], x[-m]) for m in range(1, half)])
    return _cosine_transform([x[0], *even, x[half]]), _sine_transform([_ZERO, *odd, _ZERO])


def real_dft(values: Sequence[Value], conjugate: bool = False) -> list[Complex]:
    """Bins 0 to n/2 of the DFT of n real values, or their conjugates. `None` is a known zero."""
    cosines, sines = _cosine_and_sine_sums(values)
    return [
        (cosine.resolved(), (sine if conjugate else -sine).resolved())
        for cosine, sine in zip(cosines, sines, strict=True)
    ]


def dft(values: Sequence[Complex]) -> list[Complex]:
    """The forward DFT of n complex values. `None` is a known zero."""
    real_cosines, real_sines = _cosine_and_sine_sums([value[0] for value in values])
    imag_cosines, imag_sines = _cosine_and_sine_sums([value[1] for value in values])
    n = len(values)
    bins: dict[int, tuple[_Term, _Term]] = {}
    for k in range(n // 2 + 1):
        bins[k] = real_cosines[k] + imag_sines[k], imag_cosines[k] - real_sines[k]
        if 0 < k < n // 2:
            bins[n - k] = real_cosines[k] - imag_sines[k], imag_cosines[k] + real_sines[k]
    return [(bins[k][0].resolved(), bins[k][1].resolved()) for k in range(n)]


def rotate(value: Complex, cosine: Value, sine: Value, backward: bool = False) -> Complex:
    """`value` times (cosine + i sine), or times its conjugate."""
    real, imag = value
    if backward:
        return real * cosine + imag * sine, imag * cosine - real * sine
    return real * cosine - imag * sine, imag * cosine + real * sine


def power(value: Complex) -> Value:
    return value[0] * value[0] + value[1] * value[1]
