"""Limits on a library's RAM and flash, as measured on the Cortex-M4."""

from dataclasses import dataclass, field

import msgspec
import numpy as np

from bearingwatch.codegen.options import Optimize
from bearingwatch.codegen.rendering import Renderer
from bearingwatch.codegen.stepping import Stepping
from bearingwatch.codegen.verification.sizes import measure_sizes
from bearingwatch.common.errors import InputError
from bearingwatch.runtime.model.known_answers import runnable
from bearingwatch.runtime.model.model import Model
from bearingwatch.runtime.model.network import Layer, Network, Scaling

# Upper bounds on the code that a network adds to that of the smallest, in bytes.
_CODE_MARGIN = 512
_CODE_PER_LAYER = 128
_CODE_PER_UNROLLED_INPUT = 16
_STACK_MARGIN = 96

USUAL_RAM = 128_000
"""What a design is wished to fit when no budget is given. It is estimated, so no compiler changes a model."""
# For that estimate: screening, gauges and the like, then the history and the results, and the stack.
_BYTES_PER_CHANNEL, _BYTES_PER_BEARING, _STACK = 3600, 1500, 2700


class OverBudgetError(InputError):
    def __init__(self, what: str, needed: int, limit: int) -> None:
        super().__init__(
            f"the model needs {needed} bytes of {what} on the Cortex-M4, and the budget is {limit}"
        )
        self.what = what


@dataclass(frozen=True)
class MemoryBudget:
    """RAM is a state, a result, a history and the worst stack. Flash is code and constants."""

    max_ram: int | None = None
    max_flash: int | None = None
    optimize: Optimize = "speed"
    _smallest: dict[str, tuple[int, int]] = field(default_factory=dict, compare=False)

    def __bool__(self) -> bool:
        return self.max_ram is not None or self.max_flash is not None

    def require_fits(self, model: Model) -> None:
        """Compiles the model, and refuses it if it is too large."""
        if not self:
            return
        for (what, limit), needed in zip(self._limits.items(), self._measure(model), strict=True):
            if limit is not None and needed > limit:
                raise OverBudgetError(what, needed, limit)

    def __str__(self) -> str:
        limits = self._limits if self else {"RAM": USUAL_RAM}
        return " and ".join(
            f"{limit:,} bytes of {what}" for what, limit in limits.items() if limit is not None
        )

    def fits(self, model: Model) -> bool:
        """With no limits, whether it should fit the usual RAM."""
        buffers = _buffer_bytes(model)
        if not self:
            rest = _BYTES_PER_CHANNEL * model.channels + _BYTES_PER_BEARING * len(model.watched) + _STACK
            return buffers + rest <= USUAL_RAM
        # Compiling takes seconds, so it is spared where the buffers alone are too large.
        return (self.max_ram is None or buffers + _STACK < self.max_ram) and self(model) <= 0

    def __call__(self, model: Model) -> float:
        """The share by which a model is over budget, never too low, and quick enough for a search."""
        smallest = _with_smallest_classifier(model)
        key = repr(
            (model.stages, model.labels, model.codes, model.novelty and model.novelty.features, model.machine)
        )
        if key not in self._smallest:
            self._smallest[key] = self._measure(smallest)
        ram, flash = self._smallest[key]
        inputs = model.network.widths[:-1]
        # A network that takes several steps needs a longer queue.
        ram += 4 * sum(inputs) + _buffer_bytes(model) - _buffer_bytes(smallest) + _STACK_MARGIN
        flash += 4 * (_table_words(model) - _table_words(smallest)) + _CODE_MARGIN
        flash += _CODE_PER_LAYER * len(inputs) + _CODE_PER_UNROLLED_INPUT * sum(inputs) * (
            self.optimize == "speed"
        )
        needs = zip((ram, flash), self._limits.values(), strict=True)
        return max(needed / limit - 1 for needed, limit in needs if limit is not None)

    @property
    def _limits(self) -> dict[str, int | None]:
        return {"RAM": self.max_ram, "flash": self.max_flash}

    def _measure(self, model: Model) -> tuple[int, int]:
        sizes = measure_sizes(Renderer(runnable(model), optimize=self.optimize))
        return sizes.ram + sizes.stack, sizes.flash


def _buffer_bytes(model: Model) -> int:
    queue = Stepping.of(model).queue_frames * (4 * model.channels + 1)
    return queue + model.channels * sum(stage.buffer_bytes for stage in model.stages)


def _table_words(model: Model) -> int:
    regions = 2 * model.novelty.lows.size if model.novelty else 0
    return model.network.size + 3 * len(model.scaling.inputs) + regions


def _with_smallest_classifier(model: Model) -> Model:
    outputs, one = model.network.widths[-1], np.ones(1, np.float32)
    novelty = model.novelty and msgspec.structs.replace(
        model.novelty, lows=model.novelty.lows[:1], highs=model.novelty.highs[:1]
    )
    return msgspec.structs.replace(
        model,
        scaling=Scaling((0,), one, one, model.scaling.by_row),
        network=Network((Layer(np.ones((outputs, 1), np.float32), np.ones(outputs, np.float32)),)),
        novelty=novelty,
    )
