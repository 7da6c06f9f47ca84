"""Diagnoses windows by whichever way is quicker. NumPy and the compiled C give the same bits."""

import functools
import warnings
from typing import TYPE_CHECKING

from bearingwatch.common.arrays import Flags, Floats
from bearingwatch.common.errors import BearingwatchError, MissingToolError
from bearingwatch.runtime.features.extraction import Memory
from bearingwatch.runtime.kinematics import require_consistent
from bearingwatch.runtime.model import inference
from bearingwatch.runtime.model.model import Model
from bearingwatch.runtime.model.results import Results
from bearingwatch.runtime.orders import Orders

if TYPE_CHECKING:
    from bearingwatch.codegen.compiled import CompiledModel

# Compiling takes about a second, once for each model. Less work than this is done sooner without it.
_SAMPLES_WORTH_COMPILING = 1 << 21
_SAMPLES_PER_CALL = 1 << 16
"""What NumPy's cost for one call, however small, comes to."""


class _Engine:
    def __init__(self, model: Model, orders: Orders | None) -> None:
        self._model = model.for_bearing(orders and require_consistent(orders))
        self._work = 0

    @functools.cached_property
    def _compiled(self) -> "CompiledModel | None":
        from bearingwatch.codegen.compiled import CompiledModel

        try:
            return CompiledModel(self._model)
        except (MissingToolError, OSError):
            # No compiler, or nowhere to keep its output: the answers are the same without.
            return None
        except BearingwatchError as failure:
            warnings.warn(f"diagnosing with NumPy, which is slower: {failure}", RuntimeWarning, stacklevel=1)
            return None

    def run(
        self, windows: Floats, rpm: float | Floats | None, dropped: Flags | bool, memory: Memory | None
    ) -> Results:
        windows = inference.as_windows(self._model, windows)
        self._work += windows.size + _SAMPLES_PER_CALL
        compile_it = self._work >= _SAMPLES_WORTH_COMPILING
        if memory is not None and self._model.remembers:
            # Each way keeps its averages in its own form, so a stream stays with the one that it began on.
            compile_it = not any(
                key.startswith(stage.kind()) for key in memory for stage in self._model.stages
            )
        if compile_it and self._compiled:
            return self._compiled.diagnose_windows(windows, rpm, dropped=dropped, memory=memory)
        return inference.diagnose_windows(self._model, windows, rpm, dropped=dropped, memory=memory)


_engine = functools.lru_cache(maxsize=16)(_Engine)


def diagnose_windows(
    model: Model,
    windows: Floats,
    rpm: float | Floats | None = None,
    orders: Orders | None = None,
    *,
    dropped: Flags | bool = False,
    memory: Memory | None = None,
) -> Results:
    """Samples at the model's rate and in its unit, (n, window, channels), to one result for each window.

    `rpm` is one speed, one for each window (n,), or one for each frame (n, window). `orders` replaces the
    model's. `dropped`, (n,), marks windows that lost samples. A model that averages short snapshots needs a
    `memory`: an empty dict at first, and then the same one for each later call.
    """
    return _engine(model, orders).run(windows, rpm, dropped, memory)
