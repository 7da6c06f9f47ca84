"""Recordings in order of time. A history that follows them in another order ends in the wrong condition."""

import hashlib
import itertools
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Unpack

from bearingwatch.common.errors import BearingwatchError, InputError
from bearingwatch.common.options import pick, spelled_out
from bearingwatch.common.progress import SILENT, Progress
from bearingwatch.readers.folders import expand_recordings, is_excluded, is_manifest, listed, natural_key
from bearingwatch.readers.formats import is_board_log, open_source
from bearingwatch.readers.manifest import Row, read_manifest
from bearingwatch.readers.options import DateOrder, FormatOptions, ListingOptions
from bearingwatch.readers.request import blaming
from bearingwatch.readers.stamps import (
    DATE_ORDERS,
    Stamp,
    find_stamp,
    find_stamps,
    known_times,
    possible_orders,
    settle,
)
from bearingwatch.readers.survey import Survey

_AS_GIVEN = "list them in order of time with --as-given"
_FINGERPRINT_BYTES = 16
_GLANCE_BYTES = 1 << 14


@dataclass(frozen=True)
class Timed:
    path: Path
    time: datetime | None = None
    """Of its first sample. It has no zone; a time that was stated with one is in UTC."""
    rows: tuple[Row, ...] = ()
    """Its rows, if a manifest named it."""
    damage: str | None = None
    """Why it could not be opened, if that left it with no time among files that have one."""


@dataclass(eq=False)
class _Entry:
    path: Path
    folder: Path | None = None
    """The folder that it was found in. Otherwise its place among the others is the user's word."""
    rows: tuple[Row, ...] = ()
    format: FormatOptions = field(default_factory=FormatOptions)
    stamp: Stamp | None = None
    time: datetime | None = None
    damage: str | None = None

    def __post_init__(self) -> None:
        self.series = re.sub(r"[0-9]+", "*", str(self.path).casefold())
        """What the files of one numbered series have in common."""


@spelled_out
def order_recordings(
    paths: Iterable[str | os.PathLike[str]],
    *,
    separate: bool = False,
    strict: bool = False,
    progress: Progress = SILENT,
    **options: Unpack[ListingOptions],
) -> list[Timed]:
    """Files, folders' files and manifests' files, each once, by time where it is known, else by number.

    A time comes from the manifest's `time` column, the file's name or its contents. Files that have none and
    are not of one numbered series stay as they were listed. An order that is in doubt is refused.
    Boards' logs come last.

    `separate` recordings are of different bearings, so nothing is sorted or left out. `strict` also refuses a
    folder that only the alphabet orders.
    """
    dates = options.get("dates")
    if dates not in (None, *DATE_ORDERS):
        raise InputError(f"dates is {dates!r}; it must be one of {', '.join(DATE_ORDERS)}")
    entries = _gather(paths, options["exclude"], pick(FormatOptions, options), progress)
    sorting = not (options.get("as_given") or separate) and len(entries) > 1
    # A board's log is not opened here. Its readings have their own times.
    logs = sorted((entry for entry in entries if is_board_log(entry.path)), key=_place)
    recordings = [entry for entry in entries if not is_board_log(entry.path)]
    _find_times(recordings, dates, sorting and len(recordings) > 1)
    # A damaged file is reported with the results. Its want of a time must not put the others in doubt.
    timed = any(entry.time for entry in entries)
    damaged = [entry for entry in entries if timed and entry.damage and not entry.time]
    if sorting:
        for folder, found in itertools.groupby(recordings, lambda entry: entry.folder):
            if folder:
                _check_folder(folder, [entry for entry in found if not entry.damage], strict, progress)
        entries = _sorted([entry for entry in recordings if entry not in damaged], progress) + damaged + logs
    if not separate:
        entries = _without_repeats(entries, progress)
    return [
        Timed(entry.path, entry.time, entry.rows, entry.damage if entry in damaged else None)
        for entry in entries
    ]


def fingerprint(path: str | os.PathLike[str]) -> bytes:
    """Sixteen bytes by which a file is known again, under any name."""
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()[:_FINGERPRINT_BYTES]


