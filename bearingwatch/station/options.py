"""The station's options. The command line imports this as it starts, so it imports nothing heavy."""

from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, TypedDict

from bearingwatch.common.options import JobOptions, Option
from bearingwatch.common.outputs import FilePath
from bearingwatch.readers.options import OrderOptions, ReadOptions
from bearingwatch.runtime.options import BearingOptions


class AlarmOptions(TypedDict, total=False):
    """The history's settings that a run changes. Those that are not given stay as they are."""

    false_alarms: Annotated[float | None, Option("False alarms to allow for each operating hour.", "RATE")]
    line_rise: Annotated[float | None, Option("The growth of a fault's line that is an alarm.", "DB")]
    level_rise: Annotated[float | None, Option("The growth of a band's level that is an alarm.", "DB")]
    tone_rise: Annotated[float | None, Option("The growth of a shaft's tone that is an alarm.", "DB")]
    raise_count: Annotated[int | None, Option("The windows with a plain sign that raise an alarm.", "N")]
    span: Annotated[int | None, Option("The windows that those are counted in.", "N")]
    clear_count: Annotated[
        int | None, Option("The quiet windows that clear an alarm that does not yet stand.", "N")
    ]


class MachineOptions(ReadOptions, total=False):
    """What each machine of a fleet may have for itself."""

    interval: Annotated[
        float | None, Option("The time from one recording to the next, if they state none.", "SECONDS")
    ]
    regime: Annotated[
        str | None, Option("The machine's regime in these recordings, in place of a manifest's.", "NAME")
    ]


class FeedOptions(MachineOptions, OrderOptions, AlarmOptions, BearingOptions, total=False):
    """For anything that feeds recordings to a history."""


class OutlookOptions(TypedDict, total=False):
    limit: Annotated[
        float | None, Option("The severity that the outlook says has been passed; 3 by default.", "SEVERITY")
    ]


class StatusOptions(OutlookOptions, BearingOptions, total=False):
    report: Annotated[FilePath | None, Option("Also write an HTML report with the evidence.", "FILE")]


class DiagnoseOptions(FeedOptions, StatusOptions, JobOptions, total=False):
    separate: Annotated[
        bool, Option("The files are of different bearings: restart the alarm for each.", default=False)
    ]
    csv: Annotated[FilePath | None, Option("Also write each window as CSV.", "FILE")]
    parquet: Annotated[FilePath | None, Option("Also write each window as Parquet.", "FILE")]


class RankingOptions(FeedOptions, OutlookOptions, total=False):
    machines: Annotated[
        FilePath | None,
        Option(
            "A table whose `machine` column names subfolders. Its columns `model`, `first`, `interval`, and "
            "those of a manifest such as `rpm`, give each machine's own values.",
            "TABLE",
        ),
    ]
    first: Annotated[
        int | str | None,
        Option(
            "Commission what has no baseline on its first N recordings, or its first 1d, 12h...", "N|TIME"
        ),
    ]
    histories: Annotated[
        FilePath | None, Option("Keep each machine's NAME.history here, from run to run.", "DIR")
    ]
    output: Annotated[
        FilePath | None,
        Option(
            "Write index.html, and each machine's report and Parquet, here.", "DIR", flags=("--output", "-o")
        ),
    ]
    csv: Annotated[FilePath | None, Option("Also write the ranking as CSV.", "FILE")]
    jobs: Annotated[
        int, Option("The machines to watch at once, or -1 for one on each core.", "N", default=-1)
    ]


class WithdrawOptions(BearingOptions, total=False):
    event: Annotated[
        int | Sequence[int], Option("An event, by the number that status lists.", "N", default=())
    ]
    undo: Annotated[
        bool, Option("Let them count again. The ledger keeps all that is withdrawn.", default=False)
    ]


class PartOptions(TypedDict, total=False):
    """Some of a machine's parts, by name."""

    bearing: Annotated[Sequence[str], Option("A bearing; by default every part.", "NAME", default=())]
    sensor: Annotated[Sequence[str], Option("A sensor.", "NAME", default=())]
    shaft: Annotated[Sequence[str], Option("A shaft.", "NAME", default=())]
    gear: Annotated[Sequence[str], Option("A gear mesh.", "NAME", default=())]


class CommissionOptions(PartOptions, FeedOptions, JobOptions, total=False):
    first: Annotated[
        int | str | None,
        Option("Learn from the first N recordings, or the first 1d, 12h, 30min...", "N|TIME"),
    ]
    afresh: Annotated[bool, Option("Forget the old baseline first, and any alarm with it.", default=False)]


class ResetOptions(PartOptions, BearingOptions, total=False):
    replaced: Annotated[bool, Option("The part is new: forget its baseline too.", default=False)]
    time: Annotated[
        datetime | float | str | None,
        Option("When the work was done, or 'now'; by default just after the latest reading.", "TIME"),
    ]
    note: Annotated[str | None, Option("What was found and done, for the record.", "TEXT")]
