"""Everything that a sound machine adds to a recording, including what could be mistaken for a fault."""

import numpy as np
from scipy import fft

from bearingwatch.common.arrays import Doubles
from bearingwatch.runtime.orders import Orders
from bearingwatch.trainer.simulation.faults import (
    FAULTS,
    allowance_db,
    defect_force,
    impulses,
    sharp_or_rough,
    wandering,
    waviness,
)
from bearingwatch.trainer.simulation.shaft import Shaft
from bearingwatch.trainer.simulation.structure import Structure, decibels, log_uniform, unit_power


def background(orders: Orders, shaft: Shaft, rng: np.random.Generator) -> Doubles:
    """(frames,) a sound bearing in a random machine. Its broadband noise has an RMS near 1."""
    signal = _noise(orders, shaft, rng) + decibels(rng, -15, 12) * _shaft_lines(shaft, rng)
    for share, source, quietest, loudest in (
        (0.5, _gear_mesh, -15, 8),
        (0.4, _electrical_hum, -20, 3),
        (0.35, _rub, -20, 0),
        (0.08, _knocks, -38, -22),
    ):
        if rng.random() < share:
            signal += decibels(rng, quietest, loudest) * unit_power(source(shaft, rng))
    if rng.random() < 0.5:
        signal += decibels(rng, -25, -3) * unit_power(waviness(orders, shaft, rng))
    if rng.random() < 0.4:
        signal += _hiss(orders, shaft, signal, rng)
    load = wandering(shaft.turns, log_uniform(rng, 0.003, 0.05), log_uniform(rng, 4, 30), rng)
    return signal * load


def _noise(orders: Orders, shaft: Shaft, rng: np.random.Generator) -> Doubles:
    """Rolling noise through the housing, swelling with the shaft and the cage, over the sensor's own."""
    housing = Structure.draw(rng, modes=int(rng.integers(3, 8)), lowest=0.02)
    swell = 1 + sum(
        shaft.periodic(order, depth * rng.random() ** 2 * rng.random(4) / np.arange(1, 5), rng)
        for order, depth in ((1, 0.5), (orders.ftf, 0.35))
    )
    rolling = unit_power(housing.ring(rng.standard_normal(shaft.frames) * swell))
    return unit_power(rolling + decibels(rng, -25, 0) * rng.standard_normal(shaft.frames))


def _shaft_lines(shaft: Shaft, rng: np.random.Generator) -> Doubles:
    """Imbalance at the first harmonic, misalignment at the next few, looseness far above."""
    harmonics = np.arange(1, rng.integers(4, 60))
    amplitudes = rng.lognormal(0, 1, len(harmonics)) / harmonics ** rng.uniform(0.3, 1.5)
    return unit_power(shaft.periodic(1, amplitudes, rng))


def _gear_mesh(shaft: Shaft, rng: np.random.Generator) -> Doubles:
    """Tooth-mesh harmonics with the sidebands of both wheels."""
    mesh = shaft.periodic(int(rng.integers(11, 70)), rng.lognormal(0, 0.8, 4) / np.arange(1, 5), rng)
    own_wheel = shaft.periodic(1, rng.uniform(0, 0.25) * rng.random(3), rng)
    other_wheel = shaft.periodic(log_uniform(rng, 0.25, 3), rng.uniform(0, 0.15) * rng.random(2), rng)
    return mesh * (1 + own_wheel + other_wheel)


def _electrical_hum(shaft: Shaft, rng: np.random.Generator) -> Doubles:
    """Magnetic forces at twice the supply frequency, and the whine that they modulate."""
    supply = Shaft.at(60 * rng.choice([50, 60]), shaft.frames, shaft.sample_rate)
    hum = supply.periodic(2, rng.lognormal(0, 1, 5) / np.arange(1, 6), rng)
    whine = np.sin(2 * np.pi * rng.uniform(0.05, 0.4) * np.arange(shaft.frames))
    return hum + rng.uniform(0, 2) * whine * (1 + supply.periodic(2, 0.4 * rng.random(2), rng))


def _rub(shaft: Shaft, rng: np.random.Generator) -> Doubles:
    """Blows locked to the shaft: a rub, heavy imbalance, a loose coupling or a chipped tooth."""
    angles = rng.random(rng.integers(1, 3))
    turns = (np.arange(int(shaft.turns[-1]) + 1)[:, None] + angles).ravel()
    turns += rng.normal(0, log_uniform(rng, 0.001, 0.02), len(turns))
    strength = np.resize([1, rng.uniform(0, 0.7)][: len(angles)], len(turns))
    strength = strength * wandering(turns, rng.uniform(0.05, 0.8), log_uniform(rng, 1, 12), rng)
    blows = impulses(turns, strength, shaft)
    return _distant(sharp_or_rough(blows, 0.3 * shaft.frames / len(turns), rng), rng)


def _knocks(shaft: Shaft, rng: np.random.Generator) -> Doubles:
    """Blows at random times."""
    count = 1 + rng.poisson(log_uniform(rng, 0.02, 2) * shaft.turns[-1])
    return _distant(
        impulses(rng.uniform(0, shaft.turns[-1], count), rng.lognormal(0, 0.4, count), shaft), rng
    )


def _hiss(orders: Orders, shaft: Shaft, noise: Doubles, rng: np.random.Generator) -> Doubles:
    """Asperities touching through a thin oil film: crackle at the bearing's rates, but only high up."""
    contact = str(rng.choice(FAULTS))
    force = defect_force(contact, orders, shaft, rng)
    force *= 1 + shaft.periodic(orders.ftf, 0.5 * rng.random(3), rng)
    high = fft.rfftfreq(shaft.frames) > rng.uniform(0.3, 0.42)
    crackle, rest = (high * fft.rfft(part) for part in (force * rng.standard_normal(shaft.frames), noise))
    level = decibels(rng, *np.add((-9, 0), allowance_db(contact, orders, shaft)))
    gain = level * np.median(np.abs(rest[high])) / np.median(np.abs(crackle[high]))
    return gain * fft.irfft(crackle, shaft.frames)


def _distant(force: Doubles, rng: np.random.Generator) -> Doubles:
    return Structure.draw(rng, modes=int(rng.integers(1, 6)), lowest=0.04).ring(force)
