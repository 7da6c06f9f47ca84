"""Diagnoses windows by whichever way is quicker. NumPy and the compiled C give the same bits."""

import functools
from collections.abc import Callable

from bearingwatch.common.arrays import Floats
from bearingwatch.common.errors import BearingwatchError
from bearingwatch.runtime.model import inference
from bearingwatch.runtime.model.inference import Results
from bearingwatch.runtime.model.model import Model
from bearingwatch.runtime.orders import Orders

# Compiling takes about a second, once for each model. Less work than this is done sooner without it.
_SAMPLES_WORTH_COMPILING = 1 << 21
_SAMPLES_PER_CALL = 1 << 16
"""What NumPy's cost for one call, however small, comes to."""


class _Engine:
    def __init__(self, model: Model, orders: Orders | None) -> None:
        self._model = model.for_bearing(orders)
        self._work = 0

    @functools.cached_property
    def _fastest(self) -> Callable[[Floats, float | Floats | None], Results]:
        from bearingwatch.codegen.compiled import CompiledModel

        try:
            return CompiledModel(self._model).diagnose_windows
        except (BearingwatchError, OSError):
            # No compiler, or nowhere to keep its output: the answers are the same without.
            return functools.partial(inference.diagnose_windows, self._model)

    def run(self, windows: Floats, rpm: float | Floats | None) -> Results:
        windows = inference.as_windows(self._model, windows)
        self._work += windows.size + _SAMPLES_PER_CALL
        if self._work < _SAMPLES_WORTH_COMPILING:
            return inference.diagnose_windows(self._model, windows, rpm)
        return self._fastest(windows, rpm)


_engine = functools.lru_cache(maxsize=16)(_Engine)


def diagnose_windows(
    model: Model, windows: Floats, rpm: float | Floats | None = None, orders: Orders | None = None
) -> Results:
    """Samples at the model's rate and in its unit, (n, window, channels), to one result for each window.

    `rpm` is one speed, one for each window, or one for each frame. `orders` replaces the model's.
    """
    return _engine(model, orders).run(windows, rpm)
