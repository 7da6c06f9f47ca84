"""A first manifest, from a folder that has a subfolder for each label."""

import os
from collections import Counter
from pathlib import Path

import msgspec

from bearingwatch.common.errors import InputError
from bearingwatch.common.progress import SILENT, Progress
from bearingwatch.runtime.orders import Orders
from bearingwatch.trainer.recordings.folders import expand_recordings
from bearingwatch.trainer.recordings.formats import open_source
from bearingwatch.trainer.recordings.manifest import ORDER_COLUMNS, STANDARD_LABELS, write_manifest
from bearingwatch.trainer.recordings.request import Request, blaming, split_names
from bearingwatch.trainer.recordings.selection import find_sample_rate, find_signals, find_speed, find_units
from bearingwatch.trainer.recordings.source import Channel
from bearingwatch.trainer.recordings.survey import SPEED, Survey

_COLUMNS = ("path", "label", "channel", "sample_rate", "units", "scale", "rpm", "bearing", *ORDER_COLUMNS)
_ADVICE = {
    "channel": "the file has several signals, which `bearingwatch inspect` lists",
    "sample_rate": "the file states none",
    "rpm": "with fault orders, it lets a model diagnose bearings that it has never seen",
    "bearing": "without it, held-out scores may share a bearing with the training data",
}


def init(
    folder: str | os.PathLike[str],
    output: str | os.PathLike[str] | None = None,
    *,
    channel: str | None = None,
    sample_rate: float | None = None,
    units: str | None = None,
    scale: float | None = None,
    rpm: float | str | None = None,
    orders: Orders | None = None,
    progress: Progress = SILENT,
) -> Path:
    """Write a row for each recording in `folder/LABEL/`, with what its file states. Nothing is overwritten.

    `channel` to `orders` fill those columns in every row, and are checked against each file.
    """
    root = Path(folder)
    manifest = root / "manifest.csv" if output is None else Path(output)
    request = Request(split_names(channel), sample_rate, units, scale, rpm)
    given: dict[str, object] = dict.fromkeys(_COLUMNS)
    given |= {"channel": channel, "sample_rate": sample_rate, "units": units, "scale": scale, "rpm": rpm}
    given |= msgspec.structs.asdict(orders) if orders else {}
    if not root.is_dir():
        raise InputError(f"{root}: there is no such folder")
    if manifest.exists():
        raise InputError(f"{manifest} exists already; remove it, or name another file with --output")
    files = expand_recordings([root], progress)
    labelled = [file for file in files if file.parent != root]
    if not labelled:
        raise InputError(
            f"{root}: put the recordings in a subfolder for each label, such as healthy and outer"
        )
    if len(labelled) < len(files):
        progress.note(f"Left out {len(files) - len(labelled)} recordings that are in no label's subfolder.")
    rows = []
    for done, file in enumerate(labelled, 1):
        label = file.relative_to(root).parts[0]
        row = {"path": file, "label": label.lower() if label.lower() in STANDARD_LABELS else label}
        rows.append(given | row | _stated_cells(file, request, progress))
        progress.step("Reading recordings", done, len(labelled))
    write_manifest(manifest, rows)
    counts = Counter(row["label"] for row in rows)
    progress.note(f"Recordings: {', '.join(f'{count} {label}' for label, count in counts.items())}.")
    for column, advice in _ADVICE.items():
        if empty := sum(row[column] is None for row in rows):
            progress.note(f"Fill in `{column}` on {empty} of {len(rows)} rows: {advice}.")
    return manifest


def _stated_cells(file: Path, request: Request, progress: Progress) -> dict[str, object]:
    """A file that cannot be read keeps its row, so that it is not left out of training unnoticed."""
    try:
        with blaming(file), open_source(file) as source:
            survey = Survey(source)
            ambiguous = not request.channels and len(survey.signals()) > 1
            signals = survey.signals() if ambiguous else find_signals(survey, request.channels)
            find_speed(survey, request.rpm)
            units = {find_units(survey.units(signal), request) for signal in signals}
            return {
                "channel": None if ambiguous else "|".join(_reference(survey, signal) for signal in signals),
                "sample_rate": find_sample_rate(survey, signals[:1], request.sample_rate),
                "units": units.pop() if len(units) == 1 else None,
                "rpm": _speed(survey) if request.rpm is None else request.rpm,
            }
    except InputError as error:
        progress.note(f"Correct or remove the row of {error}")
        return {}


def _reference(survey: Survey, channel: Channel) -> str:
    """Its name, or its number where a manifest could not tell the name from another."""
    channels = survey.source.channels
    plain = "|" not in channel.name and [other.name for other in channels].count(channel.name) == 1
    return channel.name if plain else str(channels.index(channel) + 1)


def _speed(survey: Survey) -> str | float | None:
    source = survey.source
    speeds: list[str | float] = [channel.name for channel in source.channels if survey.role(channel) == SPEED]
    speeds += [
        value
        for name, value in source.constants.items()
        if isinstance(value, float) and name.lower().rstrip(")").endswith("rpm")
    ]
    return speeds[0] if len(speeds) == 1 else None
