"""Adds simulated defects to vibration, simulated or real."""

import dataclasses
import math
from collections.abc import Sequence

import numpy as np
from scipy import fft

from bearingwatch.common.arrays import Doubles
from bearingwatch.common.errors import InputError
from bearingwatch.runtime.orders import Orders
from bearingwatch.runtime.recording import Recording
from bearingwatch.trainer.simulation.faults import FAULTS, allowance_db, defect_force
from bearingwatch.trainer.simulation.shaft import Shaft
from bearingwatch.trainer.simulation.structure import Structure, decibels

HEALTHY = "healthy"
SYNTHETIC = "synthetic"
SPEED_ERROR = 0.03
"""How far a true speed may be from the stated one."""

# A defect's level over the machine's own noise, in the half of the spectrum where it stands out most.
_TRACE_DB = np.array([-26, -15])
_EARLY_DB = np.array([-8, 1])
_DEVELOPED_DB = np.array([1, 19])
_BANDS = 32

_TURNS_PER_DEFECT = 100
_DEFECTS_PER_LABEL = 150
_FEWEST_HOSTS = 8


def in_condition(
    label: str, sound: Doubles, orders: Orders, shaft: Shaft, rng: np.random.Generator
) -> Doubles:
    """`sound` (frames, channels) with the fault that `label` names, if any, from faint to overwhelming.

    No real bearing is perfect, so half of all bearings also get a trace of a defect that is too faint to be a
    fault: roughness, or a damaged neighbour heard through the housing.
    """
    defects = [(str(rng.choice(FAULTS)), _TRACE_DB)] if rng.random() < 0.5 else []
    if label in FAULTS:
        defects.append((label, _EARLY_DB if rng.random() < 0.5 else _DEVELOPED_DB))
    signal = sound.copy()
    for fault, levels in defects:
        force = defect_force(fault, orders, shaft, rng)
        level = decibels(rng, *levels + allowance_db(fault, orders, shaft))
        for channel, noise in zip(signal.T, sound.T, strict=True):
            ringing = Structure.draw(rng, modes=int(rng.integers(1, 7)), lowest=0.03).ring(force)
            channel += level * _matching_gain(ringing, noise) * ringing
    return signal


def plant_faults(healthy: Sequence[Recording], seed: int = 0) -> list[Recording]:
    """Copies of healthy recordings with simulated defects, and as many that are still healthy.

    A copy keeps its host's length, `bearing` and cells, so a held-out split keeps the two on one side.
    """
    shafts = [_stated_shaft(host) for host in healthy]
    defects_per_copy = np.mean([_pieces(shaft) for shaft in shafts])
    copies = max(math.ceil(_DEFECTS_PER_LABEL / defects_per_copy), min(len(healthy), _FEWEST_HOSTS))
    rng = np.random.default_rng(seed)
    return [
        _planted(healthy[index], shafts[index], fault, rng)
        for fault in (None, *FAULTS)
        for index in np.resize(rng.permutation(len(healthy)), copies)
    ]


def _stated_shaft(host: Recording) -> Shaft:
    if host.rpm is None or host.orders is None:
        raise InputError(f"{host.source}: planting a fault needs rpm and bpfo, bpfi, bsf and ftf")
    rpm = np.nan_to_num(host.rpm, posinf=0).clip(0, 30 * host.sample_rate)
    return Shaft.at(rpm, len(host.samples), host.sample_rate)


def _pieces(shaft: Shaft) -> int:
    """A long recording takes one defect after another, since variety teaches more than length."""
    return max(1, int(shaft.turns[-1] / _TURNS_PER_DEFECT))


def _planted(host: Recording, stated: Shaft, fault: str | None, rng: np.random.Generator) -> Recording:
    assert host.orders is not None
    label, samples, pieces = fault or host.label, host.samples.copy(), _pieces(stated)
    for piece, turns in zip(
        np.array_split(samples, pieces), np.array_split(stated.turns, pieces), strict=True
    ):
        true_turns = (turns - turns[0]) * (1 + rng.uniform(-SPEED_ERROR, SPEED_ERROR))
        shaft = Shaft(true_turns, host.sample_rate)
        piece[:] = in_condition(label, piece.astype(np.float64), host.orders, shaft, rng)
    return dataclasses.replace(
        host,
        samples=samples,
        label=label,
        source=f"{host.source}, with a simulated {f'{fault} fault' if fault else 'blemish'}",
        cells={**host.cells, "label": label, "source": SYNTHETIC},
    )


def _matching_gain(ringing: Doubles, noise: Doubles) -> float:
    """What makes `ringing` as loud as `noise` in its best half of the spectrum. Medians ignore the tones."""
    ringing_powers, noise_powers = (
        _banded_power(ringing).mean(axis=1),
        np.median(_banded_power(noise), axis=1),
    )
    if not (ringing_powers.all() and noise_powers.all()):
        return 0.0  # A standing shaft or a dead sensor stays as it is.
    return float(
        np.exp(np.sort(np.log(noise_powers / ringing_powers)[: _BANDS * 3 // 4])[: _BANDS // 2].mean() / 2)
    )


def _banded_power(signal: Doubles) -> Doubles:
    padded = fft.next_fast_len(max(len(signal), 2 * _BANDS), real=True)
    finite = signal[np.isfinite(signal)]
    centred = (finite - finite.sum() / max(len(finite), 1)).astype(np.float32)
    power = np.abs(fft.rfft(centred, padded)).astype(np.float64) ** 2
    return power[: len(power) // _BANDS * _BANDS].reshape(_BANDS, -1)
