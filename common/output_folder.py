"""Writes a set of files into a folder that may also hold the user's own.

A ledger there lists what was written, with hashes. Only listed files are ever replaced or removed.
"""

import hashlib
import tempfile
from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import msgspec

from bearingwatch.common.atomic import set_aside
from bearingwatch.common.errors import InputError
from bearingwatch.common.progress import SILENT, Progress


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class OutputFolder:
    def __init__(self, folder: Path, ledger: str, progress: Progress = SILENT) -> None:
        """`ledger` is a file name. Commands with different ones never touch each other's files."""
        self._folder, self._ledger, self._progress = folder, folder / ledger, progress

    def _listed(self) -> dict[str, str]:
        if not self._ledger.exists():
            return {}
        try:
            listed = msgspec.json.decode(self._ledger.read_bytes(), type=dict[str, str])
        except msgspec.DecodeError as error:
            raise InputError(f"{self._ledger}: this list of files is damaged; use an empty folder") from error
        root = self._folder.resolve()
        return {
            name: digest for name, digest in listed.items() if (root / name).resolve().is_relative_to(root)
        }

    def require_free(self, names: Collection[str]) -> None:
        """Refuses if writing these files would replace something of the user's."""
        listed = self._listed()
        for parent in {parent for name in names for parent in (self._folder / name).parents}:
            if parent.exists() and not parent.is_dir():
                raise InputError(f"{parent} is a file, where a folder is needed")
        for name in names:
            path = self._folder / name
            if path.is_symlink() or path.is_dir() or (path.exists() and name not in listed):
                raise InputError(f"{path} was not written by this command; move it, or choose another folder")

    @contextmanager
    def replacing(self, keep: Collection[str] = ()) -> Iterator[Path]:
        """Yields a scratch folder. If the block succeeds, its files replace all that were written before.

        Earlier files named in `keep` stay. One that the user has edited is set aside, never lost.
        """
        self.require_free([".staging"])
        existed = self._folder.exists()
        self._folder.mkdir(parents=True, exist_ok=True)
        try:
            with tempfile.TemporaryDirectory(dir=self._folder, prefix=".staging-") as scratch:
                yield Path(scratch)
                # Ctrl-C interrupts only the main thread, so the folder never ends up part old and part new.
                with ThreadPoolExecutor(1) as worker:
                    worker.submit(self._move_in, Path(scratch), keep).result()
        finally:
            if not existed and not any(self._folder.iterdir()):
                self._folder.rmdir()

    def _move_in(self, scratch: Path, keep: Collection[str]) -> None:
        listed = self._listed()
        files = (path for path in sorted(scratch.rglob("*")) if path.is_file())
        staged = {path.relative_to(scratch).as_posix(): _digest(path) for path in files}
        present = {name: _digest(path) for name in listed | staged if (path := self._folder / name).is_file()}
        # A file of the user's that already has the right content stays theirs, untouched.
        ours = {
            name: digest for name, digest in staged.items() if name in listed or present.get(name) != digest
        }
        self.require_free(ours)
        kept = {name: digest for name, digest in listed.items() if name in keep and name not in ours}
        for name in listed.keys() & present.keys() - kept.keys():
            path = self._folder / name
            if present[name] not in (listed[name], ours.get(name)):
                self._progress.note(
                    f"{path} had been edited; that version is now {set_aside(path, 'edited-').name}"
                )
            elif name not in ours:
                path.unlink()
        ledger = scratch / self._ledger.name
        ledger.write_bytes(msgspec.json.format(msgspec.json.encode(kept | ours, order="sorted")) + b"\n")
        for name in [ledger.name, *ours]:
            (self._folder / name).parent.mkdir(parents=True, exist_ok=True)
            (scratch / name).replace(self._folder / name)
