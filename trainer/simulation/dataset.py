"""Writes simulated recordings and their manifest."""

import dataclasses
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from bearingwatch.common.errors import InputError
from bearingwatch.common.limits import require_range
from bearingwatch.common.output_folder import OutputFolder
from bearingwatch.common.progress import SILENT, Progress
from bearingwatch.runtime.orders import Orders
from bearingwatch.runtime.recording import Recording
from bearingwatch.trainer.recordings.loading import load_recordings
from bearingwatch.trainer.recordings.manifest import write_manifest
from bearingwatch.trainer.simulation.fleet import Fleet
from bearingwatch.trainer.simulation.planting import HEALTHY, plant_faults

MANIFEST = "manifest.csv"


def simulate(
    output_dir: str | os.PathLike[str],
    *,
    orders: Orders | None = None,
    rpm: tuple[float, float] | None = None,
    sample_rate: float | None = None,
    duration: float | None = None,
    bearings: int | None = None,
    run_up: bool = False,
    healthy: str | os.PathLike[str] | None = None,
    seed: int = 0,
    progress: Progress = SILENT,
) -> Path:
    """Write synthetic recordings of sound and damaged bearings, and return the path of their manifest.

    With `healthy`, a manifest, the faults are planted in its healthy recordings instead.
    """
    require_range("the seed", seed, 0, 2**63)
    of_fleet = _given(rpm=rpm, duration=duration, bearings=bearings, run_up=run_up or None)
    output = OutputFolder(Path(output_dir), ".simulated", progress)
    output.require_free([MANIFEST])
    recordings: Iterable[Recording]
    if healthy is None:
        fleet = Fleet(**of_fleet, **_given(orders=orders, sample_rate=sample_rate))
        recordings, count = fleet.recordings(seed), fleet.bearings
        if orders is None:
            progress.note("No fault orders were given, so the bearing is a 6205.")
    elif of_fleet:
        raise InputError(f"{' and '.join(of_fleet)} cannot be set when faults are planted in {healthy}")
    else:
        hosts = _hosts(Path(healthy), orders, sample_rate, progress)
        recordings = hosts + plant_faults(hosts, seed)
        count = len(recordings)
    with output.replacing() as scratch:
        rows = []
        for number, recording in enumerate(recordings, 1):
            rows.append(_save(recording, scratch / f"{number:04d}-{recording.label}.npz"))
            progress.step("Simulating", number, count)
        write_manifest(scratch / MANIFEST, rows)
    return Path(output_dir) / MANIFEST


def _given(**settings: Any) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if value is not None}


def _hosts(
    manifest: Path, orders: Orders | None, sample_rate: float | None, progress: Progress
) -> list[Recording]:
    recordings = load_recordings(manifest, sample_rate=sample_rate, progress=progress)
    # A host and its copies must stay on one side of a held-out split, so each needs a bearing.
    hosts = [
        dataclasses.replace(host, orders=orders or host.orders, bearing=host.bearing or f"recording-{number}")
        for number, host in enumerate(recordings, 1)
        if host.label == HEALTHY
    ]
    if not hosts:
        raise InputError(f"{manifest} has no row labelled {HEALTHY} to plant faults in")
    if len(hosts) < len(recordings):
        progress.note(f"Left out {len(recordings) - len(hosts)} rows of {manifest} that are not {HEALTHY}.")
    return hosts


def _save(recording: Recording, path: Path) -> dict[str, object]:
    """Write one recording and return its manifest row."""
    assert recording.orders is not None
    channels = {f"acceleration{number}": channel for number, channel in enumerate(recording.samples.T, 1)}
    speed = {"speed": recording.rpm} if isinstance(recording.rpm, np.ndarray) else {}
    np.savez(path, allow_pickle=False, **channels, **speed)
    return {
        "path": path.name,
        "channel": "|".join(channels),
        "sample_rate": recording.sample_rate,
        "units": recording.units,
        "rpm": "speed" if speed else recording.rpm,
        "label": recording.label,
        "bearing": recording.bearing,
        **msgspec.structs.asdict(recording.orders),
        "source": recording.cells.get("source", "recorded"),
    }
