"""The harness's commands. Its template takes its numbers from here."""

from enum import IntEnum

import numpy as np
from numpy.typing import ArrayLike

from bearingwatch.codegen.verification.exchange import words

PAINT = 0xA5A5A5A5
"""What the harness leaves in memory that the library has not written."""

Command = IntEnum(
    "Command",
    "TELL_IDENTITY TELL_CONSTANTS TELL_PARAMETERS TELL_NAME TELL_STAGE_TRACES TELL_CLASSIFIER_TRACES "
    "TELL_RESULT TELL_VERDICT TELL_IMAGE TELL_METER LOAD_SAMPLES LOAD_IMAGE FLIP_IMAGE SPOIL CALL "
    "FEED_AND_STEP RUN_STAGES RUN_CLASSIFIER",
)
Call = IntEnum(
    "Call",
    "DIAGNOSE INIT PUSH PUSH_I16 PUSH_I32 FEED FEED_I16 FEED_I32 STEP PENDING DROPPED SET_REGIME "
    "SELF_TEST SELF_TEST_START SELF_TEST_STEP CHECK_PARAMETERS TACHO_INIT TACHO_PULSE TACHO_RPM "
    "TURNS_START TURNS_PUSH TURNS_SELF_TEST",
)
Format = IntEnum("Format", "FLOAT INT16 INT32")
Setup = IntEnum("Setup", "ZEROED ALL_ONES OVERRUN")
Pace = IntEnum("Pace", "STATED LOOSE LATE")
"""The steps after a feed: as the header states; at most so many, and more to make room; only to make room."""
Status = IntEnum(
    "Status",
    "OK READY BAD_ARGUMENT NOT_STARTED BAD_RECORD BAD_PARAMETERS BAD_ARITHMETIC OVERRUN BUSY",
    start=0,
)

# Bits of a call's `nulls`.
NULL_MEMORY, NULL_DATA, NULL_TAKEN, NULL_RESULT = 1, 2, 4, 8

PUSHES = {Format.FLOAT: Call.PUSH, Format.INT16: Call.PUSH_I16, Format.INT32: Call.PUSH_I32}
FEEDS = {Format.FLOAT: Call.FEED, Format.INT16: Call.FEED_I16, Format.INT32: Call.FEED_I32}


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
    pace: Pace | None = None,
) -> bytes:
    """The harness's `job` explains the arguments. The answer is the status and the frames taken.

    With a `pace` it is a run of feeds and steps, which the harness's `feed_and_step` explains.
    """
    whole_numbers = [name, monitor, nulls, frames.start, len(frames), chunk or len(frames), seed, rpm_step]
    start = (Command.FEED_AND_STEP, pace) if pace else (Command.CALL,)
    return command(*start, whole_numbers, [float(rpm), float(scale)])
