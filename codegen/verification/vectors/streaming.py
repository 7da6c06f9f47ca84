"""Vectors for the streaming calls, answered by their twin, the Monitor."""

from collections.abc import Iterator

import numpy as np

from bearingwatch.codegen.verification.exchange import Exchange, words
from bearingwatch.codegen.verification.expecting import Windows, expect_call, with_verdict
from bearingwatch.codegen.verification.protocol import (
    PAINT,
    PUSHES,
    Call,
    Status,
    call,
    format_of,
    load_samples,
)
from bearingwatch.codegen.verification.vectors.edge_signals import plain_noise, usual_amplitude, usual_speed
from bearingwatch.runtime.model.model import Model
from bearingwatch.runtime.model.monitor import Monitor

_AVERAGED_WINDOWS = 20

FRAME_PUSH = "push of 1 frame"


class Streams:
    """Writes pushes to the harness's two monitors, and follows them with two in Python."""

    def __init__(self, model: Model) -> None:
        self.model, self.expected = model, Windows(model)
        self.twins = [Monitor(model, trace=True) for _ in range(2)]
        self.samples = np.empty(0)

    def load(self, samples: np.ndarray) -> Exchange:
        self.samples = samples
        return Exchange("loading samples", load_samples(samples))

    def init(self, monitor: int = 0) -> Exchange:
        self.twins[monitor].reset()
        return expect_call("starting a monitor", call(Call.INIT, monitor=monitor), Call.INIT)

    def dropped(self, monitor: int = 0) -> Exchange:
        self.twins[monitor].dropped()
        return expect_call("reporting dropped samples", call(Call.DROPPED, monitor=monitor), Call.DROPPED)

    def push(
        self,
        name: str,
        frames: range | None = None,
        *,
        monitor: int = 0,
        chunk: int = 0,
        seed: int = 0,
        rpm: float | None = None,
        rpm_step: int = 0,
        scale: float | None = None,
    ) -> Exchange:
        """Offers loaded frames, by default all, until they run out or a window ends."""
        frames = range(self.model.window) if frames is None else frames
        rpm = usual_speed(self.model) if rpm is None else rpm
        twin = self.twins[monitor]
        taken = self.samples[frames.start : frames.stop][: self.model.window - twin.position]
        # The twin's answer does not depend on chunks, so it needs them only where the speed changes.
        pieces = np.split(taken, range(chunk, len(taken), chunk)) if rpm_step else [taken]
        speeds = words(words(rpm)[0] + rpm_step * np.arange(len(pieces))).view("<f4")
        ended = [done for part, at in zip(pieces, speeds, strict=True) for done in twin.push(part, at, scale)]

        called = PUSHES[format_of(self.samples)]
        request = call(
            called,
            monitor=monitor,
            frames=frames,
            chunk=chunk,
            seed=seed,
            rpm=rpm,
            rpm_step=rpm_step,
            scale=1.0 if scale is None else scale,
        )
        status = Status.READY if ended else Status.OK
        measured = FRAME_PUSH if chunk == 1 and called == Call.PUSH else None
        exchange = expect_call(name, request, called, status, taken=len(taken), measured=measured)
        if ended:
            return self.expected.completed(exchange, ended[0], 0, monitor)
        return with_verdict(exchange, PAINT)


def streaming_vectors(model: Model) -> Iterator[Exchange]:
    streams = Streams(model)
    yield from (streams.init(0), streams.init(1), streams.load(plain_noise(model, seed=1)))
    yield from _chunkings(streams)
    yield from _side_by_side(streams)
    yield from _dropped_samples(streams)
    if model.speed:
        yield from _changing_speeds(streams, model.speed.low, model.speed.high, model.speed.drift)
    yield from _counts(streams)
    if model.remembers:
        yield from _averages(streams)


