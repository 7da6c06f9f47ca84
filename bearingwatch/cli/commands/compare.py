"""`bearingwatch compare`"""

from typing import Annotated, Unpack

import typer

from bearingwatch.cli import options
from bearingwatch.trainer.options import CompareOptions


@options.with_group
def compare(
    manifest: options.ManifestArgument,
    recipe: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME|FILE.toml", help="Repeat it for each. By default all that can be used."),
    ] = None,
    as_json: options.JsonOption = False,
    **given: Unpack[CompareOptions],
) -> None:
    """Score several recipes on the same split, with their training time and network size."""
    import bearingwatch
    from bearingwatch.cli.console import ConsoleProgress, print_json

    comparison = bearingwatch.compare(manifest, recipe or (), progress=ConsoleProgress(), **given)
    if as_json:
        print_json(comparison.to_json())
    else:
        print(comparison.summary())


def register(app: typer.Typer) -> None:
    app.command()(compare)
