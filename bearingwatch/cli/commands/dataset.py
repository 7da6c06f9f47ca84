"""`bearingwatch dataset`."""

from pathlib import Path
from typing import Annotated, Unpack

import typer

from bearingwatch.cli import options
from bearingwatch.trainer.options import DatasetOptions


@options.with_group
def dataset(
    name: Annotated[str, typer.Argument(metavar="NAME", help="cwru: Case Western Reserve University's.")],
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where the records and manifests go.")],
    **given: Unpack[DatasetOptions],
) -> None:
    """Download public recordings, or check those already there, and write their manifests."""
    import bearingwatch
    from bearingwatch.cli.console import ConsoleProgress

    for manifest in bearingwatch.dataset(name, folder, progress=ConsoleProgress(), **given):
        print(manifest)


def register(app: typer.Typer) -> None:
    app.command()(dataset)
