"""Runs stages over every channel of many windows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bearingwatch.common.arrays import Floats
from bearingwatch.common.errors import InputError
from bearingwatch.runtime.features.stage import Stage
from bearingwatch.runtime.orders import Orders

# Enough to hide NumPy's cost for each call, and few enough to stay in cache.
_SAMPLES_PER_BATCH = 1 << 20
_HEAP_BYTES = 31 << 20


@dataclass(frozen=True)
class Extraction:
    features: Floats
    """(n, features): by stage, then by channel."""
    levels: Floats
    """(n, stages * channels), in the same order."""
    trace: dict[tuple[str, int, str], Floats]
    """If asked for: each intermediate, (n, k), by stage kind, channel and name."""


def cut_windows(samples: Floats, window: int) -> Floats:
    """(frames, ...) to (n, window, ...): whole windows that follow each other from sample 0."""
    count = len(samples) // window
    return samples[: count * window].reshape(count, window, *samples.shape[1:])


def speed_per_window(rpm: float | Floats | None, count: int, window: int) -> Floats:
    """One speed, one for each window (n,) or one for each frame (n, window), as (n, 1) or (n, window)."""
    with np.errstate(over="ignore"):
        speeds = np.asarray(np.nan if rpm is None else rpm, np.float32)
    if speeds.shape not in ((), (count,), (count, 1), (count, window)):
        raise InputError(f"give one speed, {count} or ({count}, {window}) of them, not {speeds.shape}")
    return speeds if speeds.ndim == 2 else np.broadcast_to(speeds, (count,))[:, None]


def feature_names(stages: Sequence[Stage], channels: int) -> list[str]:
    return [
        f"channel {channel + 1} {name}" if channels > 1 else name
        for stage in stages
        for channel in range(channels)
        for name in stage.names()
    ]


def symptoms(stages: Sequence[Stage], channels: int) -> tuple[int, ...]:
    """Every stage's `symptoms` on every channel, as indexes among all the features."""
    indexes, first = [], 0
    for stage in stages:
        for _ in range(channels):
            indexes += [first + index for index in stage.symptoms()]
            first += len(stage.names())
    return tuple(indexes)


def extract(
    stages: Sequence[Stage],
    windows: Floats,
    rpm: float | Floats | None = None,
    orders: Orders | None = None,
    trace: bool = False,
) -> Extraction:
    """`windows` is (n, window, channels). Non-finite input gives non-finite output and no warning."""
    count, window, channels = windows.shape
    if not count:
        shapes = len(feature_names(stages, channels)), len(stages) * channels
        return Extraction(np.empty((0, shapes[0]), np.float32), np.empty((0, shapes[1]), np.float32), {})
    # Once it has freed a block this large, glibc keeps a batch's temporaries mapped, which halves the time.
    np.empty(_HEAP_BYTES, np.uint8)
    speeds = speed_per_window(rpm, count, window)
    step = max(1, _SAMPLES_PER_BATCH // window)
    batches = [slice(start, start + step) for start in range(0, count, step)]
    features, levels = [], []
    traced: dict[tuple[str, int, str], Floats] = {}
    for stage in stages:
        for channel in range(channels):
            parts: dict[str, list[Floats]] = {}
            for batch in batches:
                with np.errstate(all="ignore"):
                    computed = stage.compute(windows[batch, :, channel], speeds[batch], orders)
                for name in computed if trace else ("features", "level"):
                    parts.setdefault(name, []).append(computed[name])
            features.append(np.concatenate(parts.pop("features")))
            levels.append(np.concatenate(parts.pop("level")))
            traced |= {(stage.kind(), channel, name): np.concatenate(part) for name, part in parts.items()}
    return Extraction(np.concatenate(features, axis=1), np.stack(levels, axis=1), traced)
