"""A first manifest, from a folder of recordings."""

import os
import re
from collections import Counter, defaultdict
from pathlib import Path
from typing import Unpack

import msgspec

from bearingwatch.common.errors import InputError
from bearingwatch.common.options import pick, spelled_out
from bearingwatch.common.progress import SILENT, Progress
from bearingwatch.readers.folders import listed
from bearingwatch.readers.formats import is_board_log, open_source
from bearingwatch.readers.lookup import find_signals
from bearingwatch.readers.manifest import ORDER_COLUMNS, STANDARD_LABELS, write_manifest
from bearingwatch.readers.names import SPEED as SPEED_NAME
from bearingwatch.readers.names import word
from bearingwatch.readers.options import DraftOptions, ListingOptions, ReadOptions
from bearingwatch.readers.ordering import order_recordings
from bearingwatch.readers.rates import find_sample_rate
from bearingwatch.readers.request import Request, blaming
from bearingwatch.readers.selection import find_scaling
from bearingwatch.readers.source import Channel
from bearingwatch.readers.speed import constant_units, find_speed, pulse_kind
from bearingwatch.readers.survey import SPEED, Survey
from bearingwatch.readers.units import is_speed_unit, rpm_per
from bearingwatch.readers.worksheets import WORKBOOKS
from bearingwatch.runtime.kinematics import require_consistent
from bearingwatch.runtime.orders import FAULTS

_COLUMNS = ("path", "label", "channel", "sample_rate", "units", "scale", "rpm", "bearing", *ORDER_COLUMNS)
_LABELS = {*STANDARD_LABELS, *FAULTS}
_ADVICE = {
    "label": "neither a subfolder nor the file's name gives it; --label gives one to every row",
    "channel": "the file has several signals; `bearingwatch inspect` lists them, --each-channel takes all",
    "sample_rate": "the file does not settle it",
    "rpm": "with fault orders, it lets a model diagnose bearings that it has never seen",
    "bearing": "without it, held-out scores may share a bearing with the training data",
}


@spelled_out
def init(
    folder: str | os.PathLike[str],
    output: str | os.PathLike[str] | None = None,
    *,
    progress: Progress = SILENT,
    **options: Unpack[DraftOptions],
) -> Path:
    """Writes a manifest with what each recording's file states, and returns its path. Nothing is overwritten.

    A row's label is `label`, else its subfolder's name, else a standard label in the file's name.
    `orders` and the options for reading go in every row, and are checked against each file.
    """
    root = Path(folder)
    manifest = root / "manifest.csv" if output is None else Path(output)
    request, label, orders = Request.of(options), options.get("label"), options.get("orders")
    given: dict[str, object] = {**dict.fromkeys(_COLUMNS), **pick(ReadOptions, options)}
    given |= msgspec.structs.asdict(require_consistent(orders)) if orders else {}
    if not root.is_dir():
        raise InputError(f"{root}: there is no such folder")
    if os.path.lexists(manifest):
        raise InputError(f"{manifest} exists already; remove it, or name another file with --output")
    if manifest.suffix.lower() in WORKBOOKS:
        raise InputError(f"{manifest}: init writes CSV, which a spreadsheet can then save as a workbook")
    files = order_recordings([root], separate=True, progress=progress, **pick(ListingOptions, options))
    files = [file for file in files if not is_board_log(file.path)]
    nested = [file for file in files if file.path.parent != root]
    if nested and len(nested) < len(files) and not label:
        progress.note(f"Left out {len(files) - len(nested)} recordings that are in no label's subfolder.")
        files = nested
    rows, failures = [], defaultdict(list)
    for done, file in enumerate(files, 1):
        row = {"path": file.path, "label": label or _label(file.path.relative_to(root))}
        row |= {"time": file.time.isoformat(" ")} if file.time else {}
        try:
            stated = _stated_cells(file.path, request, options["each_channel"], progress)
        except InputError as error:
            # It keeps its row, so that it is not left out of training unnoticed.
            failures[str(error).removeprefix(f"{file.path}: ")].append(file.path)
            stated = [{}]
        rows += [given | row | cells for cells in stated]
        progress.step("Reading recordings", done, len(files))
    write_manifest(manifest, rows)
    _advise(rows, failures, progress)
    return manifest


