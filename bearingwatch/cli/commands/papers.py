"""`bearingwatch reproduce` and `bearingwatch mix`."""

from pathlib import Path
from typing import Annotated, Unpack

import typer

from bearingwatch.cli import options
from bearingwatch.papers.options import ReproduceOptions

CwruArgument = Annotated[Path, typer.Argument(metavar="CWRU", help="A folder written by `dataset cwru`.")]


@options.with_group
def reproduce(cwru: CwruArgument, output: options.FolderOption, **given: Unpack[ReproduceOptions]) -> None:
    """Repeat both papers' experiments on the CWRU recordings, as tables and plots."""
    import bearingwatch
    from bearingwatch.cli.console import ConsoleProgress

    page = bearingwatch.reproduce(cwru, output, progress=ConsoleProgress(), **given)
    print(page.read_text(encoding="utf-8"))
    print(f"Wrote {page} and its plots")


def mix(cwru: CwruArgument, output: options.FolderOption) -> None:
    """Write the second paper's sixteen two-bearing classes, mixed from CWRU's single faults."""
    import bearingwatch
    from bearingwatch.cli.console import ConsoleProgress

    print(f"Wrote {bearingwatch.mix(cwru, output, progress=ConsoleProgress())}")


def register(app: typer.Typer) -> None:
    app.command()(reproduce)
    app.command()(mix)
