"""The public functions that watch machines from their recordings and logs."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Unpack

from bearingwatch.codegen.history_engine import History
from bearingwatch.common.options import pick, spelled_out
from bearingwatch.common.outputs import FilePath, require_distinct, require_replaceable
from bearingwatch.common.progress import SILENT, Progress
from bearingwatch.readers.exports import CSV, PARQUET
from bearingwatch.readers.folders import listed
from bearingwatch.readers.options import OrderOptions, ReadOptions
from bearingwatch.runtime.model.model import Model
from bearingwatch.station import maintenance
from bearingwatch.station.answer import answer, summary_of
from bearingwatch.station.commissioning import Commissioning
from bearingwatch.station.desk import ledger_path, open_desk
from bearingwatch.station.diagnosis import Diagnosis, RecordingsError
from bearingwatch.station.fleet import Folders, watch_fleet
from bearingwatch.station.frames import data_frame
from bearingwatch.station.options import (
    AlarmOptions,
    CommissionOptions,
    DiagnoseOptions,
    RankingOptions,
    ResetOptions,
    StatusOptions,
    WithdrawOptions,
)
from bearingwatch.station.output import csv_sink, parquet_sink
from bearingwatch.station.ranking import Fleet
from bearingwatch.station.report.machine import REPORT, write_report
from bearingwatch.station.run import Run
from bearingwatch.station.sources import Recordings, Sequencing, load_for
from bearingwatch.station.summary import Summary
from bearingwatch.station.task import Export, Task, require_limit
from bearingwatch.station.teaching import learn

_EXPORTS = {"csv": (CSV, csv_sink), "parquet": (PARQUET, parquet_sink)}


class Diagnoses(list[Diagnosis]):
    """A list with a `Diagnosis` for each recording, in order of time."""

    summary: Summary

    def __repr__(self) -> str:
        return f"<Diagnoses of {len(self)} recordings>"

    def to_pandas(self) -> Any:
        """A row for each window and bearing, with the columns of `write_csv`."""
        return data_frame(row for diagnosis in self for row in diagnosis.rows())


@spelled_out
def diagnose(
    model: Model | FilePath,
    recordings: Recordings,
    *,
    history: History | FilePath | None = None,
    progress: Progress = SILENT,
    **options: Unpack[DiagnoseOptions],
) -> Diagnoses:
    """Diagnoses one machine's recordings in order of time, and follows its condition through them.

    Args:
        model: A model, or its file.
        recordings: Files, folders, manifests or boards' logs.
        history: A `History`, or the file that carries one from run to run.

    Returns:
        A `Diagnosis` for each recording, in a list that also has a `summary`.

    Raises:
        RecordingsError: After all the other files have been diagnosed, if some could not be read.

    Example:
        >>> print(diagnose("build/model.json", "recordings", rpm=2000, history="pump.history").summary)
    """
    run = diagnose_each(model, recordings, history=history, progress=progress, **options)
    diagnoses = Diagnoses()
    try:
        diagnoses.extend(run)
    except RecordingsError as error:
        error.diagnoses = diagnoses
        raise
    finally:
        if diagnoses:
            diagnoses.summary = run.summary()
    return diagnoses


@spelled_out
def diagnose_each(
    model: Model | FilePath,
    recordings: Recordings,
    *,
    history: History | FilePath | None = None,
    progress: Progress = SILENT,
    **options: Unpack[DiagnoseOptions],
) -> Run:
    """As `diagnose`, but an iterator that keeps no diagnosis, so memory stays flat. It has a `summary()`."""
    return Run(
        load_for(model, options.get("orders")), _task(recordings, options, history, options["jobs"]), progress
    )


@spelled_out
def commission(
    model: Model | FilePath,
    recordings: Recordings,
    *,
    history: History | FilePath | None = None,
    progress: Progress = SILENT,
    **options: Unpack[CommissionOptions],
) -> Commissioning:
    """Learns the baselines from recordings of the sound machine. Check `ok` on the result.

    Args:
        history: The `History`, or its file, to learn into. It keeps what it has learned before.

    If some parts lack a baseline, only those learn. The other arguments are those of `diagnose`.

    Example:
        >>> commission("build/model.json", "recordings", rpm=2000, first="1d", history="pump.history").ok
        True
    """
    return learn(
        load_for(model, options.get("orders")),
        _task(recordings, options, history, options["jobs"]),
        options,
        progress,
    )


@spelled_out
def status(
    model: Model | FilePath,
    history: FilePath,
    *,
    progress: Progress = SILENT,
    **options: Unpack[StatusOptions],
) -> Summary:
    """How each part stands, from a history file and its ledger alone. Neither is changed.

    Example:
        >>> status("build/model.json", "pump.history", report="pump.html").condition
        <Condition.NORMAL: 1>
    """
    report, limit = options.get("report"), options.get("limit")
    require_limit(limit)
    if report:
        require_distinct([history, ledger_path(Path(history))], [report])
        require_replaceable(report, REPORT)
    with open_desk(load_for(model, options.get("orders")), history, progress, must_exist=True) as desk:
        summary = answer(desk, limit)
    if report:
        write_report(summary, Path(report))
    return summary


@spelled_out
def reset(
    model: Model | FilePath,
    history: FilePath,
    *,
    progress: Progress = SILENT,
    **options: Unpack[ResetOptions],
) -> History:
    """Enters maintenance in a history file. That ends the alarms and the evidence of some parts, or of all.

    With `replaced` the baseline goes too, and the new part must be commissioned.
    """
    with open_desk(load_for(model, options.get("orders")), history, progress, must_exist=True) as desk:
        event = maintenance.maintain(desk, options)
        desk.save()
        when = "" if event.time is None else f" at {desk.ledger.clock.shown(event.time)}"
        progress.note(
            f"This is event {event.number}: {event.text}{when}. Only later readings can raise it again."
        )
        return desk.replay.history


@spelled_out
def withdraw(
    model: Model | FilePath,
    history: FilePath,
    files: Recordings = (),
    *,
    progress: Progress = SILENT,
    **options: Unpack[WithdrawOptions],
) -> Summary:
    """Stops recordings, logs or events from counting, and gives the answer without them.

    Args:
        files: Files that the history has counted, or folders of them. They need not exist any more.
    """
    event, undo = options["event"], options["undo"]
    paths = [files] if isinstance(files, str | os.PathLike) else list(files)
    with open_desk(load_for(model, options.get("orders")), history, progress, must_exist=True) as desk:
        names = maintenance.withdraw(desk, paths, [event] if isinstance(event, int) else event, undo)
        summary = answer(desk)
        desk.save()
    progress.note(f"{'Counted again' if undo else 'Withdrawn'}: {listed(names)}.")
    return summary


def write_diagnosis_report(
    diagnoses: Iterable[Diagnosis], path: FilePath, failures: Sequence[Exception] = ()
) -> None:
    """Writes one HTML file that needs no network. It reads the windows that it plots from the recordings.

    `diagnose(..., report=path)` and `status` also know a history file's baseline recordings and earlier runs.
    """
    require_replaceable(path, REPORT)
    write_report(summary_of(diagnoses), Path(path), [*map(str, failures)])


@spelled_out
def fleet(
    model: Model | FilePath,
    folder: FilePath,
    *,
    progress: Progress = SILENT,
    **options: Unpack[RankingOptions],
) -> Fleet:
    """Watches many machines, each in a subfolder of `folder`, and ranks them by condition and severity.

    The work goes through joblib, so it can run on Dask. A file that cannot be read, even one that crashes its
    reader, costs only itself: see `failures` on the result.
    """
    # Here `csv` is the ranking, which the task would take for a table of windows.
    ranking = options.pop("csv", None)
    folders = Folders(
        options.get("histories"), options.get("output"), {".parquet": _EXPORTS["parquet"]}, ranking
    )
    watched, task = load_for(model, options.get("orders")), _task(folder, options, history=None, jobs=1)
    machines, first = options.get("machines"), options.get("first")
    return watch_fleet(watched, Path(folder), task, machines, first, folders, options["jobs"], progress)


def _task(
    recordings: Recordings, options: Mapping[str, Any], history: History | FilePath | None, jobs: int
) -> Task:
    return Task(
        recordings,
        pick(ReadOptions, options),
        Sequencing(pick(OrderOptions, options), options.get("interval"), options.get("separate", False)),
        pick(AlarmOptions, options),
        regime=options.get("regime"),
        history=history,
        exports=[Export(Path(options[name]), *how) for name, how in _EXPORTS.items() if options.get(name)],
        report=Path(options["report"]) if options.get("report") else None,
        limit=options.get("limit"),
        jobs=jobs,
    )
