"""A fleet of simulated machines, each with its own bearing."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from bearingwatch.common.arrays import Doubles
from bearingwatch.common.limits import require_range
from bearingwatch.common.parallel import in_threads
from bearingwatch.runtime.features.envelope.sizing import require_bandwidth
from bearingwatch.runtime.orders import FAULTS, Orders
from bearingwatch.runtime.recording import Recording
from bearingwatch.trainer.scoring.provenance import SECOND_FAULT, SYNTHETIC
from bearingwatch.trainer.simulation.background import background
from bearingwatch.trainer.simulation.condition import (
    ANY_FAULT,
    HEALTHY,
    Source,
    any_defect,
    draw_faults,
    in_condition,
)
from bearingwatch.trainer.simulation.rotation import Rotation
from bearingwatch.trainer.simulation.structure import log_uniform

DEFAULT_ORDERS = Orders.from_geometry(elements=9, element_diameter=7.94, pitch_diameter=39.04)
"""A 6205 deep-groove ball bearing."""
DEFAULT_RPM = (1500.0, 2100.0)
DEFAULT_SAMPLE_RATE = 12_000.0
DEFAULT_BEARINGS = 1000
MAX_SAMPLES = 1 << 31
MAX_RECORDING_SAMPLES = 1 << 25

_LABEL_CYCLE = (HEALTHY, *FAULTS, HEALTHY)
"""Sound machines vary the most, and false alarms cost the most, so there are more of them."""
_RUN_UP = 1.15
"""A run-up's gain in speed over a recording of the usual length."""
_LOUD = 8
"""The gain at which a defect's impacts stand out of the waveform itself."""
_NAMEPLATE_ERROR = 0.03
_TACHOMETER_ERROR = 0.004
_WANDER = 0.008
"""The widest spread of the speed, as under gusts of wind, which takes a new course each second or so."""


def usual_seconds(rpm: float) -> float:
    """2, but from 20 to 200 turns, as the envelope stage's window is."""
    return float(np.clip(2, 20 * 60 / rpm, 200 * 60 / rpm))


def typical_rpm(sample_rate: float) -> tuple[float, float]:
    """The default speeds, lowered if the rate is too low for them."""
    scale = min(sample_rate / DEFAULT_SAMPLE_RATE, 1)
    return DEFAULT_RPM[0] * scale, DEFAULT_RPM[1] * scale


@dataclass(frozen=True)
class Fleet:
    orders: Orders = DEFAULT_ORDERS
    rpm: tuple[float, float] = DEFAULT_RPM
    sample_rate: float = DEFAULT_SAMPLE_RATE
    duration: float | None = None
    """Seconds a recording. By default 2, but from 20 to 200 turns of the slowest shaft."""
    bearings: int = DEFAULT_BEARINGS
    run_up: bool = False
    """Whether each machine accelerates within the speed range, with a speed channel, or holds one speed."""
    tachometer: bool = False
    """Whether every speed is measured. Otherwise half of the steady ones are only nominal."""
    named: bool = True
    """If not, every fault is loud and has the one label ANY_FAULT."""

    def __post_init__(self) -> None:
        low, high = self.rpm
        require_range("the lowest speed", low, 1, 1e6)
        require_range("the highest speed", high, low, 1e6)
        require_range("the sample rate", self.sample_rate, 10, 1e7)
        require_range("the number of bearings", self.bearings, len(FAULTS) + 1, 100_000)
        require_range(
            "the duration in seconds", self.seconds, 60 / low, MAX_RECORDING_SAMPLES / self.sample_rate
        )
        require_range("the total number of samples", self.frames * self.bearings, 0, MAX_SAMPLES)
        if self.named:
            require_bandwidth(self.orders, high, self.sample_rate)

    @property
    def seconds(self) -> float:
        return usual_seconds(self.rpm[0]) if self.duration is None else self.duration

    @property
    def frames(self) -> int:
        return round(self.seconds * self.sample_rate)

    def recordings(self, seed: int = 0, first: int = 0) -> Iterator[Recording]:
        """One recording of each bearing. Their numbers follow on from `first`."""

        def of_bearing(number: int) -> Recording:
            rng = np.random.default_rng([seed, first + number])
            return self._recording(number, f"sim-{first + number + 1:04d}", rng)

        return in_threads(of_bearing, range(self.bearings))

    def _recording(self, number: int, bearing: str, rng: np.random.Generator) -> Recording:
        label = _LABEL_CYCLE[number % len(_LABEL_CYCLE)]
        label = label if self.named or label == HEALTHY else ANY_FAULT
        stated_rpm = self._stated_rpm(number, rng)
        rotation = Rotation.at(stated_rpm * self._speed_error(rng), self.frames, self.sample_rate)
        faults, sound = draw_faults(label, rng), background(self.orders, rotation, rng)[:, None]
        source = Source(self.orders, rotation)
        if self.named:
            samples = in_condition(faults, source, sound, rng)
        else:
            samples = sound + _LOUD * any_defect(source, sound, rng) if faults else sound
        return Recording(
            samples=samples * log_uniform(rng, 0.02, 0.2),
            sample_rate=self.sample_rate,
            label=label,
            source=f"simulated bearing {bearing}",
            rpm=stated_rpm.astype(np.float32) if self.run_up else float(stated_rpm),
            orders=self.orders,
            bearing=bearing,
            cells={
                "label": label,
                "bearing": bearing,
                "source": SYNTHETIC,
                SECOND_FAULT: "".join(faults[1:]),
            },
        )

    def _stated_rpm(self, number: int, rng: np.random.Generator) -> Doubles:
        # The first bearings of each label take the two ends, so that a model covers the whole range.
        cycle = number // len(_LABEL_CYCLE)
        low, high = self.rpm
        gain = (
            min(high / low, _RUN_UP ** min(self.seconds / usual_seconds(self.rpm[0]), 100))
            if self.run_up
            else 1
        )
        start = low * (high / gain / low) ** (cycle if cycle < 2 else rng.random())
        return np.geomspace(start, start * gain, self.frames) if self.run_up else np.asarray(round(start, 2))

    def _speed_error(self, rng: np.random.Generator) -> Doubles:
        """True over stated speed: a tachometer's small error or a nameplate's large one, and slow wander."""
        nominal = not (self.run_up or self.tachometer) and rng.random() < 0.5
        offset = rng.uniform(-1, 1) * (_NAMEPLATE_ERROR if nominal else _TACHOMETER_ERROR)
        spread = _WANDER * rng.random() ** 3 * (1 if nominal else 0.1)
        knots = np.arange(2 + int(self.seconds))
        places = np.linspace(0, self.seconds, self.frames)
        return np.interp(places, knots, 1 + offset + rng.normal(0, spread, len(knots)))
