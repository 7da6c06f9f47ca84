"""The Model: frozen data that every recipe produces, and all that anything after training reads."""

import math
from typing import Any

import msgspec

from bearingwatch.common.errors import InputError
from bearingwatch.common.limits import MAX_CHANNELS, MAX_FEATURES, MAX_WINDOW, require_range
from bearingwatch.runtime import lookalikes
from bearingwatch.runtime.features.extraction import feature_table, sensors_of
from bearingwatch.runtime.features.registry import AnyStage
from bearingwatch.runtime.features.stage import Sensors
from bearingwatch.runtime.features.table import Feature
from bearingwatch.runtime.machine import Bearing, Machine, MachineShaft, Sensor
from bearingwatch.runtime.model.gate import MAX_GATED_LABELS, Gate
from bearingwatch.runtime.model.health import AlarmRule, Health
from bearingwatch.runtime.model.network import Network, Scaling
from bearingwatch.runtime.model.novelty import Novelty
from bearingwatch.runtime.model.relief import Relief
from bearingwatch.runtime.model.screening import SensorLimits, SpeedRange
from bearingwatch.runtime.model.tables import require_table
from bearingwatch.runtime.model.verdicts import NO_DIAGNOSIS, bearing_states, is_healthy, require_labels
from bearingwatch.runtime.orders import Orders, Shaft


