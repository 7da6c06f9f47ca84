"""The history's members of the parameter table."""

import numpy as np

from bearingwatch.codegen.parameters.members import Members, floats, words
from bearingwatch.runtime.history import Settings
from bearingwatch.runtime.history.plan import plan_of
from bearingwatch.runtime.model.model import Model
from bearingwatch.runtime.model.neighbours import has_neighbours


def history_members(model: Model) -> Members:
    plan = plan_of(model)
    sources = "Each indicator's place in a bearing's features followed by its levels."
    table = {
        "settings": words(
            np.frombuffer(Settings.of(model.alarm).pack(), "<u4"), "A new history's bw_settings."
        ),
        "window_seconds": floats(plan.seconds, "A window's length."),
        "indicator_sources": words(plan.sources, sources, "BW_INDICATORS"),
        "regime_reach": floats(plan.reach, "The greatest ratio between a speed and its regime's."),
    }
    if len(plan.speeds) > 2:
        table["regime_speeds"] = floats(plan.speeds, "Each regime's nominal speed.", "BW_REGIMES")
    if plan.lines:
        table["line_verdicts"] = words(
            plan.line_verdicts, "The verdict that each line names, or 0.", "BW_LINES"
        )
    if has_neighbours(model):
        pairs = plan.collisions.reshape(plan.bearings, plan.bearings, -1)
        meaning = "For two bearings, a bit for each two kinds of fault whose combs are alike."
        table["line_faults"] = words(plan.line_faults, "The kind of fault behind each line.", "BW_LINES")
        table["collisions"] = words(
            pairs @ (1 << np.arange(pairs.shape[2])), meaning, "BW_WATCHED", "BW_WATCHED"
        )
    return table
