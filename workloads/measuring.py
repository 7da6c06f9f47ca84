"""Builds a workload for an emulated processor, and measures one run of it. Its C is in `SOURCES`."""

import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
from elftools.elf.elffile import ELFFile

from bearingwatch.codegen.c_text import c_float
from bearingwatch.codegen.options import Optimize
from bearingwatch.codegen.rendering import OPTIMIZE_FLAGS, Renderer, write_sources
from bearingwatch.codegen.stepping import Stepping
from bearingwatch.codegen.targets.running import run_program
from bearingwatch.codegen.targets.table import find_target
from bearingwatch.codegen.targets.toolchain import Toolchain, find_toolchain
from bearingwatch.common.arrays import Floats
from bearingwatch.runtime.model.model import Model
from bearingwatch.runtime.model.monitor import Monitor
from workloads.cycles import Cost, Profile, measure_program
from workloads.standard import RPM, vibration

SOURCES = Path(__file__).parent / "c"
SECTION_FLAGS = ("-ffunction-sections", "-fdata-sections")
CHUNK = 64

_COUNT_SCALE = 2.0**-12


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


class Build(NamedTuple):
    """What our C is compiled for, and with."""

    target: str = "cortex-m4"
    compiler: str = "gcc"


M4F = Build()


def toolchain_with(compiler: str | None, flags: Sequence[str], target: str = M4F.target) -> Toolchain:
    found = find_target(target)
    if found.board == "linux":
        # The peers need a C library, and the one for Linux needs its own start-up code.
        own = tuple(flag for flag in found.flags if flag != "-ffreestanding")
        found = msgspec.structs.replace(found, board="hosted", flags=own)
    return find_toolchain(found, compiler, [*flags, *SECTION_FLAGS])


def settings_header(defines: Mapping[str, object], arrays: Mapping[str, Floats] = {}) -> str:
    lines = [f"#define {name} {value}" for name, value in defines.items()]
    for name, values in arrays.items():
        lines.append(f"static const float {name}[] = {{{', '.join(map(c_float, values))}}};")
    return "\n".join(lines) + "\n"


def run_contender(
    build: str,
    toolchain: Toolchain,
    source: Path,
    files: Mapping[str, str],
    given: bytes,
    objects: Sequence[Path] = (),
) -> Run:
    """`source` implements workload.h. It may include `files`, and the `.c` among them are compiled too."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_sources(folder, files)
        includes = [f"-I{folder}", f"-I{SOURCES}"]
        sources = [source, *sorted(folder.glob("*.c"))]
        own = [toolchain.compile(path, folder, includes) for path in sources]
        main = toolchain.compile_support(SOURCES / "main.c", folder, includes)

        def link(parts: Sequence[Path], name: str) -> Path:
            flags = ["-static", "-Wl,--gc-sections", "-lm", "-lc"]
            return toolchain.link_program([main, *parts], folder / name, flags)

        program = link([*own, *objects], "contender")
        empty = link([toolchain.compile(SOURCES / "empty.c", folder, includes)], "baseline")
        flash, ram = np.subtract(_sizes(program), _sizes(empty)).tolist()
        measured = measure_program(program, given, toolchain.target)
    stack = int.from_bytes(measured.output[-4:], "little")
    return Run(build, measured.regions[0], np.frombuffer(measured.output[:-4], "<f4"), flash, ram + stack)


def run_ours(
    model: Model, source: str, given: bytes, optimize: Optimize = "speed", settings: str = "", on: Build = M4F
) -> Run:
    """With the flags that the generated CMakeLists.txt uses. Nothing is tried and picked."""
    files = Renderer(model, optimize=optimize).library() | {"settings.h": settings}
    flag = OPTIMIZE_FLAGS[optimize]
    toolchain = toolchain_with(on.compiler, [flag], on.target)
    return run_contender(f"{on.compiler} {flag}", toolchain, SOURCES / source, files, given)


def run_monitor(
    model: Model,
    chunk: int,
    counts: bool = False,
    *,
    stepped: bool = False,
    history: bool = False,
    samples: Floats | None = None,
    rpm: float = RPM,
    on: Build = M4F,
) -> Run:
    """One window through the public calls. Its verdict and features are checked against Python."""
    samples = vibration(model.window, model.channels) if samples is None else samples
    given = (samples / _COUNT_SCALE).astype("<i2") if counts else samples
    (wanted,) = Monitor(model).push(given, rpm, _COUNT_SCALE if counts else None)
    defines = {
        "CHUNK": f"{chunk}u",
        "STEPS": f"{Stepping.of(model).steps_per_feed * stepped}u",
        "COUNTS": int(counts),
        "HISTORY": int(history),
        "SCALE": c_float(_COUNT_SCALE),
        "RPM": c_float(rpm),
    }
    run = run_ours(model, "our_monitor.c", given.tobytes(), settings=settings_header(defines), on=on)
    answer = np.concatenate([wanted.verdicts, *(one.features[0] for one in wanted.each)])
    np.testing.assert_array_equal(run.answer[: answer.size], answer)
    return run


class Pace(NamedTuple):
    """The most instructions in one call, and how many calls of `bw_feed` found no room."""

    feed: int
    step: int
    refused: int


def run_paced(model: Model, samples: Floats, rpm: float = RPM, steps: int = 2) -> Pace:
    """(frames, channels) through `bw_feed` and `bw_step`. If they keep up, checked against Python."""
    defines = {"CHUNK": f"{CHUNK}u", "STEPS": f"{steps}u", "RPM": c_float(rpm)}
    toolchain = toolchain_with(None, [OPTIMIZE_FLAGS["speed"]])
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_sources(folder, Renderer(model).library() | {"settings.h": settings_header(defines)})
        objects = [toolchain.compile(path, folder) for path in folder.glob("*.c")]
        main = toolchain.compile_support(SOURCES / "paced.c", folder, [f"-I{folder}"])
        output = run_program(
            toolchain.target, toolchain.link_program([main, *objects], folder), samples.tobytes()
        )
    *_, feed, step, refused = np.frombuffer(output, "<u4").tolist()
    if not refused:
        each = (results.each for results in Monitor(model).push(samples, rpm))
        wanted = np.concatenate([np.hstack([one.outputs for one in bearings]) for bearings in each])
        got = np.frombuffer(output, "<f4")[: -len(Pace._fields)].reshape(-1, wanted.shape[1])
        # The last window may still be in the works.
        np.testing.assert_array_equal(got, wanted[: max(len(got), len(wanted) - 1)])
    return Pace(feed, step, refused)


def _sizes(program: Path) -> tuple[int, int]:
    with program.open("rb") as file:
        size = {section.name: section["sh_size"] for section in ELFFile(file).iter_sections()}
    data = size.get(".data", 0)
    return size[".text"] + size.get(".rodata", 0) + data, data + size.get(".bss", 0)
