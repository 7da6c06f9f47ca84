"""What outlives a window: each bearing's baseline, evidence and condition. The twin of C's `bw_history`."""

from bearingwatch.runtime.history.conditions import Baseline, BearingState, Condition
from bearingwatch.runtime.history.course import Course
from bearingwatch.runtime.history.history import History
from bearingwatch.runtime.history.plan import Indicator
from bearingwatch.runtime.history.settings import Settings

__all__ = ["Baseline", "BearingState", "Condition", "Course", "History", "Indicator", "Settings"]
