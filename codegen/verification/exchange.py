"""One command to the harness with the answer that Python expects, and the comparison of the two."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import ArrayLike, NDArray

WORD = np.dtype("<u4")


def words(values: ArrayLike) -> NDArray[np.uint32]:
    """Floats as their float32 bits, and integers as 32 bits."""
    array = np.asarray(values).ravel()
    if array.dtype.kind == "f":
        with np.errstate(over="ignore"):
            return array.astype("<f4").view(WORD)
    return array.astype(np.int64).astype(WORD)


@dataclass(frozen=True)
class Field:
    stage: str
    name: str
    expected: ArrayLike
    items: Sequence[str] = ()
    """A name for each value, where there is more to say than its index."""


@dataclass(frozen=True)
class Exchange:
    name: str
    request: bytes
    fields: Sequence[Field] = ()
    """Empty for a command that only prepares the next."""
    costs: Sequence[str | None] = ()
    """The answer ends with a Reading for each, which is reported under that name if there is one."""
    verdicts: Sequence[str] = ()
    """Each bearing's, for each window that it ends."""
    from_samples: bool = True
    """Whether those come from raw samples, or only from features."""


def script_of(exchanges: Iterable[Exchange]) -> bytes:
    return b"".join(exchange.request for exchange in exchanges)


class Reading(NamedTuple):
    calls: int
    instructions: int
    worst_call: int
    stack: int


class Difference(msgspec.Struct, frozen=True):
    vector: str
    stage: str
    value: str
    python: str
    c: str

    def __str__(self) -> str:
        return f"{self.stage}, {self.value}: Python {self.python}, C {self.c} (vector: {self.vector})"


@dataclass
class Comparison:
    vectors: int = 0
    values: int = 0
    mismatches: int = 0
    """Vectors with any difference, or with no answer."""
    differing_bits: int = 0
    first: Difference | None = None
    failed: set[str] = field(default_factory=set)
    """The names of the vectors that differ."""
    readings: dict[str, list[Reading]] = field(default_factory=dict)
    """By Exchange.costs."""

    def add(self, exchanges: Iterable[Exchange], transcript: bytes) -> None:
        answers = np.frombuffer(transcript, WORD, len(transcript) // WORD.itemsize)
        for exchange in exchanges:
            answers = self._add_exchange(exchange, answers)
        if len(answers):
            self.mismatches += 1
            self._note(Difference("the end", "harness", "answers", "no more", f"{len(answers)} more"))

    def add_unanswered(self, exchanges: Iterable[Exchange]) -> None:
        missed = sum(bool(exchange.fields) for exchange in exchanges)
        self.vectors += missed
        self.mismatches += missed

    def _add_exchange(self, exchange: Exchange, answers: NDArray[np.uint32]) -> NDArray[np.uint32]:
        """Returns the answers that are left."""
        equal = True
        for expected in exchange.fields:
            size = np.size(expected.expected)
            equal &= self._add_field(exchange, expected, answers[:size])
            answers = answers[size:]
        for cost in exchange.costs:
            reading, answers = np.split(answers, [len(Reading._fields)])
            if cost and len(reading) == len(Reading._fields):
                self.readings.setdefault(cost, []).append(Reading(*reading.tolist()))
        self.vectors += bool(exchange.fields)
        self.mismatches += not equal
        if not equal:
            self.failed.add(exchange.name)
        return answers

    def _add_field(self, exchange: Exchange, expected: Field, given: NDArray[np.uint32]) -> bool:
        wanted = words(expected.expected)
        if len(given) < len(wanted):
            self._note(Difference(exchange.name, expected.stage, expected.name, "a value", "no answer"))
            return False
        self.values += len(wanted)
        is_float = np.asarray(expected.expected).dtype.kind == "f"
        changed = wanted ^ given
        if is_float and changed.any():
            # Processors disagree on NaN's bits, so results never hold one; an intermediate may.
            changed[np.isnan(wanted.view("<f4")) & np.isnan(given.view("<f4"))] = 0
        if not changed.any():
            return True
        self.differing_bits += int(np.bitwise_count(changed).sum())
        index = int(np.flatnonzero(changed)[0])
        shown = (_show(word[index], is_float) for word in (wanted, given))
        self._note(Difference(exchange.name, expected.stage, _value_name(expected, index), *shown))
        return False

    def _note(self, difference: Difference) -> None:
        self.first = self.first or difference


def _value_name(expected: Field, index: int) -> str:
    if np.ndim(expected.expected) == 0:
        return expected.name
    return f"{expected.name}[{index}]" + (f" ({expected.items[index]})" if expected.items else "")


def _show(word: np.uint32, is_float: bool) -> str:
    return f"{word.view(np.float32)!s} (0x{word:08x})" if is_float else str(word)
