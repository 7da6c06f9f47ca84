"""Tables in which several sensors take turns, and a key column says whose row it is.

Each sensor's rows become a table of their own, with their own time base. Where the key `I` is 0, the column
`AccX` is the channel `I=0/AccX`.
"""

import dataclasses
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from bearingwatch.common.arrays import Doubles
from bearingwatch.readers import names
from bearingwatch.readers.parts import Parts
from bearingwatch.readers.source import MAX_SENSORS, Channel, Source, slicer
from bearingwatch.readers.survey import Survey
from bearingwatch.readers.timebase import keeps_time

_FEWEST_TURNS = 8
_GLANCE = 4 * MAX_SENSORS
_REGULAR = 0.9
_LEVELS_DIFFER = 1.5


def by_sensor(source: Source) -> Source:
    """`source` itself, unless it has a key column."""
    for key in source.possible_keys():
        if len(set(key.head(_GLANCE).tolist())) > MAX_SENSORS:
            continue
        keys = key.head()
        values = np.unique(keys[np.isfinite(keys)])
        if 1 < len(values) <= MAX_SENSORS and not (values % 1).any() and _sorts_rows(source, key, values):
            labels = {
                value: key.labels[int(value)] if key.labels else int(value) for value in values.tolist()
            }
            title = key.name.removeprefix(key.group)
            sensors = {f"{title}={label}": _Rows(source, key, value) for value, label in labels.items()}
            return Parts({**sensors, "": _Rest(source, key)})
    return source


def _sorts_rows(source: Source, key: Channel, values: Doubles) -> bool:
    """Pulse trains, flags and rolling counters take few values too, but do not part the rows into series."""
    survey, keys, word = Survey(source), key.head(), names.word(key.name)
    rows = [keys == value for value in values]
    others = [other for other in survey.beside(key) if other is not key and not other.refusal]
    is_named = bool(names.KEY.fullmatch(word))
    takes_turns = all(np.count_nonzero(own[1:] & ~own[:-1]) >= _FEWEST_TURNS for own in rows)
    if not others or not (is_named or (takes_turns and not names.ROLLING.search(word))):
        return False
    timely = [other for other in others if names.time_words(other.name) or other.units == "s"]
    columns = (other.head() for other in timely or others[:1])
    times = next((times for times in columns if all(keeps_time(times[own]) for own in rows)), None)
    is_plain = is_named or bool(key.labels)
    if times is None:
        # The times may be too coarse to tell. Then only a change of key at every row is evidence.
        turns = np.diff(np.flatnonzero(np.diff(keys)))
        return (
            is_plain
            and takes_turns
            and bool(np.mean(turns == (1 if timely else np.median(turns))) > _REGULAR)
        )
    if not takes_turns:
        # One sensor after another, each from the same start.
        return bool((np.diff(times) < 0).any())
    signals = (other.head() for other in others if other not in timely)
    parted = ([signal[own] for own in rows] for signal in signals)
    # Over long runs, a column whose mean follows the key may be the same pulse train or gate.
    alternates = bool(np.mean(np.diff(keys) != 0) > _REGULAR)
    return is_plain or not keeps_time(times) or any(_levels_differ(one, alternates) for one in parted)


def _levels_differ(series: Iterable[Doubles], means_count: bool) -> bool:
    """Whether a spread, or if they count the gap between two means, is well above the least spread."""
    with np.errstate(all="ignore"):
        spreads, means = np.array([(one.std(), one.mean()) for one in series]).T
        gap = np.ptp(means) if means_count else 0
        return bool(spreads.min() > 0 and max(spreads.max(), gap) > _LEVELS_DIFFER * spreads.min())


class _Rows(Source):
    """The rows of a table whose key has one value."""

    def __init__(self, table: Source, key: Channel, value: float) -> None:
        self._table, self._key, self._value = table, key, value
        own = key.head() == value
        self._columns = {
            dataclasses.replace(
                column,
                frames=None,
                read=slicer(np.empty(0) if column.refusal else column.head()[own]),
                is_keyed=True,
            ): column
            for column in Survey(table).beside(key)
            if column is not key
        }
        super().__init__(list(self._columns))

    def blocks(self, channels: Sequence[Channel]) -> Iterator[Doubles]:
        for block in self._table.blocks([*(self._columns[channel] for channel in channels), self._key]):
            yield block[block[:, -1] == self._value, :-1]


class _Rest(Source):
    """What a file holds besides the table that has the key."""

    def __init__(self, file: Source, key: Channel) -> None:
        table = Survey(file).beside(key)
        super().__init__([channel for channel in file.channels if channel not in table], file.constants)
        self._file = file

    def blocks(self, channels: Sequence[Channel]) -> Iterator[Doubles]:
        return self._file.blocks(channels)
