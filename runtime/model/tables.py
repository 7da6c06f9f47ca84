"""The check that every array in a model passes."""

import numpy as np

from bearingwatch.common.arrays import Floats
from bearingwatch.common.errors import InputError


def require_table(name: str, table: Floats, *shape: int | None) -> None:
    """Finite float32 values of this shape, where None is any size but 0. The array becomes read-only."""
    if table.dtype != np.float32:
        raise InputError(f"{name} must be float32, not {table.dtype}")
    fits = table.ndim == len(shape) and all(
        want in (None, got) for want, got in zip(shape, table.shape, strict=True)
    )
    if not (fits and table.size):
        raise InputError(f"{name} has the wrong shape, {table.shape}")
    if not np.isfinite(table).all():
        raise InputError(f"{name} holds a value that is not finite")
    table.flags.writeable = False
