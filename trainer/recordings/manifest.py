"""The manifest: a CSV with one row for each labelled recording."""

import csv
import io
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from bearingwatch.common.atomic import write_atomically
from bearingwatch.common.errors import InputError
from bearingwatch.common.limits import MAX_MANIFEST_BYTES
from bearingwatch.runtime.orders import Orders
from bearingwatch.trainer.recordings.request import Request, blaming, split_names
from bearingwatch.trainer.recordings.sheet import Sheet, read_sheet
from bearingwatch.trainer.recordings.units import canonical_units

STANDARD_LABELS = ("healthy", "inner", "outer", "ball")
ORDER_COLUMNS = ("bpfo", "bpfi", "bsf", "ftf")
GEOMETRY_COLUMNS = ("elements", "element_diameter", "pitch_diameter")
_CASE_MATTERS = ("path", "channel", "units", "rpm")
_ORDERS_AGREE = 0.01
_FORMULA = re.compile(r"'*[=+\-@](?![\d.,]+(e[+-]?\d+)?$)")


@dataclass(frozen=True)
class Row:
    path: Path
    label: str
    request: Request
    orders: Orders | None
    bearing: str | None
    cells: Mapping[str, str]
    """Every cell, by lower-case column name."""
    source: str
    """The manifest, the row as a spreadsheet numbers it, and the file."""


def read_manifest(path: str | os.PathLike[str]) -> list[Row]:
    """Read and check a manifest, without opening the recordings that it names."""
    manifest = Path(path)
    with blaming(manifest):
        if manifest.stat().st_size > MAX_MANIFEST_BYTES:
            raise InputError(f"a manifest may hold at most {MAX_MANIFEST_BYTES >> 20} MiB")
        sheet = read_sheet(manifest.read_bytes())
    spellings = _Spellings(sheet.rows.values())
    rows = []
    for number, cells in sheet.rows.items():
        with blaming(f"{manifest}, row {number}"):
            rows.append(_row(manifest, number, spellings.unify(cells), sheet))
    return rows


def write_manifest(path: str | os.PathLike[str], rows: Iterable[Mapping[str, object]]) -> Path:
    """Write rows of cells atomically. None is an empty cell; a `Path` is made relative to the manifest."""
    manifest = Path(path)
    write_atomically(manifest, manifest_content(rows, manifest.parent))
    return manifest


def manifest_content(rows: Iterable[Mapping[str, object]], folder: Path) -> bytes:
    table = [{name: _cell(value, folder) for name, value in row.items()} for row in rows]
    text = io.StringIO()
    writer = csv.DictWriter(text, list({name: None for row in table for name in row}), lineterminator="\n")
    writer.writeheader()
    writer.writerows(table)
    content = text.getvalue()
    # Excel reads UTF-8 only behind a byte-order mark.
    return content.encode("ascii" if content.isascii() else "utf-8-sig", errors="replace")


def _cell(value: object, folder: Path) -> str:
    if isinstance(value, Path):
        value = Path(os.path.relpath(value.parent.resolve() / value.name, folder.resolve())).as_posix()
    text = "" if value is None else str(value).removesuffix(".0") if isinstance(value, float) else str(value)
    # The apostrophe stops a spreadsheet from running a name as a formula; `_Spellings` takes it off again.
    return f"'{text}" if _FORMULA.match(text) else text


class _Spellings:
    """Makes `Inner`, `inner ` and `INNER` one label, and likewise bearings and the columns for folds."""

    def __init__(self, rows: Iterable[Mapping[str, str]]) -> None:
        counts = Counter(
            (column, part) for row in rows for column, text in row.items() for part in self._parts(text)
        )
        self._usual = {("label", label): label for label in STANDARD_LABELS}
        for (column, part), _ in counts.most_common():
            self._usual.setdefault((column, self._key(part)), part)

    @staticmethod
    def _parts(text: str) -> list[str]:
        return [" ".join(part.split()) for part in text.split("|")]

    @staticmethod
    def _key(part: str) -> str:
        return re.sub(r"^(\d+)[.,]0$", r"\1", unicodedata.normalize("NFKC", part).casefold())

    def unify(self, row: Mapping[str, str]) -> dict[str, str]:
        cells = dict(row)
        for column, text in row.items():
            if column not in _CASE_MATTERS:
                text = "|".join(self._usual[column, self._key(part)] for part in self._parts(text))
            cells[column] = text.removeprefix("'") if _FORMULA.match(text) else text
        return cells


def _row(manifest: Path, number: int, cells: dict[str, str], sheet: Sheet) -> Row:
    for column in ("path", "label"):
        if not cells[column]:
            raise InputError(f"the {column} is empty")
    if "" in split_names(cells["label"]):
        raise InputError(f"the label {cells['label']!r} has an empty part")
    speed = cells.get("rpm", "")
    request = Request(
        channels=split_names(cells.get("channel")),
        sample_rate=sheet.number(cells, "sample_rate"),
        units=canonical_units(cells.get("units")),
        scale=sheet.number(cells, "scale"),
        rpm=sheet.number(cells, "rpm") if re.fullmatch(r"[\d\s.,eE+-]*", speed) else speed,
    )
    return Row(
        path=_locate(manifest.parent, cells["path"]),
        label=cells["label"],
        request=request,
        orders=_orders(cells, sheet),
        bearing=cells.get("bearing") or None,
        cells=cells,
        source=f"{manifest}, row {number} ({cells['path']})",
    )


def _locate(folder: Path, text: str) -> Path:
    if os.name != "nt" and len(PureWindowsPath(text).drive) == 2 and text[2:3] in ("\\", "/"):
        raise InputError(f"{text} is on a Windows drive; give the path relative to the manifest")
    return folder / text.replace("\\", "/")


def _numbers(cells: Mapping[str, str], columns: tuple[str, ...], sheet: Sheet) -> list[float]:
    """All of `columns`, or none."""
    numbers = [number for column in columns if (number := sheet.number(cells, column)) is not None]
    if 0 < len(numbers) < len(columns):
        missing = ", ".join(column for column in columns if not cells.get(column))
        raise InputError(f"{', '.join(columns)} go together, but there is no value for {missing}")
    return numbers


def _orders(cells: Mapping[str, str], sheet: Sheet) -> Orders | None:
    stated, geometry = _numbers(cells, ORDER_COLUMNS, sheet), _numbers(cells, GEOMETRY_COLUMNS, sheet)
    if not geometry:
        return Orders(*stated) if stated else None
    geometry.append(sheet.number(cells, "contact_angle") or 0.0)
    derived = Orders.from_geometry(*geometry)
    for column, order in zip(ORDER_COLUMNS, stated, strict=False):
        if not abs(order / getattr(derived, column) - 1) <= _ORDERS_AGREE:
            raise InputError(f"{column} is {order:g}, but the geometry gives {getattr(derived, column):.4f}")
    return Orders(*stated) if stated else derived