def _advise(rows: list[dict[str, object]], failures: dict[str, list[Path]], progress: Progress) -> None:
    counts = Counter(row["label"] or "unlabelled" for row in rows)
    progress.note(f"Rows: {', '.join(f'{count} {label}' for label, count in counts.items())}.")
    for cause, paths in failures.items():
        progress.note(
            f"Correct or remove the row{'s' * (len(paths) > 1)} of {listed(map(str, paths))}: {cause}"
        )
    failed = {path for paths in failures.values() for path in paths}
    read = [row for row in rows if row["path"] not in failed]
    for column, advice in _ADVICE.items():
        if empty := sum(row[column] is None and not (column == "rpm" and row.get("tacho")) for row in read):
            progress.note(f"Fill in `{column}` on {empty} of {len(rows)} rows: {advice}.")
    if any(row.get("tacho") and not row.get("pulses_per_turn") for row in rows):
        progress.note("Fill in `pulses_per_turn`, unless the tachometer gives one.")


def _label(path: Path) -> str | None:
    if len(path.parts) > 1:
        return path.parts[0].lower() if path.parts[0].lower() in _LABELS else path.parts[0]
    # A "ball bearing" has no ball fault.
    words = set(re.findall("[a-z]+", re.sub("ball.?bearing", "", path.stem.lower()))) & _LABELS
    return words.pop() if len(words) == 1 else None


def _stated_cells(file: Path, request: Request, each: bool, progress: Progress) -> list[dict[str, object]]:
    """For the file's one row, or with `each` for each signal's."""
    with blaming(file), open_source(file, **request.format) as source:
        survey = Survey(source, request.time_unit)
        has_speed = find_speed(survey, request) is not None
        unnamed = not request.channels and len(survey.signals()) > 1
        signals = survey.signals() if unnamed else find_signals(survey, request.channels)
        rows = []
        for group in [[signal] for signal in signals] if each else [signals]:
            units = {find_scaling(survey, signal, request)[1] for signal in group}
            names = "|".join(_reference(survey, signal) for signal in group)
            rate = _sample_rate(survey, group[0], request, progress)
            cells: dict[str, object] = {
                "sample_rate": rate,
                "units": units.pop() if len(units) == 1 else None,
            }
            cells |= {"channel": names, "bearing": names} if each else {"channel": None if unnamed else names}
            seconds = group[0].frames / rate if rate and group[0].frames else None
            rows.append(cells if has_speed else cells | _speed(survey, seconds))
        return rows


def _sample_rate(survey: Survey, signal: Channel, request: Request, progress: Progress) -> float | None:
    doubts: list[str] = []
    rate = find_sample_rate(survey, [signal], request.sample_rate, doubts)
    for doubt in doubts:
        progress.note(f"Check `sample_rate`: {doubt}.")
    return rate


def _reference(survey: Survey, channel: Channel) -> str:
    """Its name, or its number where a manifest could not tell the name from another."""
    channels = survey.source.channels
    plain = "|" not in channel.name and [other.name for other in channels].count(channel.name) == 1
    return channel.name if plain else str(channels.index(channel) + 1)


def _speed(survey: Survey, seconds: float | None) -> dict[str, object]:
    """The file's only speed, if a variable's name or unit leaves no doubt that it is one."""
    source = survey.source
    speeds: list[dict[str, object]] = [
        {"tacho" if pulse_kind(survey, channel, seconds) else "rpm": _reference(survey, channel)}
        for channel in source.channels
        if survey.role(channel) == SPEED
    ]
    for name, value in source.constants.items():
        units = constant_units(survey, name) or ("rpm" if name.lower().endswith("rpm") else "")
        if (
            isinstance(value, float)
            and is_speed_unit(units)
            and (units.lower() == "rpm" or SPEED_NAME.fullmatch(word(name)))
        ):
            speeds.append({"rpm": value * rpm_per(units)})
    return speeds[0] if len(speeds) == 1 else {}
