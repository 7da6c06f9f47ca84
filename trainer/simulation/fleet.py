"""A fleet of simulated machines, each with its own bearing."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from bearingwatch.common.arrays import Doubles
from bearingwatch.common.limits import require_range
from bearingwatch.runtime.features.envelope.sizing import require_bandwidth
from bearingwatch.runtime.orders import Orders
from bearingwatch.runtime.recording import Recording
from bearingwatch.trainer.simulation.faults import FAULTS
from bearingwatch.trainer.simulation.machine import background
from bearingwatch.trainer.simulation.planting import HEALTHY, SPEED_ERROR, SYNTHETIC, in_condition
from bearingwatch.trainer.simulation.shaft import Shaft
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


@dataclass(frozen=True)
class Fleet:
    orders: Orders = DEFAULT_ORDERS
    rpm: tuple[float, float] = DEFAULT_RPM
    sample_rate: float = DEFAULT_SAMPLE_RATE
    duration: float | None = None
    """Seconds a recording. By default 2, but from 20 to 100 turns of the slowest shaft."""
    bearings: int = DEFAULT_BEARINGS
    run_up: bool = False
    """Whether each machine accelerates within the speed range, with a speed channel, or holds one speed."""

    def __post_init__(self) -> None:
        low, high = self.rpm
        require_range("the lowest speed", low, 1, 1e6)
        require_range("the highest speed", high, low, 1e6)
        require_range("the sample rate", self.sample_rate, 10, 1e7)
        require_range("the number of bearings", self.bearings, len(_LABEL_CYCLE), 100_000)
        require_range(
            "the duration in seconds", self.seconds, 60 / low, MAX_RECORDING_SAMPLES / self.sample_rate
        )
        require_range("the total number of samples", self.frames * self.bearings, 0, MAX_SAMPLES)
        require_bandwidth(self.orders, high, self.sample_rate)

    @property
    def _usual_seconds(self) -> float:
        turn = 60 / self.rpm[0]
        return min(max(2.0, 20 * turn), 100 * turn)

    @property
    def seconds(self) -> float:
        return self._usual_seconds if self.duration is None else self.duration

    @property
    def frames(self) -> int:
        return round(self.seconds * self.sample_rate)

    def recordings(self, seed: int = 0) -> Iterator[Recording]:
        """One recording of each bearing."""
        for number in range(self.bearings):
            yield self._recording(number, np.random.default_rng([seed, number]))

    def _recording(self, number: int, rng: np.random.Generator) -> Recording:
        label = _LABEL_CYCLE[number % len(_LABEL_CYCLE)]
        stated_rpm = self._stated_rpm(number, rng)
        shaft = Shaft.at(stated_rpm * self._speed_error(rng), self.frames, self.sample_rate)
        samples = in_condition(label, background(self.orders, shaft, rng)[:, None], self.orders, shaft, rng)
        bearing = f"sim-{number + 1:04d}"
        return Recording(
            samples=(samples * log_uniform(rng, 0.02, 0.2)).astype(np.float32),
            sample_rate=self.sample_rate,
            label=label,
            source=f"simulated bearing {bearing}",
            rpm=stated_rpm.astype(np.float32) if self.run_up else float(stated_rpm),
            orders=self.orders,
            bearing=bearing,
            cells={"label": label, "bearing": bearing, "source": SYNTHETIC},
        )

    def _stated_rpm(self, number: int, rng: np.random.Generator) -> Doubles:
        # The first bearings of each label take the two ends, so that a model covers the whole range.
        cycle = number // len(_LABEL_CYCLE)
        low, high = self.rpm
        gain = min(high / low, _RUN_UP ** min(self.seconds / self._usual_seconds, 100)) if self.run_up else 1
        start = low * (high / gain / low) ** (cycle if cycle < 2 else rng.random())
        return np.geomspace(start, start * gain, self.frames) if self.run_up else np.asarray(round(start, 2))

    def _speed_error(self, rng: np.random.Generator) -> Doubles:
        """True over stated speed: a tachometer's small error or a nameplate's large one, and slow hunting."""
        offset = rng.uniform(-SPEED_ERROR, SPEED_ERROR) * rng.choice([0.15, 1.0])
        hunting = 0.003 * rng.random() ** 3 * rng.normal(size=2 + int(2 * self.seconds))
        return (
            1
            + offset
            + np.interp(np.linspace(0, len(hunting) - 1, self.frames), range(len(hunting)), hunting)
        )
