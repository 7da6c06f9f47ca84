"""The harness's commands. Its template takes its numbers from here."""

from enum import IntEnum

import numpy as np
from numpy.typing import ArrayLike

from bearingwatch.codegen.verification.exchange import words

PAINT = 0xA5A5A5A5
"""What the harness leaves in memory that the library has not written."""

Command = IntEnum(
    "Command",
    "TELL_IDENTITY TELL_CONSTANTS TELL_PARAMETERS TELL_NAME TELL_WINDOW TELL_VERDICT TELL_METER "
    "LOAD_SAMPLES SPOIL CALL RUN_STAGES RUN_CLASSIFIER",
)
Call = IntEnum("Call", "DIAGNOSE INIT PUSH PUSH_I16 PUSH_I32 DROPPED SELF_TEST")
Format = IntEnum("Format", "FLOAT INT16 INT32")
Setup = IntEnum("Setup", "ZEROED ALL_ONES OVERRUN")
Status = IntEnum(
    "Status", "OK READY BAD_ARGUMENT NOT_STARTED BAD_RECORD BAD_PARAMETERS BAD_ARITHMETIC", start=0
)

# Bits of a call's `nulls`.
NULL_MEMORY, NULL_DATA, NULL_TAKEN, NULL_RESULT = 1, 2, 4, 8

PUSHES = {Format.FLOAT: Call.PUSH, Format.INT16: Call.PUSH_I16, Format.INT32: Call.PUSH_I32}


def command(name: IntEnum, *arguments: ArrayLike) -> bytes:
    return b"".join(words(part).tobytes() for part in (name, *arguments))


def format_of(samples: np.ndarray) -> Format:
    return Format.FLOAT if samples.dtype.kind == "f" else Format[samples.dtype.name.upper()]


def load_samples(samples: np.ndarray) -> bytes:
    """`samples` is one window, (window, channels), of float32, int16 or int32."""
    return command(Command.LOAD_SAMPLES, format_of(samples), samples.size, samples)


def call(
    name: IntEnum,
    *,
    monitor: int = 0,
    nulls: int = 0,
    frames: range = range(0),
    chunk: int = 0,
    seed: int = 0,
    rpm_step: int = 0,
    rpm: float = 0.0,
    scale: float = 1.0,
) -> bytes:
    """The harness's `job` explains the arguments. The answer is the status and the frames taken."""
    whole_numbers = [name, monitor, nulls, frames.start, len(frames), chunk or len(frames), seed, rpm_step]
    return command(Command.CALL, whole_numbers, [float(rpm), float(scale)])
