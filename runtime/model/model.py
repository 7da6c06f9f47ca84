"""The Model: frozen data that every recipe produces, and all that anything after training reads."""

import math
from typing import Any

import msgspec

from bearingwatch.common.errors import InputError
from bearingwatch.common.limits import MAX_CHANNELS, MAX_FEATURES, MAX_WINDOW, require_range
from bearingwatch.runtime.features.extraction import feature_names
from bearingwatch.runtime.features.registry import AnyStage
from bearingwatch.runtime.model.health import AlarmRule, Health
from bearingwatch.runtime.model.network import Network, Scaling
from bearingwatch.runtime.model.novelty import Novelty
from bearingwatch.runtime.model.screening import SensorLimits, SpeedRange
from bearingwatch.runtime.model.tables import require_table
from bearingwatch.runtime.model.verdicts import NO_DIAGNOSIS, bearing_states, require_labels
from bearingwatch.runtime.orders import Orders


class Model(msgspec.Struct, frozen=True, eq=False, kw_only=True, forbid_unknown_fields=True):
    labels: tuple[str, ...]
    sample_rate: float
    window: int
    channels: int = 1
    units: str | None = None
    orders: Orders | None = None
    """None if no stage uses them, or if the model was trained on several bearing types."""
    speed: SpeedRange | None = None
    """Present exactly when a stage uses speed."""
    origin: dict[str, Any] = {}
    """Where it came from (recipe, seed, held-out score), as JSON values. Nothing is computed from it."""
    stages: tuple[AnyStage, ...]
    sensor: SensorLimits
    health: Health
    alarm: AlarmRule = AlarmRule()
    scaling: Scaling
    network: Network
    codes: tuple[tuple[int, ...], ...] | None = None
    """For each label, the sign (1 or -1) wanted of each output; the best match wins, and the first of equals.
    Without codes there is one output for each label, and the highest wins."""
    novelty: Novelty | None = None

    def __post_init__(self) -> None:
        require_labels(self.labels)
        require_range("the window", self.window, 16, MAX_WINDOW)
        require_range("the number of channels", self.channels, 1, MAX_CHANNELS)
        if not 0 < self.sample_rate < math.inf:
            raise InputError(f"the sample rate is {self.sample_rate}; it must be positive")
        self._check_stages()
        self._check_classifier()

    def _check_stages(self) -> None:
        if not self.stages or len({stage.kind() for stage in self.stages}) != len(self.stages):
            raise InputError("a model needs at least one stage, and may use each kind only once")
        if any(stage.frames != self.window for stage in self.stages):
            raise InputError(f"a stage was designed for another window than the model's {self.window}")
        if any(stage.uses_speed for stage in self.stages) != (self.speed is not None):
            raise InputError("a model has a speed range exactly when one of its stages uses speed")
        require_table("health references", self.health.references, len(self.stages) * self.channels)

    def _check_classifier(self) -> None:
        features = len(self.feature_names)
        require_range("the number of features", features, 1, MAX_FEATURES)
        for index in (
            *self.scaling.inputs,
            *(index for index, _ in self.health.symptoms),
            *(self.novelty.features if self.novelty else ()),
        ):
            require_range("a feature index", index, 0, features - 1)
        inputs, *_, outputs = self.network.widths
        if inputs != len(self.scaling.inputs):
            raise InputError(f"the network takes {inputs} inputs, but {len(self.scaling.inputs)} are chosen")
        if self.codes is None:
            if outputs != len(self.labels):
                raise InputError(f"the network has {outputs} outputs for {len(self.labels)} labels")
        elif len(self.codes) != len(self.labels) or any(
            len(code) != outputs or not set(code) <= {1, -1} for code in self.codes
        ):
            raise InputError("each label needs a code with 1 or -1 for each output")

    @property
    def feature_names(self) -> list[str]:
        return feature_names(self.stages, self.channels)

    @property
    def verdicts(self) -> tuple[str, ...]:
        """Every verdict's name, by its number."""
        return (*NO_DIAGNOSIS, *self.labels)

    @property
    def bearings(self) -> int:
        """How many bearings each label names."""
        counts = {len(bearing_states(label)) for label in self.labels}
        return counts.pop() if len(counts) == 1 else 1

    def states_of(self, verdict: int) -> list[str]:
        """Each bearing's state under a verdict. With no diagnosis, every bearing has that verdict."""
        name = self.verdicts[verdict]
        return bearing_states(name) if self.bearings > 1 and name in self.labels else [name] * self.bearings

    @property
    def state_names(self) -> tuple[str, ...]:
        """Every state that one bearing can have, by its number in C."""
        states = (state for verdict in range(len(self.verdicts)) for state in self.states_of(verdict))
        return tuple(dict.fromkeys(states))

    def for_bearing(self, orders: Orders | None) -> "Model":
        """This model with the fault orders that it will run with: those given, or else its own."""
        if self.speed is None:
            return self
        if orders is None and self.orders is None:
            raise InputError("the model was trained on several bearing types; give this one's with --orders")
        return self if orders is None else msgspec.structs.replace(self, orders=orders)
