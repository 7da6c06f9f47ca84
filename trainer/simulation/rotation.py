"""The motion of the shaft, which times everything else."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import fft

from bearingwatch.common.arrays import Doubles, Floats


@dataclass(frozen=True, eq=False)
class Rotation:
    turns: Doubles
    """(frames,) revolutions since the first frame."""
    sample_rate: float

    @classmethod
    def at(cls, rpm: ArrayLike, frames: int, sample_rate: float) -> Self:
        """`rpm` is one speed, or one for each frame."""
        steps = np.broadcast_to(np.asarray(rpm, dtype=np.float64) / (60 * sample_rate), frames)
        return cls(np.cumsum(steps) - steps[0], sample_rate)

    def geared(self, ratio: float) -> Self:
        return type(self)(self.turns * ratio, self.sample_rate)

    @property
    def frames(self) -> int:
        return len(self.turns)

    @property
    def total(self) -> float:
        return float(self.turns[-1])

    @cached_property
    def _fastest(self) -> float:
        """In turns a frame."""
        return max(float(np.diff(self.turns).max()), 1e-12)

    def periodic(self, order: float, harmonics: ArrayLike, rng: np.random.Generator) -> Floats:
        """A wave that repeats `order` times a turn. `harmonics` are RMS amplitudes; phases are random."""
        amplitudes = np.asarray(harmonics)[: int(0.45 / (order * self._fastest))]
        points = 256 << max(len(amplitudes), 4).bit_length()
        lines = np.append(0, amplitudes * np.exp(2j * np.pi * rng.random(len(amplitudes))))
        cycle = fft.irfft((lines * points / np.sqrt(2)).astype(np.complex64), points)
        return cycle.take((self.turns * (order * points)).astype(np.intp) & (points - 1))

    def blows(self, turns: Doubles, strength: Doubles) -> Floats:
        """(frames,) blows of the given strength at the given angles."""
        inside = (turns >= 0) & (turns < self.total)
        force = np.zeros(self.frames, np.float32)
        np.add.at(force, np.searchsorted(self.turns, turns[inside]), strength[inside].astype(np.float32))
        return force
