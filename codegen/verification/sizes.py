"""A library's flash, RAM and worst stack, from a real compile."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import msgspec

from bearingwatch.codegen.rendering import OPTIMIZE_FLAGS, Renderer, write_sources
from bearingwatch.codegen.targets.footprint import is_elf, measure_footprint
from bearingwatch.codegen.targets.stack import STACK_FLAGS, stack_bounds
from bearingwatch.codegen.targets.table import find_target
from bearingwatch.codegen.targets.toolchain import Toolchain, find_toolchain
from bearingwatch.common.errors import BearingwatchError
from bearingwatch.common.parallel import in_threads

_MEMORY = "measured-memory.c"  # No prefix can give this name.


class Sizes(msgspec.Struct, frozen=True):
    """In bytes."""

    flash: int
    """Code and constants, with the compiler's helpers that they call."""
    ram: int
    """One state, one result and one history."""
    stack: int
    """A bound for the deepest call."""
    stack_by_call: dict[str, int]


def compile_library(toolchain: Toolchain, sources: Sequence[Path], folder: Path) -> list[Path]:
    return list(in_threads(lambda source: toolchain.compile(source, folder, STACK_FLAGS), sources))


def sizes_of(toolchain: Toolchain, objects: Sequence[Path], memory: Path, headers: Path) -> Sizes | None:
    """`memory` is the harness's memory.c. None if the compiler's output does not tell."""
    bounds = stack_bounds(objects) if all(map(is_elf, objects)) else {}
    if not bounds:
        return None
    folder = objects[0].parent
    variables = toolchain.compile_support(memory, folder / "variables", [f"-iquote{headers}"])
    flash, ram = measure_footprint(toolchain, [*objects, variables], folder)
    stacks = {name: bound + toolchain.target.stack_allowance for name, bound in sorted(bounds.items())}
    return Sizes(flash, ram, max(stacks.values()), stacks)


def measure_sizes(renderer: Renderer, target: str = "cortex-m4") -> Sizes:
    """What `verify` will report for this library with the target's default compiler."""
    toolchain = find_toolchain(find_target(target), flags=[OPTIMIZE_FLAGS[renderer.optimize]])
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_sources(folder, renderer.library() | {_MEMORY: renderer.render("test/memory.c.j2")})
        objects = compile_library(toolchain, [folder / name for name in renderer.source_names], folder)
        sizes = sizes_of(toolchain, objects, folder / _MEMORY, folder)
    if sizes is None:
        raise BearingwatchError(f"{toolchain.version} does not report the sizes of its code")
    return sizes
