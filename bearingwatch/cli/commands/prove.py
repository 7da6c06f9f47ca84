"""`bearingwatch prove`."""

from typing import Unpack

import typer

from bearingwatch.cli import options
from bearingwatch.codegen.options import ToolOptions


@options.with_group
def prove(
    folder: options.GeneratedArgument, as_json: options.JsonOption = False, **given: Unpack[ToolOptions]
) -> None:
    """Prove with Frama-C that generated C has no run-time error."""
    from bearingwatch.cli.console import ConsoleProgress, print_json
    from bearingwatch.codegen.proof import prove as api

    proof = api.prove(folder, progress=ConsoleProgress(), **given)
    if as_json:
        print_json(proof.to_json())
    else:
        print(proof.summary())
    if not proof.ok:
        raise typer.Exit(1)


def register(app: typer.Typer) -> None:
    app.command()(prove)
