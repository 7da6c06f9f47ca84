"""`bearingwatch build` and `bearingwatch demo`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Unpack

import typer

from bearingwatch.api.options import BuildOptions
from bearingwatch.cli import options
from bearingwatch.trainer.options import SeedOptions

if TYPE_CHECKING:
    from bearingwatch.api.building import Build


@options.with_group
def build(
    output: options.FolderOption,
    manifest: options.OptionalManifestArgument = None,
    **given: Unpack[BuildOptions],
) -> None:
    """Train, generate C, verify it and write a report, in one go.

    By default it verifies on the host and, if its tools are installed, on cortex-m4.
    """
    import bearingwatch
    from bearingwatch.cli.console import ConsoleProgress

    _conclude(bearingwatch.build(manifest, output, progress=ConsoleProgress(), **given))


@options.with_group
def demo(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="The folder to write.")] = Path("demo"),
    **given: Unpack[SeedOptions],
) -> None:
    """Build a monitor for a simulated machine, commission it, and watch a bearing fail."""
    import bearingwatch
    from bearingwatch.cli.console import ConsoleProgress

    _conclude(bearingwatch.demo(folder, progress=ConsoleProgress(), **given))


def _conclude(built: "Build") -> None:
    print(built.summary())
    if not built.evidence.ok:
        raise typer.Exit(1)


def register(app: typer.Typer) -> None:
    app.command()(build)
    app.command()(demo)
