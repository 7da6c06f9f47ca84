"""The motion of the shaft, which times everything else."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import fft

from bearingwatch.common.arrays import Doubles


@dataclass(frozen=True, eq=False)
class Shaft:
    turns: Doubles
    """(frames,) revolutions since the first frame."""
    sample_rate: float

    @classmethod
    def at(cls, rpm: ArrayLike, frames: int, sample_rate: float) -> Self:
        """`rpm` is one speed, or one for each frame."""
        steps = np.broadcast_to(np.asarray(rpm, dtype=np.float64) / (60 * sample_rate), frames)
        return cls(np.cumsum(steps) - steps[0], sample_rate)

    @property
    def frames(self) -> int:
        return len(self.turns)

    @property
    def hertz(self) -> float:
        """The mean speed."""
        return float(self.turns[-1] / (self.frames - 1) * self.sample_rate)

    def periodic(self, order: float, harmonics: ArrayLike, rng: np.random.Generator) -> Doubles:
        """A wave that repeats `order` times a turn. `harmonics` are RMS amplitudes; phases are random."""
        highest_hertz = order * np.diff(self.turns).max() * self.sample_rate
        amplitudes = np.asarray(harmonics)[: int(0.45 * self.sample_rate / highest_hertz)]
        points = 256 * max(len(amplitudes), 4)
        lines = np.append(0, amplitudes * np.exp(2j * np.pi * rng.random(len(amplitudes))))
        cycle = fft.irfft(lines, points) * points / np.sqrt(2)
        return cycle[(self.turns * (order * points)).astype(np.intp) % points]
