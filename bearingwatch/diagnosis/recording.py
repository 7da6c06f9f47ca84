"""Diagnoses one recording file, a block at a time."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bearingwatch.codegen.engine import diagnose_windows
from bearingwatch.common.arrays import Floats
from bearingwatch.common.errors import BearingwatchError, InputError
from bearingwatch.common.progress import SILENT, NoteKeeper
from bearingwatch.runtime.features.extraction import cut_windows
from bearingwatch.runtime.model.inference import Results
from bearingwatch.runtime.model.model import Model
from bearingwatch.trainer.recordings.streaming import stream_recording


@dataclass(frozen=True)
class Reading:
    """How to read each file. The fields mean what a manifest's columns do."""

    channel: str | None = None
    sample_rate: float | None = None
    rpm: float | str | None = None
    units: str | None = None
    scale: float | None = None


@dataclass(frozen=True, eq=False)
class Example:
    """One window's samples, kept for a report's plots."""

    index: int
    samples: Floats
    rpm: float


@dataclass(frozen=True, eq=False)
class Outcome:
    results: Results
    examples: dict[int, Example]
    """The first window with each verdict."""
    notes: list[str]


def diagnose_file(model: Model, path: Path, reading: Reading) -> Outcome | BearingwatchError:
    """A failure is returned, not raised, so that it does not stop the other files."""
    try:
        return _diagnose_file(model, path, reading)
    except BearingwatchError as failure:
        return failure


def _diagnose_file(model: Model, path: Path, reading: Reading) -> Outcome:
    keeper = NoteKeeper(SILENT)
    blocks = stream_recording(
        path,
        channel=reading.channel,
        sample_rate=reading.sample_rate,
        rpm=reading.rpm,
        units=reading.units,
        scale=reading.scale,
        model_rate=model.sample_rate,
        model_units=model.units,
        window=model.window,
        progress=keeper,
    )
    parts: list[Results] = []
    examples: dict[int, Example] = {}
    for block in blocks:
        if (channels := block.samples.shape[1]) != model.channels:
            raise InputError(
                f"{path}: the model takes {model.channels} channels, not {channels}; "
                "name them with --channel, joined by |"
            )
        if model.speed and block.rpm is None:
            raise InputError(f"{path}: the model needs the shaft speed; give it, or its channel, with --rpm")
        windows = cut_windows(block.samples, model.window)
        rpm = cut_windows(block.rpm, model.window) if isinstance(block.rpm, np.ndarray) else block.rpm
        parts.append(diagnose_windows(model, windows, rpm))
        for verdict, first in zip(*np.unique(parts[-1].verdicts, return_index=True), strict=True):
            if verdict not in examples:
                speed = float(np.median(rpm[first])) if isinstance(rpm, np.ndarray) else rpm or 0.0
                index = block.start // model.window + int(first)
                examples[int(verdict)] = Example(index, windows[first].copy(), speed)
    columns = ("verdicts", "reasons", "health", "features", "outputs")
    joined = {name: np.concatenate([getattr(part, name) for part in parts]) for name in columns}
    return Outcome(Results(**joined), examples, keeper.notes)  # type: ignore[arg-type]
