"""The harness's commands for the history. macros/harness_history.j2 obeys them."""

from enum import IntEnum

FIRST = 100
"""Clear of the numbers in `protocol`. Calls from here on find the harness's result as it was left."""

HistoryCommand = IntEnum(
    "HistoryCommand", "TELL_ALARM TELL_RECORD LOAD_OUTCOME LOAD_RECORD FILL_HISTORY", start=FIRST
)
HistoryCall = IntEnum("HistoryCall", "HISTORY_INIT HISTORY_UPDATE HISTORY_SAVE HISTORY_RESTORE", start=FIRST)
