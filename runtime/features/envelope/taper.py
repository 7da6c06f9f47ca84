"""A flat-topped taper, which keeps nearly all of a short record's resolution."""

import numpy as np

from bearingwatch.common.arrays import Floats, Integers
from bearingwatch.runtime.numerics import Value

EDGE_SHARE = 12
"""The taper rises over the first twelfth of the values and falls over the last."""


def smooth_step(rise: Value) -> Value:
    return rise * rise * (np.float32(3) - (rise + rise))


def taper(size: int, lengths: Integers) -> Floats:
    """(size, n): weights for the first `lengths` (n,) of `size` values, and zeros after them."""
    index = np.arange(size)[:, None]
    from_end = np.minimum(index, lengths - 1 - index)
    edges = lengths // EDGE_SHARE
    step = np.float32(1) / (edges + 1).astype(np.float32)
    rising = smooth_step((from_end + 1).clip(min=0).astype(np.float32) * step)
    return np.where(from_end < edges, rising, np.float32(1))
