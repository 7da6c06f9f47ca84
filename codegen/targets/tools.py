"""Running compilers and emulators, with a time limit and a useful message when one is absent."""

import os
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

from bearingwatch.common.errors import BearingwatchError, InputError, MissingToolError

TIMEOUT_S = 600.0
_MESSAGE_LINES = 12
_MESSAGE_CHARACTERS = 600


class ToolError(BearingwatchError):
    """A program failed or ran out of time."""


def split_words(text: str) -> list[str]:
    """A compiler or its flags, quoted as in a shell. A backslash is itself, as in a Windows path."""
    if shutil.which(text):
        return [text]
    try:
        reader = shlex.shlex(text, posix=True)
        reader.whitespace_split, reader.commenters, reader.escape = True, "", ""
        return list(reader)
    except ValueError as error:
        raise InputError(f"{text!r} cannot be read: {error}") from error


@contextmanager
def workspace(keep: str | PathLike[str] | None) -> Iterator[Path]:
    """A folder for the tools to work in: `keep`, which must be new or empty, or else one that is removed."""
    if keep is None:
        with tempfile.TemporaryDirectory(prefix="bearingwatch-") as scratch:
            yield Path(scratch)
        return
    if Path(keep).exists() and any(Path(keep).iterdir()):
        raise InputError(f"{keep} is not empty; name a new folder to keep the work in")
    Path(keep).mkdir(parents=True, exist_ok=True)
    yield Path(keep).absolute()


def require_program(program: str, purpose: str, package: str | None) -> str:
    """The program's full path."""
    found = shutil.which(program)
    if not found:
        advice = f" (Debian and Ubuntu: apt install {package})" if package else ""
        raise MissingToolError(f"{purpose} needs {program}, which is not on the PATH; install it{advice}")
    return str(Path(found).absolute())


def run_tool(
    command: Sequence[str | Path], doing: str, *, folder: Path | None = None, timeout: float = TIMEOUT_S
) -> str:
    """What the command printed. `doing` begins the message if it fails."""
    try:
        finished = subprocess.run(
            command,
            cwd=folder,
            # Frama-C trusts this variable over the real working folder.
            env=os.environ | {"PWD": str(folder.absolute())} if folder else None,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=timeout,
        )
    except subprocess.TimeoutExpired as error:
        raise ToolError(f"{doing} did not finish within {timeout:.0f} s") from error
    except OSError as error:
        raise ToolError(f"{doing} could not start: {error}") from error
    if finished.returncode:
        status = finished.returncode
        how = f"was stopped by signal {-status}" if status < 0 else f"failed with status {status}"
        said = (
            (finished.stderr or finished.stdout[-_MESSAGE_CHARACTERS:]).strip().splitlines()[:_MESSAGE_LINES]
        )
        raise ToolError("\n  ".join([f"{doing} {how}", *said]))
    return finished.stdout
