"""Rows that share a time: one sensor under a coarse clock, or several that take turns with no key column.

The times cannot tell the two apart, so the signal has to. Merging n sensors' rows repeats their spectra n
times round the circle of frequencies, which one sensor's spectrum has no reason to do.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from bearingwatch.common.arrays import Doubles
from bearingwatch.readers.source import MAX_SENSORS

_SAME_TIME = 0.25
"""Of the usual step. Sensors that are read one after another may be stamped a little apart."""
_REGULAR = 0.9
_FEWEST_TIMES = 64
_TICKS = np.array([1e-5, 1e-4, 5e-4, 1e-3, 2e-3, 4e-3, 5e-3, 1e-2, 2e-2, 0.1, 1, *0.5 ** np.arange(4, 16)])
"""In seconds, those of common clocks."""
_SEGMENT_TURNS = 16
_KAISER_BETA = 9
_FLOOR = 1e-5
"""Of a spectrum's mean power. Anything fainter may be the window's leakage."""
_SEEN = 4
_PLAIN = 16
"""These two are multiples of what chance gives."""


def sensors_in_turn(times: Doubles, unit: float, signal: Doubles) -> int:
    """How many sensors may be taking turns in `signal`, or 1. `unit` is the seconds in one of `times`.

    A clock with no common tick could have told one sensor's rows apart, so a few rows under each of its
    times are always in doubt.
    """
    steps = np.diff(times)
    if not (rises := steps[steps > 0]).size:
        return 1
    starts = np.flatnonzero(steps > _SAME_TIME * np.quantile(rises, 0.98, method="lower")) + 1
    lengths = np.diff(starts)
    if len(lengths) < _FEWEST_TIMES or (usual := np.median(lengths)) < 2:
        return 1
    is_coarse = np.isclose(np.median(np.diff(times[starts])) * unit, _TICKS, rtol=5e-3, atol=0).any()
    for count in range(2, MAX_SENSORS + 1):
        is_whole = lengths % count == 0
        if is_whole.mean() > _REGULAR:
            turns = signal[starts[0] : starts[-1]][np.repeat(is_whole, lengths)].reshape(-1, count)
            if (usual == count and not is_coarse) or _are_several(turns[np.isfinite(turns).all(axis=1)]):
                return count
    return 1


def _are_several(turns: Doubles) -> bool:
    """`turns` is (turns, rows in each)."""
    if len(turns) < _SEGMENT_TURNS:
        return False
    # A few knocks must not make one of the rows look different.
    low, high = np.sort(turns, axis=None)[[turns.size // 1000, -1 - turns.size // 1000]]
    if low == high:
        return False
    turns = (np.clip(turns, low, high) - low) / (high - low)
    # A taper keeps a loud tone out of the means.
    taper = np.hanning(len(turns))
    offsets = taper @ turns / taper.sum()
    if np.ptp(offsets) >= turns.std(axis=0).min():
        return True
    spectra = _images(turns - offsets)
    segments, count, _ = spectra.shape
    power = spectra.real**2 + spectra.imag**2
    power += _FLOOR * power.mean()
    coherence = _coherence(spectra / np.sqrt(power))
    # Images keep in phase where the sensors differ in level, or hear the same thing at the same moment.
    if np.median(coherence, axis=1).max() > _SEEN or coherence.max() > max(segments / 2, _PLAIN):
        return True
    levels = np.log(np.mean(power / power.mean(axis=(1, 2), keepdims=True), axis=0))
    unlike = levels.var(axis=0, ddof=1).mean() * segments
    alike = levels.mean(axis=0).var() * segments * count
    # Sensors that hear the same thing make their images a little unlike too, but as much in phase.
    are_plainly_unlike = unlike > _PLAIN * max(coherence.mean(axis=1).max(), 1)
    return bool(alike > max(_SEEN, unlike) and not are_plainly_unlike)


def _images(turns: Doubles) -> NDArray[np.complex128]:
    """(segments, images, frequencies): short spectra of the rows, cut where they would repeat."""
    count = turns.shape[1]
    rows = turns[: len(turns) // _SEGMENT_TURNS * _SEGMENT_TURNS].reshape(-1, _SEGMENT_TURNS * count)
    return np.fft.fft(rows * _window(rows.shape[1])).reshape(-1, count, _SEGMENT_TURNS)


@cache
def _window(length: int) -> Doubles:
    return np.kaiser(length, _KAISER_BETA)


def _coherence(phases: NDArray[np.complex128]) -> Doubles:
    """For each distance between images, how well they keep in phase: 1 by chance, the segments at most."""
    distances = range(1, phases.shape[1] // 2 + 1)
    sums = [(phases * np.roll(phases, distance, axis=1).conj()).sum(axis=0).ravel() for distance in distances]
    return np.abs(np.array(sums)) ** 2 / len(phases)
