"""Limits on a library's RAM and flash, as measured on the Cortex-M4."""

from dataclasses import dataclass, field

import msgspec
import numpy as np

from bearingwatch.codegen.rendering import Optimize, Renderer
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
                raise InputError(
                    f"the model needs {needed} bytes of {what} on the Cortex-M4, and the budget is {limit}"
                )

    def __call__(self, model: Model) -> float:
        """The share by which a model is over budget, never too low, and quick enough for a search."""
        smallest = _with_smallest_classifier(model)
        key = repr((model.stages, model.labels, model.codes, model.novelty and model.novelty.features))
        if key not in self._smallest:
            self._smallest[key] = self._measure(smallest)
        ram, flash = self._smallest[key]
        inputs = model.network.widths[:-1]
        ram += 4 * sum(inputs) + _STACK_MARGIN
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