def _gather(
    paths: Iterable[str | os.PathLike[str]], exclude: Sequence[str], format: FormatOptions, progress: Progress
) -> list[_Entry]:
    entries, given = [], [Path(path) for path in paths]
    for path in given:
        if path.is_dir():
            entries += [
                _Entry(file, path)
                for file in expand_recordings([path], progress, exclude, "raw_type" in format)
            ]
        elif not is_manifest(path):
            entries += [] if is_excluded(path, exclude) else [_Entry(path)]
        elif not is_excluded(path, exclude):
            by_file = defaultdict(list)
            for row in read_manifest(path, labelled=False):
                by_file[row.path].append(row)
            entries += [
                _Entry(file, rows=tuple(rows))
                for file, rows in by_file.items()
                if not is_excluded(file, exclude)
            ]
    if given and not entries:
        raise InputError(f"--exclude {' '.join(exclude)} leaves no recording")
    for entry in entries:
        entry.format = entry.rows[0].request.format | format if entry.rows else format
    return entries


def _find_times(entries: list[_Entry], dates: DateOrder | None, needed: bool) -> None:
    for entry, stamp in zip(entries, _named_stamps([entry.path for entry in entries], dates), strict=True):
        entry.stamp = _listed_stamp(entry, needed) or stamp
    silent: set[str] = set()
    for entry in entries:
        if entry.series in silent or (entry.stamp and (entry.stamp.has_clock or entry.rows)):
            continue
        try:
            with blaming(entry.path), open_source(entry.path, **entry.format) as source:
                stated = Survey(source).start()
        except BearingwatchError as error:
            entry.damage = str(error)
            continue
        entry.stamp = stated or entry.stamp
        if not stated:
            # One logger wrote the series, so its other files need not be opened.
            silent.add(entry.series)
    stamped = [entry for entry in entries if entry.stamp]
    stamps = [entry.stamp for entry in stamped if entry.stamp]
    times = settle(stamps, dates) if needed else known_times(stamps, dates)
    for entry, time in zip(stamped, times, strict=True):
        entry.time = time


def _listed_stamp(entry: _Entry, needed: bool) -> Stamp | None:
    for row in entry.rows:
        if text := row.cells.get("time"):
            if not (stamp := find_stamp(text)) and needed:
                raise InputError(
                    f"{row.source}: the time {text!r} is not a date; write it as 2024-03-01 14:30:00, "
                    "or keep the rows' order with --as-given"
                )
            return stamp
    return None


def _named_stamps(paths: Sequence[Path], dates: DateOrder | None) -> list[Stamp | None]:
    """From each name, or from the folders above it where they tell the files apart, as `2024/03/01/` does."""
    stamps = find_stamps([path.name for path in paths])
    if not any(stamps) and len({path.parent for path in paths}) > 1:
        above = find_stamps(["/".join(path.parts[-4:]) for path in paths])
        stamps = above if len({stamp.text for stamp in above if stamp}) > 1 else stamps
    faint = [stamp for stamp in stamps if stamp and stamp.is_faint]
    if faint and not (len(faint) == len(stamps) and (dates or _are_dates(faint))):
        return [None if stamp and stamp.is_faint else stamp for stamp in stamps]
    return stamps


def _are_dates(faint: Sequence[Stamp]) -> bool:
    """`01-02-03` may be three counters. That matters only if reading it as a date would change the order."""
    by_number = sorted(faint, key=lambda stamp: natural_key(stamp.text))
    readings = ([stamp.readings[order] for stamp in by_number] for order in possible_orders(faint))
    return any(times != sorted(times) for times in readings)


def _check_folder(folder: Path, entries: list[_Entry], strict: bool, progress: Progress) -> None:
    series = defaultdict(list)
    for entry in entries:
        series[entry.series].append(entry)
    if len(series) <= 1:
        return
    others = f"leave some out with --exclude, {_AS_GIVEN}, or use --separate if they are different bearings"
    if pair := _side_by_side(series.values()):
        pattern = re.sub(r"[0-9]+", "*", pair[1].path.name)
        raise InputError(
            f"{folder}: {pair[0].path.name} and {pair[1].path.name} belong to two series that run side by "
            f"side; leave one out, as with --exclude '{pattern}', or use --separate"
        )
    untimed = [entry for entry in entries if entry.time is None]
    if 0 < 2 * len(untimed) <= len(entries):
        raise InputError(
            f"{folder}: the time of {untimed[0].path.name} is not known, so it has no place among "
            f"the files whose time is; {others}"
        )
    if untimed:
        doubt = f"neither times nor numbers give the order of {listed(entry.path.name for entry in entries)}"
        if strict:
            raise InputError(f"{folder}: {doubt}; {others}")
        for entry in entries:
            entry.time = None
        progress.note(f"In {folder}, {doubt}, so they are taken in order of name.")


