"""`bearingwatch simulate`"""

from typing import Unpack

import typer

from bearingwatch.cli import options
from bearingwatch.trainer.options import SimulateOptions


@options.with_group
def simulate(output: options.FolderOption, **given: Unpack[SimulateOptions]) -> None:
    """Write synthetic recordings of sound and damaged bearings, and DIR/manifest.csv."""
    import bearingwatch
    from bearingwatch.cli.console import ConsoleProgress

    manifest = bearingwatch.simulate(output, progress=ConsoleProgress(), **given)
    print(f"Wrote {manifest}. Its faults are synthetic.")


def register(app: typer.Typer) -> None:
    app.command()(simulate)
