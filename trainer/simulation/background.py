"""Everything that a sound machine adds to a recording, including what could be mistaken for a fault."""

import numpy as np
from scipy import fft

from bearingwatch.common.arrays import Floats
from bearingwatch.runtime.orders import Orders
from bearingwatch.trainer.simulation.faults import sharp_or_rough, waviness
from bearingwatch.trainer.simulation.rotation import Rotation
from bearingwatch.trainer.simulation.severity import band_powers, noise_powers
from bearingwatch.trainer.simulation.structure import (
    Structure,
    gain_between,
    log_uniform,
    unit_power,
    wandering,
    white_noise,
)

# Real machines' broad bands differ in level by more than 4 dB, which is how screening knows them from noise.
_LEAST_COLOUR_DB = 10
_BROAD_BANDS = 8


def background(orders: Orders, rotation: Rotation, rng: np.random.Generator) -> Floats:
    """(frames,) a sound bearing in a random machine. Its broadband noise has an RMS near 1."""
    signal = _noise(orders, rotation, rng) + gain_between(rng, -15, 12) * _shaft_lines(rotation, rng)
    if rng.random() < 0.5:
        signal += gain_between(rng, -15, 12) * unit_power(_gear_mesh(rotation, rng))
    if rng.random() < 0.4:
        signal += gain_between(rng, -20, 3) * unit_power(_electrical_hum(rotation, rng))
    if rng.random() < 0.4:
        signal += gain_between(rng, -25, -5) * unit_power(waviness(orders, rotation, rng))
    load = wandering(rotation.turns, log_uniform(rng, 0.003, 0.05), log_uniform(rng, 4, 30), rng)
    return signal * load.astype(np.float32)


def interference(sound: Floats, rotation: Rotation, rng: np.random.Generator) -> Floats:
    """(frames,) impacts that are no bearing's, for the machine that makes `sound`. Half have none."""
    added = np.zeros_like(sound)
    for share, source, quietest, loudest in (
        (0.25, _rub, -12, 8),
        (0.12, _chipped_tooth, -12, 6),
        (0.12, _spikes, -12, 8),
        (0.10, _knocks, -15, 8),
    ):
        if rng.random() < share:
            impacts = source(rotation, rng)
            # Its level is that over the machine's noise in the band where it stands out most.
            clearest = float((band_powers(impacts, _BROAD_BANDS) / noise_powers(sound, _BROAD_BANDS)).max())
            if 0 < clearest < np.inf:
                added += gain_between(rng, quietest, loudest) / clearest**0.5 * impacts
    return added


def _noise(orders: Orders, rotation: Rotation, rng: np.random.Generator) -> Floats:
    """Rolling noise through the housing, swelling with the shaft and the cage, over the sensor's own.

    In some machines all the modes lie low, and leave a wide band with nothing but the sensor's noise.
    """
    lowest, highest = (0.06, rng.uniform(0.12, 0.25)) if rng.random() < 0.3 else (0.02, 0.45)
    housing = Structure.draw(rng, int(rng.integers(2, 8)), lowest, highest)
    swell = 1 + sum(
        rotation.periodic(order, depth * rng.random() ** 2 * rng.random(4) / np.arange(1, 5), rng)
        for order, depth in ((1, 0.5), (orders.ftf, 0.2))
    )
    rolling = unit_power(housing.ring(white_noise(rotation.frames, rng) * swell))
    bands = noise_powers(rolling, _BROAD_BANDS)[2:-1]
    sensor = min(gain_between(rng, -25, 0), float(np.sqrt(bands.max())) * 10 ** (-_LEAST_COLOUR_DB / 20))
    return unit_power(_coloured(rolling, bands) + sensor * white_noise(rotation.frames, rng))


def _coloured(rolling: Floats, bands: Floats) -> Floats:
    """Modes that happen to fill the spectrum evenly are tilted, by a mounting that softens high notes."""
    lacking = _LEAST_COLOUR_DB - 10 * np.log10(bands.max() / bands.min())
    if lacking <= 0:
        return rolling
    spectrum = fft.rfft(rolling)
    tilt = np.linspace(-1, 1, len(spectrum), dtype=np.float32) * (
        1 if bands.argmax() > bands.argmin() else -1
    )
    return fft.irfft(spectrum * 10 ** (tilt * np.float32(lacking / 20)), len(rolling))