def _side_by_side(all_series: Iterable[list[_Entry]]) -> tuple[_Entry, _Entry] | None:
    """Two files of one folder with the same time or number, each of a series, as `acc_1` and `temp_1` are."""
    seen: dict[object, _Entry] = {}
    for series in sorted(all_series, key=len, reverse=True):
        for entry in series:
            place = entry.path.parent, entry.time or tuple(map(int, re.findall("[0-9]+", entry.path.stem)))
            if place in seen and seen[place].series != entry.series:
                return seen[place], entry
            if len(series) > 1:
                seen[place] = entry
    return None


def _sorted(entries: list[_Entry], progress: Progress) -> list[_Entry]:
    """Neighbours are sorted among themselves, so a file of no known time keeps its place between them."""
    ordered: list[_Entry] = []
    # A manifest's rows are in the order that someone wrote them in.
    for (is_timed, series), run in itertools.groupby(
        entries, lambda entry: (entry.time is not None, None if entry.time or entry.rows else entry.series)
    ):
        neighbours = list(run)
        ordered += sorted(neighbours, key=_place) if is_timed or series else neighbours
    for before, after in itertools.pairwise(ordered):
        if _by_alphabet_alone(before, after):
            raise InputError(
                f"{before.path} is listed before {after.path}, as a shell does, though its number is higher, "
                f"so the order is in doubt; {_AS_GIVEN}"
            )
    timed = [entry for entry in ordered if entry.time]
    for before, after in itertools.pairwise(timed):
        if _place(after)[0] < _place(before)[0]:
            untimed = next(entry for entry in ordered if entry.time is None)
            raise InputError(
                f"{after.path} is older than {before.path}, and the time of {untimed.path} is not known, "
                f"so the order is in doubt; {_AS_GIVEN}"
            )
    if any(old is not new and not old.folder for old, new in zip(entries, ordered, strict=True)):
        progress.note(
            f"The recordings are taken in order of {'time' if timed else 'number'}, from "
            f"{ordered[0].path} to {ordered[-1].path}. --as-given keeps them as they were listed."
        )
    return ordered


def _by_alphabet_alone(before: _Entry, after: _Entry) -> bool:
    """As `run10_noisy` comes before `run9`. The names differ in more than numbers, so were not sorted."""
    if any(entry.time or entry.rows or entry.folder for entry in (before, after)):
        return False
    names = [str(entry.path).casefold() for entry in (before, after)]
    numbers = [natural_key(name)[0] for name in names]
    parts = next((pair for pair in zip(*numbers, strict=False) if pair[0] != pair[1]), None)
    return names[0] < names[1] and parts is not None and isinstance(parts[0], int) and numbers[0] > numbers[1]


def _place(entry: _Entry) -> tuple[datetime, object]:
    return entry.time or datetime.min, natural_key(str(entry.path))


def _is_next_in_series(entry: _Entry, other: _Entry) -> bool:
    """A stuck logger or a dead sensor gives the same file again and again, and each must be seen."""
    patterns = {re.sub(r"[0-9]+", "*", one.path.name) for one in (entry, other)}
    return entry.time != other.time or (len(patterns) == 1 and entry.path.name != other.path.name)


def _without_repeats(entries: list[_Entry], progress: Progress) -> list[_Entry]:
    """Only files that are alike at a glance are read whole."""
    alike: dict[object, list[_Entry]] = defaultdict(list)
    for entry in entries if len(entries) > 1 else ():
        with suppress(OSError):
            if entry.path.is_file():
                with entry.path.open("rb") as file:
                    glance = hashlib.sha256(file.read(_GLANCE_BYTES)).digest()
                alike[entry.path.stat().st_size, glance].append(entry)
    repeats: dict[_Entry, str] = {}
    for group in alike.values():
        first: dict[bytes, _Entry] = {}
        for entry in group if len(group) > 1 else ():
            original = first.setdefault(fingerprint(entry.path), entry)
            if original is not entry and not _is_next_in_series(entry, original):
                why = "listed again" if original.path == entry.path else f"the same as {original.path}"
                repeats[entry] = f"{entry.path} ({why})"
    if repeats:
        progress.note(f"A recording counts once, so these are left out: {listed(repeats.values())}.")
    return [entry for entry in entries if entry not in repeats]
