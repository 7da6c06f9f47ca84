"""Vectors for calls made wrongly: null pointers, and memory that has not been through its init."""

from collections.abc import Iterator

from bearingwatch.codegen.verification.exchange import Exchange
from bearingwatch.codegen.verification.expecting import expect_call, with_verdict
from bearingwatch.codegen.verification.protocol import (
    PAINT,
    PUSHES,
    Call,
    Command,
    Setup,
    Status,
    call,
    command,
)
from bearingwatch.runtime.model.model import Model
from bearingwatch.runtime.model.verdicts import INVALID

# Bits of the harness's `nulls`.
_MEMORY, _DATA, _TAKEN, _RESULT = 1, 2, 4, 8

_POINTERS = {
    Call.DIAGNOSE: _MEMORY | _DATA | _RESULT,
    Call.INIT: _MEMORY,
    **dict.fromkeys(PUSHES.values(), _MEMORY | _DATA | _TAKEN | _RESULT),
    Call.DROPPED: _MEMORY,
    Call.SELF_TEST: _MEMORY,
    Call.HISTORY_INIT: _MEMORY,
    Call.HISTORY_UPDATE: _MEMORY | _RESULT,
    Call.HISTORY_SAVE: _MEMORY | _DATA,
    Call.HISTORY_RESTORE: _MEMORY | _DATA,
}
_NEED_INIT = (*PUSHES.values(), Call.DROPPED, Call.HISTORY_UPDATE, Call.HISTORY_SAVE)


def misuse_vectors(model: Model) -> Iterator[Exchange]:
    for called, pointers in _POINTERS.items():
        for nulls in range(1, pointers + 1):
            if nulls & pointers == nulls:
                yield _refused(f"null pointers (mask {nulls})", b"", called, Status.BAD_ARGUMENT, nulls)
    for setup in Setup:
        for called in PUSHES.values() if setup == Setup.OVERRUN else _NEED_INIT:
            request = command(Command.SPOIL, 0, setup) + command(Command.LOAD_OUTCOME, INVALID, 0, 0.0)
            yield _refused(f"memory left {setup.name.lower()}", request, called, Status.NOT_STARTED)
    yield expect_call("starting a history", call(Call.HISTORY_INIT), Call.HISTORY_INIT)
    request = command(Command.LOAD_OUTCOME, len(model.verdicts), 0, 0.0)
    yield _refused("a verdict that the model lacks", request, Call.HISTORY_UPDATE, Status.BAD_ARGUMENT)


def _refused(name: str, before: bytes, called: Call, status: Status, nulls: int = 0) -> Exchange:
    """A refused push takes nothing, and a refused push or diagnosis leaves a result that reads as invalid."""
    is_push = called in PUSHES.values()
    request = before + call(called, nulls=nulls, frames=range(1 if is_push else 0))
    exchange = expect_call(
        name, request, called, status, taken=0 if is_push and not nulls & _TAKEN else PAINT
    )
    if is_push or called == Call.DIAGNOSE:
        return with_verdict(exchange, PAINT if nulls & _RESULT else INVALID)
    return exchange
