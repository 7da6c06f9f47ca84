"""Progress and JSON for the command line. Results go to standard output, the rest to standard error."""

import sys
from typing import Any

from bearingwatch.common.progress import Progress

_LINES_PER_TASK = 4
_CLEAR_LINE = "\r\x1b[K"


class ConsoleProgress(Progress):
    """One line that rewrites itself on a terminal, and a few lines for each task in a log."""

    def __init__(self) -> None:
        self._live = sys.stderr.isatty()
        self._shown: dict[str, int] = {}

    def note(self, message: str) -> None:
        print(f"{_CLEAR_LINE if self._live else ''}{message}", file=sys.stderr)

    def step(self, task: str, done: int, total: int, detail: str = "") -> None:
        line = f"{task}: {done}/{total} {detail}".rstrip()
        part = done * _LINES_PER_TASK // max(total, 1)
        if self._live:
            print(_CLEAR_LINE + line, end="\n" if done >= total else "", file=sys.stderr, flush=True)
        elif part and self._shown.get(task) != part:
            self._shown[task] = part
            print(line, file=sys.stderr)


def print_json(value: Any) -> None:
    import json

    print(json.dumps(value, indent=2))
