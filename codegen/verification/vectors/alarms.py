"""Vectors for the history, answered by its twin."""

import struct
import zlib
from collections.abc import Iterator
from dataclasses import replace

import msgspec
import numpy as np

from bearingwatch.codegen.verification.exchange import Exchange, Field
from bearingwatch.codegen.verification.expecting import expect_call, followed_by, null_masks
from bearingwatch.codegen.verification.history_protocol import HistoryCall as Call
from bearingwatch.codegen.verification.history_protocol import HistoryCommand as Command
from bearingwatch.codegen.verification.protocol import (
    NULL_DATA,
    NULL_MEMORY,
    NULL_RESULT,
    NULL_TAKEN,
    Status,
    call,
    command,
)
from bearingwatch.codegen.verification.vectors.lives import Maintenance, Scene, lives, results_of
from bearingwatch.runtime.history import History, Settings
from bearingwatch.runtime.history.course import STATUS
from bearingwatch.runtime.history.drawn import drawn_results
from bearingwatch.runtime.history.plan import plan_of
from bearingwatch.runtime.history.record import FORMAT, save_steps
from bearingwatch.runtime.history.settings import MAX_CLEAR_COUNT, RANGES
from bearingwatch.runtime.model.model import Model
from bearingwatch.runtime.model.neighbours import attributed, has_neighbours
from bearingwatch.runtime.model.results import Results

_NULL_CURSOR = NULL_TAKEN
_ALL_BEARINGS = 0xFFFFFFFF
_SCENES_PER_POWER_CYCLE = 7
_DAMAGED_RECORDS = 12
_COMPARED_WINDOWS = 60


def alarm_vectors(model: Model) -> Iterator[Exchange]:
    rng = np.random.default_rng(0)
    for story, events in lives(model, rng).items():
        twin = History(model)
        yield _told(_called(f"{story}: start", Call.HISTORY_INIT, command(Command.FILL_CURSOR, 0xFF)), twin)
        for number, event in enumerate(events, start=1):
            name = f"{story}, part {number}"
            if isinstance(event, Scene):
                yield from _windows(name, twin, results_of(model, event, rng), event.learning)
            elif isinstance(event, Maintenance):
                twin.maintain(event.bearing, event.replaced)
                bearing = _ALL_BEARINGS if event.bearing is None else event.bearing
                yield _told(_called(name, Call.HISTORY_MAINTAIN, bearing=bearing, flag=event.replaced), twin)
            else:
                yield from _configured(name, twin, event)
            if number % _SCENES_PER_POWER_CYCLE == 0 or number == len(events):
                yield from _power_cycle(name, twin, fill=0xFF * (number % 2))
    yield from _stepped_save(twin, results_of(model, Scene(1), rng))
    yield from _bad_settings(twin)
    yield from _bad_records(twin)
    yield from _short_records(twin)
    yield from _neighbours(model, rng)
    yield from _misuse(model)


def _called(
    name: str,
    called: Call,
    before: bytes = b"",
    status: Status = Status.OK,
    *,
    bearing: int = 0,
    flag: bool = False,
) -> Exchange:
    return expect_call(name, before + call(called, monitor=int(flag), rpm_step=bearing), called, status)


def _told(exchange: Exchange, twin: History) -> Exchange:
    fields = [Field("history", name, getattr(twin, name)) for name in ("condition", "fault", "trend")]
    for bearing, status in zip(twin.model.watched, twin.statuses(), strict=True):
        fields += [
            Field("history", f"{bearing.name} {name}".strip(), status[name]) for name in STATUS.names or ()
        ]
    return followed_by(exchange, command(Command.TELL_ALARM), fields)


def _load(model: Model, window: Results) -> bytes:
    sources = plan_of(model).sources
    parts: list[np.ndarray] = [window.verdicts, window.reasons, window.health, window.rpm]
    for own in window.each:
        indicators = own.features[:, sources[sources < own.features.shape[1]]]
        parts += [own.verdicts, own.reasons, own.health, own.features[:, 0], own.levels, indicators]
    return command(Command.LOAD_OUTCOME, *parts)


