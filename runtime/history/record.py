"""A history as bytes, the same from Python and from C on every processor."""

import math
import struct
import zlib

import numpy as np

from bearingwatch.common.errors import InputError
from bearingwatch.runtime.history import memory
from bearingwatch.runtime.history.memory import Memory, word_count
from bearingwatch.runtime.history.plan import Plan
from bearingwatch.runtime.history.settings import PACKED, Settings

FORMAT = 0x32485742
""""BWH2". The first word is this, exclusive-or the model's tag, so it tells the formats apart."""
SAVE_STEP_WORDS = 64

# Model tag, four masks, healthy run, flags, fault and trend.
_SHORT = struct.Struct("<8If")
SHORT_BYTES = _SHORT.size + 4
SHORT_FLAGS = memory.FAULTY | memory.UNMONITORED | memory.UNFAMILIAR | memory.SEEN_HEALTHY | memory.HAS_TREND


def record_bytes(plan: Plan) -> int:
    return 4 + PACKED.size + 4 * plan.bearings * word_count(plan) + 4


def save_steps(plan: Plan) -> int:
    """The calls that C's stepped save takes."""
    return math.ceil((record_bytes(plan) // 4 - 2) / SAVE_STEP_WORDS)


def pack(plan: Plan, settings: Settings, memories: list[Memory]) -> bytes:
    tag = (plan.tag ^ FORMAT).to_bytes(4, "little")
    body = b"".join([tag, settings.pack(), *(one.pack() for one in memories)])
    return body + zlib.crc32(body).to_bytes(4, "little")


def unpack(plan: Plan, record: bytes, defaults: Settings) -> tuple[Settings, list[Memory]]:
    """A 40-byte record holds no settings, and gets `defaults`. It may lie at the start of a longer buffer."""
    tag = int.from_bytes(record[:4], "little")
    if tag == plan.tag and plan.bearings == 1 and _is_whole(record[:SHORT_BYTES], SHORT_BYTES):
        return defaults, [_from_short(plan, record)]
    if tag == plan.tag ^ FORMAT and _is_whole(record, record_bytes(plan)):
        words = np.frombuffer(record[4 + PACKED.size : -4], "<u4").reshape(plan.bearings, -1)
        return Settings.unpack(record[4 : 4 + PACKED.size]), [Memory.from_words(plan, row) for row in words]
    if len(record) >= SHORT_BYTES and _is_whole(record, len(record)):
        raise InputError("the saved history belongs to another model")
    raise InputError("the saved history is damaged")


def _is_whole(record: bytes, size: int) -> bool:
    return len(record) == size and zlib.crc32(record[:-4]) == int.from_bytes(record[-4:], "little")


def _from_short(plan: Plan, record: bytes) -> Memory:
    kept = Memory.fresh(plan)
    _, kept.faults, kept.unknowns, kept.invalids, clipped, kept.healthy_run, flags, kept.verdict, trend = (
        _SHORT.unpack_from(record)
    )
    kept.severe, kept.flags, kept.trend = clipped | kept.unknowns, flags & SHORT_FLAGS, np.float32(trend)
    return kept
