"""What a user may say about recordings: as keywords, on the command line, or as a manifest's columns."""

from collections.abc import Sequence
from typing import Annotated, Literal, TypedDict

from bearingwatch.common.options import Option, pick
from bearingwatch.runtime.options import BearingOptions

DateOrder = Literal["day-first", "month-first", "year-first"]


class FormatOptions(TypedDict, total=False):
    """What it takes to open a file that does not describe itself."""

    decimal: Annotated[str | None, Option("The decimal mark of text, where it is in doubt.", "point|comma")]
    raw_type: Annotated[
        str | None, Option("Read a raw dump of this type, such as int16, uint16, int24 or int32be.", "TYPE")
    ]
    raw_channels: Annotated[int | None, Option("The channels in a raw dump; by default 1.", "N")]
    raw_skip: Annotated[int | None, Option("The length of a raw dump's header; by default 0.", "BYTES")]


class TimingOptions(TypedDict, total=False):
    sample_rate: Annotated[float | None, Option("The sample rate, where a file does not say.", "HZ")]
    time_unit: Annotated[str | None, Option("The unit of a time column that does not say.", "s|ms|us|ns")]


class SignalOptions(TypedDict, total=False):
    channel: Annotated[
        str | None, Option("A channel's name, or a column from 1. Join several with |.", "NAME", joiner="|")
    ]
    units: Annotated[str | None, Option("The signal's unit: g, m/s2, ...", "UNIT")]
    scale: Annotated[float | None, Option("The factor from stored values to that unit.", "FACTOR")]


class SpeedOptions(TypedDict, total=False):
    rpm: Annotated[float | str | None, Option("The shaft speed, or the name of its channel.", "N|NAME")]
    tacho: Annotated[str | None, Option("A channel with a pulse train, or pulse times in seconds.", "NAME")]
    pulses_per_turn: Annotated[float | None, Option("The tachometer's pulses; it may be a fraction.", "X")]
    speed_rate: Annotated[
        float | None, Option("The rate of a speed channel that is not sampled with the signal.", "HZ")
    ]


class FileOptions(TimingOptions, FormatOptions, total=False):
    """How to read any channel of a file."""


class ReadOptions(SignalOptions, SpeedOptions, FileOptions, total=False):
    """Which channels of a file to read, and how."""


class FolderOptions(TypedDict, total=False):
    exclude: Annotated[
        Sequence[str], Option("Patterns for files to leave out, such as 'temp_*'.", "PATTERN", default=())
    ]
    dates: Annotated[DateOrder | None, Option("Which way to read a name such as 03-04-2024.")]


class OrderOptions(FolderOptions, total=False):
    as_given: Annotated[bool, Option("Take the files in the order given.", default=False)]


class ListingOptions(OrderOptions, FormatOptions, total=False):
    """Ordering opens a file whose name gives no time."""


class DraftOptions(ReadOptions, FolderOptions, BearingOptions, total=False):
    label: Annotated[str | None, Option("The label for every row.", "TEXT")]
    each_channel: Annotated[
        bool, Option("Write a row for each signal, as a bearing of its own.", default=False)
    ]


def overriding(given: ReadOptions, defaults: ReadOptions) -> ReadOptions:
    """`given`, and `defaults` where it says nothing. A speed of either kind replaces both kinds."""
    given = pick(ReadOptions, given)
    replaced = {"rpm": None, "tacho": None} if given.keys() & {"rpm", "tacho"} else {}
    return pick(ReadOptions, {**defaults, **replaced, **given})