def _chunkings(streams: Streams) -> Iterator[Exchange]:
    yield streams.push("a push of no frames", range(0))
    yield streams.push("one frame at a time", chunk=1)
    yield streams.push("small random chunks", chunk=9, seed=1)
    yield streams.push("middling random chunks", chunk=70, seed=4)
    yield streams.push("large random chunks", chunk=700, seed=2)
    yield streams.push("a window left unfinished", range(streams.model.window // 3))
    yield streams.init()
    yield streams.push("a window after one left unfinished")


def _side_by_side(streams: Streams) -> Iterator[Exchange]:
    window = streams.model.window
    third = window // 3
    yield streams.push("the first of two monitors", range(third))
    yield streams.push("the second of two monitors", range(third, window), monitor=1, chunk=37)
    yield streams.push("a push that reaches past the end of a window")
    yield streams.push("the second of two monitors, finishing", monitor=1, chunk=37)


def _dropped_samples(streams: Streams) -> Iterator[Exchange]:
    window = streams.model.window
    yield streams.push("before samples are dropped", range(window // 2))
    yield streams.dropped()
    yield streams.push("after samples are dropped", range(window // 2, window))
    yield streams.dropped()
    yield streams.push("samples dropped between windows")
    yield streams.push("the window after dropped samples")


def _changing_speeds(streams: Streams, low: float, high: float, drift: float) -> Iterator[Exchange]:
    window = streams.model.window
    top = min(high, low * (1 + 0.9 * drift))
    step = int(words(top)[0] - words(low)[0]) // window
    yield streams.push("a speed that rises with every frame", chunk=1, rpm=low, rpm_step=step)
    yield streams.push("a speed that falls with every block", chunk=50, rpm=top, rpm_step=-50 * step)
    yield streams.push("a speed that rises every few frames", chunk=5, rpm=low, rpm_step=5 * step)
    limit = low * (1 + drift)
    changes = {
        "drifts just less than it may": limit * (1 - 1e-6),
        "drifts just more than it may": limit * (1 + 1e-6),
        "goes missing": np.nan,
        "leaves the range": 2 * high,
    }
    for name, rpm in changes.items():
        yield streams.push(f"before the speed {name}", range(window // 2), rpm=low)
        yield streams.push(f"a speed that {name}", range(window // 2, window), rpm=rpm)


def as_counts(model: Model, kind: type[np.signedinteger]) -> tuple[np.ndarray, float]:
    """Noise from an ADC, and its scale. Most 32-bit counts need rounding to become floats."""
    noise, limits = plain_noise(model, seed=2).astype(np.float64) / usual_amplitude(model), np.iinfo(kind)
    counts = (noise * (limits.max / 6)).clip(limits.min, limits.max).astype(kind)
    counts[3], counts[5] = limits.min, limits.max
    return counts, 6.1 * usual_amplitude(model) / limits.max


def _averages(streams: Streams) -> Iterator[Exchange]:
    """What outlives a window must be forgotten after each kind of broken one, on its own channel only."""
    noise = plain_noise(streams.model, seed=5)
    for name, value in {"sticks": 0.25, "gives NaN": np.nan}.items():
        broken = noise.copy()
        broken[len(noise) // 2 :, -1] = value
        yield from (streams.load(broken), streams.push(f"a sensor that {name} amid an average"))
        yield from (streams.load(noise), streams.push(f"the average after a sensor that {name}"))
    for number in range(_AVERAGED_WINDOWS):
        yield from (streams.load(np.roll(noise, 37 * number, axis=0)), streams.push("a long average"))


def _counts(streams: Streams) -> Iterator[Exchange]:
    faster = 1.001 * usual_speed(streams.model)
    for kind in (np.int16, np.int32):
        counts, scale = as_counts(streams.model, kind)
        yield streams.load(counts)
        yield streams.push(f"{counts.dtype} counts", scale=scale)
        yield streams.push(f"{counts.dtype} counts in random chunks", chunk=150, seed=3, scale=-scale)
        yield streams.push(
            f"{counts.dtype} counts one at a time", range(min(99, len(counts))), chunk=1, scale=scale
        )
        yield streams.push(f"a few {counts.dtype} counts with a scale of NaN", range(3), scale=np.nan)
        yield streams.push(f"{counts.dtype} counts after those", scale=scale)
        yield streams.load(plain_noise(streams.model, seed=3))
        yield streams.push(f"a few floats before {counts.dtype} counts", range(7))
        yield streams.load(counts)
        yield streams.push(f"floats and then {counts.dtype} counts", chunk=3, scale=scale, rpm=faster)
