"""Vectors for the calls that turn a tachometer's pulses into a speed, answered by their twin."""

from collections.abc import Iterator

import numpy as np

from bearingwatch.codegen.verification.exchange import Exchange, words
from bearingwatch.codegen.verification.expecting import expect_call
from bearingwatch.codegen.verification.protocol import NULL_MEMORY, Call, Status, call
from bearingwatch.runtime.tacho import Tacho

# Ticks a second, pulses a turn, the timer's bits, and the usual ticks from pulse to pulse.
_TIMERS = ((1e6, 1.0, 16, 5000), (168e6, 0.196262, 32, 3e7), (32768.0, 7.0, 24, 20))
_REFUSED = (
    (0.0, 1.0, 32),
    (2e10, 1.0, 32),
    (1e6, np.nan, 32),
    (1e6, 1e5, 32),
    (1e6, 1.0, 15),
    (1e6, 1.0, 33),
)
# In usual intervals: a repeat, a bounce, a stray pulse, missed ones, a misheard rhythm, a pause and a stop.
_MISHAPS = ([0.0], [0.05, 0.95], [0.5, 0.5], [2.0], [3.0], [2.0] * 4, [6.0], [9.0], [90.0])
_STEADY_PULSES = 9


def tachometer_vectors() -> Iterator[Exchange]:
    for called in (Call.TACHO_INIT, Call.TACHO_PULSE):
        yield expect_call("a null tachometer", call(called, nulls=NULL_MEMORY), called, Status.BAD_ARGUMENT)
    yield expect_call("a null tachometer", call(Call.TACHO_RPM, nulls=NULL_MEMORY), Call.TACHO_RPM, taken=0)
    for refused in _REFUSED:
        yield _init(*refused, Status.BAD_ARGUMENT)
    name = "a tachometer without its init"
    yield expect_call(name, call(Call.TACHO_PULSE), Call.TACHO_PULSE, Status.NOT_STARTED)
    yield expect_call(name, call(Call.TACHO_RPM), Call.TACHO_RPM, taken=0)

    rng = np.random.default_rng(0)
    intervals = np.concatenate([[1.0] * _STEADY_PULSES + mishap for mishap in _MISHAPS])
    for hertz, pulses, bits, usual in _TIMERS:
        twin, name = Tacho(hertz, pulses, bits), f"pulses on a timer of {bits} bits"
        yield _init(hertz, pulses, bits, Status.OK)
        for tick in (
            np.cumsum(intervals * usual * rng.normal(1, 0.03, len(intervals))).astype(np.int64).tolist()
        ):
            twin.pulse(tick % 2**32)
            yield expect_call(name, call(Call.TACHO_PULSE, rpm_step=tick), Call.TACHO_PULSE)
            now = (tick + int(usual * rng.choice([-0.1, 0.5, 5, 9], p=[0.1, 0.84, 0.03, 0.03]))) % 2**32
            speed = int(words(twin.rpm(now))[0])
            yield expect_call(name, call(Call.TACHO_RPM, rpm_step=now), Call.TACHO_RPM, taken=speed)


def _init(hertz: float, pulses: float, bits: int, status: Status) -> Exchange:
    request = call(Call.TACHO_INIT, rpm=hertz, scale=pulses, rpm_step=bits)
    return expect_call(f"a timer of {bits} bits at {hertz:g} Hz", request, Call.TACHO_INIT, status)
