"""Diagnoses as text, JSON and CSV."""

import csv
from collections.abc import Iterable
from pathlib import Path
from typing import Any, BinaryIO

import msgspec

from bearingwatch.common.atomic import replacing
from bearingwatch.common.tables import table
from bearingwatch.diagnosis.series import Diagnosis

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


def describe(diagnosis: Diagnosis) -> str:
    """A line for each stretch of like windows, with its lowest health and the trend at its end."""
    runs = diagnosis.runs()
    rows: list[list[object]] = [["  verdict", "from s", "to s", "windows", "health", "trend", "condition"]]
    for run, last in zip(runs, diagnosis.entries(run[-1] for run in runs), strict=True):
        reason = f" ({last['reason'].replace('_', ' ')})" if last["reason"] else ""
        times = (f"{diagnosis.start_of(index):.2f}" for index in (run.start, run.stop))
        health = diagnosis.results.health[run.start : run.stop].min()
        figures = len(run), f"{health:.3f}", f"{last['trend']:.3f}", last["condition"]
        rows.append([f"  {last['verdict']}{reason}", *times, *figures])
    return f"{diagnosis.name}\n{table(rows)}"


class JsonList:
    """Writes windows as they come, so that memory stays flat. If none comes, nothing is written."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self._opened = False

    def add(self, diagnosis: Diagnosis) -> None:
        for entry in diagnosis.entries():
            self._stream.write((b",\n" if self._opened else b"[\n") + msgspec.json.encode(entry))
            self._opened = True

    def close(self) -> None:
        if self._opened:
            self._stream.write(b"\n]\n")
        self._stream.flush()


def write_csv(diagnoses: Iterable[Diagnosis], path: str | Path) -> None:
    """One row for each window. The byte order mark makes spreadsheets read it as UTF-8."""
    rows = (_flat(entry) for diagnosis in diagnoses for entry in diagnosis.entries())
    with replacing(Path(path)) as scratch, scratch.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        for number, row in enumerate(rows):
            writer.writerows([row.values()] if number else [row.keys(), row.values()])


def _flat(entry: dict[str, Any]) -> dict[str, Any]:
    del entry["features"], entry["outputs"]
    entry |= {f"bearing_{number}": state for number, state in enumerate(entry.pop("bearings", ()), start=1)}
    return {column: _as_text(cell) if isinstance(cell, str) else cell for column, cell in entry.items()}


def _as_text(cell: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running the cell as a formula."""
    return f"'{cell}" if cell.lstrip(" ").startswith(_FORMULA_STARTS) else cell
