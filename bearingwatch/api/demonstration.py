"""The whole way of working on a simulated machine: describe, build, commission, watch."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

from bearingwatch.api.building import Build, build
from bearingwatch.api.watching import commission, diagnose
from bearingwatch.common.options import spelled_out
from bearingwatch.common.output_folder import OutputFolder
from bearingwatch.common.outputs import FilePath
from bearingwatch.common.progress import SILENT, Progress
from bearingwatch.report.build import footprint
from bearingwatch.runtime.judge import Condition
from bearingwatch.station.actions import listed
from bearingwatch.station.desk import ledger_path
from bearingwatch.station.summary import Summary
from bearingwatch.trainer.options import SeedOptions
from bearingwatch.trainer.simulation import simulate

_MACHINE = """\
# A fan on two bearings, each with its own sensor.
name = "simulated fan"
units = "g"
sample_rate = 12000
rpm = [1350, 1420]

[[shafts]]
name = "rotor"

[[bearings]]
name = "drive end"
channel = "drive"
part = "6205"

[[bearings]]
name = "fan end"
channel = "fan"
part = "6203"
"""
_FOLDER, _MACHINE_FILE, _HISTORY_FILE, _REPORT_FILE = "watch", "machine.toml", "history.bin", "report.html"
_SNAPSHOTS = 80
_FAULTS = ("outer", "unbalance")
_COMMISSIONED_ON = "1d"


@dataclass(frozen=True, kw_only=True)
class Demo(Build):
    """What `demo` returns: the build, and what commissioning and watching then found."""

    findings: str

    def summary(self) -> str:
        """The story, and then the figures in brief. `training` and `evidence` have summaries of their own."""
        return f"{self.findings}\n\n" + "\n".join(self._figures())

    def _figures(self) -> Iterator[str]:
        if self.evidence.ok:
            targets = listed(list(self.evidence.targets))
            yield f"The monitor's C is in {self.generated.folder}. It equals Python bit for bit on {targets}."
        else:
            yield self.evidence.summary()
        if measured := footprint(self.evidence):
            target, sizes = measured
            yield f"On {target} it takes {sizes.flash_bytes:,} bytes of flash and {sizes.ram_bytes:,} of RAM."
        if scores := self.training.held_out:
            accuracy = f"{scores.balanced_accuracy:.2f}"
            yield f"Its network's balanced accuracy is {accuracy} on simulated {scores.split}."
        yield f"The scores and the verification are in {self.report}"


@spelled_out
def demo(output: FilePath = "demo", *, progress: Progress = SILENT, **options: Unpack[SeedOptions]) -> Demo:
    """Builds a monitor in `output` for a simulated fan, commissions it, and watches it fail.

    Its rotor goes out of balance, and one bearing's outer race is damaged.
    The snapshots go in `output`/recordings, and the machine file, history and report in `output`/watch.
    """
    folder = Path(output) / _FOLDER
    watch = OutputFolder(folder, ".watched", progress)
    watch.require_free([_MACHINE_FILE, _HISTORY_FILE, ledger_path(Path(_HISTORY_FILE)).name, _REPORT_FILE])
    with watch.replacing() as scratch:
        machine, history, quiet = scratch / _MACHINE_FILE, scratch / _HISTORY_FILE, _NotesOnly(progress)
        machine.write_text(_MACHINE, encoding="utf-8")
        progress.note(
            "Building a monitor from the fan's description: training, generating C and verifying it."
        )
        built = build(None, output, machine=machine, seed=options["seed"], progress=quiet)
        progress.note("Simulating the fan's life, and watching it.")
        manifest = simulate(
            Path(output) / "recordings",
            machine=machine,
            grow=_FAULTS,
            bearings=_SNAPSHOTS,
            seed=options["seed"],
            progress=quiet,
        )
        model = built.generated.model
        commission(model, manifest, history=history, first=_COMMISSIONED_ON)
        watched = diagnose(model, manifest, history=history, report=scratch / _REPORT_FILE)
    findings = "\n".join([*_story(watched.summary), f"The evidence is in {folder / _REPORT_FILE}"])
    return Demo(built.training, built.generated, built.evidence, findings=findings)


class _NotesOnly(Progress):
    """The many steps of training would bury the story."""

    def __init__(self, shown: Progress) -> None:
        self._shown = shown

    def note(self, message: str) -> None:
        self._shown.note(message)


def _story(summary: Summary) -> Iterator[str]:
    timeline, blamed = summary.timeline, [part for part in summary.parts if part.is_blamed]
    yield (
        f"A simulated fan ran for {timeline.hours[-1]:.0f} hours. "
        "Its rotor went out of balance, and one bearing began to fail.\n"
        "The recordings are synthetic, and say nothing about real machines.\n"
    )
    happenings = [
        (timeline.hours[timeline.learning.any(axis=1)][-1], "the monitor has learned the sound fan")
    ]
    for part in blamed:
        statuses = timeline.statuses[:, part.index]
        for condition in Condition.CAUTION, Condition.ALARM:
            if (rows := (statuses["condition"] == condition) & (statuses["hears"] == 0)).any():
                named = f" ({part.finding})" * (condition == part.condition)
                happenings.append((timeline.hours[rows][0], f"{part.label}: {condition.name.lower()}{named}"))
    yield from (f"  hour {hours:2.0f}  {what}" for hours, what in sorted(happenings))
    yield ""
    for part in sorted(blamed, key=lambda part: part.rank, reverse=True):
        yield f"Severity {part.severity:.1f} at {part.label}. {part.action}"
