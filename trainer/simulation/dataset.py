"""Writes simulated recordings and their manifest."""

import dataclasses
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Unpack

import msgspec
import numpy as np

from bearingwatch.common.arrays import Doubles
from bearingwatch.common.errors import InputError
from bearingwatch.common.limits import require_range
from bearingwatch.common.options import pick, spelled_out
from bearingwatch.common.output_folder import OutputFolder
from bearingwatch.common.progress import SILENT, Progress
from bearingwatch.readers.loading import load_recordings
from bearingwatch.readers.manifest import write_manifest
from bearingwatch.runtime.machine import Machine
from bearingwatch.runtime.machine_file import load_machine
from bearingwatch.runtime.model.verdicts import is_healthy
from bearingwatch.runtime.orders import FAULTS, Orders
from bearingwatch.runtime.recording import Recording
from bearingwatch.trainer.options import FleetOptions, SimulateOptions
from bearingwatch.trainer.scoring.provenance import SECOND_FAULT, second_fault
from bearingwatch.trainer.simulation.condition import HEALTHY
from bearingwatch.trainer.simulation.fleet import Fleet, typical_rpm, usual_seconds
from bearingwatch.trainer.simulation.life import DEFAULT_SNAPSHOTS, OTHER_FAULTS, life
from bearingwatch.trainer.simulation.planting import plant_faults
from bearingwatch.trainer.simulation.rotation import Rotation

MANIFEST = "manifest.csv"


@spelled_out
def simulate(
    output_dir: str | os.PathLike[str], *, progress: Progress = SILENT, **options: Unpack[SimulateOptions]
) -> Path:
    """Writes synthetic recordings of sound and damaged bearings, and returns the path of their manifest.

    `output_dir` gets `manifest.csv` and one `.npz` file for each recording. By default each is of another
    6205 bearing in another machine.

    Example:
        `bearingwatch.train(bearingwatch.simulate("sim", rpm=(900, 1200)))`
    """
    seed, pulses_per_turn = options["seed"], options.get("pulses_per_turn")
    orders, sample_rate = options.get("orders"), options.get("sample_rate")
    machine, healthy, grow = options.get("machine"), options.get("healthy"), options.get("grow")
    require_range("the seed", seed, 0, 2**63)
    if pulses_per_turn is not None:
        require_range("the pulses in a turn", pulses_per_turn, 0.01, 4096)
    of_bearing = _given(orders=orders, sample_rate=sample_rate)
    of_fleet = _given(**pick(FleetOptions, options))
    output = OutputFolder(Path(output_dir), ".simulated", progress)
    output.require_free([MANIFEST])
    recordings: Iterable[Recording]
    names: Sequence[str] = ()
    if machine is not None:
        count, duration = of_fleet.pop("bearings", DEFAULT_SNAPSHOTS), of_fleet.pop("duration", None)
        _refuse(of_bearing | of_fleet | _given(healthy=healthy), "for a machine file")
        watched = load_machine(machine)
        seconds = duration or watched.snapshot or usual_seconds(_slowest(watched))
        recordings, names = life(watched, grow or FAULTS[0], seconds, count, seed), watched.channels
    elif grow is not None:
        raise InputError("a fault grows in one machine, so give a machine file too")
    elif healthy is not None:
        _refuse(of_fleet, f"when faults are planted in {healthy}")
        hosts = _hosts(Path(healthy), orders, sample_rate, progress)
        recordings = hosts + plant_faults(hosts, seed)
        count = len(recordings)
    else:
        fleet = Fleet(**of_fleet, **of_bearing, tachometer=pulses_per_turn is not None)
        recordings, count = fleet.recordings(seed), fleet.bearings
        if orders is None:
            progress.note("No fault orders were given, so the bearing is a 6205.")
    with output.replacing() as scratch:
        rows = []
        for number, recording in enumerate(recordings, 1):
            path = scratch / f"{number:0{max(len(str(count)), 4)}d}-{recording.label}.npz"
            rows.append(_save(recording, path, names, pulses_per_turn))
            progress.step("Simulating", number, count)
        write_manifest(scratch / MANIFEST, rows)
    return Path(output_dir) / MANIFEST


def _refuse(settings: dict[str, Any], case: str) -> None:
    if settings:
        raise InputError(f"{' and '.join(settings)} cannot be set {case}")


def _slowest(machine: Machine) -> float:
    return (machine.rpm or typical_rpm(machine.sample_rate))[0] * min(one.ratio for one in machine.bearings)


def _given(**settings: Any) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if value is not None and value is not False}


def _hosts(
    manifest: Path, orders: Orders | None, sample_rate: float | None, progress: Progress
) -> list[Recording]:
    recordings = load_recordings(manifest, sample_rate=sample_rate, progress=progress)
    # A host and its copies must stay on one side of a held-out split, so each needs a bearing.
    hosts = [
        dataclasses.replace(host, orders=orders or host.orders, bearing=host.bearing or f"recording-{number}")
        for number, host in enumerate(recordings, 1)
        if is_healthy(host.label)
    ]
    if not hosts:
        raise InputError(f"{manifest} has no row labelled {HEALTHY} to plant faults in")
    if len(hosts) < len(recordings):
        progress.note(f"Left out {len(recordings) - len(hosts)} rows of {manifest} that are not {HEALTHY}.")
    return hosts


def _save(
    recording: Recording, path: Path, names: Sequence[str], pulses_per_turn: float | None
) -> dict[str, object]:
    """Writes one recording and returns its manifest row."""
    columns = recording.samples.T
    names = names if names and all(names) else [f"acceleration{n + 1}" for n in range(len(columns))]
    arrays: dict[str, Any] = dict(zip(names, columns, strict=True))
    speed: dict[str, object] = {"rpm": recording.rpm}
    if pulses_per_turn is not None:
        arrays["tacho"] = _pulse_times(recording, pulses_per_turn)
        speed = {"tacho": "tacho", "pulses_per_turn": pulses_per_turn}
    elif isinstance(recording.rpm, np.ndarray):
        arrays["speed"], speed = recording.rpm, {"rpm": "speed"}
    np.savez(path, allow_pickle=False, **arrays)
    return {
        "path": path.name,
        "channel": "|".join(names),
        "sample_rate": recording.sample_rate,
        "units": recording.units,
        **speed,
        "label": recording.label,
        SECOND_FAULT: second_fault(recording),
        "bearing": recording.bearing,
        **(msgspec.structs.asdict(recording.orders) if recording.orders else {}),
        **{column: cell for column in ("time", OTHER_FAULTS) if (cell := recording.cells.get(column))},
        "source": recording.cells.get("source", "recorded"),
    }


def _pulse_times(recording: Recording, pulses_per_turn: float) -> Doubles:
    """In seconds from the first sample."""
    assert recording.rpm is not None
    turns = Rotation.at(recording.rpm, len(recording.samples), recording.sample_rate).turns
    frames = np.interp(np.arange(0, turns[-1], 1 / pulses_per_turn), turns, np.arange(len(turns)))
    return frames / recording.sample_rate
