"""The recording files in folders."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from bearingwatch.common.errors import InputError
from bearingwatch.common.progress import SILENT, Progress
from bearingwatch.trainer.recordings.formats import READERS

_DOCUMENT = re.compile(r"(read ?me|licen[cs]e|notes?|changelog|cmakelists)(\.\w+)?", re.IGNORECASE)
_NAMED_SKIPS = 5


def expand_recordings(paths: Iterable[str | os.PathLike[str]], progress: Progress = SILENT) -> list[Path]:
    """Files as they are given, and for each folder the recordings below it, with `run2` before `run10`."""
    found: list[Path] = []
    for path in map(Path, paths):
        if not path.is_dir():
            found.append(path)
            continue
        kinds = {file: _is_recording(file) for file in _walk(path, set())}
        if not any(kinds.values()):
            raise InputError(f"{path}: the folder holds no recordings ({', '.join(sorted(READERS))})")
        found += [file for file, is_recording in kinds.items() if is_recording]
        if skipped := [
            str(file.relative_to(path)) for file, is_recording in kinds.items() if not is_recording
        ]:
            more = f" and {len(skipped) - _NAMED_SKIPS} more" if len(skipped) > _NAMED_SKIPS else ""
            progress.note(
                f"Not recordings, so passed over in {path}: {', '.join(skipped[:_NAMED_SKIPS])}{more}."
            )
    return found


def _natural_order(path: Path) -> tuple[list[str | int], str]:
    parts = re.split(r"([0-9]+)", path.name.casefold())
    return [int(part) if at % 2 else part for at, part in enumerate(parts)], path.name


def _walk(folder: Path, seen: set[Path]) -> Iterator[Path]:
    seen.add(folder.resolve())
    for path in sorted(folder.iterdir(), key=_natural_order):
        if path.name.startswith((".", "~$", "__MACOSX")):
            continue
        if not path.is_dir():
            yield path
        elif path.resolve() not in seen:
            yield from _walk(path, seen)


def _is_recording(path: Path) -> bool:
    # Loggers also write text under a bare name or a time, such as 2004.02.12.10.32.39.
    reader = READERS.get(path.suffix.lower(), "text" if re.fullmatch(r"(\.\d+)?", path.suffix) else None)
    if reader != "text":
        return reader is not None
    return not (_DOCUMENT.fullmatch(path.name) or _is_manifest(path))


def _is_manifest(path: Path) -> bool:
    if not (path.is_file() and os.access(path, os.R_OK)):
        return False
    with path.open("rb") as file:
        lines = file.read(4096).replace(b"\0", b"").lower().splitlines()
    return any({b"path", b"label"} <= set(re.findall(rb"\w+", line)) for line in lines)
