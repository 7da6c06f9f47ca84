"""Running a linked program on its target. It reads input.bin and writes output.bin where it runs."""

import sys
from collections.abc import Sequence
from pathlib import Path

from bearingwatch.codegen.targets.table import Target
from bearingwatch.codegen.targets.tools import TIMEOUT_S, run_tool

# One instruction every 256 ns of the board's time, which boards/mps2/measure.c turns back into a count.
EXACT_CLOCK = ("-icount", "shift=8,sleep=off")

_BARE_MACHINE = ("-display", "none", "-monitor", "none", "-semihosting-config", "enable=on,target=native")


def run_command(target: Target, program: Path, options: Sequence[str] | None = None) -> list[str]:
    """The command that runs `program`. `options` go to the emulator, in place of the exact clock."""
    match target.runner:
        case "cffi":
            return [sys.executable, "-P", str(Path(__file__).with_name("cffi_worker.py")), str(program)]
        case "qemu-system":
            chosen = EXACT_CLOCK if options is None else options
            return [*target.emulator, *_BARE_MACHINE, *chosen, "-kernel", str(program)]
        case _:
            return [*target.emulator, *(options or ()), str(program)]


def run_program(
    target: Target,
    program: Path,
    given: bytes = b"",
    *,
    options: Sequence[str] | None = None,
    timeout: float = TIMEOUT_S,
    folder: Path | None = None,
) -> bytes:
    """Run to the end, by default in the program's own folder, and return what it wrote."""
    folder = folder or program.parent
    (folder / "input.bin").write_bytes(given)
    (folder / "output.bin").write_bytes(b"")
    command = run_command(target, program.absolute(), options)
    run_tool(command, f"the program on {target.name}", folder=folder, timeout=timeout)
    return written_in(folder)


def written_in(folder: Path) -> bytes:
    """What the last run wrote, even if it then failed."""
    return (folder / "output.bin").read_bytes()
