"""An in-place complex FFT of any power of two from 32, for stages that need phases as well as power.

A first pass without twiddles leaves a power of 8, and each later pass splits every block into eight. Bins end
up in bit-reversed order and are read from there. All sizes share the same tables.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bearingwatch.common.arrays import Doubles, Floats, Integers
from bearingwatch.runtime.numerics.butterflies import Complex, dft, rotate

RADIX = 8


def bit_reversal(size: int) -> Integers:
    positions = np.zeros(1, np.intp)
    while len(positions) < size:
        positions = np.concatenate([2 * positions, 2 * positions + 1])
    return positions


def first_radix(size: int) -> int:
    return (8, 16, 4)[(size.bit_length() - 1) % 3]


def later_strides(size: int) -> list[int]:
    """For each pass after the first, the distance between the values of one butterfly."""
    block = size // first_radix(size)
    return [block // RADIX**done for done in range(1, block.bit_length() // 3 + 1)]


def butterfly(values: Sequence[Complex], twiddles: Sequence[Complex] = ()) -> list[Complex]:
    """The DFT of `values` in bit-reversed order. If given, `twiddles[j - 1]` first turns value j backward."""
    turned = [rotate(value, *turn, backward=True) for value, turn in zip(values[1:], twiddles, strict=False)]
    bins = dft([values[0], *(turned or values[1:])])
    return [bins[index] for index in bit_reversal(len(values))]


def untangle(low: Complex, high: Complex, turn: Complex) -> tuple[Complex, Complex]:
    """Bins k and n - k, doubled, of 2n real samples that went through an FFT as n complex ones.

    `low` and `high` are that FFT's bins k and n - k, and `turn` is the cosine and sine of pi k / n. The first
    result is conjugated.
    """
    even = low[0] + high[0], high[1] - low[1]
    odd = rotate((low[1] + high[1], low[0] - high[0]), *turn)
    return (even[0] + odd[0], even[1] + odd[1]), (even[0] - odd[0], even[1] - odd[1])


def _sine(half_turns: Doubles) -> Floats:
    """Rounded first, so that no libm's last bit and no negative zero reaches a table."""
    return np.sin(np.pi * half_turns).round(12).astype(np.float32) + np.float32(0)


@dataclass(frozen=True)
class Fourier:
    largest: int
    """The most complex points in a transform."""

    @cached_property
    def positions(self) -> Integers:
        """Where the largest transform leaves each bin. One r times smaller leaves bin k at entry k r."""
        return bit_reversal(self.largest)

    @cached_property
    def sines(self) -> Floats:
        """sin(pi i / largest), far enough that `largest / 2` places on is the cosine of any bin's angle."""
        return _sine(np.arange(self.largest * 3 // 2) / self.largest)

    @cached_property
    def twiddles(self) -> Floats:
        """(blocks, RADIX - 1, cosine and sine). A pass with fewer blocks uses the first ones."""
        steps = np.outer(self.positions[: self.largest // RADIX], np.arange(1, RADIX))
        half_turns = 2 * steps / (RADIX * self.largest)
        return np.stack([_sine(half_turns + 0.5), _sine(half_turns)], axis=-1)

    def transform(self, real: Floats, imag: Floats) -> Complex:
        """The DFT down the first axis, with its bins in natural order."""
        size, shape, blocks = len(real), real.shape, 1
        while blocks < size:
            radix = first_radix(size) if blocks == 1 else RADIX
            real, imag = real.reshape(blocks, radix, -1), imag.reshape(blocks, radix, -1)
            turns = self.twiddles[:blocks].transpose(1, 2, 0)[..., None]
            twiddles = [(cosine, sine) for cosine, sine in turns] if blocks > 1 else []
            bins = butterfly([(real[:, j], imag[:, j]) for j in range(radix)], twiddles)
            real, imag = (np.stack(part, axis=1) for part in zip(*bins, strict=True))
            blocks *= radix
        order = self.positions[:: self.largest // size]
        return real.reshape(shape)[order], imag.reshape(shape)[order]

    def real_bins(self, samples: Floats, bins: Integers) -> tuple[Complex, Complex]:
        """`untangle` for each of `bins`, on real samples of shape (2n, columns)."""
        real, imag = self.transform(np.ascontiguousarray(samples[0::2]), np.ascontiguousarray(samples[1::2]))
        angles = bins[:, None] * (self.largest // len(real))
        turn = self.sines[angles + self.largest // 2], self.sines[angles]
        return untangle((real[bins], imag[bins]), (real[-bins], imag[-bins]), turn)
