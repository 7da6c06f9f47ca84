"""What every feature stage provides. A new stage is one module in `stages/` and one template."""

from collections.abc import Sequence
from typing import Any, ClassVar, Literal, Self

import msgspec
import numpy as np
from numpy.typing import NDArray

from bearingwatch.common.arrays import Floats
from bearingwatch.runtime.features.view import SpectrumView
from bearingwatch.runtime.orders import Orders
from bearingwatch.runtime.recording import Recording

Table = NDArray[np.float32] | NDArray[np.uint32]
Sides = Literal["both", "below", "above", "neither"]


class Stage(msgspec.Struct, frozen=True, forbid_unknown_fields=True, tag_field="kind"):
    """Turns one channel of a window into features. A model runs each of its stages on every channel.

    A subclass names itself with `tag=`, and holds all that its arithmetic depends on.
    """

    Settings: ClassVar[type[msgspec.Struct]]
    """What a recipe may set. Every field has a default."""
    uses_speed: ClassVar[bool] = False
    """Whether it needs shaft speed and fault orders."""

    @classmethod
    def kind(cls) -> str:
        return str(cls.__struct_config__.tag)

    @classmethod
    def suggest_window(cls, settings: Any, recordings: Sequence[Recording]) -> int:
        """The window, in samples, for when neither the user nor the recipe gives one."""
        return 4096

    @classmethod
    def design(cls, settings: Any, recordings: Sequence[Recording], window: int) -> Self:
        """The stage for these settings. It may read the recordings' rate and speeds, but fits nothing."""
        raise NotImplementedError

    @property
    def frames(self) -> int:
        """The window that it was designed for."""
        raise NotImplementedError

    def names(self) -> list[str]:
        """One for each feature."""
        raise NotImplementedError

    def compute(self, samples: Floats, rpm: Floats, orders: Orders | None) -> dict[str, Floats]:
        """The specification. `samples` is (n, window); `rpm` is (n, 1) or (n, window), and within range.

        Returns any intermediates that the verifier should compare, in order and each (n, k), and then:

        - `features`, (n, len(names()));
        - `level`, (n,): decibels that never fall when the same fault is louder. If any sample is not finite,
          the level or a feature must not be.
        """
        raise NotImplementedError

    def speed_limits(self) -> tuple[float, float, float]:
        """If it uses speed: the lowest and highest rpm that it can work at, and the drift that it bears.

        Drift is the change of speed within a window, as a share of the lowest speed there.
        """
        return 1e-3, 1e7, 0.01

    def novelty_sides(self) -> list[Sides]:
        """For each feature, the sides of the training range beyond which a window is unfamiliar."""
        return ["both"] * len(self.names())

    def symptoms(self) -> list[int]:
        """Indexes of its features, in decibels, that grow with a fault. They feed the health indicator."""
        return []

    def tables(self, orders: Orders | None) -> dict[str, Table]:
        """Its constants in C's parameter table, where they are named `<kind>_<key>` and flattened."""
        return {}

    def probes(self, rpm: float, orders: Orders | None) -> dict[str, Floats]:
        """Named signals, each (window,), that reach the rare branches of its C."""
        return {}

    def view(
        self, computed: dict[str, Floats], sample_rate: float, rpm: float, orders: Orders | None
    ) -> SpectrumView | None:
        """What a report should plot, given what `compute` returned for one window."""
        return None
