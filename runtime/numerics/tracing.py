"""Records the operations of a function that uses only `+ - * /`, by running it on symbols.

`replay` runs such a record on arrays, and the code generator prints it as C.
"""

from functools import partialmethod
from typing import Union

import numpy as np

Operand = Union["Symbol", np.float32]


class Symbol:
    """One float: an input (no operands), a negation (one) or the result of `+ - * /` (two)."""

    # Makes NumPy's scalars hand `constant * symbol` over to __rmul__.
    __array_ufunc__ = None

    def __init__(self, trace: list["Symbol"], text: str = "", operands: tuple[Operand, ...] = ()) -> None:
        """It joins `trace`, as will all that is computed from it. `text` is its operator or its name."""
        for operand in operands:
            if not isinstance(operand, Symbol | np.float32):
                raise TypeError(f"constants must be float32, not {type(operand).__name__}")
        self.trace, self.text, self.operands = trace, text, operands
        trace.append(self)

    def _before(self, operator: str, other: Operand) -> "Symbol":
        return Symbol(self.trace, operator, (self, other))

    def _after(self, operator: str, other: Operand) -> "Symbol":
        return Symbol(self.trace, operator, (other, self))

    def __neg__(self) -> "Symbol":
        return Symbol(self.trace, "-", (self,))

    __add__, __radd__ = partialmethod(_before, "+"), partialmethod(_after, "+")
    __sub__, __rsub__ = partialmethod(_before, "-"), partialmethod(_after, "-")
    __mul__, __rmul__ = partialmethod(_before, "*"), partialmethod(_after, "*")
    __truediv__, __rtruediv__ = partialmethod(_before, "/"), partialmethod(_after, "/")
