"""Vectors for the alarm history, answered by its twin."""

import zlib
from collections.abc import Iterator

import numpy as np

from bearingwatch.codegen.verification.exchange import Exchange, Field
from bearingwatch.codegen.verification.expecting import expect_call, followed_by, null_masks
from bearingwatch.codegen.verification.history_protocol import HistoryCall, HistoryCommand
from bearingwatch.codegen.verification.protocol import (
    NULL_DATA,
    NULL_MEMORY,
    NULL_RESULT,
    Status,
    call,
    command,
)
from bearingwatch.runtime.model.history import History
from bearingwatch.runtime.model.model import Model
from bearingwatch.runtime.model.verdicts import FIRST_LABEL, INVALID, UNKNOWN, Reason, is_healthy

_RANDOM_STEPS = 60
_LONGEST_RUN = 300

Outcome = tuple[int, int]
"""A verdict and its reason."""


def alarm_vectors(model: Model) -> Iterator[Exchange]:
    rng = np.random.default_rng(0)
    twin = History(model)
    for story, outcomes in _stories(model, rng).items():
        twin.reset()
        yield _told(
            expect_call(f"{story}: reset", call(HistoryCall.HISTORY_INIT), HistoryCall.HISTORY_INIT), twin
        )
        for step, (verdict, reason) in enumerate(outcomes, start=1):
            health = 0.0 if verdict == INVALID else float(rng.random(dtype=np.float32))
            twin.update(verdict, reason, health)
            request = command(HistoryCommand.LOAD_OUTCOME, verdict, reason, health) + call(
                HistoryCall.HISTORY_UPDATE
            )
            yield _told(expect_call(f"{story}: window {step}", request, HistoryCall.HISTORY_UPDATE), twin)
            if step % 7 == 0:
                yield from _power_cycle(f"{story}: after window {step}", twin)
    yield from _bad_records(twin)
    yield from _misuse(model)


def _stories(model: Model, rng: np.random.Generator) -> dict[str, list[Outcome]]:
    labels = [(FIRST_LABEL + number, 0) for number in range(len(model.labels))]
    healthy = [outcome for outcome, name in zip(labels, model.labels, strict=True) if is_healthy(name)][:1]
    faults = [outcome for outcome in labels if outcome not in healthy]
    unknown, flat, clipped = (UNKNOWN, Reason.UNFAMILIAR), (INVALID, Reason.FLAT), (INVALID, Reason.CLIPPED)
    span, recovery = model.alarm.span, healthy * min(model.alarm.clear_count + 2, _LONGEST_RUN)
    kinds = [*healthy, *healthy, *faults[:4], unknown, flat, clipped]
    return {
        "a fault that is repaired": [*healthy, *faults[-1:] * span, *recovery],
        "a fault that grows until it clips": [*faults[:1], *[unknown] * span, *[clipped] * span, *recovery],
        "a dead sensor": [*[flat] * span, *recovery],
        "unfamiliar windows": [*[unknown] * (span + 3), *recovery],
        "random windows": [kinds[choice] for choice in rng.integers(len(kinds), size=_RANDOM_STEPS)],
    }


def _told(exchange: Exchange, twin: History) -> Exchange:
    fields = [Field("history", name, getattr(twin, name)) for name in ("condition", "fault", "trend")]
    return followed_by(exchange, command(HistoryCommand.TELL_ALARM), fields)


def _power_cycle(name: str, twin: History) -> Iterator[Exchange]:
    record = twin.save()
    saved = expect_call(f"{name}, saved", call(HistoryCall.HISTORY_SAVE), HistoryCall.HISTORY_SAVE)
    yield followed_by(saved, command(HistoryCommand.TELL_RECORD), [Field("history", "record", list(record))])
    twin.reset()
    twin.restore(record)
    request = command(HistoryCommand.FILL_HISTORY, 0xFF) + _restore(record)
    yield _told(expect_call(f"{name}, restored", request, HistoryCall.HISTORY_RESTORE), twin)


def _bad_records(twin: History) -> Iterator[Exchange]:
    record = twin.save()
    foreign = bytes([record[0] ^ 1]) + record[1:-4]
    records = {
        "another model's record": foreign + zlib.crc32(foreign).to_bytes(4, "little"),
        "erased flash": b"\xff" * len(record),
        "a zeroed record": bytes(len(record)),
    }
    for place in range(0, len(record), 3):
        damaged = bytearray(record)
        damaged[place] ^= 1 << place % 8
        records[f"a record damaged in byte {place}"] = bytes(damaged)
    for name, bad in records.items():
        yield _told(expect_call(name, _restore(bad), HistoryCall.HISTORY_RESTORE, Status.BAD_RECORD), twin)


def _restore(record: bytes) -> bytes:
    return command(HistoryCommand.LOAD_RECORD, list(record)) + call(HistoryCall.HISTORY_RESTORE)


def _misuse(model: Model) -> Iterator[Exchange]:
    pointers = {
        HistoryCall.HISTORY_INIT: NULL_MEMORY,
        HistoryCall.HISTORY_UPDATE: NULL_MEMORY | NULL_RESULT,
        HistoryCall.HISTORY_SAVE: NULL_MEMORY | NULL_DATA,
        HistoryCall.HISTORY_RESTORE: NULL_MEMORY | NULL_DATA,
    }
    for called, mask in pointers.items():
        for nulls in null_masks(mask):
            yield expect_call(
                f"null pointers (mask {nulls})", call(called, nulls=nulls), called, Status.BAD_ARGUMENT
            )
    for byte in (0x00, 0xFF):
        before = command(HistoryCommand.FILL_HISTORY, byte) + command(
            HistoryCommand.LOAD_OUTCOME, INVALID, 0, 0.0
        )
        for called in (HistoryCall.HISTORY_UPDATE, HistoryCall.HISTORY_SAVE):
            yield expect_call(
                f"a history full of {byte:#04x}", before + call(called), called, Status.NOT_STARTED
            )
    yield expect_call("starting a history", call(HistoryCall.HISTORY_INIT), HistoryCall.HISTORY_INIT)
    request = command(HistoryCommand.LOAD_OUTCOME, len(model.verdicts), 0, 0.0) + call(
        HistoryCall.HISTORY_UPDATE
    )
    yield expect_call(
        "a verdict that the model lacks", request, HistoryCall.HISTORY_UPDATE, Status.BAD_ARGUMENT
    )