def _windows(name: str, twin: History, results: Results, learning: bool) -> Iterator[Exchange]:
    """Whole calls and stepped ones, in turn."""
    for row in range(len(results.verdicts)):
        window, called = results.take(slice(row, row + 1)), f"{name}, window {row + 1}"
        (twin.commission if learning else twin.follow)(window)
        load = _load(twin.model, window)
        if row % 2:
            yield _told(
                _called(called, Call.HISTORY_COMMISSION if learning else Call.HISTORY_UPDATE, load), twin
            )
            continue
        for _ in twin.model.watched[1:]:
            yield _called(called, Call.HISTORY_STEP, load, Status.BUSY, flag=learning)
            load = b""
        yield _told(_called(called, Call.HISTORY_STEP, load, flag=learning), twin)


def _words(packed: bytes) -> np.ndarray:
    return np.frombuffer(packed, "<u4")


def _configured(name: str, twin: History, settings: Settings) -> Iterator[Exchange]:
    read = [Field("history", "settings", _words(twin.settings.pack()))]
    yield followed_by(_called(name, Call.HISTORY_SETTINGS), command(Command.TELL_SETTINGS), read)
    twin.configure(settings)
    yield _told(
        _called(name, Call.HISTORY_CONFIGURE, command(Command.LOAD_SETTINGS, _words(settings.pack()))), twin
    )


def _with_record(exchange: Exchange, twin: History) -> Exchange:
    return followed_by(
        exchange, command(Command.TELL_RECORD), [Field("history", "record", _words(twin.save()))]
    )


def _power_cycle(name: str, twin: History, fill: int) -> Iterator[Exchange]:
    yield _with_record(_called(f"{name}, saved", Call.HISTORY_SAVE), twin)
    twin.restore(twin.save())
    yield _told(_called(f"{name}, restored", Call.HISTORY_RESTORE, command(Command.FILL_HISTORY, fill)), twin)
    yield Exchange(f"{name}, restored", command(Command.TELL_REVISION), [Field("history", "revision", 1)])
    yield _with_record(_called(f"{name}, saved again", Call.HISTORY_SAVE, _load_record(b"")), twin)


def _stepped_save(twin: History, window: Results) -> Iterator[Exchange]:
    """A window that comes after the first step makes it start again."""
    steps = save_steps(twin.plan)
    if steps > 1:
        yield _called("a save that is interrupted", Call.HISTORY_SAVE_STEP, status=Status.BUSY)
        twin.follow(window)
        yield _told(_called("a window amid a save", Call.HISTORY_UPDATE, _load(twin.model, window)), twin)
    for step in range(1, steps):
        yield _called(f"saving, step {step}", Call.HISTORY_SAVE_STEP, status=Status.BUSY)
    yield _with_record(_called("saving, the last step", Call.HISTORY_SAVE_STEP), twin)
    before = command(Command.FILL_CURSOR, 0xFF)
    yield _called("a spoiled cursor", Call.HISTORY_SAVE_STEP, before, Status.BUSY if steps > 1 else Status.OK)


def _bad_settings(twin: History) -> Iterator[Exchange]:
    bad: list[tuple[str, float]] = [("raise_count", 0), ("raise_count", 6), ("span", 33), ("clear_count", 4)]
    bad += [("clear_count", MAX_CLEAR_COUNT + 1), ("smoothing", np.nan)]
    bad += [(name, value) for name, (low, high) in RANGES.items() for value in (low - 1.0, high * 2)]
    for name, value in bad:
        load = command(Command.LOAD_SETTINGS, *(msgspec.structs.asdict(Settings()) | {name: value}).values())
        yield _called(f"{name} of {value}", Call.HISTORY_CONFIGURE, load, Status.BAD_ARGUMENT)
    yield _with_record(_called("after refused settings", Call.HISTORY_SAVE), twin)


