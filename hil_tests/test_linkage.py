"""The library stands alone: no undefined symbols, no writable statics, no warnings, no clashes."""

import re
import shutil
import subprocess

import pytest
from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile

from bearingwatch.codegen.generation import generate
from bearingwatch.codegen.targets.running import run_program
from bearingwatch.codegen.targets.toolchain import find_toolchain

from . import models
from .building import PROGRAMS, build_program, library_objects

STRICT = [
    *("-std=c99", "-Wall", "-Wextra", "-Wconversion", "-pedantic", "-Werror"),
    *(
        "-Wshadow",
        "-Wundef",
        "-Wdouble-promotion",
        "-Wstrict-prototypes",
        "-Wmissing-prototypes",
        "-Wcast-qual",
    ),
]
SOFT_FLOAT_HELPER = re.compile(r"__aeabi_(f(add|sub|rsub|mul|div|cmp\w\w)|u?i2f|f2u?iz)")


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.matrix)


def undefined_and_writable(objects):
    defined, used, writable = set(), set(), []
    for path in objects:
        with path.open("rb") as file:
            elf = ELFFile(file)
            for symbol in elf.get_section_by_name(".symtab").iter_symbols():
                assert symbol["st_shndx"] != "SHN_COMMON"
                (used if symbol["st_shndx"] == "SHN_UNDEF" else defined).add(symbol.name)
            sections = elf.iter_sections()
            writable += [s.name for s in sections if s["sh_flags"] & SH_FLAGS.SHF_WRITE and s["sh_size"]]
    return used - defined - {""}, writable


@pytest.mark.parametrize(
    ("name", "compiler", "level"),
    [
        ("cortex-m4", "gcc", "-O2"),
        ("cortex-m3", "gcc", "-Os"),
        *(slow("cortex-m4", "gcc", level) for level in ("-O0", "-O3", "-Os")),
        *(slow("cortex-m4", "clang", level) for level in ("-O0", "-O2", "-Os")),
        *(slow(name, "gcc", "-O2") for name in ("host", "aarch64", "powerpc", "riscv32")),
        slow("host", "clang", "-O2"),
    ],
)
def test_it_compiles_alone_without_warnings_and_needs_nothing(
    generated, target, need, tmp_path, name, compiler, level
):
    need(compiler)
    toolchain = find_toolchain(target(name), compiler, [level, *STRICT, "-fno-pic"])
    alone = [shutil.copy(path, tmp_path) for path in generated.folder.glob("*.[ch]")]
    objects = [toolchain.compile(tmp_path / path, tmp_path) for path in alone if path.endswith(".c")]
    undefined, writable = undefined_and_writable(objects)

    assert writable == []
    if name == "cortex-m3":
        assert undefined
        assert all(map(SOFT_FLOAT_HELPER.fullmatch, undefined)), undefined
    else:
        assert undefined == set()


def test_two_prefixes_link_into_one_cpp_program(generated, target, need, tmp_path):
    need("c++")
    other = generate(models.model_of(generated.model.stages, seed=1), tmp_path / "fan", prefix="fan")
    toolchain = find_toolchain(target("host"), flags=["-O0"])
    objects = [*library_objects(generated, toolchain, tmp_path), *library_objects(other, toolchain, tmp_path)]
    options = ["-Wall", "-Wextra", "-pedantic", "-Werror", f"-I{generated.folder}", f"-I{other.folder}"]
    program = tmp_path / "both"
    subprocess.run(["c++", *options, PROGRAMS / "two_prefixes.cpp", *objects, "-o", program], check=True)

    assert subprocess.run([program]).returncode == 0


def test_a_program_written_for_the_first_release_still_runs(generated, target, tmp_path):
    flags = ["-O0", "-std=c99", "-Wall", "-Wextra", "-Werror"]
    program = build_program("released_api.c", generated, target("host"), tmp_path, flags=flags)
    run_program(target("host"), program)  # Raises with the line that failed, as its status.
