"""Passes recordings to a history so that each counts once, and none that comes late can clear an alarm."""

import re
from enum import Enum, auto
from pathlib import Path

import numpy as np

from bearingwatch.codegen.history_engine import follow
from bearingwatch.diagnosis.clock import Clock
from bearingwatch.diagnosis.feed import Fed
from bearingwatch.diagnosis.journal import Journal
from bearingwatch.diagnosis.track import STATE, Track, fill_track
from bearingwatch.runtime.history import Condition, History
from bearingwatch.runtime.model.model import Model


class Fate(Enum):
    COUNTED = auto()
    REPEATED = auto()
    RETIMED = auto()
    """Counted before, but on another clock."""
    LATE = auto()


class Follower:
    def __init__(
        self, model: Model, history: History, journal: Journal | None, clock: Clock, as_given: bool
    ) -> None:
        self._model, self._history, self._journal, self._clock = model, history, journal, clock
        self._latest = journal.latest(clock, watched=True) if journal else None
        self._as_given = as_given
        self._trial: History | None = None
        self._gained = False

    def take(self, fed: Fed, track: Track) -> Fate:
        """Fills in the history's part of `track`."""
        journal, fate = self._journal, Fate.COUNTED
        if journal and (earlier := journal.counted(fed.key)) and len(earlier[0]) == len(track):
            for name in STATE:
                track[name] = earlier[0][name]
            if earlier[1] is self._clock:
                return Fate.REPEATED
            fate = Fate.RETIMED
        elif not self._is_late(fed):
            fill_track(track, follow(self._history, fed.outcome.results))
            self._trial = None
        elif not self._raises_something(fed, track):
            self._show_standing(track)
            return Fate.LATE
        if journal:
            journal.add(fed.key, fed.listed, self._clock, track)
        return fate

    def _is_late(self, fed: Fed) -> bool:
        """Whether it is, or may be, older than something that an earlier run counted."""
        if self._journal is None or self._latest is None:
            return False
        if self._clock is Clock.DATE:
            return not self._as_given and fed.listed.start < self._latest.start
        # Which of two runs got the lock first says nothing about which has the older recordings.
        if self._journal.waited:
            return True
        return not self._as_given and _numbered_before(fed.listed.source.path, self._latest.source.path)

    def _raises_something(self, fed: Fed, track: Track) -> bool:
        """Late recordings go to a copy of the history, which is kept once it gains an alarm or a caution."""
        if self._trial is None:
            self._trial = History(self._model)
            self._trial.restore(self._history.save())
        fill_track(track, follow(self._trial, fed.outcome.results))
        (alarms, warnings), (new_alarms, new_warnings) = _raised(self._history), _raised(self._trial)
        gained = new_alarms > alarms or new_warnings > warnings
        kept = new_alarms >= alarms and (gained or (self._gained and new_warnings >= warnings))
        if kept:
            self._history.restore(self._trial.save())
        elif not new_alarms >= alarms:
            self._trial = None
        self._gained = kept
        return kept

    def _show_standing(self, track: Track) -> None:
        for column, state in zip(track.T, self._history.bearings, strict=True):
            column["condition"], column["fault"] = state.condition, state.fault
            column["hears"] = -1 if state.hears is None else state.hears
            column["severity"], column["trend"] = np.float32(state.severity), state.trend


def _raised(history: History) -> tuple[set[int], set[int]]:
    """The bearings in alarm, and those in alarm or caution."""
    conditions = list(enumerate(state.condition for state in history.bearings))
    alarms = {number for number, condition in conditions if condition == Condition.ALARM}
    return alarms, alarms | {number for number, condition in conditions if condition == Condition.CAUTION}


def _numbered_before(path: Path, other: Path) -> bool:
    """Whether the two differ only in their numbers, as `run-2` and `run-10` do, and this has the lower."""
    ours, theirs = (re.split(r"([0-9]+)", str(name.absolute())) for name in (path, other))
    return ours[::2] == theirs[::2] and [*map(int, ours[1::2])] < [*map(int, theirs[1::2])]
