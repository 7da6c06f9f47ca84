"""`bearingwatch verify`."""

from pathlib import Path
from typing import Annotated, Unpack

import typer

from bearingwatch.cli import options
from bearingwatch.codegen.options import VerifyOptions


@options.with_group
def verify(
    folder: options.GeneratedArgument,
    data: Annotated[
        Path | None, typer.Option(metavar="MANIFEST", help="Also compare every window of these recordings.")
    ] = None,
    as_json: options.JsonOption = False,
    **given: Unpack[VerifyOptions],
) -> None:
    """Compile generated C and compare it with its model, bit for bit. By default, on the host."""
    from bearingwatch.cli.console import ConsoleProgress, print_json
    from bearingwatch.codegen.verification import verify as api

    evidence = api.verify(folder, data, progress=ConsoleProgress(), **given)
    if as_json:
        print_json(evidence.to_json())
    else:
        print(evidence.summary())
    if not evidence.ok:
        raise typer.Exit(1)


def register(app: typer.Typer) -> None:
    app.command()(verify)
