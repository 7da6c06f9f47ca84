"""Moved to `runtime.history`."""

from bearingwatch.runtime.history import (  # noqa: F401
    Baseline,
    Condition,
    History,
    Settings,
    attribution,
    baseline,
    conditions,
    course,
    evidence,
    judgement,
    memory,
    persistence,
    plan,
    record,
    settings,
)
