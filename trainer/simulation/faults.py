"""The impacts of a local defect: when they come, and how hard."""

import numpy as np
from scipy import fft

from bearingwatch.common.arrays import Doubles
from bearingwatch.runtime.orders import Orders
from bearingwatch.trainer.simulation.shaft import Shaft
from bearingwatch.trainer.simulation.structure import log_uniform

FAULTS = ("inner", "outer", "ball")

Strikes = tuple[Doubles, Doubles]
"""The shaft angle of each impact, in turns, and its strength."""


def defect_force(fault: str, orders: Orders, shaft: Shaft, rng: np.random.Generator) -> Doubles:
    """(frames,) the force of one defect, on an arbitrary scale."""
    strikes = {"inner": _inner_race, "outer": _outer_race, "ball": _ball}[fault]
    turns, strength = strikes(_slipped(orders, rng), shaft.turns[-1], rng)
    force = impulses(turns, strength * rng.lognormal(0, log_uniform(rng, 0.05, 0.5), len(turns)), shaft)
    return sharp_or_rough(force, shaft.frames / len(turns), rng)


def sharp_or_rough(force: Doubles, spacing: float, rng: np.random.Generator) -> Doubles:
    """Blows `spacing` frames apart, either as they are or, as on a long spall, each a dying rumble."""
    if rng.random() < 0.5:
        return force
    frames = log_uniform(rng, 0.03, 0.3) * spacing
    delay = np.exp(-2j * np.pi * fft.rfftfreq(len(force)))
    decaying = fft.irfft(fft.rfft(force) / (1 - np.exp(-1 / frames) * delay), len(force))
    return decaying * rng.standard_normal(len(force))


def allowance_db(fault: str, orders: Orders, shaft: Shaft) -> float:
    """What to add to a defect's level, so that one level is about as visible in every machine.

    A defect that moves through the load zone spreads its power over sidebands, and the same power stands out
    less in many small impacts than in a few large ones.
    """
    impacts_per_sample = orders.bpfo * shaft.hertz / shaft.sample_rate
    crowding = 7 * np.log10(np.clip(125 * impacts_per_sample, 0.3, 3))
    return float(crowding) + {"outer": -2, "inner": 3, "ball": 2}[fault]


def wandering(turns: Doubles, spread: float, pace: float, rng: np.random.Generator) -> Doubles:
    """A log-normal gain at each of these shaft angles, which takes a new course every `pace` turns."""
    knots = np.arange(-1, turns.max() + pace + 1, pace)
    return np.exp(np.interp(turns, knots, rng.normal(0, spread, len(knots))))


def waviness(orders: Orders, shaft: Shaft, rng: np.random.Generator) -> Doubles:
    """(frames,) the tones of a sound race's form error: a defect's rate, without its sharp impacts."""
    slipped = _slipped(orders, rng)
    harmonics = rng.lognormal(0, 0.8, rng.integers(3, 50))
    if rng.random() < 0.5:
        return shaft.periodic(slipped.bpfo, harmonics, rng)
    return shaft.periodic(slipped.bpfi, harmonics, rng) * (1 + shaft.periodic(1, 0.6 * rng.random(3), rng))


def impulses(turns: Doubles, strength: Doubles, shaft: Shaft) -> Doubles:
    """(frames,) blows of the given strength at the given shaft angles."""
    inside = (turns >= 0) & (turns < shaft.turns[-1])
    frames = np.searchsorted(shaft.turns, turns[inside])
    return np.bincount(frames, strength[inside], shaft.frames).astype(np.float64)


def _slipped(orders: Orders, rng: np.random.Generator) -> Orders:
    """Skidding slows the cage, and a steeper contact angle speeds it. The inner race sees the opposite."""
    cage = 1 + float(np.clip(rng.normal(0, 0.004), -0.015, 0.012))
    inner = (1 - orders.ftf * cage) / (1 - orders.ftf)
    return Orders(orders.bpfo * cage, orders.bpfi * inner, orders.bsf * cage, orders.ftf * cage)


def _passes(order: float, total_turns: float, jitter: float, rng: np.random.Generator) -> Doubles:
    """The shaft angles of events that come `order` times a turn, each interval off by about `jitter`."""
    count = int(total_turns * order * 1.1) + 3
    wander = np.cumsum(rng.normal(0, jitter * rng.random(), count))
    clearance = rng.normal(0, jitter, count)
    return (np.arange(count) - rng.random() + wander + clearance) / order


def _load_zone(turns: Doubles, depth: float, rng: np.random.Generator) -> Doubles:
    """Stribeck's load on a point that has gone round `turns` times, over a preload of 1 - `depth`."""
    extent = log_uniform(rng, 0.08, 0.9)
    zones = 2 if rng.random() < 0.3 else 1  # A tilted or oval ring is loaded on opposite sides.
    load = 1 - (1 - np.cos(2 * np.pi * (zones * turns + rng.random()))) / (2 * extent)
    return 1 - depth + depth * np.maximum(load, 0) ** 1.5


def _outer_race(orders: Orders, total: float, rng: np.random.Generator) -> Strikes:
    """The defect stands still. Only imbalance and unequal elements modulate it."""
    turns = _passes(orders.bpfo, total, log_uniform(rng, 0.001, 0.02), rng)
    imbalance = _load_zone(turns, rng.random() ** 2, rng)
    return turns, imbalance * _load_zone(turns * orders.ftf, 0.7 * rng.random() ** 2, rng)


def _inner_race(orders: Orders, total: float, rng: np.random.Generator) -> Strikes:
    """The defect passes through the load zone once a turn."""
    turns = _passes(orders.bpfi, total, log_uniform(rng, 0.001, 0.02), rng)
    return turns, _load_zone(turns, 1 - 0.7 * rng.random() ** 2, rng)


def _ball(orders: Orders, total: float, rng: np.random.Generator) -> Strikes:
    """The defect strikes each race in turn and rides round with the cage.

    A ball also changes its axis of spin, so its defect drifts in and out of the rolling track and loses the
    beat. Many damaged balls therefore show only as bursts, at the cage's rate or at none.
    """
    turns = _passes(2 * orders.bsf, total, log_uniform(rng, 0.01, 0.8), rng)
    races = np.where(np.arange(len(turns)) % 2, rng.uniform(0.3, 1.0), 1.0)
    in_track = wandering(turns, rng.uniform(0.2, 1.8), log_uniform(rng, 0.3, 8), rng)
    return turns, races * in_track * _load_zone(turns * orders.ftf, rng.uniform(0.3, 1.0), rng)
