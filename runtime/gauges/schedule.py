"""The order in which the gauges' C does its work, cut into pieces of bounded cost. It changes no value."""

from collections.abc import Iterator, Mapping, Sequence

from bearingwatch.runtime.gauges.pace import Pace
from bearingwatch.runtime.gauges.tracks import Track
from bearingwatch.runtime.gauges.zoom import fft, span
from bearingwatch.runtime.numerics.pieces import PLANNED_INSTRUCTIONS

JOBS = ("measure", "clear", "gather", "taper", "transform", "powers", "read")


def costs(pace: Pace, slots: int, tracks: Sequence[Track]) -> dict[str, int]:
    """The most instructions in each job, on a Cortex-M4F."""
    points = [pace.batch * (1 if track.in_cells else pace.cell_samples) for track in tracks]
    closed = [
        min(count, 2 + count * slots // track.points) for count, track in zip(points, tracks, strict=True)
    ]
    bins = 2 * span(slots) + 1
    each = (
        300 + pace.batch * (60 + pace.cell * (12 + 3 * pace.lead)),
        100 + 20 * slots,
        max((250 + 36 * count + 130 * ends for count, ends in zip(points, closed, strict=True)), default=0),
        100 + 15 * slots,
        100 + sum(fft(slots).costs),
        100 + bins * 40,
        3500 + 25 * bins,
    )
    return dict(zip(JOBS, each, strict=True))


def jobs(pace: Pace, tracks: Sequence[Track]) -> Iterator[list[str]]:
    """For each batch of a channel that has these tracks."""
    harmonic, done = ["taper", "transform", "powers", "read"], 0
    for size in pace.sizes.tolist():
        done, due = done + size, ["measure"]
        for track in tracks:
            cells = track.points // (1 if track.in_cells else pace.cell_samples)
            if done <= cells * track.segments:
                due += ["gather"] if (done - size) % cells else ["clear", "gather"]
                due += [] if done % cells else harmonic * track.harmonics
        yield due


def pieces(due: Sequence[str], cost: Mapping[str, int]) -> int:
    count, spent = 1, 0
    for job in due:
        if spent and spent + cost[job] > PLANNED_INSTRUCTIONS:
            count, spent = count + 1, 0
        spent += cost[job]
    return count