class Model(msgspec.Struct, frozen=True, eq=False, kw_only=True, forbid_unknown_fields=True):
    """A trained monitor, as frozen data. `load_model` reads one, and `train` makes one.

    It takes windows of `window` frames of `channels` samples, at `sample_rate` and in `units`. Its stages
    give features, and its network gives one of `labels` for each bearing that it watches.
    """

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
    gate: Gate | None = None
    relief: Relief | None = None
    machine: Machine | None = None
    """With a machine, `channels` are its sensors' axes, and each bearing is classified from its own."""

    def __post_init__(self) -> None:
        msgspec.structs.force_setattr(self, "stages", tuple(stage.named() for stage in self.stages))
        require_labels(self.labels)
        require_range("the window", self.window, 16, MAX_WINDOW)
        require_range("the number of channels", self.channels, 1, MAX_CHANNELS)
        if not 0 < self.sample_rate < math.inf:
            raise InputError(f"the sample rate is {self.sample_rate}; it must be positive")
        self._check_stages()
        self._check_classifier()
        self._check_guards()

    def _check_stages(self) -> None:
        if not self.stages or len({stage.kind() for stage in self.stages}) != len(self.stages):
            raise InputError("a model needs at least one stage, and may use each kind only once")
        if any(stage.window != self.window for stage in self.stages):
            raise InputError(f"a stage was designed for another window than the model's {self.window}")
        if any(stage.uses_speed for stage in self.stages) != (self.speed is not None):
            raise InputError("a model has a speed range exactly when one of its stages uses speed")
        require_table("health references", self.health.references, len(self.stages) * self.inputs)
        if self.machine and (len(self.machine.channels) != self.channels or self.bearings > 1):
            raise InputError("a machine's model has the machine's channels, and labels of one bearing")
        if self.machine and self.speed and not self.machine.has_orders:
            raise InputError("this recipe needs the machine's speed, and each bearing's orders or geometry")

    def _check_classifier(self) -> None:
        features = len(self.feature_names)
        require_range("the number of features", features, 1, MAX_FEATURES)
        for index in (
            *self.scaling.inputs,
            *(index for index, _ in self.health.symptoms),
            *(self.novelty.features if self.novelty else ()),
            *(self.gate.features if self.gate else ()),
            *(index for bands in (self.relief.features if self.relief else ()) for index in bands),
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

    def _check_guards(self) -> None:
        if self.gate is None:
            return
        require_range("the number of a gated model's labels", len(self.labels), 2, MAX_GATED_LABELS)
        gated = {label for label, _, _ in self.gate.lines}
        if not gated < set(self.labels) or any(map(is_healthy, gated)):
            raise InputError("the gate must name faults among the labels, and leave a label open")

    @property
    def inputs(self) -> int:
        """The channels behind one bearing's verdict."""
        return 1 if self.machine else self.channels

    @property
    def features(self) -> list[Feature]:
        """One bearing's features, in order."""
        return feature_table(self.stages, self.inputs)

    @property
    def feature_names(self) -> list[str]:
        return [feature.name for feature in self.features]

    @property
    def watched(self) -> tuple[Bearing, ...]:
        """What gets a verdict of its own: a machine's bearings, or else one unnamed entry."""
        return self.machine.bearings if self.machine else (Bearing("", 0, self.orders),)

    @property
    def places(self) -> tuple[Sensor, ...]:
        """The sensors that bearings are judged at. Without a machine, all channels are one."""
        return self.machine.sensors if self.machine else (Sensor("", tuple(range(self.channels))),)

    @property
    def shafts(self) -> tuple[MachineShaft, ...]:
        """Those whose tones are followed, which needs their speed."""
        if self.speed is None:
            return ()
        return self.machine.shafts if self.machine else (MachineShaft("shaft"),)

    @property
    def regimes(self) -> tuple[str, ...]:
        """Their names, by number. A machine that names none has one, whose name is empty."""
        return (self.machine and self.machine.regimes) or ("",)

    @property
    def sensors(self) -> Sensors:
        """For each channel, the bearings that it hears."""
        if self.machine is None:
            return sensors_of(self.orders, self.channels)
        heard = (tuple(self.machine.shafts_at(sensor).values()) for sensor in range(len(self.places)))
        return tuple(shafts for shafts, place in zip(heard, self.places, strict=True) for _ in place.channels)

    @property
    def watched_channels(self) -> tuple[tuple[int, ...], ...]:
        """For each of `watched`, the channels of its sensor."""
        places = self.places
        return tuple(places[bearing.sensor].channels for bearing in self.watched)

    @property
    def most_axes(self) -> int:
        """The most channels on which one bearing is classified, one after another."""
        return max(self.machine.axes, default=1) if self.machine else 1

    @property
    def worse_when_higher(self) -> list[bool]:
        """For each feature, whether more of it tells of trouble."""
        return [bool(one.fault) or one.role == "burst" or one.novelty == "above" for one in self.features]

    @property
    def remembers(self) -> bool:
        """Whether a window's result depends on the windows before it."""
        return any(stage.remembers for stage in self.stages)

    @property
    def takes_turns(self) -> bool:
        """Whether its C lets a snapshot's channels share one work space. Averages need one each."""
        return self.channels > 1 and not self.remembers

    @property
    def runs_in_place(self) -> bool:
        """Whether its C can work on a long push where it lies, with no copy."""
        return self.channels == 1 and all(stage.runs_in_place for stage in self.stages)

    @property
    def warnings(self) -> list[str]:
        """The parts, and the faults of one part, that it can't tell apart."""
        if self.machine:
            heard = [self.machine.shafts_at(sensor) for sensor in range(len(self.places))]
        else:
            heard = [{"": Shaft(self.orders)}] if self.orders else []
        found = [warning for stage in self.stages for shafts in heard for warning in stage.warnings(shafts)]
        if self.speed:
            found += lookalikes.of_bearings(self.watched)
            found += lookalikes.of_tones(self.machine) if self.machine else ()
        elif self.machine and self.machine.named_shafts:
            found.append(
                "this model does not use the speed, so it follows no shaft or gear; "
                "give each bearing's orders, and train the envelope recipe"
            )
        return list(dict.fromkeys(found))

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
        if self.machine and orders is not None:
            raise InputError("the model holds each bearing's orders; to change them, edit the machine file")
        if self.speed is None or self.machine:
            return self
        if orders is None and self.orders is None:
            raise InputError("the model was trained on several bearing types; give this one's with --orders")
        return self if orders is None else msgspec.structs.replace(self, orders=orders)

    def for_machine(self, machine: Machine) -> "Model":
        """This one-sensor model on every bearing of a machine. It must have been trained at their speeds."""
        if self.channels != 1 or self.machine:
            raise InputError("a machine's bearings are classified by a model of one channel and no machine")
        if machine.sample_rate != self.sample_rate:
            raise InputError(
                f"the machine samples at {machine.sample_rate:g} Hz, and the model at {self.sample_rate:g}"
            )
        stages, speed = tuple(stage.for_machine(machine) for stage in self.stages), self.speed
        if speed:
            ratios = [bearing.ratio for bearing in machine.bearings]
            lows, highs, _ = zip(*(stage.speed_limits() for stage in stages if stage.uses_speed), strict=True)
            low, high = max(speed.low / min(ratios), *lows), min(speed.high / max(ratios), *highs)
            if machine.rpm and not low <= machine.rpm[0] <= machine.rpm[1] <= high:
                raise InputError(
                    f"the model holds from {low:.0f} to {high:.0f} rpm, but the machine runs "
                    f"from {machine.rpm[0]:g} to {machine.rpm[1]:g}"
                )
            speed = SpeedRange(low, high, speed.drift)
        return msgspec.structs.replace(
            self,
            machine=machine,
            channels=len(machine.channels),
            units=self.units or machine.units,
            orders=None,
            stages=stages,
            speed=speed,
        )
