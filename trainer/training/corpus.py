"""What fitting needs of the recordings. It holds no samples, so it is cheap to send to a worker."""

import dataclasses
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from bearingwatch.common.arrays import Flags, Integers
from bearingwatch.common.errors import InputError
from bearingwatch.runtime.features.stage import Stage
from bearingwatch.runtime.model.verdicts import Reason, is_healthy
from bearingwatch.runtime.orders import Orders
from bearingwatch.trainer.scoring.scores import in_label_order
from bearingwatch.trainer.training.windows import Windows


@dataclass(frozen=True)
class Entry:
    """One recording."""

    label: str
    source: str
    bearing: str | None
    orders: Orders | None
    synthetic: bool
    host: int
    """Its own position, or that of the healthy recording in which its fault was planted."""
    slots: int
    """How many whole windows it holds."""


@dataclass(frozen=True)
class Corpus:
    entries: tuple[Entry, ...]
    windows: Windows
    stages: tuple[Stage, ...]
    sample_rate: float
    channels: int
    units: str | None

    @property
    def window(self) -> int:
        return self.stages[0].frames

    @property
    def labels(self) -> tuple[str, ...]:
        """Of the windows that it holds."""
        return in_label_order(entry.label for entry in self.present())

    def present(self) -> list[Entry]:
        return [self.entries[number] for number in np.unique(self.windows.recordings)]

    def classes(self) -> Integers:
        """For each window, its position in `labels`."""
        position = {label: number for number, label in enumerate(self.labels)}
        return np.array([position.get(entry.label, -1) for entry in self.entries])[self.windows.recordings]

    def take(self, rows: Integers | Flags) -> Self:
        return dataclasses.replace(self, windows=self.windows.take(rows))

    def valid(self) -> Self:
        """The windows that can be trained on."""
        return self.take(self.windows.faults == 0)

    def consecutive(self) -> Self:
        """The windows that are scored: those that follow each other from sample 0.

        Healthy copies of a host are left out, since they would count its healthy time again.
        """
        repeats = [entry.host != n and is_healthy(entry.label) for n, entry in enumerate(self.entries)]
        return self.take(
            (self.windows.starts % self.window == 0) & ~np.array(repeats)[self.windows.recordings]
        )

    def invalid_notes(self) -> Iterator[str]:
        """Raises InputError if a label has no valid window."""
        windows = self.consecutive().windows
        usable = self.valid().labels
        for number, reason in zip(windows.recordings, windows.faults, strict=True):
            if (entry := self.entries[number]).label not in usable:
                raise InputError(f"{entry.source}: every {entry.label} window is invalid ({_worded(reason)})")
        for reason, count in sorted(Counter(windows.faults[windows.faults != 0].tolist()).items()):
            first = self.entries[windows.recordings[windows.faults == reason][0]]
            yield (
                f"{count} of {len(windows.faults)} windows are invalid ({_worded(reason)}), the first in "
                f"{first.source}. They are not trained on, and count as wrong where they are scored."
            )


def _worded(reason: int) -> str:
    return Reason(reason).name.lower().replace("_", " ")


def listed(names: Sequence[str], most: int = 8) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")
