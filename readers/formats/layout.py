"""Where the table of a text recording starts, how it is punctuated, and what its columns are called."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import filterfalse, islice

from bearingwatch.common.errors import InputError
from bearingwatch.readers.delimited import (
    DELIMITERS,
    GROUPED,
    Dialect,
    is_blank,
    is_comment,
    is_missing,
    is_time_of_day,
)
from bearingwatch.readers.formats.arrays import MAX_COLUMNS
from bearingwatch.readers.formats.headings import Headings, find_headings
from bearingwatch.readers.names import INTERVAL, RATE, SPEED, word
from bearingwatch.readers.source import KEY_FRAMES, labels_among
from bearingwatch.readers.units import is_unit

_DIALECTS = [Dialect(delimiter, decimal) for delimiter in (*DELIMITERS, None) for decimal in ".,"]
_ONE_COLUMN_OF_DECIMAL_COMMAS = Dialect(";", ",")
_JUDGED_LINES = 4096
_SAMPLED_LINES = 48
_SETTING = re.compile(
    r"([^\W\d][^:=;,|\t]{0,40}?)\s*(?:[:=]|(?<= at) )\s*"
    r"(\d[\d.]*(?:e[+-]?\d+)?(?: ?[^\W\d][\w/]*\b(?!\s*[:=]))?)(?![\d.:/-]|,\d)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Layout:
    dialect: Dialect
    start: int
    """How many lines come before the first row of samples."""
    headings: Headings
    numbers: list[int]
    """The columns that hold numbers, and below those that hold times of day. The others hold text."""
    times: list[int]
    labels: dict[int, tuple[str, ...]]
    """The columns of text that take few values, with those values."""
    stated: dict[str, str]

    @property
    def names(self) -> list[str]:
        return self.headings.names


def find_layout(lines: Sequence[str], decimal: str | None = None) -> Layout:
    """Judge from a file's first lines. `decimal` is the decimal mark, if the user has said."""
    sample = _sample(lines[:_JUDGED_LINES])
    if any(map(is_blank, sample)):
        sample = _sample(list(islice(filterfalse(is_blank, lines), _JUDGED_LINES)))
    dialects = [dialect for dialect in _DIALECTS if decimal in (None, dialect.decimal)]
    # Only quoted cells can have one mark for both jobs.
    dialects.sort(key=lambda dialect: dialect.delimiter == dialect.decimal and '"' not in "".join(sample))
    fits: dict[Dialect, float] = {}
    for dialect in dialects:
        fits[dialect] = _fit(dialect, sample)
        if fits[dialect] == 1:
            break
    dialect = max(fits, key=fits.__getitem__)
    layout = _layout(lines, sample, dialect)
    if (
        not decimal
        and dialect == Dialect(",", ".")
        and all(re.fullmatch(r"[+-]?\d+(,\d+([eE][+-]?\d+)?)?", s.strip()) for s in sample)
    ):
        return _settle_lone_comma(lines, sample, layout)
    return layout


