"""Both papers' tables and plots, from a folder of CWRU recordings."""

from collections.abc import Sequence
from pathlib import Path
from typing import Unpack

import numpy as np

from bearingwatch.common.limits import require_range
from bearingwatch.common.options import spelled_out
from bearingwatch.common.output_folder import OutputFolder
from bearingwatch.common.outputs import FilePath
from bearingwatch.common.parallel import require_jobs
from bearingwatch.common.progress import SILENT, Progress
from bearingwatch.papers.first import first_paper
from bearingwatch.papers.mixing import CHANNELS, sixteen_classes
from bearingwatch.papers.options import ReproduceOptions
from bearingwatch.papers.second import second_paper
from bearingwatch.papers.trials import Bench
from bearingwatch.readers.loading import load_recordings
from bearingwatch.readers.manifest import write_manifest
from bearingwatch.report.convergence import plot_convergence
from bearingwatch.runtime.recording import Recording

PAGE = "papers.md"
MIXED_MANIFEST = "manifest.csv"


@spelled_out
def reproduce(
    cwru: FilePath, output: FilePath, *, progress: Progress = SILENT, **options: Unpack[ReproduceOptions]
) -> Path:
    """Repeats both papers' experiments on the CWRU recordings, and returns the path of a page of tables.

    Args:
        cwru: A folder with drive_end.csv and both_ends.csv, as `dataset` writes them.
        output: The folder for the page and its plots. Only an earlier run's files are replaced.

    Example:
        `print(bearingwatch.reproduce("cwru", "papers", seeds=2).read_text())`
    """
    seeds, held_out_seeds, jobs = options["seeds"], options["held_out_seeds"], options["jobs"]
    require_jobs(jobs)
    for count in (seeds, held_out_seeds):
        require_range("the number of seeds", count, 1, 1000)
    drive_end = load_recordings(Path(cwru) / "drive_end.csv", progress=progress)
    mixed = sixteen_classes(Path(cwru), progress)
    benches = Bench(seeds, jobs, progress), Bench(min(held_out_seeds, seeds), jobs, progress)
    destination = OutputFolder(Path(output), ".reproduced", progress)
    destination.require_free([PAGE, "first-paper.png", "second-paper.png"])
    with destination.replacing() as folder:
        chapters = {"first": first_paper(drive_end, *benches), "second": second_paper(mixed, *benches)}
        sections = [
            "# The papers on CWRU",
            "Figures are a mean ± standard deviation. Times are processor time.",
        ]
        for name, chapter in chapters.items():
            plot_convergence(chapter.convergence, folder / f"{name}-paper.png")
            sections += [*chapter.sections, f"![Convergence with the first seed]({name}-paper.png)"]
        (folder / PAGE).write_text("\n\n".join(sections) + "\n", encoding="utf-8")
    return Path(output) / PAGE


def mix(cwru: FilePath, output: FilePath, *, progress: Progress = SILENT) -> Path:
    """Writes the second paper's sixteen classes as three-channel recordings, and returns their manifest.

    Args:
        cwru: A folder with both_ends.csv, as `dataset` writes it.
        output: The folder for the recordings. Only an earlier run's files are replaced.
        progress: Where progress and notes go.

    Example:
        `bearingwatch.train(bearingwatch.mix("cwru", "mixed"), recipe="gra-aga")`
    """
    destination = OutputFolder(Path(output), ".mixed", progress)
    destination.require_free([MIXED_MANIFEST])
    recordings = sixteen_classes(Path(cwru), progress)
    with destination.replacing() as folder:
        _save(recordings, folder)
    return Path(output) / MIXED_MANIFEST


def _save(recordings: Sequence[Recording], folder: Path) -> None:
    rows = []
    for number, recording in enumerate(recordings, start=1):
        name = f"{number:03d}.npz"
        np.savez(folder / name, allow_pickle=False, **dict(zip(CHANNELS, recording.samples.T, strict=True)))
        rows.append(
            {"path": name, "channel": "|".join(CHANNELS), "sample_rate": recording.sample_rate}
            | {"label": recording.label, "bearing": recording.bearing}
            | {column: recording.cells[column] for column in ("size", "load")}
        )
    write_manifest(folder / MIXED_MANIFEST, rows)
