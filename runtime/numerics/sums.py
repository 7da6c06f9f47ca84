"""Sums in the order of a C loop. `np.sum` picks its own."""

import numpy as np

from bearingwatch.common.arrays import Floats

_WIDE_ROW = 128


def ordered_sum(terms: Floats, axis: int = -1) -> Floats:
    """Equals `total = 0.0f; for (i = 0; i < n; i++) total += terms[i];` along `axis`."""
    rows = np.moveaxis(terms, axis, 0)
    total = np.zeros(rows.shape[1:], np.float32)
    # Both ways add in the same order. A Python loop is the quicker once each step has enough to do.
    if total.size < _WIDE_ROW and len(rows):
        return total + np.add.accumulate(rows, axis=0)[-1]
    for row in rows:
        total += row
    return total
