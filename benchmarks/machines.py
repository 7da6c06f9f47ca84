"""The real machines of BEARINGWATCH_DATA, each diagnosed by a model built from its description alone."""

import csv
import os
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import scipy.io
import soundfile

import bearingwatch
from bearingwatch.codegen.engine import diagnose_windows
from bearingwatch.runtime.features.extraction import Memory, cut_windows
from bearingwatch.runtime.machine import Bearing, Machine
from bearingwatch.runtime.model.model import Model
from bearingwatch.runtime.model.results import Results
from bearingwatch.runtime.orders import Orders

_6205, _6203 = Orders(3.5848, 5.4152, 2.3567, 0.3983), Orders(3.053, 4.9469, 1.9937, 0.3817)
_IMS_CHANNELS = ("b1", "b2", "b3", "b4")
_HELICOPTER_TURNS_PER_PULSE = 5.095238


def _alike(names: tuple[str, ...], orders: Orders) -> tuple[Bearing, ...]:
    return tuple(Bearing(name, sensor, orders) for sensor, name in enumerate(names))


MACHINES = {
    "ims": Machine(
        _alike(_IMS_CHANNELS, Orders(7.092, 8.908, 4.197, 0.443)), _IMS_CHANNELS, 20_480, (1900, 2100), 1.0
    ),
    "femto": Machine(_alike(("b",), Orders.from_geometry(13, 3.5, 25.6)), ("",), 25_600, (1500, 1800), 0.1),
    "gearbox": Machine(_alike(("a1", "a3"), _6205), ("a1", "a3"), 12_800, (1750, 1800)),
    "helicopter": Machine(
        _alike(("b",), Orders(8.22, 10.78, 3.525, 0.43)), ("",), 93_750, (31_500, 33_000), 2.0
    ),
    "cwru": Machine((Bearing("DE", 0, _6205), Bearing("FE", 1, _6203)), ("DE", "FE"), 12_000, (1720, 1800)),
}


def data() -> Path:
    return Path(os.environ["BEARINGWATCH_DATA"])


def rows(manifest: str) -> list[dict[str, str]]:
    with (data() / manifest).open(newline="") as file:
        return list(csv.DictReader(file))


@cache
def model_of(name: str, seed: int) -> Model:
    return bearingwatch.train(machine=MACHINES[name], seed=seed).model


def _diagnosed(model: Model, recordings: Iterable[np.ndarray], rpm: float, memory: Memory) -> Results:
    """`recordings` are each (frames, channels), and follow each other."""
    windows = np.concatenate([cut_windows(samples, model.window) for samples in recordings])
    return diagnose_windows(model, windows, rpm, memory=memory)


def _channels(path: Path, names: Iterable[str]) -> np.ndarray:
    with np.load(path) as arrays:
        return np.stack([arrays[name] for name in names], axis=1).astype(np.float32)


def ims(seed: int) -> dict[str, Results]:
    """By time, as in 2004.02.12.10.32.39."""
    model, memory = model_of("ims", seed), Memory()
    paths = sorted((data() / "ims").glob("*.npz"))
    return {path.stem: _diagnosed(model, [_channels(path, _IMS_CHANNELS)], 2000, memory) for path in paths}


class Run(NamedTuple):
    results: Results
    """One window for each snapshot."""
    rms: np.ndarray
    quiet_until: int


def femto(seed: int) -> dict[str, Run]:
    model, runs = model_of("femto", seed), {}
    for row in rows("femto/runs.csv"):
        paths = sorted((data() / "femto" / row["run"]).glob("*.wav"))
        snapshots = np.stack([soundfile.read(path, dtype="float32", always_2d=True)[0] for path in paths])
        results = _diagnosed(model, snapshots[:, : model.window], float(row["rpm"]), {})
        runs[row["run"]] = Run(results, snapshots.std(axis=(1, 2)), int(row["quiet_until"]))
    return runs


def gearbox(seed: int) -> dict[str, Results]:
    """By name, as in sound-10."""
    model = model_of("gearbox", seed)
    speeds = {Path(row["path"]): float(row["rpm"]) for row in rows("gearbox/all.csv")}
    return {
        path.stem: _diagnosed(model, [_channels(data() / "gearbox" / path, ("a1", "a3"))], rpm, {})
        for path, rpm in speeds.items()
    }


def helicopter(seed: int) -> dict[str, Results]:
    """By name. Each file stands alone, at the mean speed of its tachometer."""
    model, found = model_of("helicopter", seed), {}
    for path in sorted((data() / "helicopter").glob("*.npz")):
        pulses = _channels(path, ["tach"])[:, 0]
        rpm = 60 * _HELICOPTER_TURNS_PER_PULSE / float(np.diff(pulses[pulses < pulses[0] + 2]).mean())
        found[path.stem] = _diagnosed(model, [_channels(path, ["vibration"])], rpm, {})
    return found


class Record(NamedTuple):
    results: Results
    damaged: int
    """The index of the damaged end."""
    label: str


def cwru(seed: int) -> list[Record]:
    """Every fault record that has both sensors."""
    model, records = model_of("cwru", seed), []
    faults = {row["path"]: row for row in rows("cwru/both_ends.csv") if row["label"] != "healthy"}
    for neighbour in rows("cwru/neighbour.csv"):
        fault = faults[neighbour["path"]]
        variables = scipy.io.loadmat(data() / "cwru" / fault["path"])
        channels = sorted([fault["channel"], neighbour["channel"]])
        samples = np.concatenate([variables[channel] for channel in channels], axis=1)
        results = _diagnosed(model, [samples], float(fault["rpm"]), {})
        records.append(Record(results, channels.index(fault["channel"]), fault["label"]))
    return records
