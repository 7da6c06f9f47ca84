"""One machine over its life: sound at first, and then with a fault that grows."""

from collections.abc import Iterator
from datetime import datetime, timedelta

import numpy as np

from bearingwatch.common.errors import InputError
from bearingwatch.common.limits import require_range
from bearingwatch.runtime.machine import Machine
from bearingwatch.runtime.orders import FAULTS
from bearingwatch.runtime.recording import Recording
from bearingwatch.trainer.scoring.provenance import SYNTHETIC
from bearingwatch.trainer.simulation.background import background
from bearingwatch.trainer.simulation.condition import HEALTHY, Source, ringing
from bearingwatch.trainer.simulation.fleet import DEFAULT_ORDERS, MAX_RECORDING_SAMPLES, typical_rpm
from bearingwatch.trainer.simulation.rotation import Rotation

DEFAULT_SNAPSHOTS = 80
_START, _INTERVAL = datetime(2030, 1, 1), timedelta(hours=1)
_SOUND_SHARE = 0.5
_FIRST_LINE_DB = 16
_GROWTH_DB = 22
_RMS = 0.05


def life(machine: Machine, fault: str, seconds: float, snapshots: int, seed: int) -> Iterator[Recording]:
    """Hourly snapshots of every sensor. The first bearing gets the fault halfway, and the others hear it."""
    if fault not in FAULTS:
        raise InputError(f"the fault to grow is {fault!r}; it must be one of {', '.join(FAULTS)}")
    frames, rate = round(seconds * machine.sample_rate), machine.sample_rate
    require_range("the number of snapshots", snapshots, 2, 100_000)
    require_range(
        "the samples of one sensor's life", frames * snapshots, 64 * snapshots, MAX_RECORDING_SAMPLES
    )
    rng, rpm = np.random.default_rng(seed), float(np.mean(machine.rpm or typical_rpm(rate)))
    rotation = Rotation.at(rpm, frames * snapshots, rate)
    sources = [
        Source(one.orders or DEFAULT_ORDERS, rotation.geared(one.ratio), one.sensor)
        for one in machine.bearings
    ]
    nearest = [next(one for one in sources if one.sensor == n) for n in range(len(machine.channels))]
    sound = np.column_stack([background(one.orders, one.rotation, rng) for one in nearest])
    # Over the whole life a line stands as many times higher as there are snapshots.
    defect = ringing(fault, _FIRST_LINE_DB + 10 * np.log10(snapshots), sources[0], sound, rng)
    onset = int(snapshots * _SOUND_SHARE)
    gains = np.append(np.zeros(onset), np.logspace(0, _GROWTH_DB / 20, snapshots - onset)).tolist()
    for number, gain in enumerate(gains):
        own, label = slice(number * frames, (number + 1) * frames), fault if gain else HEALTHY
        yield Recording(
            samples=(_RMS * (sound[own] + gain * defect[own])).astype(np.float32),
            sample_rate=rate,
            label=label,
            source=f"simulated snapshot {number + 1}",
            units=machine.units,
            rpm=rpm,
            orders=machine.bearings[0].orders,
            bearing=machine.bearings[0].name,
            cells={"label": label, "source": SYNTHETIC, "time": (_START + number * _INTERVAL).isoformat()},
        )
