"""Adds simulated defects to copies of real recordings."""

import dataclasses
import math
from collections.abc import Iterator, Sequence

import numpy as np

from bearingwatch.common.errors import InputError
from bearingwatch.runtime.orders import FAULTS, Orders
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
_TURNS_PER_DEFECT = 100
_DEFECTS_PER_LABEL = 120
_FEWEST_HOSTS = 8


def plant_faults(healthy: Sequence[Recording], seed: int = 0) -> list[Recording]:
    """Copies of healthy recordings with simulated defects of each kind, and some that are still healthy.

    A copy keeps its host's length, `bearing` and cells, so a held-out split keeps the two on one side.
    """
    for host in healthy:
        if host.rpm is None or host.orders is None:
            raise InputError(f"{host.source}: planting a fault needs rpm and bpfo, bpfi, bsf and ftf")
    return [copy for _, copy in planted_copies(healthy, FAULTS, seed)]


def planted_copies(
    healthy: Sequence[Recording], labels: Sequence[str], seed: int, window: int | None = None
) -> Iterator[tuple[int, Recording]]:
    """Each copy, after its host's position. `labels` are among FAULTS, or ANY_FAULT.

    A long recording takes one defect after another, since variety teaches more than length: one for each
    `window`, if that is given. Each defect is nearest to one of the sensors, and they take turns.
    """
    rng = np.random.default_rng(seed)
    sources = [_source(host) for host in healthy]
    edges = [_edges(source.rotation, window) for source in sources]
    sensors = healthy[0].samples.shape[1]
    copies = max(
        math.ceil(_DEFECTS_PER_LABEL / np.mean([len(own) + 1 for own in edges])),
        min(len(healthy), _FEWEST_HOSTS),
    )
    kinds = tuple(label for label in labels if label in FAULTS)
    # Healthy copies carry what only looks like a fault, which takes a fault's lines to tell.
    for label in (None, *labels) if kinds else labels:
        for number, index in enumerate(np.resize(rng.permutation(len(healthy)), copies).tolist()):
            faults = draw_faults(label or "", rng, kinds)
            host, samples = healthy[index], healthy[index].samples.copy()
            pieces = np.split(samples, edges[index]), np.split(sources[index].rotation.turns, edges[index])
            for place, (piece, turns) in enumerate(zip(*pieces, strict=True)):
                speed = 1 + rng.uniform(-_SPEED_ERROR, _SPEED_ERROR)
                rotation = Rotation((turns - turns[0]) * speed, host.sample_rate)
                source = Source(sources[index].orders, rotation, (number + place) % sensors)
                piece[:] = in_condition(faults, source, piece, rng)
            yield index, _copy(host, samples, label, faults[1:])


def _source(host: Recording) -> Source:
    """Where the bearing or its speed isn't known, typical ones stand in."""
    orders: Orders = host.orders or DEFAULT_ORDERS
    stated = typical_rpm(host.sample_rate)[1] if host.rpm is None else host.rpm
    rpm = np.nan_to_num(stated, posinf=0).clip(0, 30 * host.sample_rate)
    return Source(orders, Rotation.at(rpm, len(host.samples), host.sample_rate))


def _edges(rotation: Rotation, window: int | None) -> range:
    """The frames at which a new defect starts. The last one takes what is left over."""
    length = window or rotation.frames // max(1, int(rotation.total / _TURNS_PER_DEFECT))
    return range(length, rotation.frames - length + 1, length)


def _copy(host: Recording, samples: np.ndarray, label: str | None, second: tuple[str, ...]) -> Recording:
    defect = "blemish" if label is None else label if label == ANY_FAULT else f"{label} fault"
    cells = {"label": label or host.label, "source": SYNTHETIC, SECOND_FAULT: "".join(second)}
    return dataclasses.replace(
        host,
        samples=samples,
        label=label or host.label,
        source=f"{host.source}, with a simulated {defect}",
        cells={**host.cells, **cells},
    )
