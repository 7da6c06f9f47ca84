"""Runs straight-line arithmetic on arrays without making a new array for each operation.

The function is traced once. Replaying it reuses a few buffers, which then stay in the processor's cache.
"""

from collections.abc import Callable, Sequence
from operator import itemgetter

import numpy as np

from bearingwatch.common.arrays import Floats
from bearingwatch.runtime.numerics import Value
from bearingwatch.runtime.numerics.layout import aligned
from bearingwatch.runtime.numerics.tracing import Symbol

_OPERATIONS = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide}


class Replay:
    def __init__(self, function: Callable[[list[Value]], Sequence[Value]], inputs: int) -> None:
        """`function` takes a list of that many values, and uses only `+ - * /` and float32 constants."""
        trace: list[Symbol] = []
        given = [Symbol(trace) for _ in range(inputs)]
        outputs: list[Symbol] = []
        for value in function(given):
            # Each output needs a step of its own to write it.
            is_fresh = isinstance(value, Symbol) and value.operands and value not in outputs
            outputs.append(value if is_fresh else Symbol(trace, "*", (value, np.float32(1))))
        steps = trace[inputs:]
        self.operations = len(steps)
        constants = {id(x): x for step in steps for x in step.operands if not isinstance(x, Symbol)}
        self._constants = [np.asarray(constant) for constant in constants.values()]

        # A slot is an index into: inputs, outputs, constants, and then the buffers.
        slots = {id(value): slot for slot, value in enumerate([*given, *outputs, *constants.values()])}
        first_buffer, self._buffers = len(slots), 0
        last_use = {id(operand): step for step in steps for operand in step.operands}
        free: list[int] = []
        self._program: list[tuple[np.ufunc, itemgetter]] = []
        for step in steps:
            sources = [slots[id(operand)] for operand in step.operands]
            done = {slots[id(operand)] for operand in step.operands if last_use[id(operand)] is step}
            free += sorted(slot for slot in done if slot >= first_buffer)
            if id(step) not in slots:
                if not free:
                    free.append(first_buffer + self._buffers)
                    self._buffers += 1
                slots[id(step)] = free.pop()
            operation = _OPERATIONS[step.text] if len(sources) == 2 else np.negative
            self._program.append((operation, itemgetter(*sources, slots[id(step)])))

    def __call__(self, inputs: Sequence[Floats], outputs: Sequence[Floats]) -> None:
        """Writes into `outputs`, which have one shape and do not overlap the inputs."""
        buffers = aligned((self._buffers, *outputs[0].shape))
        slots = [*inputs, *outputs, *self._constants, *buffers]
        for operation, arguments in self._program:
            operation(*arguments(slots))
