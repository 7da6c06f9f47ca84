"""One recording of any length, in blocks of whole windows."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bearingwatch.common.arrays import Floats
from bearingwatch.common.errors import InputError
from bearingwatch.common.progress import SILENT, Progress
from bearingwatch.trainer.recordings.conditioning import conditioned, stored_blocks
from bearingwatch.trainer.recordings.formats import open_source
from bearingwatch.trainer.recordings.request import Request, blaming, split_names
from bearingwatch.trainer.recordings.resampling import rate_ratio
from bearingwatch.trainer.recordings.selection import select
from bearingwatch.trainer.recordings.source import Channel
from bearingwatch.trainer.recordings.survey import Survey
from bearingwatch.trainer.recordings.units import conversion


@dataclass(frozen=True, eq=False)
class Block:
    samples: Floats
    """(frames, channels), a whole number of windows."""
    rpm: float | Floats | None
    """One speed, or (frames,) from a speed channel."""
    start: int
    """Its first frame, counted at the model's rate."""


def stream_recording(
    path: str | os.PathLike[str],
    *,
    channel: str | None = None,
    sample_rate: float | None = None,
    rpm: float | str | None = None,
    units: str | None = None,
    scale: float | None = None,
    model_rate: float,
    model_units: str | None = None,
    window: int,
    progress: Progress = SILENT,
) -> Iterator[Block]:
    """The very values that `load_recordings` gives, less the frames after the last whole window.

    `channel` to `scale` mean what a manifest's columns mean; a text for `rpm` names a speed channel.
    """
    with blaming(path), open_source(Path(path)) as source:
        request = Request(split_names(channel), sample_rate, units, scale, rpm)
        selection = select(Survey(source), request)
        if rate_ratio(selection.sample_rate, model_rate) != 1:
            progress.note(f"Downsampling {path} from {selection.sample_rate:g} Hz to {model_rate:g} Hz.")
        if conversion(selection.units, model_units) != 1:
            progress.note(f"Converting {path} from {selection.units} to {model_units}.")
        stored = stored_blocks(source, selection.columns, selection.clock)
        start = 0
        for frames in _whole_windows(conditioned(stored, selection, model_rate, model_units), window):
            speed = frames[:, -1].copy() if isinstance(selection.rpm, Channel) else selection.rpm
            yield Block(np.ascontiguousarray(frames[:, : len(selection.signals)]), speed, start)
            start += len(frames)


def _whole_windows(blocks: Iterable[Floats], window: int) -> Iterator[Floats]:
    held: Floats | None = None
    total = 0
    for block in blocks:
        total += len(block)
        held = block if held is None or not len(held) else np.concatenate([held, block])
        if whole := len(held) // window * window:
            yield held[:whole]
            held = held[whole:]
    if total < window:
        raise InputError(f"it has {total} samples at the model's rate, fewer than one window of {window}")
