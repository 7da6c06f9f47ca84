"""A history's outputs over a run of windows."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bearingwatch.common.arrays import Flags, Floats, Integers
from bearingwatch.runtime.history.evidence import Limits
from bearingwatch.runtime.history.memory import Memory
from bearingwatch.runtime.history.plan import Plan
from bearingwatch.runtime.model.results import Results
from bearingwatch.runtime.model.verdicts import INVALID

STATUS = np.dtype(
    [
        ("condition", "u4"),
        ("fault", "u4"),
        ("hears", "u4"),
        ("baseline", "u4"),
        ("regime", "u4"),
        ("severity", "f4"),
        ("trend", "f4"),
    ]
)
"""C's `bw_bearing_status`. `hears` and `regime` are one more than an index, or 0."""


@dataclass(frozen=True, eq=False)
class Course:
    """Each array starts (windows, bearings), and gives the state after each window."""

    conditions: Integers
    faults: Integers
    """The verdict that the condition names, or 0."""
    hears: Integers
    """The index of the bearing that explains this one's evidence, or -1."""
    severity: Floats
    trend: Floats
    compared: Flags
    """False with no baseline, at a speed that was not learned, and for a window with sensor trouble."""
    values: Floats
    """(windows, bearings, indicators), in decibels; NaN for an invalid window."""
    baselines: Floats
    """Likewise; NaN where a window was not compared."""
    limits: Floats
    """Likewise: where each indicator begins to count toward an alarm."""

    @classmethod
    def of(
        cls, plan: Plan, limits: Limits, memories: list[Memory], results: Results, statuses: np.ndarray
    ) -> Self:
        """`statuses` is (windows, bearings) of STATUS. Watching leaves the baselines as they were."""
        nothing = np.full(len(plan.indicators), np.nan, np.float32)
        means = np.array([[nothing, *(one.means for one in memory.regimes)] for memory in memories])
        rises = np.array([[nothing, *map(limits.alarm_rises, memory.regimes)] for memory in memories])
        places = np.arange(plan.bearings), statuses["regime"]
        valid = np.stack([one.verdicts != INVALID for one in results.each], axis=1)
        return cls(
            conditions=statuses["condition"].astype(np.intp),
            faults=statuses["fault"].astype(np.intp),
            hears=statuses["hears"].astype(np.intp) - 1,
            severity=statuses["severity"].copy(),
            trend=statuses["trend"].copy(),
            compared=statuses["regime"] != 0,
            values=np.where(valid[..., None], plan.values(results), nothing),
            baselines=means[places],
            limits=(means + rises)[places],
        )
