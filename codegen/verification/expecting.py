"""Exchanges that make one library call, or ask what a window left behind."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from enum import IntEnum
from functools import cached_property

import numpy as np

from bearingwatch.codegen.verification.exchange import Exchange, Field
from bearingwatch.codegen.verification.protocol import PAINT, Command, Status, command
from bearingwatch.common.arrays import Floats
from bearingwatch.runtime.model.inference import Results
from bearingwatch.runtime.model.model import Model
from bearingwatch.runtime.model.verdicts import Reason


def expect_call(
    name: str,
    request: bytes,
    called: IntEnum,
    status: Status = Status.OK,
    *,
    taken: int = PAINT,
    measured: str | None = None,
) -> Exchange:
    """`request` ends with the call. `taken` stays PAINT where the call must not write it."""
    stage = called.name.lower()
    fields = [Field(stage, "status", status), Field(stage, "taken", taken)]
    return Exchange(name, request + command(Command.TELL_METER), fields, cost=measured or stage)


def followed_by(exchange: Exchange, request: bytes, fields: Sequence[Field]) -> Exchange:
    """The same exchange with more questions before its Reading."""
    meter = command(Command.TELL_METER)
    joined = exchange.request.removesuffix(meter) + request + meter
    return replace(exchange, request=joined, fields=[*exchange.fields, *fields])


def null_masks(pointers: int) -> Iterator[int]:
    """Each way of making some of these pointers null."""
    return (nulls for nulls in range(1, pointers + 1) if nulls & pointers == nulls)


class Windows:
    """What Python says of a model's windows, laid out as the harness tells it."""

    def __init__(self, model: Model) -> None:
        self.model = model

    @cached_property
    def _parts(self) -> list[tuple[str, list[str]]]:
        """Each stage on each channel, with the names of its features."""
        channels = range(self.model.channels)
        return [
            (self._place(s.kind(), channel), s.names()) for s in self.model.stages for channel in channels
        ]

    def _place(self, kind: str, channel: int) -> str:
        return f"{kind} (channel {channel + 1})" if self.model.channels > 1 and kind != "classifier" else kind

    def _steps(self, results: Results, row: int) -> list[Field]:
        """The intermediates, where C's are bound to equal them."""
        if Reason.NONE < results.reasons[row] <= Reason.NOT_FINITE:
            return []
        steps = results.trace.items()
        return [
            Field(self._place(kind, channel), name, values[row]) for (kind, channel, name), values in steps
        ]

    def stages(self, results: Results, row: int, features: Floats) -> list[Field]:
        ends = np.cumsum([len(names) for _, names in self._parts])
        parts = zip(self._parts, np.split(features, ends[:-1]), strict=True)
        return [
            *(step for step in self._steps(results, row) if step.stage != "classifier"),
            *(Field(place, "features", values, names) for (place, names), values in parts),
        ]

    def outcome(self, results: Results, row: int, monitor: int = 0) -> tuple[bytes, list[Field]]:
        """The request that follows a window, and its answer."""
        verdict, reason = int(results.verdicts[row]), int(results.reasons[row])
        steps = self._steps(results, row)
        fields = [
            *self.stages(results, row, results.features[row]),
            *(step for step in steps if step.stage == "classifier"),
            Field("classifier", "outputs", results.outputs[row]),
            Field("classifier", "health", results.health[row]),
            Field("classifier", "reason", reason),
            Field("classifier", "verdict", verdict),
        ]
        if self.model.bearings > 1:
            states = [self.model.state_names.index(state) for state in self.model.states_of(verdict)]
            fields.append(Field("classifier", "bearings", states))
        return command(Command.TELL_WINDOW, monitor, bool(steps)), fields

    def completed(self, exchange: Exchange, results: Results, row: int, monitor: int = 0) -> Exchange:
        """A call that ends a window, then its outcome."""
        whole = followed_by(exchange, *self.outcome(results, row, monitor))
        return replace(whole, verdict=self.model.verdicts[results.verdicts[row]])


def with_verdict(exchange: Exchange, verdict: int) -> Exchange:
    """For a call that ends no window: PAINT if it must leave the result alone."""
    field = Field(exchange.fields[0].stage, "the result's verdict", verdict)
    return followed_by(exchange, command(Command.TELL_VERDICT), [field])