def _sample(lines: Sequence[str]) -> Sequence[str]:
    """A few from the later half, which is past the titles."""
    later = lines[len(lines) // 2 :]
    return later[:: len(later) // _SAMPLED_LINES + 1]


def _fit(dialect: Dialect, sample: Sequence[str]) -> float:
    """The share of cells that are values. Those with thousands separators are not read, but they count."""
    cells = [cell for line in sample for cell in dialect.split(line) if cell]
    is_cut = len(cells) > len(sample)
    values = sum(dialect.is_value(cell) or (is_cut and dialect.is_grouped(cell)) for cell in cells)
    return values / max(len(cells), 1)


def _settle_lone_comma(lines: Sequence[str], sample: Sequence[str], as_two: Layout) -> Layout:
    """`12,345` is one number with a decimal comma, or two whole numbers."""
    if len(as_two.names) == 1:
        return as_two
    headed = as_two.names != ["1", "2"] and not is_unit(as_two.names[1])
    if any(re.search(r",0\d|^\s*-0,|[eE]", line) for line in sample) or (as_two.start and not headed):
        return _layout(lines, sample, _ONE_COLUMN_OF_DECIMAL_COMMAS)
    if headed:
        return as_two
    raise InputError(
        f"{sample[0].strip()!r} could be one number with a decimal comma, or two numbers; "
        "say which mark is the decimal one with --decimal comma or --decimal point (a manifest's `decimal`)"
    )


def _layout(lines: Sequence[str], sample: Sequence[str], dialect: Dialect) -> Layout:
    rows = [dialect.split(line) for line in sample]
    widths = Counter(map(len, rows)).most_common(1)
    width = widths[0][0] if widths else 0
    if width > MAX_COLUMNS:
        raise InputError(f"it has {width} columns; samples must run down at most {MAX_COLUMNS} columns")
    columns = [[row[at] for row in rows if at < len(row) and not is_missing(row[at])] for at in range(width)]
    values = [at for at, cells in enumerate(columns) if 2 * sum(map(dialect.is_value, cells)) > len(cells)]
    if not values:
        first = next((line.strip() for line in lines if line.strip()), "")[:60]
        raise InputError(f"it has no column of numbers; it begins with {first!r}")
    times = [at for at in values if any(map(is_time_of_day, columns[at]))]
    for at in values:
        if _has_thousands_separators(columns[at]):
            raise InputError(f"column {at + 1} seems to have thousands separators; save it without them")
    start = _with_doubtful_rows(lines, _first_row(lines, dialect, values), dialect, values)
    headings = find_headings(lines[:start], lines[start:], dialect, width)
    numbers = [at for at in values if at not in times]
    labels = _labels(
        lines[start : start + KEY_FRAMES], dialect, [at for at in range(width) if at not in values]
    )
    return Layout(dialect, start, headings, numbers, times, labels, stated_in(lines[:start], dialect))


def _labels(lines: Sequence[str], dialect: Dialect, texts: list[int]) -> dict[int, tuple[str, ...]]:
    rows = [dialect.split(line) for line in lines if not is_blank(line)] if texts else []
    return {at: labels for at in texts if (labels := labels_among(row[at] for row in rows if at < len(row)))}


def _first_row(lines: Sequence[str], dialect: Dialect, values: list[int]) -> int:
    """The first line that starts with a value. A stray number above a title or heading does not count."""
    start = None
    for number, line in enumerate(lines):
        cells = [] if is_comment(line) else dialect.split(line)
        if not cells or _numbers_columns(cells, lines[number + 1 : number + 3]):
            continue
        held = (cells[at] for at in values if at < len(cells) and not is_missing(cells[at]))
        first = next(held, None)
        is_row = all(map(is_missing, cells)) if first is None else dialect.is_value(first)
        if not is_row or (len(cells) == 2 and values[0] and _names_a_rate(cells[0])):
            start = None
            continue
        start = number if start is None else start
        if len(cells) > values[-1]:
            break
    return len(lines) if start is None else start


def _with_doubtful_rows(lines: Sequence[str], start: int, dialect: Dialect, values: list[int]) -> int:
    """Move `start` up over lines that may be bad or empty rows. They are reported rather than dropped."""
    above = start
    while above and not dialect.split(lines[above - 1]):
        above -= 1
    if not above or is_comment(lines[above - 1]):
        return next((number for number in range(above, start) if '"' in lines[number]), start)
    cells = dialect.split(lines[above - 1])
    if len(cells) <= values[-1]:
        return start
    first, *others = (cells[at] for at in values)
    if re.search(r"[:=]", first) or _names_a_rate(first):
        return start
    numbers = [number for cell in others if (number := dialect.number(cell)) is not None]
    has_fraction = re.search(r"\d[.,\uff0e]\d\d", first) or any(number % 1 for number in numbers)
    return above - 1 if has_fraction and len(numbers) == len(others) else above


def _names_a_rate(cell: str) -> bool:
    return any(name.fullmatch(word(cell)) for name in (RATE, INTERVAL, SPEED))


def _has_thousands_separators(cells: Sequence[str]) -> bool:
    """`870` beside `1.612` and `2.300`: no fixed or shortest way to print decimals gives that."""
    if not any(re.fullmatch(r"[+-]?\d{3}", cell) for cell in cells if len(cell) <= 4):
        return False
    marked = [cell for cell in cells if re.search(r"[.,]", cell)]
    return bool(marked) and all(GROUPED.fullmatch(cell) for cell in marked)


def _numbers_columns(cells: list[str], following: Sequence[str]) -> bool:
    """`0,1,2`, which is the heading that pandas gives to columns without names."""
    counted = cells[1:] if cells[0] == "" else cells
    whole_numbers_follow = not any("." in line for line in following)
    return len(cells) > 1 and counted == [str(at) for at in range(len(counted))] and not whole_numbers_follow


def stated_in(titles: Sequence[str], dialect: Dialect) -> dict[str, str]:
    """What these lines give as `name: value`."""
    stated = {}
    for line in titles:
        match = re.fullmatch(r"[#%\s]*([^:=;,\t]+?)\s*[:=;,\t]+\s*(.+?)[\s,;]*", line.replace('"', ""))
        # `12.000` and `12,000` could be either of two numbers.
        if match and not re.match(r"[1-9]\d{0,2}[.,]\d{3}(?!\d)", match[2]):
            value = re.sub(r"(?<=\d),(?=\d)", ".", match[2]) if dialect.decimal == "," else match[2]
            stated[match[1]] = re.sub(r"[,;\t]+", " ", value)
        # A line may also hold several, as `# Settings: rate = 2 kHz, range = 4 g` does.
        for name, value in _SETTING.findall(line[:400]):
            if not re.match(r"[1-9]\d{0,2}\.\d{3}(?!\d)", value):
                stated[name] = value
    return stated
