"""`bearingwatch inspect` and `bearingwatch init`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Unpack

import typer

from bearingwatch.cli import options
from bearingwatch.readers.options import DraftOptions, FileOptions

if TYPE_CHECKING:
    from bearingwatch.readers.inspection import ChannelSummary, Inspection


@options.with_group
def inspect(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A recording in any supported format.")],
    plot: Annotated[
        Path | None, typer.Option(metavar="PICTURE", help="Also draw it, to a .png, .svg or .pdf file.")
    ] = None,
    as_json: options.JsonOption = False,
    **given: Unpack[FileOptions],
) -> None:
    """List a recording's channels with their rate, length, level and clipping."""
    import bearingwatch
    from bearingwatch.cli.console import print_json

    inspection = bearingwatch.inspect(file, plot=plot, **given)
    if as_json:
        print_json(inspection.to_json())
    else:
        print(_describe(inspection))


def _describe(inspection: "Inspection") -> str:
    from bearingwatch.common.tables import printable, table

    header = ["channel", "units", "rate (Hz)", "samples", "seconds", "mean", "rms", "min", "max", "clipped"]
    measured = [channel for channel in inspection.channels if channel.number in inspection.tallies]
    lines = [table([header, *map(_row, measured)]), ""] if measured else []
    lines += [f"It began at {inspection.time}."] if inspection.time else []
    for channel in inspection.channels:
        name = printable(f"Channel {channel.number} ({channel.name})")
        if channel.rpm:
            speed = f"{channel.rpm:.5g} rpm at one pulse a turn"
            lines.append(f"{name} is {channel.role}: {speed}. Read it with --tacho and --pulses-per-turn.")
        elif channel.role != "a signal":
            lines.append(f"{name} is {printable(channel.role)}.")
        lines += [f"{name}: {problem}." for problem in channel.problems]
    if any(channel.sample_rate is None and channel.role == "a signal" for channel in measured):
        lines.append("Where the file gives no rate, give it in a sample_rate column or with --sample-rate.")
    return "\n".join(lines).rstrip()


def _row(channel: "ChannelSummary") -> list[object]:
    def shown(value: float | None, form: str) -> str:
        return "-" if value is None else format(value, form)

    return [
        f"{channel.number}  {channel.name}".removesuffix(f"  {channel.number}"),
        channel.units or "-",
        shown(channel.sample_rate, ".7g"),
        channel.samples,
        *(
            shown(value, ".4g")
            for value in (channel.seconds, channel.mean, channel.rms, channel.low, channel.high)
        ),
        shown(channel.clipped, ".2%"),
    ]


@options.with_group
def init(
    folder: Annotated[
        Path, typer.Argument(metavar="FOLDER", help="Recordings, or a subfolder for each label.")
    ],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="By default FOLDER/manifest.csv.")
    ] = None,
    **given: Unpack[DraftOptions],
) -> None:
    """Draft a manifest from a folder of recordings. What the options give goes into every row."""
    import bearingwatch
    from bearingwatch.cli.console import ConsoleProgress

    manifest = bearingwatch.init(folder, output, progress=ConsoleProgress(), **given)
    print(manifest)


def register(app: typer.Typer) -> None:
    app.command()(inspect)
    app.command()(init)
