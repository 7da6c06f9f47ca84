"""Every window's features, computed once and shared by all folds."""

import dataclasses
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from bearingwatch.common.arrays import Flags, Floats, Integers
from bearingwatch.common.parallel import starmap
from bearingwatch.common.progress import Progress
from bearingwatch.runtime.features.extraction import extract
from bearingwatch.runtime.features.stage import Stage
from bearingwatch.runtime.model.screening import SensorLimits, SpeedRange, gravest
from bearingwatch.runtime.model.verdicts import Reason
from bearingwatch.runtime.recording import Recording
from bearingwatch.trainer.training.batches import Batch, batches

_MOST_OVERLAPPING = 4


@dataclass(frozen=True)
class Windows:
    """One row for each window, by recording and then by time."""

    recordings: Integers
    starts: Integers
    features: Floats
    levels: Floats
    speeds: Floats
    """(n, 2): the lowest and highest rpm."""
    ranges: Floats
    """Peak to peak, on the quietest channel."""
    faults: Integers
    """Why the window would be `invalid` for any model with these stages, or 0."""

    def take(self, rows: Integers | Flags) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in dataclasses.fields(self)))


def widest_speed_range(stages: Sequence[Stage]) -> SpeedRange | None:
    """The speeds that all the stages can work at, or None if they use none."""
    limits = [stage.speed_limits() for stage in stages if stage.uses_speed]
    if not limits:
        return None
    lows, highs, drifts = zip(*limits, strict=True)
    return SpeedRange(max(lows), min(highs), min(drifts))


def measure_windows(
    recordings: Sequence[Recording], stages: Sequence[Stage], min_windows: int, jobs: int, progress: Progress
) -> Windows:
    window = stages[0].frames
    uses_speed = any(stage.uses_speed for stage in stages)
    work = batches(recordings, window, by_orders=uses_speed, starts=_starts(recordings, window, min_windows))
    parts = []
    for part in starmap(_measure, [(batch, stages) for batch in work], jobs):
        parts.append(part)
        progress.step("Computing features", len(parts), len(work))
    joined = Windows(
        *(np.concatenate([getattr(part, f.name) for part in parts]) for f in dataclasses.fields(Windows))
    )
    return joined.take(np.lexsort((joined.starts, joined.recordings)))


def _starts(recordings: Sequence[Recording], window: int, min_windows: int) -> list[Integers]:
    """Windows that follow each other, and more between them for a label that has few."""
    counts: Counter[str] = Counter()
    for recording in recordings:
        counts[recording.label] += len(recording.samples) // window
    starts = []
    for recording in recordings:
        density = int(np.clip(-(-min_windows // counts[recording.label]), 1, _MOST_OVERLAPPING))
        every = np.arange((len(recording.samples) // window + 1) * density) * window // density
        starts.append(every[every + window <= len(recording.samples)])
    return starts


def _measure(batch: Batch, stages: Sequence[Stage]) -> Windows:
    samples, rpm = batch.windows(), batch.speeds()
    faults = SensorLimits.for_window(batch.window).reasons(samples)
    speeds = np.column_stack([rpm.min(axis=1), rpm.max(axis=1)])
    if speed_range := widest_speed_range(stages):
        faults = gravest(faults, speed_range.reasons(speeds))
        rpm = speed_range.usable(rpm)
    extracted = extract(stages, samples, rpm, batch.orders)
    finite = np.isfinite(extracted.features).all(axis=1) & np.isfinite(extracted.levels).all(axis=1)
    with np.errstate(all="ignore"):
        ranges = np.ptp(np.ascontiguousarray(samples.transpose(0, 2, 1)), axis=2).min(axis=1)
    faults = np.where(finite | (faults != 0), faults, Reason.NOT_FINITE)
    return Windows(
        np.array(batch.numbers),
        np.array(batch.starts),
        extracted.features,
        extracted.levels,
        speeds,
        ranges,
        faults,
    )
