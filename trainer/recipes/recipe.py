"""What a recipe file may say."""

from collections.abc import Sequence
from statistics import median
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from bearingwatch.common.errors import InputError
from bearingwatch.common.limits import MAX_FEATURES, MAX_WINDOW
from bearingwatch.runtime.features.registry import STAGES
from bearingwatch.runtime.features.stage import Stage
from bearingwatch.runtime.model.health import AlarmRule
from bearingwatch.runtime.recording import Recording
from bearingwatch.trainer.search.settings import Count, NotNegative, Positive, Settings, Share
from bearingwatch.trainer.search.trainers.backpropagation import Backpropagation
from bearingwatch.trainer.search.trainers.discriminant import Discriminant
from bearingwatch.trainer.search.trainers.genetic_network import GeneticNetwork
from bearingwatch.trainer.search.trainers.hybrid import Hybrid

AnyTrainer = Hybrid | GeneticNetwork | Backpropagation | Discriminant
ScalingMethod = Literal["standard", "range", "rows", "none"]
SplitUnit = Literal["bearing", "recording", "window"]
Folds = Annotated[int, Meta(ge=2, le=20)]
FeatureCount = Annotated[int, Meta(ge=0, le=MAX_FEATURES)]

MIN_WINDOW = 16


class Selection(Settings, frozen=True, kw_only=True):
    method: Literal["all", "gra"] = "all"
    features: tuple[str, ...] = ()
    """If any are named, the trainer is offered just these."""
    highest: FeatureCount = 5
    """GRA keeps this many of the best-graded features, on every channel."""
    lowest: FeatureCount = 0
    """And this many of the worst, as the second paper does for comparison."""
    coefficient: Annotated[float, Meta(gt=0, le=1)] = 0.5

    def __post_init__(self) -> None:
        if not self.highest + self.lowest:
            raise ValueError("highest and lowest are both 0, which keeps no feature")


class Validation(Settings, frozen=True, kw_only=True):
    """The inner split, which guides the search and sets the thresholds."""

    by: SplitUnit = "bearing"
    folds: Folds = 3


class Holdout(Settings, frozen=True, kw_only=True):
    """The outer split, behind the figure that `train` reports."""

    one_in: Folds = 4
    refit: bool = True
    """Whether the model that ships is trained again on everything."""


class Unknown(Settings, frozen=True, kw_only=True):
    enabled: bool = True
    boxes: Annotated[int, Meta(ge=1, le=256)] = 16
    """How many boxes hold the training windows. More fit closer, and take more flash."""
    quantile: Share = 0.95
    margin: Positive = 4.0
    """The limit is this many times that quantile of the inner held-out windows' squared distances."""
    floor: NotNegative = 0.35
    """But it is at least this much for each feature, in squared standard deviations."""
    loudness_margin: NotNegative = 20.0
    """Decibels beyond the loudest or quietest real healthy window at which `healthy` becomes `unknown`."""
    least_line: NotNegative = 9.5
    """A fault is named only if its own line is this many dB high. Noise reads 6, give or take 0.7."""
    plain_line: NotNegative = 13.0
    """A window with a higher line than this is never `healthy`, unless the real healthy ones have it too."""
    burst_margin: NotNegative = 0.58
    """A window is not `healthy` if a measure of bursts is this far above a typical sound machine's."""


class Recipe(Settings, frozen=True, kw_only=True):
    name: str = "custom"
    window: Annotated[int, Meta(ge=MIN_WINDOW, le=MAX_WINDOW)] | None = None
    min_windows: Count = 200
    """A label with fewer windows than this is also trained on overlapping ones."""
    plant: bool = True
    """Whether simulated faults are added beside recorded ones. With none recorded, they always are."""
    speed_margin: Annotated[float, Meta(ge=0, le=10)] = 0.15
    stages: Annotated[tuple[dict[str, Any], ...], Meta(min_length=1)]
    scaling: ScalingMethod = "standard"
    selection: Selection = Selection()
    trainer: AnyTrainer = Hybrid()
    validation: Validation = Validation()
    holdout: Holdout = Holdout()
    unknown: Unknown = Unknown()
    alarm: AlarmRule = AlarmRule()

    def __post_init__(self) -> None:
        if len({stage for stage, _ in self._stage_settings()}) != len(self.stages):
            raise InputError("each kind of stage may be used only once")

    def _stage_settings(self) -> list[tuple[type[Stage], msgspec.Struct]]:
        return [_read_stage(table) for table in self.stages]

    @property
    def uses_speed(self) -> bool:
        return any(stage.uses_speed for stage, _ in self._stage_settings())

    def choose_window(self, recordings: Sequence[Recording]) -> int:
        suggested = (stage.suggest_window(settings, recordings) for stage, settings in self._stage_settings())
        if self.window:
            return self.window
        ideal, lengths = max(suggested), [len(recording.samples) for recording in recordings]
        # One stray fragment is reported as too short, instead of spoiling the window for all.
        return min(ideal, max(min(lengths), min(ideal, int(median(lengths))) // 4))

    def design_stages(self, recordings: Sequence[Recording], window: int) -> tuple[Stage, ...]:
        return tuple(stage.design(settings, recordings, window) for stage, settings in self._stage_settings())


def _read_stage(table: dict[str, Any]) -> tuple[type[Stage], msgspec.Struct]:
    settings = dict(table)
    kind = settings.pop("kind", None)
    if not isinstance(kind, str) or kind not in STAGES:
        raise InputError(f"a stage's kind is {kind!r}; it must be one of {', '.join(sorted(STAGES))}")
    try:
        return STAGES[kind], msgspec.convert(settings, STAGES[kind].Settings)
    except msgspec.ValidationError as error:
        raise InputError(f"in the {kind} stage: {error}") from None
