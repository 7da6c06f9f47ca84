"""The history's members of the parameter table."""

from bearingwatch.codegen.parameters.members import Members, floats, words
from bearingwatch.runtime.model.model import Model


def history_members(model: Model) -> Members:
    return {
        "span_mask": words((1 << model.alarm.span) - 1, "A bit for each recent window."),
        "raise_count": words(model.alarm.raise_count, "So many faults among them raise the alarm."),
        "clear_count": words(model.alarm.clear_count, "So many healthy windows in a row clear it."),
        "trend_smoothing": floats(model.alarm.smoothing, "The newest window's weight in the trend."),
    }
