"""The summed power spectra of many real segments: the FFT under Welch's method.

Only power is wanted, so phases and order are free, and the plan uses both:

- Pass 1 takes real DFTs down the columns of a segment, skipping the zero padding, and keeps the half of the
  rows that is not redundant. Its first and last rows are real; two segments share each, as real and imaginary
  parts, and are never untangled, since bins k and N-k together hold the power of both.
- Later passes split each row into ever smaller blocks. Twiddles are centred on a block's middle, so they come
  in conjugate pairs and half as many are stored and loaded.
- The last pass adds power where it lies. Bins are put in order once, at the end.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from bearingwatch.common.arrays import Floats, Integers
from bearingwatch.runtime.numerics import Value
from bearingwatch.runtime.numerics.butterflies import Complex, dft, power, real_dft, rotate
from bearingwatch.runtime.numerics.layout import aligned
from bearingwatch.runtime.numerics.replay import Replay

SHARED_ROWS = 2
# Bounds the memory, however much the segments overlap.
_SAMPLES_AT_ONCE = 1 << 21
RADICES = (2, 4, 8, 16, 32)

# The plans with the fewest modelled cycles on a Cortex-M4F.
_BEST_RADICES = {
    16: (4, 4),
    32: (8, 4),
    64: (16, 4),
    128: (16, 8),
    256: (32, 8),
    512: (32, 16),
    1024: (16, 8, 8),
    2048: (32, 8, 8),
    4096: (32, 8, 16),
    8192: (32, 16, 16),
    16384: (32, 8, 8, 8),
}


def best_radices(nfft: int) -> tuple[int, ...]:
    return _BEST_RADICES[nfft]


def column_dft(values: Sequence[Value], radix: int, centre: int) -> list[Complex]:
    """Pass 1 on one column, whose zero padding is left out. Returns the rows in storage order.

    Index `centre` is taken as the origin, which lets a short column fold onto itself. The rows are
    conjugated, which saves negating; that mirrors the bins, and a real signal's power is symmetric.
    """
    centred: list[Value] = [None] * radix
    for index, value in enumerate(values):
        centred[(index - centre) % radix] = value
    rows = real_dft(centred, conjugate=True)
    return [rows[0], rows[-1], *rows[1:-1]]


def twiddled_dft(values: Sequence[Complex], twiddles: Sequence[Complex]) -> list[Complex]:
    """One butterfly of a later pass. `twiddles[d - 1]` turns the values d places from the middle."""
    middle = len(values) // 2
    centred = [values[middle]] * len(values)
    for distance, (cosine, sine) in enumerate(twiddles, start=1):
        if distance < middle:
            centred[distance] = rotate(values[middle + distance], cosine, sine, backward=True)
        centred[-distance] = rotate(values[middle - distance], cosine, sine)
    return dft(centred)


@cache
def _replayed_column(radix: int, centre: int, height: int) -> Replay:
    def real_then_imaginary(values: list[Value]) -> list[Value]:
        real, imag = zip(*column_dft(values, radix, centre), strict=True)
        return [*real, *imag[SHARED_ROWS:]]

    return Replay(real_then_imaginary, height)


@cache
def _replayed_butterfly(radix: int, to_power: bool) -> Replay:
    def real_then_imaginary(values: list[Value]) -> list[Value]:
        real, imag, turns = values[:radix], values[radix : 2 * radix], values[2 * radix :]
        bins = twiddled_dft(
            list(zip(real, imag, strict=True)), list(zip(turns[::2], turns[1::2], strict=True))
        )
        return (
            [power(value) for value in bins]
            if to_power
            else [value[part] for part in (0, 1) for value in bins]
        )

    return Replay(real_then_imaginary, 3 * radix)


def _columns(blocks: Floats) -> list[Floats]:
    """(parts, blocks, radix, values) to a (blocks, values) view for each part and place in the butterfly."""
    return [column for part in blocks for column in part.swapaxes(0, 1)]


@dataclass(frozen=True)
class Pass:
    """One of the passes after the first."""

    radix: int
    stride: int
    """Distance between the values of one butterfly, and so the butterflies in a block."""
    blocks_per_row: int
    twiddles: Floats
    """(blocks, radix / 2, cosine and sine)."""

    @property
    def operations(self) -> int:
        """In one butterfly."""
        return _replayed_butterfly(self.radix, self.stride == 1).operations


@dataclass(frozen=True)
class FftPlan:
    radices: tuple[int, ...]
    length: int
    """Samples in a segment; the rest of the transform is zero padding."""

    @property
    def nfft(self) -> int:
        return math.prod(self.radices)

    @property
    def columns(self) -> int:
        return self.nfft // self.radices[0]

    @property
    def rows(self) -> int:
        return self.radices[0] // 2 + 1

    @property
    def column_groups(self) -> list[tuple[int, int, int]]:
        """(first column, end, samples in each): padding leaves later columns one sample short."""
        height, taller = divmod(self.length, self.columns)
        groups = [(0, taller, height + 1), (taller, self.columns, height)]
        return [group for group in groups if group[0] < group[1]]

    @property
    def centre(self) -> int:
        return self.column_groups[0][2] // 2

    def column_operations(self, height: int) -> int:
        """In pass 1 on a column of so many samples."""
        return _replayed_column(self.radices[0], self.centre, height).operations

    @property
    def row_frequencies(self) -> list[int]:
        half = self.radices[0] // 2
        return [0, half, *range(self.radices[0] - 1, half, -1)]

    def block_frequencies(self, passes_done: int) -> Integers:
        """The lowest bin that each block feeds, once that many passes are done."""
        frequencies = np.array(self.row_frequencies)
        for done in range(1, passes_done):
            spacing = math.prod(self.radices[:done])
            frequencies = np.add.outer(frequencies, spacing * np.arange(self.radices[done])).ravel()
        return frequencies

    @cached_property
    def passes(self) -> list[Pass]:
        passes = []
        for done, radix in enumerate(self.radices[1:], start=1):
            stride = math.prod(self.radices[done + 1 :])
            steps = np.outer(self.block_frequencies(done) * stride, np.arange(1, radix // 2 + 1))
            angles = steps % self.nfft * (2 * np.pi / self.nfft)
            twiddles = np.stack([np.cos(angles), np.sin(angles)], axis=-1)
            twiddles[np.abs(twiddles) < 1e-12] = 0
            passes.append(Pass(radix, stride, len(steps) // self.rows, twiddles.astype(np.float32)))
        return passes

    def summed_power(self, segments: Floats, taper: Floats) -> Floats:
        """(length, segments, n) samples to their (rows * columns, n) power, in storage order."""
        _, count, n = segments.shape
        total = np.zeros((self.rows, self.columns, n), np.float32)
        step = 2 * max(1, _SAMPLES_AT_ONCE // (2 * self.nfft * n))
        for first in range(0, count, step):
            some = segments[:, first : first + step]
            shared, others = self._first_pass(
                np.multiply(some, taper[:, None, None], out=aligned(some.shape))
            )
            for rows, values in ((slice(0, SHARED_ROWS), shared), (slice(SHARED_ROWS, self.rows), others)):
                for segment in self._later_passes(values, rows):
                    total[rows] += segment.reshape(-1, self.columns, n)
        return total.reshape(-1, n)

    def _first_pass(self, segments: Floats) -> tuple[Floats, Floats]:
        """The shared rows and the others, each (real and imaginary, rows, columns, segments, n)."""
        _, count, n = segments.shape
        shared = np.zeros((SHARED_ROWS, self.columns, count + count % 2, n), np.float32)
        others = aligned((2, self.rows - SHARED_ROWS, self.columns, count, n))
        for first, end, height in self.column_groups:
            values = [segments[j * self.columns :][first:end] for j in range(height)]
            outputs = [*shared[:, first:end, :count], *others[0, :, first:end], *others[1, :, first:end]]
            _replayed_column(self.radices[0], self.centre, height)(values, outputs)
        return np.stack([shared[:, :, 0::2], shared[:, :, 1::2]]), others

    def _later_passes(self, values: Floats, rows: slice) -> Floats:
        """The power in some rows, as (segments, bins, n)."""
        count, n = values.shape[-2:]
        for step in self.passes:
            twiddles = step.twiddles[rows.start * step.blocks_per_row : rows.stop * step.blocks_per_row]
            blocks = values.reshape(2, len(twiddles), step.radix, -1)
            values = aligned((2 if step.stride > 1 else 1, *blocks.shape[1:]))
            inputs = [*_columns(blocks), *twiddles.reshape(len(twiddles), -1, 1).swapaxes(0, 1)]
            _replayed_butterfly(step.radix, step.stride == 1)(inputs, _columns(values))
        return values.reshape(-1, count, n).swapaxes(0, 1)

    def one_sided(self, stored: Floats, scale: np.float32) -> Floats:
        """Power in storage order to (nfft / 2 + 1, n) bins, with the negative frequencies folded in."""
        frequencies = self.block_frequencies(len(self.radices))
        bins = np.minimum(frequencies, self.nfft - frequencies)
        shared = SHARED_ROWS * self.columns
        spectrum = np.zeros((self.nfft // 2 + 1, stored.shape[1]), np.float32)
        np.add.at(spectrum, bins[:shared], stored[:shared] * scale)
        spectrum[bins[shared:]] = stored[shared:] * (scale + scale)
        return spectrum
