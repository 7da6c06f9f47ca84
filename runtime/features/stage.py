"""What every feature stage provides. A new stage is one module in `stages/` and one template."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, ClassVar, Self

import msgspec

from bearingwatch.common.arrays import Floats
from bearingwatch.common.errors import InputError
from bearingwatch.runtime.features.table import Feature, Parameter
from bearingwatch.runtime.features.view import SpectrumView
from bearingwatch.runtime.machine import Machine
from bearingwatch.runtime.numerics.fourier import Fft
from bearingwatch.runtime.orders import Orders, Shaft
from bearingwatch.runtime.recording import Recording

Shafts = tuple[Shaft, ...]
"""The bearings that one sensor hears."""
Sensors = tuple[Shafts, ...]
StageMemory = dict[str, Any]
Computed = dict[str, Any]


class Stage(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, tag_field="kind"):
    """Turns one channel of a window into features. A model runs each of its stages on every channel.

    A subclass names itself with `tag=`, and holds all that its arithmetic depends on. A field added after a
    release needs a default that means the released behaviour.
    """

    Settings: ClassVar[type[msgspec.Struct]]
    """What a recipe may set. Every field has a default."""
    VERSION: ClassVar[int] = 1
    """The newest `version` that this release can run."""
    uses_speed: ClassVar[bool] = False
    """Whether it needs shaft speed and fault orders, and so gives features for each bearing."""
    runs_in_place: ClassVar[bool] = False
    """Whether its C has `run`, which spares a push of many samples their copy."""
    cycles_per_instruction: ClassVar[tuple[float, float]] = 1.04, 1.5
    """The range of its C's modelled cycles on a Cortex-M4F."""

    version: int = 1
    features: tuple[str, ...] | None = None
    """The names in use, in order. None stands for the table's defaults, which a Model writes out."""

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

    def economies(self) -> Iterator[dict[str, int]]:
        """Settings that give it again, or in less memory. With more of any, it is no less sensitive."""
        return iter(())

    def outline(self) -> dict[str, int]:
        """The sizes that its `economies` change, by what they count."""
        return {}

    @property
    def buffer_bytes(self) -> int:
        """About the RAM that its C needs for one channel, if it has `economies`."""
        return 0

    def for_machine(self, machine: Machine) -> Self:
        """The stage as it runs on the speed of a machine's reference shaft, not of each bearing's own."""
        return self

    @property
    def window(self) -> int:
        """The window that it was designed for."""
        raise NotImplementedError

    @property
    def remembers(self) -> bool:
        """Whether it averages across windows."""
        return False

    def table(self) -> Sequence[Feature]:
        """Every feature that it can give."""
        raise NotImplementedError

    def released_features(self) -> tuple[str, ...]:
        """The features of model format 1, whose files don't name them."""
        return tuple(feature.name for feature in self.table())

    @property
    def chosen(self) -> tuple[Feature, ...]:
        """The features in use, in order."""
        return _chosen(self)

    def names(self) -> list[str]:
        return [feature.name for feature in self.chosen]

    def uses(self, name: str) -> bool:
        return any(feature.name == name for feature in self.chosen)

    def named(self) -> Self:
        """The stage with its features written out, so that a longer table can't change them."""
        return msgspec.structs.replace(self, features=tuple(self.names()))

    def compute(self, samples: Floats, rpm: Floats, shafts: Shafts, memory: StageMemory | None) -> Computed:
        """The specification.

        `samples` is (n, window); `rpm` is (n, 1) or (n, window), and within range. If the stage `remembers`
        and `memory` is not None, the windows follow each other, and it reads and updates `memory`.

        Returns any intermediates that the verifier should compare, in order and each (n, k), and then:

        - `features`: by name, each (n,), or (n, len(table())). If it uses speed, a list with one such entry
          for each of `shafts`;
        - `level`, (n,): decibels that never fall when the same fault is louder. If any sample is not finite,
          the level is not.

        An intermediate named `band_levels` is the floor that tells a machine from a dead sensor.
        """
        raise NotImplementedError

    @property
    def ffts(self) -> Sequence[Fft]:
        """The shared transforms that its C calls."""
        return ()

    def pieces(self, sensors: Sensors) -> list[tuple[int, int]]:
        """For one channel's C: frames taken, and the most pieces of work then due. The last is the finish."""
        raise NotImplementedError

    def speed_limits(self) -> tuple[float, float, float]:
        """If it uses speed: the lowest and highest rpm that it can work at, and the drift that it bears.

        Drift is the change of speed within a window, as a share of the lowest speed there.
        """
        return 1e-3, 1e7, 0.01

    def tables(self, sensors: Sensors) -> Mapping[str, Parameter]:
        """Its members of C's parameter table, where they are named `<kind>_<key>`."""
        return {}

    def warnings(self, shafts_by_name: Mapping[str, Shaft]) -> list[str]:
        """What it can't tell apart among the bearings of one sensor."""
        return []

    def probes(self, rpm: float, orders: Orders | None) -> dict[str, Floats]:
        """Named signals, each (window,), that reach the rare branches of its C."""
        return {}

    def view(
        self, computed: Computed, sample_rate: float, rpm: float, orders: Orders | None
    ) -> SpectrumView | None:
        """What a report should plot, given what `compute` returned for one window."""
        return None


@lru_cache(maxsize=256)
def _chosen(stage: Stage) -> tuple[Feature, ...]:
    table = stage.table()
    defaults = tuple(feature for feature in table if feature.default)
    if stage.features in (None, tuple(feature.name for feature in defaults)):
        return defaults
    by_name = {feature.name: feature for feature in table}
    for name in stage.features or ():
        if name not in by_name:
            raise InputError(f"the {stage.kind()} stage has no feature {name!r}")
    return tuple(by_name[name] for name in stage.features or ())
