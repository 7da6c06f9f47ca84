"""The contract that every reader keeps: a file is named channels, read in blocks, and a few constants.

Each channel has its own time base, unit and scale. Its time base is the rate that the format states for it,
or a column of times that is as long and in its group; nothing is assumed to hold for the whole file.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bearingwatch.common.arrays import Doubles
from bearingwatch.common.errors import BearingwatchError, InputError
from bearingwatch.readers.names import KEY, word

BLOCK_FRAMES = 1 << 17
HEAD_FRAMES = 1 << 14
KEY_FRAMES = 1 << 9
"""Sensors that take turns in one table have all had a row by then."""
MAX_SENSORS = 16


@dataclass(frozen=True, eq=False)
class Channel:
    name: str
    frames: int | None
    """None where only reading to the end would tell."""
    read: Callable[[int, int], ArrayLike]
    """Frames `start` to `stop`. A format without random access serves only the first `HEAD_FRAMES`."""
    sample_rate: float | None = None
    rate_doubt: float = 0.0
    """The share by which `sample_rate` may be wrong, where the format keeps few digits."""
    units: str | None = None
    scale: float | None = None
    """The file's calibration, from what `read` gives to `units`. NaN if it has one that is not understood."""
    refusal: str | None = None
    """Why it is not a waveform, such as "a spectrum"."""
    group: str = ""
    """The struct or group that holds it, with a closing `/`. A time column covers its group."""
    is_index: bool = False
    """The format says that it labels the rows, as a pandas index does."""
    packing: float | None = None
    """The factor by which the file packs numbers into integers, which `read` has undone."""
    start: str | None = None
    """The date and time of its first value, as the file writes it."""
    labels: tuple[str, ...] = ()
    """For a column of a few texts. `read` gives each text's place among them."""
    in_matrix: bool = False
    """It is one of a matrix's columns, which have no names to say what they are."""
    is_keyed: bool = False
    """A key column has told its rows from those of other sensors."""

    def head(self, most: int = HEAD_FRAMES) -> Doubles:
        with reporting_damage():
            return stacked([self.read(0, min(most, self.frames or most))])[:, 0]


@dataclass
class Source:
    """An open file. Formats without random access, or with a faster way to read rows, override `blocks`."""

    channels: list[Channel] = field(default_factory=list)
    constants: dict[str, float | str] = field(default_factory=dict)
    """Single numbers and texts, such as a sample rate or a speed, by their full names."""
    caveat: str = ""
    """Why a channel may not have the name that the user expects."""

    def blocks(self, channels: Sequence[Channel]) -> Iterator[Doubles]:
        """Consecutive (frames, channels) blocks of channels that are equally long."""
        frames = channels[0].frames or 0
        for start in range(0, frames, BLOCK_FRAMES):
            stop = min(start + BLOCK_FRAMES, frames)
            yield stacked([channel.read(start, stop) for channel in channels])

    def possible_keys(self) -> list[Channel]:
        """The columns that might say whose row it is. A table offers more, as they cost little to look at."""
        return [
            channel
            for channel in self.channels
            if (channel.in_matrix or KEY.fullmatch(word(channel.name))) and not channel.refusal
        ]

    def read_whole(self, channel: Channel) -> Doubles:
        with reporting_damage():
            return np.concatenate([np.empty(0), *(block[:, 0] for block in self.blocks([channel]))])

    def place(self, frame: int) -> str:
        """How to tell the user where a frame is."""
        return f"sample {frame + 1}"


def slicer(values: NDArray[Any]) -> Callable[[int, int], ArrayLike]:
    return lambda start, stop: values[start:stop]


def labels_among(texts: Iterable[str]) -> tuple[str, ...]:
    """The different texts, if they are few enough to name sensors."""
    labels = tuple(dict.fromkeys(texts))
    return labels if 1 < len(labels) <= MAX_SENSORS else ()


def coded(texts: Iterable[str], labels: Sequence[str]) -> Doubles:
    places = {label: at for at, label in enumerate(labels)}
    return np.array([places.get(text, np.nan) for text in texts], np.float64)


def stacked(columns: Sequence[ArrayLike]) -> Doubles:
    """(frames, columns), with each column contiguous."""
    with np.errstate(invalid="ignore", over="ignore"):
        return np.array(columns, dtype=np.float64).T


@contextmanager
def reporting_damage() -> Iterator[None]:
    """Format libraries answer a damaged file with any exception at all, some with a bare `Exception`."""
    try:
        yield
    except (BearingwatchError, PermissionError):
        raise
    except Exception as error:
        cause = " ".join(str(error).split())[:200] or type(error).__name__
        raise InputError(f"it is damaged, or not in the format that its name suggests ({cause})") from error
