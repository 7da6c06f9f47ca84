"""Adds simulated defects to copies of real recordings."""

import dataclasses
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from bearingwatch.common.arrays import Floats
from bearingwatch.common.errors import InputError
from bearingwatch.runtime.orders import FAULTS
from bearingwatch.runtime.recording import Recording
from bearingwatch.trainer.scoring.provenance import SECOND_FAULT, SYNTHETIC
from bearingwatch.trainer.simulation.condition import (
    ANY_FAULT,
    Source,
    draw_faults,
    in_condition,
)
from bearingwatch.trainer.simulation.fleet import DEFAULT_ORDERS, typical_rpm
from bearingwatch.trainer.simulation.rotation import Rotation

# The stated speed is usually near the host's own, which its shaft's tones show. Slip is added to this.
_SPEED_ERROR = 0.01
# The hosts show which lines are normal for this machine, so less need be allowed for than in a simulated one.
_FAINTER_DB = 3.0
_TURNS_PER_DEFECT = 100
_DEFECTS_PER_FAULT = 120
_WINDOWS_PER_COPY = 4
_FEWEST_HOSTS = 8
_MOST_SAMPLES = 100_000_000
"""Of all the copies, which bounds the memory for many channels or long windows."""


def plant_faults(healthy: Sequence[Recording], seed: int = 0) -> list[Recording]:
    """Copies of healthy recordings with simulated defects of each kind, and some that are still healthy.

    A copy keeps its host's length, `bearing` and cells, so a held-out split keeps the two on one side.
    """
    for host in healthy:
        if host.rpm is None or host.orders is None:
            raise InputError(f"{host.source}: planting a fault needs rpm and bpfo, bpfi, bsf and ftf")
    return [copy.recording for copy in planted_copies(healthy, FAULTS, seed)]


class Copy(NamedTuple):
    host: int
    """Its position among the healthy recordings."""
    start: int
    """The host's frame at which it begins."""
    recording: Recording


def planted_copies(
    healthy: Sequence[Recording], labels: Sequence[str], seed: int, window: int | None = None
) -> Iterator[Copy]:
    """`labels` are among FAULTS, or ANY_FAULT.

    Variety teaches more than length, so a recording takes one defect after another, each nearest to the next
    of its sensors. With `window`, there is one for each window, and a copy is only a few windows of its host.
    """
    rng = np.random.default_rng(seed)
    lengths = [window or _frames_per_defect(host) for host in healthy]
    held = [len(host.samples) // length for host, length in zip(healthy, lengths, strict=True)]
    counts = np.minimum(held, _WINDOWS_PER_COPY).tolist() if window else held
    kinds = tuple(label for label in labels if label in FAULTS)
    defects = _DEFECTS_PER_FAULT * (1 if kinds else len(FAULTS))
    if window:
        each = window * healthy[0].samples.shape[1] * (len(labels) + bool(kinds))
        defects = min(defects, max(_MOST_SAMPLES // each, _FEWEST_HOSTS))
    copies = max(math.ceil(defects / np.mean(counts)), min(len(healthy), _FEWEST_HOSTS))
    # Healthy copies carry what only looks like a fault, which takes a fault's lines to tell.
    for label in (None, *labels) if kinds else labels:
        for number, index in enumerate(np.resize(rng.permutation(len(healthy)), copies).tolist()):
            length, count = lengths[index], counts[index]
            start = length * int(rng.integers(held[index] - count + 1))
            part = _part(healthy[index], slice(start, start + count * length if window else None))
            faults = draw_faults(label or "", rng, kinds)
            samples = _with_defects(part, faults, range(length, count * length, length), number, rng)
            yield Copy(index, start, _copy(part, samples, label, faults[1:]))


def _part(host: Recording, frames: slice) -> Recording:
    rpm = host.rpm[frames] if isinstance(host.rpm, np.ndarray) else host.rpm
    return dataclasses.replace(host, samples=host.samples[frames], rpm=rpm)


def _with_defects(
    host: Recording, faults: tuple[str, ...], edges: range, first_sensor: int, rng: np.random.Generator
) -> Floats:
    """A new defect starts at each of `edges`."""
    samples, stated = host.samples.astype(np.float32), _stated_rotation(host)
    pieces = zip(np.split(samples, edges), np.split(stated.turns, edges), strict=True)
    for sensor, (piece, turns) in enumerate(pieces, first_sensor):
        speed = 1 + rng.uniform(-_SPEED_ERROR, _SPEED_ERROR)
        rotation = Rotation((turns - turns[0]) * speed, host.sample_rate)
        source = Source(host.orders or DEFAULT_ORDERS, rotation, sensor % samples.shape[1])
        piece[:] = in_condition(faults, source, piece, rng, _FAINTER_DB)
    return samples


def _stated_rotation(host: Recording) -> Rotation:
    """Where the speed isn't known, a typical one stands in, as a typical bearing does."""
    stated = typical_rpm(host.sample_rate)[1] if host.rpm is None else host.rpm
    rpm = np.nan_to_num(stated, posinf=0).clip(0, 30 * host.sample_rate)
    return Rotation.at(rpm, len(host.samples), host.sample_rate)


def _frames_per_defect(host: Recording) -> int:
    return len(host.samples) // max(1, int(_stated_rotation(host).total / _TURNS_PER_DEFECT))


def _copy(host: Recording, samples: Floats, label: str | None, second: tuple[str, ...]) -> Recording:
    defect = "blemish" if label is None else label if label == ANY_FAULT else f"{label} fault"
    cells = {"label": label or host.label, "source": SYNTHETIC, SECOND_FAULT: "".join(second)}
    return dataclasses.replace(
        host,
        samples=samples,
        label=label or host.label,
        source=f"{host.source}, with a simulated {defect}",
        cells={**host.cells, **cells},
    )
