"""`bearingwatch generate`."""

from typing import Unpack

import typer

from bearingwatch.cli import options
from bearingwatch.codegen.options import GenerateOptions


@options.with_group
def generate(
    model: options.ModelArgument, output: options.FolderOption, **given: Unpack[GenerateOptions]
) -> None:
    """Write a model as a dependency-free C library."""
    import bearingwatch
    from bearingwatch.cli.console import ConsoleProgress

    generated = bearingwatch.generate(model, output, progress=ConsoleProgress(), **given)
    print(f"Wrote {generated.prefix}.h and {len(generated.sources)} source files to {output}")


def register(app: typer.Typer) -> None:
    app.command()(generate)
