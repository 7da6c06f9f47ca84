"""How a housing carries a force to the sensor."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import fft

from bearingwatch.common.arrays import Doubles

_ANTI_ALIAS_CORNER = 0.46


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def decibels(rng: np.random.Generator, low: float, high: float) -> float:
    """An amplitude ratio, uniform in dB."""
    return float(10 ** (rng.uniform(low, high) / 20))


def unit_power(signal: Doubles) -> Doubles:
    return signal / max(float(np.sqrt(np.mean(signal**2))), 1e-30)


@dataclass(frozen=True, eq=False)
class Structure:
    """Damped modes, with frequencies in cycles a sample."""

    frequencies: Doubles
    damping: Doubles
    gains: Doubles

    @classmethod
    def draw(cls, rng: np.random.Generator, modes: int, lowest: float, highest: float = 0.45) -> Self:
        return cls(
            frequencies=rng.uniform(np.sqrt(lowest), np.sqrt(highest), modes) ** 2,
            damping=np.exp(rng.uniform(np.log(0.008), np.log(0.08), modes)),
            gains=rng.choice([-1, 1], modes) * rng.lognormal(0, 0.7, modes),
        )

    def response(self, frames: int) -> np.ndarray:
        """Acceleration for a unit force at each bin of a real FFT, behind a recorder's anti-alias filter."""
        frequency = fft.rfftfreq(frames).astype(np.float32)
        total = np.zeros(len(frequency), np.complex64)
        for natural, damping, gain in zip(self.frequencies, self.damping, self.gains, strict=True):
            ratio = frequency / float(natural)
            total += float(gain * np.sqrt(damping)) * ratio / (1 - ratio**2 + 2j * float(damping) * ratio)
        return total / np.sqrt(1 + (frequency / _ANTI_ALIAS_CORNER) ** 24)

    def ring(self, force: Doubles) -> Doubles:
        """The vibration that `force` causes."""
        padded = fft.next_fast_len(len(force), real=True)
        spectrum = fft.rfft(force.astype(np.float32), padded) * self.response(padded)
        return fft.irfft(spectrum, padded)[: len(force)].astype(np.float64)
