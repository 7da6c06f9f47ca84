"""The order in which the stage's C does its work, cut into pieces of bounded cost. It changes no value."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Literal, NamedTuple, Protocol

from bearingwatch.runtime.features.envelope import combs, lines, order_spectrum
from bearingwatch.runtime.features.envelope.demodulation import FRACTION_BITS, Blocks
from bearingwatch.runtime.features.envelope.taper import EDGE_SHARE
from bearingwatch.runtime.numerics.fourier import Fft
from bearingwatch.runtime.numerics.pieces import PLANNED_ALONE, PLANNED_INSTRUCTIONS
from bearingwatch.runtime.orders import FAULTS

GRAIN = 4
"""The C takes the values of its simplest loops so many at a time."""
SWEEPS = 2
_TASK_COST = 90
_MOST_CANDIDATES = 512
"""Combs that one round of the search tries."""


class Design(Protocol):
    """What the schedule needs to know of the stage."""

    @property
    def blocks(self) -> Blocks: ...
    @property
    def capacity(self) -> int: ...
    @property
    def edges(self) -> tuple[int, ...]: ...
    @property
    def stretches(self) -> list[list[range]]: ...
    @property
    def most_step(self) -> int: ...
    @property
    def zones(self) -> int: ...
    @property
    def averages(self) -> bool: ...
    @property
    def pools_heights(self) -> bool: ...
    @property
    def uses_lines(self) -> bool: ...
    @property
    def uses_combs(self) -> bool: ...


class Loop(NamedTuple):
    """A job's rounds from `first` up to `end`, each of so many instructions on a Cortex-M4F."""

    job: str
    cost: float
    end: int = 1
    band: int = 0
    first: int = 0
    level: int = 0
    grain: int = 1
    """It is cut only after a multiple of so many rounds."""


class Task(NamedTuple):
    loop: Loop
    then: Literal["go_on", "pause", "pause_each"]
    """Whether a piece ends after its last round, or after each."""

    @property
    def pieces(self) -> int:
        return {"go_on": 0, "pause": 1, "pause_each": self.loop.end - self.loop.first}[self.then]


@dataclass(frozen=True)
class Schedule:
    grain = GRAIN

    blocks: Blocks
    ffts: tuple[Fft, Fft, Fft]
    """Of a block, of a band, and of an envelope."""
    block: list[Task]
    segment: list[Task]
    window: list[Task]
    bearing: list[Task]
    """After the window's, once for each bearing that the sensor hears."""

    @staticmethod
    @lru_cache(maxsize=16)
    def of(design: Design, bounded: bool = True) -> "Schedule":
        """Unless it is `bounded`, all the work that falls due together is one piece."""
        blocks = design.blocks
        ffts = Fft("real", blocks.size), Fft("complex", 2 * blocks.points), Fft("power", design.capacity)
        programs = (
            _block(design, *ffts[:2]),
            _segment(design, ffts[2]) if design.averages else (),
            _window(design, ffts[2]),
            _bearing(design),
        )
        return Schedule(blocks, ffts, *(_cut(list(program), bounded) for program in programs))

    @property
    def slices(self) -> int:
        """Rounds in each attempt of the search."""
        return _slices(self.ffts[2].floats)

    @property
    def tasks(self) -> list[Task]:
        return [*self.block, *self.segment, *self.window, *self.bearing]

    @property
    def jobs(self) -> list[str]:
        return list(dict.fromkeys(task.loop.job for task in self.tasks))

    def pieces(self, bearings: int) -> list[tuple[int, int]]:
        block, segment, window, bearing = (
            sum(task.pieces for task in program)
            for program in (self.block, self.segment, self.window, self.bearing)
        )
        due = [
            (int(end), block + segment * (number % self.blocks.per_segment == 0))
            for number, end in enumerate(self.blocks.ends, 1)
        ]
        return [*due, (self.blocks.window, window + bearings * bearing)]


def _fft(job: str, fft: Fft, band: int = 0) -> Iterator[Loop]:
    for piece, cost in enumerate(fft.costs):
        yield Loop(job, cost, piece + 1, band, piece)


