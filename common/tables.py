"""Aligned tables for the terminal."""

import io
from collections.abc import Collection, Sequence

# Wider than any table, so that a cell is never wrapped or cut.
_UNLIMITED_WIDTH = 1 << 16


def printable(text: str) -> str:
    """Users' text without the control characters that would steer a terminal or break a line."""
    return "".join(letter if letter.isprintable() else " " for letter in text)


def table(rows: Sequence[Sequence[object]], left: Collection[int] = (0,)) -> str:
    """The first row is the heading. The columns numbered in `left` align left, and the others right.

    A cell is shown as it is, never read as markup.
    """
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    grid = Table.grid(padding=(0, 2))
    for column in range(len(rows[0])):
        grid.add_column(justify="left" if column in left else "right", no_wrap=True)
    for row in rows:
        grid.add_row(*(Text(printable(str(cell))) for cell in row))
    page = io.StringIO()
    Console(file=page, width=_UNLIMITED_WIDTH, color_system=None, force_jupyter=False).print(grid)
    return "\n".join(line.rstrip() for line in page.getvalue().splitlines())
