"""Stored values to the model's rate and unit. Loading whole and streaming both go through here."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from bearingwatch.common.arrays import Doubles, Floats
from bearingwatch.common.errors import InputError
from bearingwatch.trainer.recordings.resampling import downsample, rate_ratio
from bearingwatch.trainer.recordings.selection import Selection
from bearingwatch.trainer.recordings.source import Channel, Source, reporting_damage
from bearingwatch.trainer.recordings.timebase import Clock, ClockCheck
from bearingwatch.trainer.recordings.units import conversion


def stored_blocks(source: Source, channels: Sequence[Channel], clock: Clock | None) -> Iterator[Doubles]:
    """The channels as stored, with their time column checked on the way."""
    check = ClockCheck(clock, source) if clock else None
    frames = 0
    for block in _read(source, [*channels, clock.channel] if clock else channels):
        if check:
            check.follow(block[:, -1])
        frames += len(block)
        yield block[:, : len(channels)]
    if not frames:
        raise InputError("it holds no samples")


def _read(source: Source, channels: Sequence[Channel]) -> Iterator[Doubles]:
    with reporting_damage():
        yield from source.blocks(channels)


def conditioned(
    blocks: Iterable[Doubles], selection: Selection, sample_rate: float, units: str | None
) -> Iterator[Floats]:
    """Blocks of `selection.columns` at `sample_rate`: the signals in `units`, then any speed in rpm."""
    factor = conversion(selection.units, units)
    gains = np.array([*(gain * factor for gain in selection.gains), selection.rpm_gain])
    gains = gains[: len(selection.columns)]
    ratio = rate_ratio(selection.sample_rate, sample_rate)
    for block in downsample(blocks, ratio, len(selection.signals)):
        # What overflows float32 becomes infinite, and its window reads `invalid`.
        with np.errstate(over="ignore", invalid="ignore"):
            scaled = (block * gains).astype(np.float32, order="C")
        yield scaled