def _shaft_lines(rotation: Rotation, rng: np.random.Generator) -> Floats:
    """Imbalance at the first harmonic, misalignment at the next few, looseness far above."""
    harmonics = np.arange(1, rng.integers(4, 60))
    amplitudes = rng.lognormal(0, 1, len(harmonics)) / harmonics ** rng.uniform(0.3, 1.5)
    return unit_power(rotation.periodic(1, amplitudes, rng))


def _gear_mesh(rotation: Rotation, rng: np.random.Generator) -> Floats:
    """Tooth-mesh harmonics with the sidebands of both wheels, which on worn gears are as high as they are."""
    mesh = rotation.periodic(int(rng.integers(11, 70)), rng.lognormal(0, 0.8, 6) / np.arange(1, 7), rng)
    depth, harmonics = (0.6, 12) if rng.random() < 0.4 else (0.25, 3)
    fading = np.arange(1, harmonics + 1) ** -0.5
    own_wheel, other_wheel = (
        rotation.periodic(order, rng.uniform(0, depth) * rng.random(harmonics) * fading, rng)
        for order in (1, log_uniform(rng, 0.25, 3))
    )
    return mesh * (1 + own_wheel + other_wheel)


def _supply(rotation: Rotation, rng: np.random.Generator) -> Rotation:
    """One turn for each cycle of the mains."""
    hertz = rng.choice([50, 60]) * (1 + rng.normal(0, 0.0005))
    return Rotation.at(60 * hertz, rotation.frames, rotation.sample_rate)


def _electrical_hum(rotation: Rotation, rng: np.random.Generator) -> Floats:
    """Magnetic forces at twice the supply frequency, and the whine that they modulate."""
    supply = _supply(rotation, rng)
    hum = supply.periodic(2, rng.lognormal(0, 1, 5) / np.arange(1, 6), rng)
    whine = supply.periodic(rng.uniform(0.05, 0.4) / supply.turns[1], [rng.uniform(0, 1.4)], rng)
    return hum + whine * (1 + supply.periodic(2, 0.4 * rng.random(2), rng))


def _spikes(rotation: Rotation, rng: np.random.Generator) -> Floats:
    """A rectifier switching twice in each cycle of the mains, heard through the cable or the housing."""
    supply = _supply(rotation, rng)
    turns = (np.arange(2 * int(supply.total) + 2) + rng.random()) / 2
    strength = np.resize([1, rng.choice([-1, 1]) * rng.uniform(0.7, 1)], len(turns))
    spikes = supply.blows(turns, strength * rng.lognormal(0, rng.uniform(0, 0.3), len(turns)))
    return _distant(spikes, rng) if rng.random() < 0.6 else spikes


def _rub(rotation: Rotation, rng: np.random.Generator) -> Floats:
    """Blows locked to the shaft: a rub, heavy imbalance, a loose coupling or a chipped tooth."""
    angles = rng.random(rng.integers(1, 3))
    turns = (np.arange(int(rotation.total) + 1)[:, None] + angles).ravel()
    turns += rng.normal(0, log_uniform(rng, 0.001, 0.02), len(turns))
    strength = np.resize([1, rng.uniform(0, 0.7)][: len(angles)], len(turns))
    strength = strength * wandering(turns, rng.uniform(0.05, 0.8), log_uniform(rng, 1, 12), rng)
    return _distant(
        sharp_or_rough(rotation.blows(turns, strength), 0.3 * rotation.frames / len(turns), rng), rng
    )


def _chipped_tooth(rotation: Rotation, rng: np.random.Generator) -> Floats:
    """The same on another shaft of the gearbox."""
    return _rub(rotation.geared(log_uniform(rng, 0.2, 3)), rng)


def _knocks(rotation: Rotation, rng: np.random.Generator) -> Floats:
    """Blows at random times."""
    count = 1 + rng.poisson(log_uniform(rng, 0.02, 2) * rotation.total)
    return _distant(rotation.blows(rng.uniform(0, rotation.total, count), rng.lognormal(0, 0.4, count)), rng)


def _distant(force: Floats, rng: np.random.Generator) -> Floats:
    return Structure.draw(rng, modes=int(rng.integers(1, 6)), lowest=0.04).ring(force)
