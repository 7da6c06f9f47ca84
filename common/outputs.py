"""No command overwrites a file that is not its own earlier output.

Each kind of output carries a mark by which it is known again. Whole folders have a ledger instead: see
`output_folder`.
"""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from bearingwatch.common.atomic import replacing
from bearingwatch.common.errors import InputError

FilePath = str | os.PathLike[str]

# Marks stand near a file's start, or near its end in PDF and Parquet.
_END_BYTES = 1 << 16


@dataclass(frozen=True)
class Kind:
    name: str
    """As in "it is not a model"."""
    mark: bytes
    """A regular expression that matches from the file's first byte."""

    def recognises(self, path: Path) -> bool:
        with path.open("rb") as file:
            start = file.read(_END_BYTES)
            file.seek(max(len(start), path.stat().st_size - _END_BYTES))
            return re.match(self.mark, start + file.read(), re.DOTALL) is not None


PLOT_CREATOR = "bearingwatch inspect"
"""Give `savefig` this as `metadata={"Creator": ...}`."""

MODEL = Kind("a model", rb'(\xef\xbb\xbf)?\s*\{\s*"format":\s*"bearingwatch-model"')
PLOT = Kind("a plot from inspect", rb"(\x89PNG|%PDF|<\?xml).*" + PLOT_CREATOR.encode())


def require_replaceable(path: FilePath, kind: Kind) -> None:
    """Refuses unless `path` is free, empty or an earlier output of this kind. Call it before the work."""
    path = Path(path)
    if path.is_dir():
        raise InputError(f"{path} is a folder; name a file to write")
    folder = next(parent for parent in path.resolve().parents if parent.exists())
    if not folder.is_dir():
        raise InputError(f"{folder} is a file, where a folder is needed")
    if path.exists() and not (path.is_file() and (not path.stat().st_size or kind.recognises(path))):
        raise InputError(
            f"{path} exists and is not {kind.name}, and writing would destroy it; name another file"
        )
    if not os.access(folder, os.W_OK) or (path.exists() and not os.access(path, os.W_OK)):
        raise InputError(f"{path} cannot be written: there is no permission")


def require_distinct(inputs: Iterable[FilePath], outputs: Iterable[FilePath]) -> None:
    """Refuses an output that is also an input, or another output."""
    taken = {os.path.realpath(path) for path in inputs}
    for path in outputs:
        if os.path.realpath(path) in taken:
            raise InputError(f"{path} is named twice; writing it would destroy it")
        taken.add(os.path.realpath(path))


@contextmanager
def writing(path: FilePath, kind: Kind) -> Iterator[Path]:
    """Yields a scratch path, which takes the place of `path` if the block succeeds and `path` is ours."""
    require_replaceable(path, kind)
    # A link stays a link.
    with replacing(Path(path).resolve()) as scratch:
        yield scratch
        require_replaceable(path, kind)