def _block(design: Design, block_fft: Fft, band_fft: Fft) -> Iterator[Loop]:
    blocks = design.blocks
    yield Loop("overlap", 6 * GRAIN, blocks.overlap // GRAIN)
    yield Loop("taper_block", 19, blocks.size // EDGE_SHARE)
    yield from _fft("block_fft", block_fft)
    yield Loop("step", 150 + 620 * design.zones)
    # Each band is transformed where it lies, over the bins of those above it, so the highest comes first.
    for band, (low, high) in reversed(list(enumerate(pairwise(design.edges)))):
        for level, bins in enumerate(design.stretches[band]):
            yield Loop("whiten", 16, bins.stop, band, bins.start, level, GRAIN)
        if high - low < blocks.points:
            yield Loop("pad", 5, low + blocks.points, band, high)
        yield from _fft("band_fft", band_fft, band)
        yield Loop(
            "store",
            30 + 12 * design.most_step / (1 << FRACTION_BITS),
            blocks.kept.stop,
            band,
            blocks.kept.start,
        )
    yield Loop("end_block", 300)


def _powers(design: Design, band: int, fft: Fft) -> Iterator[Loop]:
    yield Loop("load", 6.5 * GRAIN, design.capacity // GRAIN, band)
    yield Loop("taper_cells", 19, design.capacity // EDGE_SHARE)
    yield from _fft("order_fft", fft)


def _end_segment(design: Design) -> Loop:
    return Loop("end_segment", 200 + 25 * design.blocks.per_segment)


def _segment(design: Design, fft: Fft) -> Iterator[Loop]:
    for band in range(len(design.edges) - 1):
        yield from _powers(design, band, fft)
        yield Loop("average", 14, design.capacity // 2, band)
    yield _end_segment(design)


def _window(design: Design, fft: Fft) -> Iterator[Loop]:
    bins, stretches = design.capacity // 2, order_spectrum.STRETCHES
    if not design.pools_heights:
        yield Loop("clear", 2 * GRAIN, bins // GRAIN)
    for band in range(len(design.edges) - 1):
        if design.uses_combs and band == combs.LOW_BANDS:
            yield Loop("low_combs", 600 + 4 * bins, len(combs.STRUCK))
        if not design.averages:
            yield from _powers(design, band, fft)
        yield Loop("floor", 20 + 6.5 * bins / stretches, stretches, band)
        yield Loop(
            "ratios", 40 + (17 if design.pools_heights else 24) * bins / (2 * stretches), 2 * stretches, band
        )
    if not design.averages:
        yield _end_segment(design)
    if design.uses_lines or design.pools_heights:
        yield Loop("pool", 18 + 5 * (len(design.edges) - 1) * design.pools_heights, bins)
    if design.uses_combs:
        yield Loop("highest", 8, bins)
        yield Loop("combs", 1500 + 4 * bins, len(FAULTS) + 1)


def _slices(capacity: int) -> int:
    return -(-capacity // (2 * lines.CANDIDATE_SHARE * _MOST_CANDIDATES))


def _bearing(design: Design) -> Iterator[Loop]:
    bins, views = design.capacity // 2, len(design.edges)
    if design.uses_lines:
        slices = _slices(design.capacity)
        search = 1300 + 22 * bins // (lines.CANDIDATE_SHARE * slices)
        yield Loop("turning", 1500 + 3 * bins)
        yield Loop("stray", 11, bins)
        yield Loop("search", search, SWEEPS * (views + 1) * len(FAULTS) * lines.ATTEMPTS * slices)
    yield Loop("features", 1500 + 250 * views)


def _cut(loops: Sequence[Loop], bounded: bool) -> list[Task]:
    """As few pieces as will hold all the rounds, in order."""
    tasks: list[Task] = []
    left = float(PLANNED_INSTRUCTIONS if bounded else sys.maxsize)
    for loop in loops:
        first = loop.first
        while first < loop.end:
            if tasks and left < loop.grain * loop.cost + _TASK_COST:
                tasks[-1], left = Task(tasks[-1].loop, "pause"), PLANNED_ALONE
            end = min(
                loop.end, first + max(int((left - _TASK_COST) / (loop.grain * loop.cost)), 1) * loop.grain
            )
            tasks.append(Task(loop._replace(first=first, end=end), "go_on"))
            left -= (end - first) * loop.cost + _TASK_COST
            first = end
    return _joined([*tasks[:-1], *(Task(task.loop, "pause") for task in tasks[-1:])])


def _joined(tasks: Sequence[Task]) -> list[Task]:
    """A run of pieces that are one round each needs only one row of the table."""
    joined: list[Task] = []
    for task in tasks:
        loop, before = task.loop, joined[-1].loop if joined else None
        continues = before and (before.job, before.band, before.end) == (loop.job, loop.band, loop.first)
        if (
            before
            and continues
            and all(one.pieces == one.loop.end - one.loop.first > 0 for one in (joined[-1], task))
        ):
            joined[-1] = Task(before._replace(end=loop.end), "pause_each")
        else:
            joined.append(task)
    return joined
