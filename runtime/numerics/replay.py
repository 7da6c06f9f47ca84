"""Runs straight-line arithmetic on arrays without making a new array for each operation.

The function is traced once. Replaying it reuses a few buffers, which then stay in the processor's cache.
"""

from collections.abc import Callable, Sequence
from functools import partialmethod
from typing import Any

import numpy as np

from bearingwatch.common.arrays import Floats
from bearingwatch.runtime.numerics import Value
from bearingwatch.runtime.numerics.layout import aligned


class _Traced:
    def __init__(
        self, steps: list["_Traced"], operation: Any = None, operands: tuple[Value, ...] = ()
    ) -> None:
        self.steps, self.operation, self.operands = steps, operation, operands
        if operation:
            steps.append(self)

    def _apply(self, operation: np.ufunc, other: Value) -> "_Traced":
        return _Traced(self.steps, operation, (self, other))

    __add__ = partialmethod(_apply, np.add)
    __sub__ = partialmethod(_apply, np.subtract)
    __mul__ = partialmethod(_apply, np.multiply)

    def __neg__(self) -> "_Traced":
        return self._apply(np.multiply, np.float32(-1))


class Replay:
    def __init__(self, function: Callable[[list[Value]], Sequence[Value]], inputs: int) -> None:
        """`function` takes a list of that many values, and uses only `+ - *` and float32 constants."""
        steps: list[_Traced] = []
        given = [_Traced(steps) for _ in range(inputs)]
        outputs: list[_Traced] = []
        for value in function(given):
            # Each output needs a step of its own to write it.
            is_fresh = isinstance(value, _Traced) and value.operation and value not in outputs
            outputs.append(value if is_fresh else _Traced(steps, np.multiply, (value, np.float32(1))))
        constants = {id(x): x for step in steps for x in step.operands if not isinstance(x, _Traced)}
        self._constants = [np.asarray(constant) for constant in constants.values()]

        # A slot is an index into: inputs, outputs, constants, and then the buffers.
        slots = {id(value): slot for slot, value in enumerate([*given, *outputs, *constants.values()])}
        first_buffer, self._buffers = len(slots), 0
        last_use = {id(operand): step for step in steps for operand in step.operands}
        free: list[int] = []
        self._program = []
        for step in steps:
            left, right = (slots[id(operand)] for operand in step.operands)
            done = {slots[id(operand)] for operand in step.operands if last_use[id(operand)] is step}
            free += sorted(slot for slot in done if slot >= first_buffer)
            if id(step) not in slots:
                if not free:
                    free.append(first_buffer + self._buffers)
                    self._buffers += 1
                slots[id(step)] = free.pop()
            self._program.append((step.operation, left, right, slots[id(step)]))

    def __call__(self, inputs: Sequence[Floats], outputs: Sequence[Floats]) -> None:
        """Writes into `outputs`, which have one shape and do not overlap the inputs."""
        buffers = aligned((self._buffers, *outputs[0].shape))
        slots = [*inputs, *outputs, *self._constants, *buffers]
        for operation, left, right, result in self._program:
            operation(slots[left], slots[right], slots[result])
