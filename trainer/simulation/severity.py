"""How loud a defect must be for its line to stand a given height in the envelope spectrum.

A loudness in decibels says little: the same one is plain in a long window and lost in a short one. Among n
independent samples of a band, a defect with a share s of the power, which it modulates to a depth m, gives a
line about n (s m)^2 times the floor. Severity is set on that scale, so it means the same on every machine.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from bearingwatch.common.arrays import Floats
from bearingwatch.trainer.simulation.rotation import Rotation

PARTS = 32
_PARTS_IN_BAND = 4
_HARMONICS = np.arange(1, 4)
# A defect that keeps no beat is not made louder without end.
_LEAST_DEPTH = 0.25
_GAINS_DB = np.arange(-40.0, 13.0)


def _powers(signal: Floats, bands: int) -> Floats:
    """(bands, bins), scaled so that white noise has its variance everywhere."""
    finite = signal[np.isfinite(signal)]
    centred = finite - np.float32(finite.sum(dtype=float) / max(len(finite), 1))
    spectrum = fft.rfft(centred, fft.next_fast_len(max(len(signal), 2 * bands), real=True))
    power = (spectrum.real**2 + spectrum.imag**2) / np.float32(len(signal))
    return power[: len(power) // bands * bands].reshape(bands, -1)


def band_powers(signal: Floats, bands: int) -> Floats:
    return _powers(signal, bands).mean(axis=1)


def noise_powers(signal: Floats, bands: int) -> Floats:
    """As `band_powers`, without the tones: from the median of some of each band's bins."""
    powers = _powers(signal, bands)
    return np.median(powers[:, :: max(powers.shape[1] // 128, 1)], axis=1) / np.float32(np.log(2))


def gain_for_line(ringing: Floats, noise: Floats, order: float, rotation: Rotation, decibels: float) -> float:
    """What to multiply `ringing` by, beside `noise`, which is `noise_powers(sound, PARTS)`."""
    own = band_powers(ringing, PARTS)
    if not (own.all() and noise.all()):
        return 0.0  # A standing shaft or a dead sensor stays as it is.
    # The top of the spectrum is the anti-alias filter's.
    ratios = (own / noise)[: PARTS * 7 // 8].astype(float)
    usual = sliding_window_view(np.log(ratios), _PARTS_IN_BAND).mean(axis=1)
    band, gains = int(usual.argmax()), 10 ** (_GAINS_DB / 10) / np.exp(usual.max())
    shares = sliding_window_view(1 - 1 / (1 + gains[:, None] * ratios), _PARTS_IN_BAND, axis=1).mean(axis=2)
    apart = shares[:, ::_PARTS_IN_BAND] ** 2
    # Bands that are pooled add their lines, and their noise only by its root.
    clearest = np.maximum(shares.max(axis=1) ** 2, apart.sum(axis=1) / np.sqrt(apart.shape[1]))
    samples = rotation.frames * _PARTS_IN_BAND / (2 * PARTS)
    heights = 10 * np.log10(samples * clearest * _depth(ringing, band, order, rotation) ** 2)
    return float(np.sqrt(np.exp(np.interp(decibels, heights, np.log(gains)))))


def _depth(ringing: Floats, band: int, order: float, rotation: Rotation) -> float:
    """The mean size of the first harmonics of the band's power, over its mean."""
    padded = fft.next_fast_len(max(len(ringing), 2 * PARTS), real=True)
    width = padded // (2 * PARTS)
    bins = fft.rfft(ringing, padded)[band * width : (band + _PARTS_IN_BAND) * width]
    power = np.abs(fft.ifft(bins, 2 * len(bins))) ** 2
    turns = rotation.turns.take(np.arange(len(power)) * padded // len(power), mode="clip")
    beat = np.exp(np.complex64(2j * np.pi) * (order * turns % 1).astype(np.float32))
    lines = [abs(np.dot(power, beat**harmonic)) for harmonic in _HARMONICS.tolist()]
    return max(float(np.prod(np.divide(lines, power.sum())) ** (1 / len(lines))), _LEAST_DEPTH)
