"""How a housing carries a force to the sensor."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from bearingwatch.common.arrays import Doubles, Floats

_ANTI_ALIAS_CORNER = 0.46
# The least damped mode has died away within this many frames.
_RINGING_FRAMES = 4096


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def gain_between(rng: np.random.Generator, low: float, high: float) -> float:
    """An amplitude ratio, uniform in dB."""
    return float(10 ** (rng.uniform(low, high) / 20))


def white_noise(frames: int, rng: np.random.Generator) -> Floats:
    return rng.standard_normal(frames, np.float32)


def unit_power(signal: Floats) -> Floats:
    return signal / np.float32(max(float(np.sqrt(np.mean(signal * signal))), 1e-30))


def without_lows(signal: Floats, corner: float) -> Floats:
    """40 dB less below `corner`, in cycles a sample."""
    padded = fft.next_fast_len(len(signal), real=True)
    spectrum = fft.rfft(signal, padded)
    spectrum[: int(corner * padded)] *= 0.01
    return fft.irfft(spectrum, padded)[: len(signal)]


def wandering(places: Doubles, spread: float, pace: float, rng: np.random.Generator) -> Doubles:
    """A log-normal gain at each of these places, which takes a new course every `pace`."""
    knots = np.arange(-1, places.max() + pace + 1, pace)
    return np.interp(places, knots, rng.lognormal(0, spread, len(knots)))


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

    def response(self, frames: int) -> NDArray[np.complex64]:
        """Acceleration for a unit force at each bin of a real FFT, behind a recorder's anti-alias filter."""
        if frames > 2 * _RINGING_FRAMES:
            return fft.rfft(np.roll(fft.irfft(self.response(_RINGING_FRAMES)), 64), frames)
        frequency = fft.rfftfreq(frames).astype(np.float32)
        total = np.zeros(len(frequency), np.complex64)
        for natural, damping, gain in zip(self.frequencies, self.damping, self.gains, strict=True):
            ratio = frequency / float(natural)
            total += float(gain * np.sqrt(damping)) * ratio / (1 - ratio**2 + 2j * float(damping) * ratio)
        return total / np.sqrt(1 + (frequency / _ANTI_ALIAS_CORNER) ** 24)

    def ring(self, force: Floats) -> Floats:
        """The vibration that `force` causes."""
        padded = fft.next_fast_len(len(force), real=True)
        return fft.irfft(fft.rfft(force, padded) * self.response(padded), padded)[: len(force)]
