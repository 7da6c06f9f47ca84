"""Float32 arithmetic in a stated order, written once for both Python and C.

Functions here that use only `+ - * /` run on float32 arrays as the specification, and on the code
generator's symbols to print the C that does the same.
"""

from typing import Any

NUMERICS_VERSION = 1
"""Raised whenever any order of operations changes. A model file states the version that it was made with."""

Value = Any
"""A float32 array, or a symbol that stands for one float in C."""
