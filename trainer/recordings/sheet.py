"""A manifest's cells, from the text that a spreadsheet saved."""

import csv
import io
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from bearingwatch.common.errors import InputError
from bearingwatch.trainer.recordings.decoding import encoding_of

_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE | re.ASCII)
_GROUPED = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_IN_THOUSANDS = ("sample_rate", "rpm")
# Kept as free columns, these would leave their values unused without a word.
_MISTAKEN = {
    "unit": "units",
    "channels": "channel",
    "bearings": "bearing",
    "samplerate": "sample_rate",
    "sampling_rate": "sample_rate",
}


@dataclass(frozen=True)
class Sheet:
    rows: dict[int, dict[str, str]]
    """Cells by column name, under the row numbers that a spreadsheet shows."""
    delimiter: str

    def number(self, cells: Mapping[str, str], column: str) -> float | None:
        text = cells.get(column, "")
        if not text:
            return None
        if not _NUMBER.fullmatch(text):
            raise InputError(f"{column} is {text!r}, which is not a plain number")
        may_be_grouped = "," in text or self.delimiter != ","
        if column in _IN_THOUSANDS and may_be_grouped and _GROUPED.fullmatch(text):
            raise InputError(
                f"{column} is {text!r}, which could have a thousands separator or a decimal mark; "
                "write it without a thousands separator, or with another number of decimals"
            )
        return float(text.replace(",", "."))


def read_sheet(content: bytes) -> Sheet:
    """The table under the first row that has `path` and `label`. Titles and empty rows are passed over."""
    text = content.decode(encoding_of(content))
    for delimiter in ",;\t":
        records = _records(text, delimiter)
        for _, cells in records:
            header = [column_name(cell) for cell in cells]
            if {"path", "label"} <= set(header):
                return Sheet(_rows(header, records), delimiter)
    first = text.strip().partition("\n")[0].strip()[:80]
    raise InputError(f"no row names the columns `path` and `label`; the file begins with {first!r}")


def column_name(heading: str) -> str:
    """`Sample Rate` is `sample_rate`."""
    return "_".join(heading.lower().split())


def _records(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    try:
        for number, cells in enumerate(reader, 1):
            if any(cell.strip() for cell in cells):
                yield number, [cell.strip() for cell in cells]
    except csv.Error as error:
        raise InputError(f"line {reader.line_num} is not valid CSV: {error}") from error


def _rows(header: list[str], records: Iterator[tuple[int, list[str]]]) -> dict[int, dict[str, str]]:
    _check_header(header)
    rows = {}
    for number, cells in records:
        if (cells[0].startswith("#") and not any(cells[1:])) or [*map(column_name, cells)] == header:
            continue
        if any(cells[len(header) :]):
            raise InputError(f"row {number} has {len(cells)} cells under {len(header)} column names")
        if any(cell.count("\n") and cell.count(",") + cell.count(";") >= len(header) - 1 for cell in cells):
            raise InputError(f"row {number} opens a quotation mark that swallows the rows after it")
        padded = cells + [""] * len(header)
        rows[number] = {name: cell for name, cell in zip(header, padded, strict=False) if name}
    if not rows:
        raise InputError("it lists no recordings")
    return rows


def _check_header(header: list[str]) -> None:
    for name in filter(None, header):
        if header.count(name) > 1:
            raise InputError(f"the column `{name}` appears twice")
        if name in _MISTAKEN and _MISTAKEN[name] not in header:
            raise InputError(f"the column `{name}` must be named `{_MISTAKEN[name]}`")
