"""Delimited text as cells and numbers, for manifests and recordings alike."""

import csv
import io
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

from bearingwatch.common.errors import InputError

DELIMITERS = (",", ";", "\t", "|")
GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
"""`12,000` and `12.000` could be either of two numbers."""

_TIME_OF_DAY = re.compile(
    r"(?:\d{1,4}[-/.]\w{1,3}[-/.]\d{1,4}[T ]+)?(\d{1,2}):(\d\d):(\d\d(?:[.,]\d+)?)"
    r" ?(?:Z|[+-]\d\d:?\d\d|[AP]M)?"
)
_NO_VALUE = re.compile(r"|-+|\?|n/?a|null|none|#[\w/]+[!?]?|#+|err(or)?", re.IGNORECASE)
_NUMBER = re.compile(r"[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|nan|inf|infinity)", re.IGNORECASE | re.ASCII)
_IN_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}([.,'\s])\d{3}(?:\1\d{3})*(?:([.,])\d+)?")
SECONDS_A_DAY = 86_400
COMMENT_MARKS = ("#", "%")


@dataclass(frozen=True)
class Dialect:
    delimiter: str | None
    """None for runs of spaces."""
    decimal: str

    def split(self, line: str) -> list[str]:
        """The cells without their quotes and padding, and without empty ones at the end."""
        if '"' in line:
            _, cells = next(self.records(line if self.delimiter else " ".join(line.split())), (0, []))
        else:
            cells = [cell.strip() for cell in line.split(self.delimiter)]
        while cells and not cells[-1]:
            cells.pop()
        return cells

    def records(self, text: str) -> Iterator[tuple[int, list[str]]]:
        """The rows that hold anything, as a spreadsheet numbers them. A quoted cell may span lines."""
        reader = csv.reader(
            io.StringIO(text, newline=""), delimiter=self.delimiter or " ", skipinitialspace=True
        )
        try:
            for number, row in enumerate(reader, 1):
                if any(cells := [cell.strip() for cell in row]):
                    yield number, cells
        except csv.Error as error:
            raise InputError(f"line {reader.line_num} is not valid CSV: {error}") from error

    def number(self, cell: str) -> float | None:
        if self.decimal == "," and "." in cell:
            return None
        text = cell.replace(self.decimal, ".").replace("\N{MINUS SIGN}", "-")
        return float(text) if _NUMBER.fullmatch(text) else None

    def is_grouped(self, cell: str) -> bool:
        """Whether it is a number with thousands separators."""
        found = _IN_THOUSANDS.fullmatch(cell)
        return bool(found and found[1] != self.decimal and found[2] in (None, self.decimal))

    def is_value(self, cell: str) -> bool:
        return self.number(cell) is not None or is_time_of_day(cell)


def is_missing(cell: str) -> bool:
    """Empty, or one of the marks that spreadsheets and loggers leave where they have no value."""
    return bool(_NO_VALUE.fullmatch(cell))


def is_comment(line: str) -> bool:
    return line.startswith(COMMENT_MARKS) and not re.match(r"#([A-Z/0]+[!?]|N/A|#{3,})\s*($|[,;\t])", line)


def is_blank(line: str) -> bool:
    """Nothing but punctuation, or a comment."""
    return not line.strip(' \t,;|"\x1a') or is_comment(line)


def is_time_of_day(cell: str) -> bool:
    return bool(_TIME_OF_DAY.fullmatch(cell))


def seconds_of_day(cell: str) -> float:
    """NaN for other text. The date is passed over, so its order of day and month does not matter."""
    if match := _TIME_OF_DAY.fullmatch(cell.strip()):
        return int(match[1]) * 3600 + int(match[2]) * 60 + float(match[3].replace(",", "."))
    return math.nan
