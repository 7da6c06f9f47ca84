"""`bearingwatch train`"""

from pathlib import Path
from typing import Annotated, Unpack

import typer

from bearingwatch.api.options import TrainOptions
from bearingwatch.cli import options


@options.with_group
def train(
    output: Annotated[Path, typer.Option("--output", "-o", metavar="MODEL", help="The model file to write.")],
    manifest: options.OptionalManifestArgument = None,
    **given: Unpack[TrainOptions],
) -> None:
    """Train a model, and report how the method scores on bearings that were held out."""
    import bearingwatch
    from bearingwatch.cli.console import ConsoleProgress

    training = bearingwatch.train(manifest, output, progress=ConsoleProgress(), **given)
    print(training.summary())
    print(f"Wrote {output}")


def register(app: typer.Typer) -> None:
    app.command()(train)
