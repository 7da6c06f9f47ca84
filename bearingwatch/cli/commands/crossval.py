"""`bearingwatch crossval`"""

from typing import Annotated, Unpack

import typer

from bearingwatch.cli import options
from bearingwatch.trainer.options import CrossvalOptions


@options.with_group
def crossval(
    manifest: options.ManifestArgument,
    by: Annotated[str, typer.Option("--by", metavar="COLUMN", help="Hold out each of its values in turn.")],
    as_json: options.JsonOption = False,
    **given: Unpack[CrossvalOptions],
) -> None:
    """Train and score once for each value of a manifest column, and pool the scores."""
    import bearingwatch
    from bearingwatch.cli.console import ConsoleProgress
    from bearingwatch.trainer.scoring.text import render_scores

    scores = bearingwatch.crossval(manifest, by, progress=ConsoleProgress(), **given)
    print(render_scores(scores, as_json))


def register(app: typer.Typer) -> None:
    app.command()(crossval)
