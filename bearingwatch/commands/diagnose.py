"""`bearingwatch diagnose`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bearingwatch import options
from bearingwatch.common.errors import InputError

if TYPE_CHECKING:
    from bearingwatch.runtime.model.history import History


def diagnose(
    model: options.ModelArgument,
    recordings: Annotated[list[Path], typer.Argument(metavar="RECORDING...", help="Files or folders.")],
    channel: Annotated[
        str | None, typer.Option(metavar="NAME", help="A name, or a column from 1. Join several with |.")
    ] = None,
    sample_rate: options.FileRateOption = None,
    rpm: options.RpmOption = None,
    orders: options.OrdersOption = None,
    geometry: options.GeometryOption = None,
    units: options.UnitsOption = None,
    scale: options.ScaleOption = None,
    separate: Annotated[
        bool, typer.Option("--separate", help="The files are different bearings: restart the alarm for each.")
    ] = False,
    history: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Carry the alarm and trend from run to run in this file."),
    ] = None,
    csv: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write the verdicts as CSV.")] = None,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write an HTML report that explains them.")
    ] = None,
    jobs: options.JobsOption = 1,
    as_json: options.JsonOption = False,
) -> None:
    """Give a verdict for each window of each recording, with the alarm and the health trend."""
    import bearingwatch
    from bearingwatch.common.atomic import write_atomically
    from bearingwatch.console import ConsoleProgress
    from bearingwatch.diagnosis import output
    from bearingwatch.trainer.recordings.folders import expand_recordings
    from bearingwatch.trainer.recordings.request import number_or_name

    progress = ConsoleProgress()
    recordings = expand_recordings(recordings, progress)
    _require_distinct([model, *recordings], [path for path in (csv, report, history) if path])
    if separate and history:
        raise InputError("--history follows one bearing, so it does not go with --separate")
    loaded = bearingwatch.load_model(model).for_bearing(options.parse_orders(orders, geometry))
    followed = bearingwatch.History(loaded)
    if history and history.exists():
        _restore(followed, history)
    diagnoses = bearingwatch.diagnose_each(
        loaded,
        recordings,
        channel=channel,
        sample_rate=sample_rate,
        rpm=number_or_name(rpm),
        units=units,
        scale=scale,
        history=followed,
        separate=separate,
        jobs=jobs,
        progress=progress,
    )
    kept, failure, json_list = [], None, output.JsonList(sys.stdout.buffer)
    try:
        for diagnosis in diagnoses:
            json_list.add(diagnosis) if as_json else print(output.describe(diagnosis))
            if csv or report:
                kept.append(diagnosis)
    except bearingwatch.RecordingsError as error:
        failure = error
    json_list.close()
    if csv and kept:
        bearingwatch.write_csv(kept, csv)
    if report and kept:
        bearingwatch.write_diagnosis_report(kept, report, failure.failures if failure else ())
    if history:
        write_atomically(history, followed.save())
    if failure:
        raise failure


def _require_distinct(inputs: list[Path], outputs: list[Path]) -> None:
    taken = {path.resolve() for path in inputs}
    for path in outputs:
        if path.resolve() in taken:
            raise InputError(f"{path} is named twice; writing it would destroy it")
        taken.add(path.resolve())


def _restore(history: "History", path: Path) -> None:
    from bearingwatch.trainer.recordings.request import blaming

    with blaming(path):
        history.restore(path.read_bytes())


def register(app: typer.Typer) -> None:
    app.command()(diagnose)
