"""Members of the parameter table, which are all made of 32-bit words."""

import numpy as np
from numpy.typing import ArrayLike

from bearingwatch.runtime.features.table import Parameter

Members = dict[str, Parameter]


def floats(values: ArrayLike, meaning: str, *dims: str) -> Parameter:
    return Parameter(np.asarray(values, np.float32), meaning, dims)


def words(values: ArrayLike, meaning: str, *dims: str) -> Parameter:
    return Parameter(np.asarray(values, np.uint32), meaning, dims)
