"""Constant arrays as C initialisers."""

import numpy as np
from numpy.typing import ArrayLike

from bearingwatch.codegen.c_text import c_constant


def rows(values: ArrayLike, width: int = 7) -> str:
    """What goes between the braces, `width` values to a line."""
    texts = [c_constant(value) for value in np.ravel(values)]
    return ",\n".join("    " + ", ".join(texts[at : at + width]) for at in range(0, len(texts), width))
