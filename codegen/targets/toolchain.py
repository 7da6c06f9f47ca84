"""A compiler with its flags for one target."""

import os
import platform
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec

from bearingwatch.codegen.targets.table import BOARDS, Target
from bearingwatch.codegen.targets.tools import ToolError, require_program, run_tool, split_words

DEFAULT_FLAGS = ("-O2",)

# The test programs must work whatever flags are on trial, and with no memset to call.
_SUPPORT_FLAGS = ("-O1", "-ffreestanding", "-fno-lto", "-ffunction-sections", "-fdata-sections")
# Code built with these cannot be loaded into a running Python.
_NOT_LOADABLE = ("-fsanitize=", "-m32", "-static")
_PROCESSOR = platform.machine().lower().replace("amd64", "x86_64").replace("arm64", "aarch64")


@dataclass(frozen=True)
class Toolchain:
    target: Target
    compiler: tuple[str, ...]
    linker: tuple[str, ...]
    version: str
    flags: tuple[str, ...]
    """The target's flags, then the user's."""

    def is_native(self) -> bool:
        """Whether the compiler says that it builds for this computer's processor."""
        try:
            built_for = run_tool([*self.compiler, "-dumpmachine"], "asking for the compiler's target")
        except ToolError:
            return True
        return built_for.lower().replace("arm64", "aarch64").startswith(_PROCESSOR)

    def compile(self, source: Path, folder: Path, flags: Sequence[str] = ()) -> Path:
        """Compile into `folder` and return the object file."""
        folder.mkdir(parents=True, exist_ok=True)
        output = folder / f"{source.stem}.o"
        command = [*self.compiler, *self.flags, *flags, f"-I{BOARDS}"]
        run_tool(
            [*command, "-c", source.absolute(), "-o", output],
            f"compiling {source.name} for {self.target.name}",
        )
        if not output.is_file():
            raise ToolError(f"{self.compiler[0]} wrote no object file for {source.name}")
        return output

    def compile_support(self, source: Path, folder: Path, flags: Sequence[str] = ()) -> Path:
        """Compile code that is not itself on trial: boards and harnesses."""
        return self.compile(source, folder, [*_SUPPORT_FLAGS, *flags])

    def link(self, objects: Sequence[Path], output: Path, flags: Sequence[str]) -> Path:
        # The user's flags reach the linker too, as in their build: -ffast-math there sets the FPU's mode.
        own_flags = self.flags if self.linker == self.compiler else self.target.flags
        run_tool(
            [*self.linker, *own_flags, *objects, *flags, "-o", output], f"linking for {self.target.name}"
        )
        return output

    def link_program(self, objects: Sequence[Path], folder: Path, libraries: Sequence[str] = ()) -> Path:
        """Join objects, one of which has `main`, with the target's board. The link map lands beside it."""
        sources = sorted(self.target.board_folder.glob("*.c"))
        board = [self.compile_support(source, folder / "board") for source in sources]
        return self.link([*objects, *board], folder / "program.elf", self._program_flags(folder, libraries))

    def _program_flags(self, folder: Path, libraries: Sequence[str]) -> list[str]:
        if self.target.hosted:
            return [*(["-shared"] if self.target.runner == "cffi" else []), *libraries]
        scripts = [f"-T{script}" for script in self.target.board_folder.glob("*.ld")]
        link_map = ["-Xlinker", f"-Map={folder / 'program.map'}"]
        return ["-nostdlib", "-static", *scripts, *link_map, *libraries, "-lgcc"]


def find_toolchain(
    target: Target, compiler: str | None = None, flags: Sequence[str] = DEFAULT_FLAGS
) -> Toolchain:
    """`compiler` is "gcc", "clang", or any command that takes their options. Nothing missing goes unsaid."""
    purpose = f"the target {target.name}"
    if target.runner == "cffi" and any(flag.startswith(_NOT_LOADABLE) for flag in flags):
        target = msgspec.structs.replace(target, runner="process", description="this computer, as a program")
    if target.emulator:
        require_program(target.emulator[0], purpose, target.packages.get("emulator"))
    program, *options = _compiler_command(target, compiler)
    package = {target.gcc: target.packages.get("compiler"), "gcc": "gcc", "clang": "clang"}.get(program)
    command = linker = (require_program(program, purpose, package), *options)
    version = run_tool([*command, "--version"], f"asking {program} for its version").partition("\n")[0]
    if "clang" in version and target.clang_target:
        command = (*command, f"--target={target.clang_target}")
        linker = (require_program(target.gcc, purpose, target.packages.get("compiler")),)
    return Toolchain(target, command, linker, version, (*target.flags, *flags))


def _compiler_command(target: Target, compiler: str | None) -> list[str]:
    if target.name == "host":
        compiler = compiler or os.environ.get("CC")
    elif compiler == "gcc":
        compiler = None
    return split_words(compiler or "") or [target.gcc]