def _load_record(record: bytes) -> bytes:
    return command(Command.LOAD_RECORD, len(record) // 4, _words(record))


def _sealed(body: bytes) -> bytes:
    return body + zlib.crc32(body).to_bytes(4, "little")


def _bad_records(twin: History) -> Iterator[Exchange]:
    record = twin.save()
    for bit in np.linspace(0, 8 * len(record) - 1, _DAMAGED_RECORDS, dtype=int).tolist():
        flip = command(Command.FLIP_RECORD, bit)
        damaged = _called(f"a record damaged in bit {bit}", Call.HISTORY_RESTORE, flip, Status.BAD_RECORD)
        yield followed_by(_told(damaged, twin), flip, [])
    foreign = _sealed(bytes([record[0] ^ 1]) + record[1:-4])
    for name, bad in {
        "another model's record": foreign,
        "erased flash": b"",
        "zeros": bytes(len(record)),
    }.items():
        yield _told(_called(name, Call.HISTORY_RESTORE, _load_record(bad), Status.BAD_RECORD), twin)


def _short_records(twin: History) -> Iterator[Exchange]:
    """Version 0.1's, with something in every member."""
    tag = int(_words(twin.save())[0]) ^ FORMAT
    record = _sealed(struct.pack("<8If", tag, 0b10001, 0b00010, 0b01100, 0b01000, 1, 0b11111, 3, 0.625))
    damaged = _load_record(record[:-1] + bytes([record[-1] ^ 1]))
    yield _told(_called("a damaged 40-byte record", Call.HISTORY_RESTORE, damaged, Status.BAD_RECORD), twin)
    if twin.plan.bearings == 1:
        twin.restore(record)
        for fill in (0x00, 0xFF):
            before = command(Command.FILL_HISTORY, fill) + _load_record(record)
            yield _told(_called("a 40-byte record", Call.HISTORY_RESTORE, before), twin)
            yield _with_record(_called("a 40-byte record, saved anew", Call.HISTORY_SAVE), twin)


def _neighbours(model: Model, rng: np.random.Generator) -> Iterator[Exchange]:
    if not has_neighbours(model):
        return
    plan = plan_of(model)
    shape = _COMPARED_WINDOWS, plan.bearings
    values = 5 + rng.exponential(6, (*shape, len(plan.indicators)))
    results = drawn_results(model, values, rng.integers(len(model.verdicts), size=shape))
    compared = attributed(model, results.each)
    for row in range(_COMPARED_WINDOWS):
        fields = [
            Field("neighbours", f"{bearing.name} verdict and reason", [own.verdicts[row], own.reasons[row]])
            for bearing, own in zip(model.watched, compared, strict=True)
        ]
        request = _load(model, results.take(slice(row, row + 1))) + command(Command.TELL_FINDINGS)
        yield Exchange(f"comparing bearings, window {row + 1}", request, fields)


def _misuse(model: Model) -> Iterator[Exchange]:
    window = results_of(model, Scene(1), np.random.default_rng(0))
    pointers = dict.fromkeys(Call, NULL_MEMORY | NULL_DATA) | {
        Call.HISTORY_INIT: NULL_MEMORY,
        Call.HISTORY_UPDATE: NULL_MEMORY | NULL_RESULT,
        Call.HISTORY_COMMISSION: NULL_MEMORY | NULL_RESULT,
        Call.HISTORY_STEP: NULL_MEMORY | NULL_RESULT | _NULL_CURSOR,
        Call.HISTORY_MAINTAIN: NULL_MEMORY,
        Call.HISTORY_SAVE_STEP: NULL_MEMORY | NULL_DATA | _NULL_CURSOR,
    }
    for called, mask in pointers.items():
        for nulls in null_masks(mask):
            request = call(called, nulls=nulls)
            yield expect_call(f"null pointers (mask {nulls})", request, called, Status.BAD_ARGUMENT)
    for byte in (0x00, 0xFF):
        before = command(Command.FILL_HISTORY, byte) + _load(model, window)
        for called in Call:
            if called not in (Call.HISTORY_INIT, Call.HISTORY_RESTORE):
                yield _called(f"a history full of {byte:#04x}", called, before, Status.NOT_STARTED)
    yield _called("starting a history", Call.HISTORY_INIT)
    lacking = _load(model, replace(window, verdicts=np.array([len(model.verdicts)])))
    yield _called("a verdict that the model lacks", Call.HISTORY_UPDATE, lacking, Status.BAD_ARGUMENT)
    beyond = len(model.watched)
    yield _called(
        "a bearing that it lacks", Call.HISTORY_MAINTAIN, status=Status.BAD_ARGUMENT, bearing=beyond
    )
