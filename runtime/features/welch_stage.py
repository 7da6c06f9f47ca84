"""What the stages that read a Welch PSD have in common."""

from typing import ClassVar

import numpy as np

from bearingwatch.common.arrays import Floats
from bearingwatch.common.errors import InputError
from bearingwatch.common.limits import require_range
from bearingwatch.runtime.features.peak_picking import MAX_PEAKS
from bearingwatch.runtime.features.probe_signals import spectral_probes
from bearingwatch.runtime.features.stage import Sensors
from bearingwatch.runtime.features.table import Parameter
from bearingwatch.runtime.features.welch import Welch
from bearingwatch.runtime.features.welch_pieces import WelchPieces, welch_pieces
from bearingwatch.runtime.numerics.pieces import Loop, Stretch, cut_into_pieces
from bearingwatch.runtime.orders import Orders

DECIBELS_COST = 60
"""Instructions on a Cortex-M4F, as are the costs of the loops below."""


class WelchStage:
    """A mixin for a Stage that has these fields."""

    __slots__ = ()

    runs_in_place: ClassVar[bool] = True

    welch: Welch
    peaks: int
    features: tuple[str, ...] | None

    def __post_init__(self) -> None:
        require_range("the number of peaks", self.peaks, 1, MAX_PEAKS)
        # C writes peaks and bands in loops, so they come first and whole. Any later feature follows them.
        looped = self.released_features()  # type: ignore[attr-defined]
        if self.features is not None and self.features[: len(looped)] != looped:
            raise InputError("a Welch stage's features must start with the peaks and bands of its settings")

    @classmethod
    def kind(cls) -> str:
        return super().kind()  # type: ignore[misc]

    @property
    def bins_used(self) -> int:
        return self.welch.bins

    @property
    def window(self) -> int:
        return self.welch.window

    @property
    def cut(self) -> WelchPieces:
        return welch_pieces(self.welch)

    def writing(self) -> list[Loop]:
        """C's loops from the peaks to the features."""
        raise NotImplementedError

    @property
    def reading(self) -> list[Loop]:
        """C's loops from the PSD to the features. At worst every other bin is the highest peak yet."""
        return [
            Loop("floor", [9] * self.welch.bins * (self.welch.mean == "corrected")),
            Loop("open_search", [5] * self.peaks),
            Loop("search", [32 + 6 * self.peaks] * (self.bins_used - 2)),
            *self.writing(),
        ]

    @property
    def finishing(self) -> list[list[Stretch]]:
        return cut_into_pieces([*self.cut.ending, *self.reading])

    def pieces(self, sensors: Sensors) -> list[tuple[int, int]]:
        return [*self.cut.due, (self.window, len(self.finishing))]

    def tables(self, sensors: Sensors) -> dict[str, Parameter]:
        welch, constants = self.welch, f"BW_{self.kind().upper()}"
        taper = welch.weights[: welch.stored_weights]
        return {
            "taper": Parameter(taper, "The rising half of a segment's taper.", (f"{constants}_WEIGHTS",)),
            "scale": Parameter(np.asarray(welch.scale), "From summed power to a density."),
            "bin_width": Parameter(np.asarray(welch.bin_width, np.float32), "The frequency step of the PSD."),
        }

    def probes(self, rpm: float, orders: Orders | None) -> dict[str, Floats]:
        return spectral_probes(self.welch)
