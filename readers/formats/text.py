"""Delimited text as loggers and spreadsheets save it, a block of lines at a time."""

import dataclasses
import io
import math
import re
import string
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike
from pyarrow import csv

from bearingwatch.common.arrays import Doubles
from bearingwatch.common.errors import InputError
from bearingwatch.readers.archives import Opener
from bearingwatch.readers.decoding import decoded
from bearingwatch.readers.delimited import (
    COMMENT_MARKS,
    SECONDS_A_DAY,
    is_blank,
    is_comment,
    is_time_of_day,
    seconds_of_day,
)
from bearingwatch.readers.formats.arrays import add_constant
from bearingwatch.readers.formats.layout import find_layout
from bearingwatch.readers.options import FormatOptions
from bearingwatch.readers.request import DECIMAL_MARKS
from bearingwatch.readers.source import HEAD_FRAMES, Channel, Source, coded, slicer, stacked
from bearingwatch.readers.timebase import fit_clock

_BLOCK_CHARACTERS = 1 << 20
_ENCODING_BYTES = 1 << 14
_ASCII_TEXT = string.printable.encode()
_UNKNOWN_FORMAT = (
    "it is in no known format. If it is in one, give it that format's suffix; "
    "if it is a raw dump of samples, describe it with --raw-type and --raw-channels"
)
_SLOWER = "If it is sampled more slowly than the table, save it with its own times in a file of its own"
_TERMINAL_CLOCK = re.compile(
    r"^\[?(?:\d{4}-\d\d-\d\d[ T])?\d\d:\d\d:\d\d(?:[.:]\d+)?"
    r"(?:\]:? ?(?:-?> ?)?| ?-?> ?|: |[ \t](?=[^\s,]*\.\d+,))",
    re.MULTILINE,
)
"""What a serial terminal puts before each line. It tells when the line arrived, and so gives no rate."""
_CLOCK_PARTS = {
    "hours": (24, 3600.0),
    "minutes": (60, 60.0),
    "seconds": (61, 1.0),
    "microseconds": (1e6 + 1, 1e-6),
}


def read(path: Path, stack: ExitStack, options: FormatOptions) -> Source:
    return Table(lambda: path.open("rb"), options)


def _encoding_of(beginning: bytes) -> str:
    # A table of numbers is mostly ASCII in any encoding, with zero bytes between in UTF-16.
    significant = beginning.replace(b"\0", b"")
    if 2 * len(significant.translate(None, _ASCII_TEXT)) > len(significant):
        raise InputError(_UNKNOWN_FORMAT)
    try:
        # Cut at a line's end, so as not to split a character. UTF-16 is cut at an even length already.
        return decoded(beginning if b"\0" in beginning else beginning.rpartition(b"\n")[0]).encoding
    except InputError as error:
        raise InputError(_UNKNOWN_FORMAT if b"\0" in beginning else str(error)) from error


