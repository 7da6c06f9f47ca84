"""Every feature through every interface, with settings that nothing was tuned for."""

import tempfile
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np

import bearingwatch
from bearingwatch.codegen.measuring import run_monitor
from bearingwatch.codegen.workloads import (
    RPM,
    SAMPLE_RATE,
    W1,
    default_stage,
    model_around,
    vibration,
    welch_peaks,
)
from bearingwatch.runtime.model.model import Model
from bearingwatch.trainer.recordings.manifest import write_manifest
from bearingwatch.trainer.scoring.text import markdown
from benchmarks.timing import command_line, fastest

_SHORT, _LONG = 10, 3600


def models() -> dict[str, Model]:
    return {
        "`peaks`, W1": model_around(W1),
        "`peaks`, nfft 64, 3/4 overlap": model_around(welch_peaks(2048, "hann", 61, 45, 64)),
        "`peaks`, nfft 4096, no overlap": model_around(welch_peaks(32768, "blackman", 4096, 0, 4096)),
        "`spectrum`": model_around(default_stage("spectrum")),
        "`spectrum`, 3 channels": model_around(default_stage("spectrum"), channels=3),
        "`statistics`, 3 channels": model_around(default_stage("statistics"), channels=3),
        "`envelope`": model_around(default_stage("envelope")),
    }


def _board_row(name: str, model: Model) -> list[object]:
    ways = (model.window, False), (64, False), (64, True), (1, False)
    runs, samples = [run_monitor(model, *way) for way in ways], model.window * model.channels
    costs = (f"{run.cost.low / samples:.0f}-{run.cost.high / samples:.0f}" for run in runs)
    return [
        name,
        f"{runs[0].cost.instructions / samples:.0f}",
        *costs,
        f"{runs[0].flash:,}",
        f"{runs[0].ram:,}",
    ]


def _host_row(name: str, model: Model, folder: Path) -> list[object]:
    bearingwatch.save_model(model, folder / "model.json")
    piece = vibration(int(_SHORT * SAMPLE_RATE), model.channels)
    channel = "|".join(str(number + 1) for number in range(model.channels))
    options = "--channel", channel, "--sample-rate", SAMPLE_RATE, "--rpm", RPM, "--json"
    path, seconds = folder / "recording.npy", []
    for length in (_SHORT, _LONG):
        np.save(path, np.tile(piece, (length // _SHORT, 1)))
        seconds += [
            fastest(
                lambda: bearingwatch.diagnose(model, path, channel=channel, sample_rate=SAMPLE_RATE, rpm=RPM),
                3,
            ),
            fastest(lambda: command_line("diagnose", folder / "model.json", path, *options), 2),
        ]
    return [name, *(f"{value:.3f}" for value in seconds)]


def _manifest_rows(folder: Path) -> Iterator[list[object]]:
    yield ["Seconds, for recordings of 1 s", "`train`", "`evaluate`", "`generate`", "`verify --data`"]
    random, model, library = np.random.default_rng(0), folder / "trained.json", folder / "library"
    for count in (20, 2000):
        rows = []
        for number in range(count):
            path, label = folder / f"{number}.npy", ("healthy", "outer")[number % 2]
            np.save(path, random.normal(0, 1 + number % 2, int(SAMPLE_RATE)).astype(np.float32))
            rows.append({"path": path, "label": label, "sample_rate": SAMPLE_RATE})
        manifest = folder / "manifest.csv"
        write_manifest(manifest, rows)
        commands = (
            ("train", manifest, "-o", model),
            ("evaluate", model, manifest),
            ("generate", model, "-o", library),
            ("verify", library, "--data", manifest),
        )
        yield [f"{count} rows", *(f"{fastest(partial(command_line, *c), 1):.1f}" for c in commands)]


def run() -> str:
    board = [
        "Modelled cycles a sample",
        "(Instructions)",
        "Whole window",
        "64 frames",
        "64 frames, int16",
        "1 frame",
        "Flash B",
        "RAM B",
    ]
    host = ["Seconds to diagnose", "10 s, Python", "10 s, command", "1 h, Python", "1 h, command"]
    with tempfile.TemporaryDirectory() as scratch:
        tables: list[list[Sequence[object]]] = [
            [board, *(_board_row(*case) for case in models().items())],
            [host, *(_host_row(*case, Path(scratch)) for case in models().items())],
            list(_manifest_rows(Path(scratch))),
        ]
    return "\n\n".join(map(markdown, tables))
