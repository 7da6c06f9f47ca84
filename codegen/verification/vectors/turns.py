"""Vectors for snapshots whose channels take turns. Each must give what the same window gives at once."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from bearingwatch.codegen.verification.exchange import Exchange
from bearingwatch.codegen.verification.expecting import (
    Windows,
    expect_call,
    followed_by,
    null_masks,
    with_verdict,
)
from bearingwatch.codegen.verification.protocol import (
    NULL_DATA,
    NULL_MEMORY,
    NULL_RESULT,
    NULL_TAKEN,
    PAINT,
    Call,
    Command,
    Setup,
    Status,
    call,
    command,
    load_samples,
)
from bearingwatch.codegen.verification.vectors.edge_signals import plain_noise, usual_speed
from bearingwatch.runtime.model.inference import diagnose_windows
from bearingwatch.runtime.model.model import Model
from bearingwatch.runtime.model.verdicts import INVALID

_LONGEST_CHUNK = 300


def turn_vectors(model: Model) -> Iterator[Exchange]:
    if model.takes_turns:
        yield Exchange("spoiling a monitor", command(Command.SPOIL, 0, Setup.ALL_ONES))
        yield _refused("turns that were never started", Status.NOT_STARTED)
        yield from _snapshots(model)
        yield from _misuse(model)
        yield expect_call("the self-test in turns", call(Call.TURNS_SELF_TEST), Call.TURNS_SELF_TEST)
        yield _refused("turns after the self-test", Status.NOT_STARTED)


def _snapshots(model: Model) -> Iterator[Exchange]:
    noise, rpm, regime = plain_noise(model, seed=9), usual_speed(model), len(model.regimes) - 1
    # Each channel's level differs, so that none can pass for another.
    noise *= np.arange(1, model.channels + 1, dtype=np.float32)
    broken = noise.copy()
    broken[:, 0] = 0
    cases = {"noise": (noise, rpm), "a dead first sensor": (broken, rpm), "no speed": (noise, np.nan)}
    windows, speeds = (np.array(part, np.float32) for part in zip(*cases.values(), strict=True))
    results = replace(diagnose_windows(model, windows, speeds), regimes=np.full(len(cases), regime))
    expected, whole = Windows(model), range(model.window)

    for row, name in enumerate(f"{name}, in turns" for name in cases):
        start = call(Call.TURNS_START, rpm=speeds[row], rpm_step=regime)
        yield expect_call(name, load_samples(windows[row].T) + start, Call.TURNS_START)
        if not row:
            yield _pushed("a snapshot that is given up", call(Call.TURNS_PUSH, frames=whole), len(whole))
            yield expect_call(name, start, Call.TURNS_START)
        for channel in range(model.channels):
            request = call(Call.TURNS_PUSH, frames=whole, chunk=_LONGEST_CHUNK, seed=row, rpm_step=channel)
            if channel < model.channels - 1:
                yield _pushed(name, request, len(whole))
            else:
                last = expect_call(name, request, Call.TURNS_PUSH, Status.READY, taken=len(whole))
                yield followed_by(last, command(Command.TELL_RESULT), expected.result(results, row))
        yield _refused("turns after their last", Status.NOT_STARTED)


def _misuse(model: Model) -> Iterator[Exchange]:
    for called in (Call.TURNS_START, Call.TURNS_SELF_TEST):
        yield expect_call("no turns", call(called, nulls=NULL_MEMORY), called, Status.BAD_ARGUMENT)
    yield expect_call("starting turns", call(Call.TURNS_START), Call.TURNS_START)
    yield _pushed("no samples in a turn", call(Call.TURNS_PUSH), 0)
    for nulls in null_masks(NULL_MEMORY | NULL_DATA | NULL_TAKEN | NULL_RESULT):
        yield _refused(f"null pointers (mask {nulls})", Status.BAD_ARGUMENT, nulls)
    lacking = call(Call.TURNS_START, rpm_step=len(model.regimes))
    yield expect_call("a regime that the machine lacks", lacking, Call.TURNS_START, Status.BAD_ARGUMENT)
    yield _refused("turns after a start that was refused", Status.NOT_STARTED)


def _pushed(name: str, request: bytes, taken: int) -> Exchange:
    return with_verdict(expect_call(name, request, Call.TURNS_PUSH, taken=taken), PAINT)


def _refused(name: str, status: Status, nulls: int = 0) -> Exchange:
    request = call(Call.TURNS_PUSH, nulls=nulls, frames=range(1))
    exchange = expect_call(name, request, Call.TURNS_PUSH, status, taken=PAINT if nulls & NULL_TAKEN else 0)
    return with_verdict(exchange, PAINT if nulls & NULL_RESULT else INVALID)
