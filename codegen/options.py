"""The options for C. The command line imports this as it starts, so it imports nothing heavy."""

from collections.abc import Sequence
from typing import Annotated, Literal, TypedDict

from bearingwatch.common.options import Option
from bearingwatch.common.outputs import FilePath
from bearingwatch.runtime.options import BearingOptions

Optimize = Literal["speed", "size"]
DEFAULT_PREFIX = "bw"


class BudgetOptions(TypedDict, total=False):
    optimize: Annotated[
        Optimize, Option("What the C is written for. Both give the same bits.", default="speed")
    ]
    max_ram: Annotated[int | None, Option("The budget for state and stack on a Cortex-M4.", "BYTES", least=1)]
    max_flash: Annotated[
        int | None, Option("The budget for code and constants on a Cortex-M4.", "BYTES", least=1)
    ]


class GenerateOptions(BudgetOptions, BearingOptions, total=False):
    prefix: Annotated[str, Option("Replaces bw in every C name.", "NAME", default=DEFAULT_PREFIX)]


class TargetOptions(TypedDict, total=False):
    targets: Annotated[
        Sequence[str] | str,
        Option(
            "Where to verify: host, cortex-m3, cortex-m4, cortex-m7, cortex-m33, cortex-m55, cortex-r5f, "
            "aarch64, powerpc, riscv32, all, or a .json file that describes your own.",
            "NAME",
            default=(),
            flags=("--target",),
        ),
    ]


class ToolOptions(TypedDict, total=False):
    """For a command that runs compilers, emulators or an analyser."""

    timeout: Annotated[
        float | None, Option("How long a target may stay silent, or an analysis take.", "SECONDS", least=0.1)
    ]
    keep: Annotated[
        FilePath | None, Option("A new folder to leave the builds, link maps and logs in.", "DIR")
    ]


class VerifyOptions(TargetOptions, ToolOptions, total=False):
    compiler: Annotated[str | None, Option("gcc, clang, or one that takes their options.", "COMMAND")]
    flags: Annotated[
        Sequence[str] | str,
        Option(
            "More flags for the compiler and linker, after the optimisation level.",
            "FLAGS",
            default=(),
            joiner=" ",
            flags=("--cflags",),
        ),
    ]
    port: Annotated[str | None, Option("The serial port of a board with the test firmware.", "DEVICE")]
    baud: Annotated[int, Option("The port's speed.", "RATE", default=115200, least=1)]
    max_windows: Annotated[
        int | None, Option("Use only so many recorded windows (32 on a port).", "N", least=0)
    ]
    max_instructions: Annotated[
        int | None, Option("Fail if a stepped call, or a feed of 64 frames, takes more.", "N", least=1)
    ]
