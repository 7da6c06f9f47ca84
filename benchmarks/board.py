"""Builds a contender for the emulated Cortex-M4F, and measures one run of it."""

import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from elftools.elf.elffile import ELFFile

from bearingwatch.codegen.c_text import c_float
from bearingwatch.codegen.rendering import OPTIMIZE_FLAGS, Optimize, Renderer, write_sources
from bearingwatch.codegen.targets.cycles import Cost, Profile, measure_program
from bearingwatch.codegen.targets.table import find_target
from bearingwatch.codegen.targets.toolchain import Toolchain, find_toolchain
from bearingwatch.common.arrays import Floats
from bearingwatch.runtime.model.model import Model

SOURCES = Path(__file__).parent / "c"
SECTION_FLAGS = ("-ffunction-sections", "-fdata-sections")


@dataclass(frozen=True)
class Run:
    build: str
    profile: Profile
    answer: Floats
    flash: int
    """Code and constants that the workload reaches."""
    ram: int
    """Static data and measured stack."""

    @property
    def cost(self) -> Cost:
        return self.profile.total


def toolchain_with(compiler: str | None, flags: Sequence[str]) -> Toolchain:
    return find_toolchain(find_target("cortex-m4"), compiler, [*flags, *SECTION_FLAGS])


def settings_header(defines: Mapping[str, object], arrays: Mapping[str, Floats] = {}) -> str:
    lines = [f"#define {name} {value}" for name, value in defines.items()]
    for name, values in arrays.items():
        lines.append(f"static const float {name}[] = {{{', '.join(map(c_float, values))}}};")
    return "\n".join(lines) + "\n"


def run_contender(
    build: str,
    toolchain: Toolchain,
    source: str,
    files: Mapping[str, str],
    given: bytes,
    objects: Sequence[Path] = (),
) -> Run:
    """`source` is in benchmarks/c; `files` are written beside it, and the `.c` among them compiled too."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_sources(folder, files)
        includes = [f"-I{folder}", f"-I{SOURCES}"]
        sources = [SOURCES / source, *sorted(folder.glob("*.c"))]
        own = [toolchain.compile(path, folder, includes) for path in sources]
        main = toolchain.compile_support(SOURCES / "main.c", folder, includes)

        def link(parts: Sequence[Path], name: str) -> Path:
            return toolchain.link_program([main, *parts], folder / name, ["-Wl,--gc-sections", "-lm", "-lc"])

        program = link([*own, *objects], "contender")
        empty = link([toolchain.compile(SOURCES / "empty.c", folder, includes)], "baseline")
        flash, ram = np.subtract(_sizes(program), _sizes(empty)).tolist()
        measured = measure_program(program, given)
    stack = int.from_bytes(measured.output[-4:], "little")
    return Run(build, measured.regions[0], np.frombuffer(measured.output[:-4], "<f4"), flash, ram + stack)


def run_ours(
    model: Model, source: str, given: bytes, optimize: Optimize = "speed", settings: str = ""
) -> Run:
    """With GCC and the flags that the generated CMakeLists.txt uses. Nothing is tried and picked."""
    files = Renderer(model, optimize=optimize).library() | {"settings.h": settings}
    flag = OPTIMIZE_FLAGS[optimize]
    return run_contender(f"gcc {flag}", toolchain_with(None, [flag]), source, files, given)


def _sizes(program: Path) -> tuple[int, int]:
    with program.open("rb") as file:
        size = {section.name: section["sh_size"] for section in ELFFile(file).iter_sections()}
    data = size.get(".data", 0)
    return size[".text"] + size.get(".rodata", 0) + data, data + size.get(".bss", 0)
