"""The ground station's commands."""

import sys
from pathlib import Path
from typing import Annotated, Unpack

import typer

import bearingwatch
from bearingwatch.cli import options
from bearingwatch.cli.console import ConsoleProgress, clear_bars, print_json
from bearingwatch.common.errors import InputError
from bearingwatch.common.options import pick
from bearingwatch.station.options import (
    CommissionOptions,
    DiagnoseOptions,
    PartOptions,
    RankingOptions,
    ResetOptions,
    StatusOptions,
    WithdrawOptions,
)

RecordingsArgument = Annotated[
    list[Path], typer.Argument(metavar="RECORDING...", help="Files, folders, manifests or boards' logs.")
]
HistoryOption = Annotated[Path, typer.Option(metavar="FILE", help="The machine's history.")]


@options.with_group
def diagnose(
    model: options.ModelArgument,
    recordings: RecordingsArgument,
    history: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Carry the baseline, alarm and trend from run to run in this file."
        ),
    ] = None,
    detail: Annotated[bool, typer.Option("--detail", help="After the summary, list each file.")] = False,
    as_json: options.JsonOption = False,
    **given: Unpack[DiagnoseOptions],
) -> None:
    """Say how each part stands: its condition, fault, onset, severity and outlook."""
    from bearingwatch.station.output import JsonList, describe

    run = bearingwatch.diagnose_each(model, recordings, history=history, progress=ConsoleProgress(), **given)
    details, failure, json_list = [], None, JsonList(sys.stdout.buffer)
    try:
        for diagnosis in run:
            if as_json:
                json_list.add(diagnosis)
            elif detail:
                details.append(describe(diagnosis))
    except bearingwatch.RecordingsError as error:
        failure = error
    json_list.close()
    if not as_json and run.diagnosed:
        print(run.summary(), *details, sep="\n\n")
    if failure:
        raise failure


@options.with_group
def commission(
    model: options.ModelArgument,
    recordings: RecordingsArgument,
    history: Annotated[Path, typer.Option(metavar="FILE", help="The history to start, or to add to.")],
    **given: Unpack[CommissionOptions],
) -> None:
    """Learn the baselines from recordings of the sound machine."""
    learned = bearingwatch.commission(model, recordings, history=history, progress=ConsoleProgress(), **given)
    clear_bars()
    if learned.saved:
        print(learned)
        print(f"Wrote {history}. Recordings learned from: {learned.recordings}.")
    if not learned.ok:
        raise InputError(learned.problem)


@options.with_group
def status(
    model: options.ModelArgument,
    history: HistoryOption,
    as_json: options.JsonOption = False,
    **given: Unpack[StatusOptions],
) -> None:
    """Say how each part stands, from the history alone."""
    summary = bearingwatch.status(model, history, progress=ConsoleProgress(), **given)
    print_json(summary.to_json()) if as_json else print(summary)


@options.with_group
def reset(
    model: options.ModelArgument,
    history: HistoryOption,
    **given: Unpack[ResetOptions],
) -> None:
    """Enter maintenance, which ends an alarm."""
    bearingwatch.reset(model, history, progress=ConsoleProgress(), **given)
    names = ", ".join(name for names in pick(PartOptions, given).values() for name in names)  # type: ignore[attr-defined]
    baseline = "Commission it again." if given.get("replaced") else "Any baseline is kept."
    print(f"Reset {names or 'every part'} in {history}. {baseline}")


@options.with_group
def withdraw(
    model: options.ModelArgument,
    history: HistoryOption,
    files: Annotated[
        list[Path] | None, typer.Argument(metavar="[FILE]...", help="Recordings, logs or folders of them.")
    ] = None,
    **given: Unpack[WithdrawOptions],
) -> None:
    """Stop a mistaken file or event from counting."""
    print(bearingwatch.withdraw(model, history, files or (), progress=ConsoleProgress(), **given))


@options.with_group
def fleet(
    model: options.ModelArgument,
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="It has a subfolder for each machine.")],
    as_json: options.JsonOption = False,
    dask: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on the Dask cluster with this scheduler.")
    ] = None,
    **given: Unpack[RankingOptions],
) -> None:
    """Watch many machines, a folder for each, and rank them by condition and severity."""
    from bearingwatch.common.parallel import on_dask
    from bearingwatch.station.diagnosis import abridged

    with on_dask(dask):
        ranked = bearingwatch.fleet(model, folder, progress=ConsoleProgress(), **given)
    print_json(ranked.entries()) if as_json else print(ranked)
    if ranked.failures:
        raise InputError("\n  ".join(["some recordings could not be diagnosed:", *abridged(ranked.failures)]))


def register(app: typer.Typer) -> None:
    for command in (commission, diagnose, status, reset, withdraw, fleet):
        app.command()(command)
