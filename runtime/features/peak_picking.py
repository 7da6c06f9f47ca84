"""The highest local maxima of a spectrum."""

import numpy as np

from bearingwatch.common.arrays import Floats, Integers

MAX_PEAKS = 64


def highest_peaks(spectra: Floats, count: int) -> tuple[Integers, Floats]:
    """(n, bins) to the bins and heights of the `count` highest peaks, each (n, count), highest first.

    A peak is where a rise ends and the next change is a fall, so a plateau counts once, at its first bin,
    and the two end bins never count. Of equal peaks the lower bin comes first. Where there are too few,
    the rest have bin 0 and height 0.
    """
    n, bins = spectra.shape
    rises, falls = spectra[:, 1:] > spectra[:, :-1], spectra[:, 1:] < spectra[:, :-1]
    next_change = np.where(rises | falls, np.arange(bins - 1), bins - 2)
    next_change = np.minimum.accumulate(next_change[:, ::-1], axis=1)[:, ::-1]
    is_peak = rises[:, :-1] & np.take_along_axis(falls, next_change[:, 1:], axis=1)
    candidates = np.zeros((n, bins), np.float32)
    np.copyto(candidates[:, 1:-1], spectra[:, 1:-1], where=is_peak)

    found, heights = np.zeros((n, count), np.intp), np.zeros((n, count), np.float32)
    rows = np.arange(n)
    for rank in range(count):
        found[:, rank] = best = candidates.argmax(axis=1)
        heights[:, rank] = candidates[rows, best]
        candidates[rows, best] = 0
    return found, heights
