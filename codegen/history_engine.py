"""Takes results into a history by whichever way is quicker. Python and the compiled C give the same bits."""

import functools
import warnings
from typing import Any

import numpy as np

from bearingwatch.common.errors import BearingwatchError, MissingToolError
from bearingwatch.runtime.history import Course, History
from bearingwatch.runtime.history.course import STATUS
from bearingwatch.runtime.model.model import Model
from bearingwatch.runtime.model.results import Results

# Compiling takes about a second, once for each model. Python does this many bearings' windows in that time.
_WORTH_COMPILING = 8000
_WINDOWS_PER_CALL = 2
"""What handing a history to C and back costs."""


class _Engine:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._work = 0

    @functools.cached_property
    def _library(self) -> Any:
        from bearingwatch.codegen.compiled import history_library

        try:
            return history_library(self._model)
        except (MissingToolError, OSError):
            return None
        except BearingwatchError as failure:
            warnings.warn(f"following in Python, which is slower: {failure}", RuntimeWarning, stacklevel=1)
            return None

    def run(self, history: History, results: Results, commission: bool) -> Course:
        self._work += len(results.verdicts) * len(results.each)
        if self._work < _WORTH_COMPILING or len(results.verdicts) <= _WINDOWS_PER_CALL or not self._library:
            return history.commission(results) if commission else history.follow(results)
        return follow_in_c(self._library, history, results, commission)


def follow_in_c(library: Any, history: History, results: Results, commission: bool) -> Course:
    from bearingwatch.codegen.compiled import as_records, ffi

    record, records = bytearray(history.save()), as_records(history.model, results)
    statuses = np.empty((len(records), len(results.each)), STATUS)
    buffers = ffi.from_buffer(record), ffi.from_buffer(records)
    if library.batch_follow(*buffers, len(records), commission, ffi.from_buffer(statuses)):
        raise BearingwatchError("these results are not of the history's model")
    history.restore(bytes(record))
    return history.course(results, statuses)


_engine = functools.lru_cache(maxsize=16)(_Engine)


def follow(history: History, results: Results, commission: bool = False) -> Course:
    """`history.follow(results)`, or `history.commission(results)`, many times sooner on long runs."""
    return _engine(history.model).run(history, results, commission)