class Table(Source):
    def __init__(self, opener: Opener, options: FormatOptions) -> None:
        super().__init__()
        self._open = opener
        with opener() as file:
            self._encoding = _encoding_of(file.read(_ENCODING_BYTES))
        self._prefixed = False
        text = next(self._texts(), "")
        if "\0" in text[:_ENCODING_BYTES]:
            raise InputError(_UNKNOWN_FORMAT)
        sample = text[:_ENCODING_BYTES]
        self._prefixed = 2 * len(_TERMINAL_CLOCK.findall(sample)) > sample.count("\n")
        lines = (_TERMINAL_CLOCK.sub("", text) if self._prefixed else text).split("\n")
        self._layout = layout = find_layout(lines, DECIMAL_MARKS.get(options.get("decimal") or ""))
        self.caveat = layout.headings.caveat
        for name, value in layout.stated.items():
            add_constant(self, name, value)
        self._first_times: dict[int, float] = {}
        self._starts: dict[int, str] = {}
        self._may_be_empty: set[int] = set()
        head = self._head(lines[layout.start : layout.start + HEAD_FRAMES])
        self._timed = bool(layout.times) or any(
            (np.diff(values) > 0).mean() > 0.9 for values in head.values() if len(values) > 1
        )
        for at, name in enumerate(layout.names):
            units = "s" if at in layout.times else layout.headings.units[at]
            labels = layout.labels.get(at, ())
            refusal = None if at in head and not labels else "mostly empty, or not plain numbers"
            values, start = slicer(head.get(at, np.empty(0))), self._starts.get(at)
            self.channels.append(
                Channel(name, None, values, units=units, refusal=refusal, start=start, labels=labels)
            )
        self._join_clock(head)
        self._may_be_empty = self._empty_on_strays(head)

    def possible_keys(self) -> list[Channel]:
        return [channel for channel in self.channels if channel.labels or not channel.refusal]

    def _empty_on_strays(self, head: dict[int, Doubles]) -> set[int]:
        """The columns that have no value on the merged rows of a slower channel, which are left out later."""
        holed = {at for at, values in head.items() if 0 < 2 * np.isnan(values).sum() < len(values)}
        clocks = {at: fit_clock(self.channels[at], head[at]) for at in head} if holed else {}
        merged = {at for at, clock in clocks.items() if clock and clock.grid}
        return holed - merged if merged else set()

    def _join_clock(self, head: dict[int, Doubles]) -> None:
        """Some loggers spread the time of day over the first four columns."""
        parts = len(_CLOCK_PARTS)
        if len(head) <= parts or not all(at in head and len(head[at]) > 1 for at in range(parts)):
            return
        if not all(
            ((head[at] >= 0) & (head[at] < limit) & ((head[at] % 1 == 0) | (unit < 1))).all()
            for at, (limit, unit) in enumerate(_CLOCK_PARTS.values())
        ):
            return
        seconds = sum(head[at] * unit for at, (_, unit) in enumerate(_CLOCK_PARTS.values()))
        clock = fit_clock(self.channels[0], np.asarray(seconds))
        if clock and clock.step > 1.5e-6 and np.mean(np.diff(head[parts - 1]) > 0) > 0.9:
            for at, part in enumerate(_CLOCK_PARTS):
                self.channels[at] = dataclasses.replace(self.channels[at], refusal=f"a clock's {part}")
            self.channels[parts:] = [
                dataclasses.replace(channel, sample_rate=clock.rate(1.0), rate_doubt=clock.doubt)
                for channel in self.channels[parts:]
            ]

    def _texts(self) -> Iterator[str]:
        """The file in blocks of whole lines, without the last line's end."""
        with self._open() as stored, io.TextIOWrapper(stored, self._encoding, errors="replace") as file:
            while text := file.read(_BLOCK_CHARACTERS):
                rest = file.readline(_BLOCK_CHARACTERS)
                if len(rest) == _BLOCK_CHARACTERS:
                    raise InputError(
                        "it has a line of over a million characters; samples must run down columns"
                    )
                text = (text + rest).removesuffix("\n").removeprefix("\N{BYTE ORDER MARK}")
                yield _TERMINAL_CLOCK.sub("", text) if self._prefixed else text

    def _head(self, lines: list[str]) -> dict[int, Doubles]:
        """The first values of every column. A bad cell is NaN here, and an error once it is read."""
        layout = self._layout
        columns = sorted([*layout.numbers, *layout.times, *layout.labels])
        for at in layout.times:
            cells = (cells[at] for line in lines if len(cells := layout.dialect.split(line)) > at)
            self._starts[at] = next(filter(is_time_of_day, cells), "0:00:00")
            self._first_times[at] = seconds_of_day(self._starts[at])
        table = self._regular("\n".join(lines[1:]), columns)
        uneven = [line for line in (lines if table is None else lines[:1]) if not is_blank(line)]
        rows = [[self._value(cells, at) for at in columns] for cells in map(layout.dialect.split, uneven)]
        first = np.array(rows, dtype=np.float64).reshape(-1, len(columns))
        return dict(zip(columns, (first if table is None else np.vstack([first, table])).T, strict=True))

    def blocks(self, channels: Sequence[Channel]) -> Iterator[Doubles]:
        columns = [self.channels.index(channel) for channel in channels]
        first_line, hole = 1, None
        for text in self._texts():
            if first_line == 1:
                first_line, text = self._layout.start + 1, text.split("\n", self._layout.start)[-1]
            table = None if hole else self._regular(text, columns)
            if table is None:
                lines = text.split("\n")
                table, hole = self._irregular(lines, first_line, columns, hole)
                first_line += len(lines)
            else:
                first_line += len(table)
            if len(table):
                yield table

    def _regular(self, text: str, columns: list[int]) -> Doubles | None:
        """Parse at PyArrow's speed, if every line has the same cells and all that are wanted are numbers."""
        layout, dialect = self._layout, self._layout.dialect
        if dialect.delimiter is None:
            text = "\n".join([" ".join(line.split()) for line in text.split("\n")])
        first = text.partition("\n")[0]
        if is_blank(first) or any(mark in text and f"\n{mark}" in text for mark in COMMENT_MARKS):
            return None
        delimiter, width = dialect.delimiter or " ", len(layout.names)
        # Delimiters at the end of a line make columns, which must stay empty.
        spare = range(
            width, max(len(dialect.split(first)) + len(first) - len(first.rstrip(delimiter)), width)
        )
        types = {
            str(at): pa.string() if at in layout.times or at in layout.labels else pa.float64()
            for at in columns
        }
        types |= {str(at): pa.null() for at in spare}
        try:
            table = csv.read_csv(
                pa.py_buffer(text.encode() + b"\n"),
                csv.ReadOptions(use_threads=False, column_names=list(map(str, range(spare.stop)))),
                csv.ParseOptions(delimiter=delimiter, ignore_empty_lines=False),
                csv.ConvertOptions(
                    column_types=types,
                    include_columns=list(types),
                    null_values=[""],
                    decimal_point=dialect.decimal,
                ),
            )
        except pa.ArrowInvalid:
            return None
        if table.num_rows != text.count("\n") + 1 or any(
            table[str(at)].null_count and at not in self._may_be_empty for at in columns
        ):
            return None
        values = stacked([self._numbers(table[str(at)], at) for at in columns])
        return None if np.isnan(values[:, np.isin(columns, layout.times)]).any() else values

    def _numbers(self, column: pa.ChunkedArray, at: int) -> ArrayLike:
        if at in self._layout.times:
            return [self._elapsed(cell, at) for cell in column.to_pylist()]
        if at in self._layout.labels:
            return coded(map(str.strip, column.to_pylist()), self._layout.labels[at])
        if column.null_count:
            column = column.fill_null(math.nan)
        return np.concatenate([np.from_dlpack(chunk) for chunk in column.chunks])

    def _irregular(
        self, lines: list[str], first_line: int, columns: list[int], hole: int | None
    ) -> tuple[Doubles, int | None]:
        """Parse line by line. `hole` is an empty line that is a missing sample if more samples follow it."""
        rows = []
        for number, line in enumerate(lines, first_line):
            if not is_blank(line):
                if hole:
                    raise InputError(f"line {hole} is empty; remove it, or write NaN for a missing sample")
                rows.append(self._row(line, number, columns))
            elif not (is_comment(line) or self._timed) and (line.strip() or len(self._layout.names) == 1):
                hole = hole or number
        return np.array(rows, dtype=np.float64).reshape(-1, len(columns)), hole

    def _row(self, line: str, number: int, columns: list[int]) -> list[float]:
        layout = self._layout
        cells, width = layout.dialect.split(line), len(layout.names)
        # Some loggers append their settings to the first row.
        too_many = len(cells) > width and (number > layout.start + 1 or layout.dialect.delimiter == ",")
        if too_many or (len(cells) < width and layout.dialect.delimiter is None):
            raise InputError(f"line {number} has {len(cells)} cells, where the table has {width} columns")
        row = []
        for at in columns:
            value, cell = self._value(cells, at), cells[at] if at < len(cells) else ""
            if value is None and (cell or at not in self._may_be_empty):
                problem = f"holds {cell[:40]!r}, which is not a number" if cell else "is empty"
                raise InputError(
                    f"line {number}: column {layout.names[at]!r} {problem}; correct it, or write NaN for "
                    f"a missing sample{f'. {_SLOWER}' if self._timed and not cell else ''}"
                )
            row.append(math.nan if value is None else value)
        return row

    def _value(self, cells: list[str], at: int) -> float | None:
        if at >= len(cells):
            return None
        if at in self._layout.times:
            return None if math.isnan(elapsed := self._elapsed(cells[at], at)) else elapsed
        if at in self._layout.labels:
            return float(coded([cells[at]], self._layout.labels[at])[0])
        return self._layout.dialect.number(cells[at])

    def _elapsed(self, cell: str, at: int) -> float:
        return (seconds_of_day(cell) - self._first_times[at]) % SECONDS_A_DAY

    def place(self, frame: int) -> str:
        lines = enumerate((line for text in self._texts() for line in text.split("\n")), 1)
        rows = (number for number, line in lines if number > self._layout.start and not is_blank(line))
        return f"line {next(number for at, number in enumerate(rows) if at == frame)}"
