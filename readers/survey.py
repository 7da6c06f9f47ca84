"""What each channel of an open file is: a waveform, a time column, a speed or a spectrum; and its clock."""

import math
import re
from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np

from bearingwatch.common.arrays import Doubles
from bearingwatch.common.errors import InputError
from bearingwatch.common.units import canonical_units
from bearingwatch.readers import names
from bearingwatch.readers.names import parent, split_units, word
from bearingwatch.readers.source import Channel, Source
from bearingwatch.readers.stamps import Stamp, find_stamp, of_epoch, ticks_a_second
from bearingwatch.readers.timebase import LONGEST_STEP_S, UNSTEADY, Clock, fit_clock
from bearingwatch.readers.units import hertz_per, seconds_per

SIGNAL = "a signal"
SPEED = "a speed"
_SHORTEST_RAMP = 16
_EARLIEST_YEAR = 1980
"""A clock that was never set starts in 1904 or 1970."""


class Survey:
    def __init__(self, source: Source, time_unit: str | None = None) -> None:
        self.source = source
        self.time_unit = time_unit
        """The user's word for time columns that name no unit."""
        self.speeds: set[Channel] = set()
        """Those that the user named as speeds. A steady run-up would otherwise pass for a time column."""
        self._heads: dict[Channel, Doubles] = {}
        self._units: dict[Channel, str | None] = {}
        self._clocks: dict[Channel, Clock | None] = {}

    def signals(self) -> list[Channel]:
        """The channels that may be meant when none is named."""
        return [channel for channel in self.source.channels if self.role(channel) == SIGNAL]

    def label(self, channel: Channel) -> str:
        """Its name, or the `Name` beside it where a struct holds that one series."""
        stated = [self.source.constants.get(channel.group + key) for key in ("Name", "name")]
        name = next((name for name in stated if isinstance(name, str) and name), None)
        if not name or not channel.group or sum(c.group == channel.group for c in self.source.channels) > 1:
            return channel.name
        return name

    def start(self) -> Stamp | None:
        """When the recording began, if the file says."""
        return next(
            (
                stamp
                for stamp in self._stamps()
                if stamp and not stamp.is_faint and min(stamp.readings.values()).year >= _EARLIEST_YEAR
            ),
            None,
        )

    def _stamps(self) -> Iterator[Stamp | None]:
        yield from (find_stamp(channel.start) for channel in self.source.channels if channel.start)
        stated = {word(name): value for name, value in self.source.constants.items()}
        clock = stated.get("start time") or stated.get("time", "")
        for name in sorted(filter(names.START.fullmatch, stated), key=lambda name: "start" not in name):
            value = stated[name]
            yield of_epoch(value) if isinstance(value, float) else find_stamp(f"{value} {clock}")
        for channel in self.source.channels:
            if names.TIME.fullmatch(word(channel.name)) or names.PERHAPS_TIME.fullmatch(word(channel.name)):
                yield from map(of_epoch, [] if channel.refusal else self.head(channel)[:1].tolist())

    def role(self, channel: Channel) -> str:
        if self.is_speed(channel) and not channel.refusal:
            return SPEED
        return self.refusal(channel) or SIGNAL

    def refusal(self, channel: Channel) -> str | None:
        """Why the channel must not be read as vibration, even when asked for by name."""
        if channel.refusal:
            return channel.refusal
        if self.is_named_time(channel):
            return "a time column"
        if self._is_spectrum(channel):
            return "part of a spectrum"
        if clock := self._ramp(channel):
            return "a sample counter" if self.is_counter(clock) else "a time column"
        return None

    def is_named_time(self, channel: Channel) -> bool:
        """The values must bear the name out: `T` may be a temperature, and `time` a time waveform."""
        if channel.refusal:
            return False
        if self._is_axis(channel):
            return True
        name = word(channel.name)
        surely = names.TIME.fullmatch(name)
        if not (surely or names.PERHAPS_TIME.fullmatch(name) or seconds_per(self.units(channel))):
            return False
        head = self.head(channel)
        if surely and len(self.beside(channel)) > 1 and not (head < 0).any():
            return True
        return self._fit(channel) is not None or (channel.units == "s" and not np.diff(head).any())

    def units(self, channel: Channel) -> str | None:
        if channel not in self._units:
            stated = (value for _, value in self.constants(channel, names.UNITS) if isinstance(value, str))
            text = channel.units or split_units(channel.name)[1] or next(stated, None)
            self._units[channel] = canonical_units(text)
        return self._units[channel]

    def clock(self, channel: Channel) -> Clock | None:
        """The time column of `channel`, else its sample counter."""
        if channel in self.own_axes:
            return self.own_axes[channel]
        beside = self.beside(channel)
        at = beside.index(channel)
        if clock := self._time_column_among(beside, at):
            return clock
        leading = [clock for other in beside[: min(at, 2)] if (clock := self._ramp(other))]
        return min(leading, key=self.is_counter, default=None) or self._distant_clock(channel)

    def clocks(self, channels: Iterable[Channel]) -> tuple[Clock, ...]:
        return tuple(dict.fromkeys(filter(None, map(self.clock, channels))))

    def _time_column_among(self, beside: list[Channel], at: int) -> Clock | None:
        """The one that shares the channel's number or name, or else the nearest, first before it."""
        nearest = [other for other in (*beside[:at][::-1], *beside[at + 1 :]) if self._tells_time(other)]
        own = names.words(beside[at].name)
        nearest.sort(
            key=lambda other: not set() < names.words(other.name) - names.time_words(other.name) <= own
        )
        for other in nearest:
            if clock := self._fit(other):
                # A logger may write the same time twice, side by side, and name the unit of only one.
                place = beside.index(other)
                twins = (self._fit(twin) for twin in beside[max(place - 1, 0) : place + 2] if twin in nearest)
                is_plain = self.tick(clock) or clock.step <= LONGEST_STEP_S
                return (
                    clock if is_plain else next((twin for twin in twins if twin and self.tick(twin)), clock)
                )
            if (np.diff(self.head(other)) < 0).any():
                raise InputError(f"the time column {other.name!r} does not rise; put the rows in time order")
        return None

    def _tells_time(self, channel: Channel) -> bool:
        """A name that only mentions time, as `X097_DE_time` does, needs the values of a steady clock."""
        if self.is_named_time(channel):
            return True
        clock = self._ramp(channel) if names.time_words(channel.name) else None
        return clock is not None and not self.is_counter(clock)

    def _distant_clock(self, channel: Channel) -> Clock | None:
        """A table's index, or the one axis of this length that stands in a struct of its own."""
        channels = self.source.channels
        axes = [
            other
            for other in channels
            if other is not channel
            and other.frames == channel.frames
            and (_covers(other, channel) if other.is_index else other.group not in ("", channel.group))
        ]
        clocks = [
            clock
            for axis in axes
            if (axis.is_index or sum(other.group == axis.group for other in channels) == 1)
            and (clock := self._ramp(axis))
            and not self.is_counter(clock)
        ]
        return clocks[0] if len(clocks) == 1 else None

    def time_column(self, channel: Channel) -> Clock | None:
        """Its clock, unless that only counts samples."""
        clock = self.clock(channel)
        return None if clock is None or self.is_counter(clock) else clock

    def tick(self, clock: Clock) -> float | None:
        """The seconds in one of the clock's units, if its unit, its name or a date since 1970 shows them."""
        channel = clock.channel
        named = (seconds_per(text) for text in (self.units(channel), *sorted(names.time_words(channel.name))))
        if tick := next(filter(None, named), None):
            return tick
        ticks = ticks_a_second(float(self.head(channel)[0]))
        return 1 / ticks if ticks and ticks > 1 and clock.step / ticks <= LONGEST_STEP_S else None

    @cached_property
    def own_axes(self) -> dict[Channel, Clock]:
        """The channels that have a time axis named after them, as `AI_2` has `time_AI_2`."""
        axes: dict[Channel, Clock] = {}
        for axis in self.source.channels:
            timely = names.time_words(axis.name)
            if timely and (rest := names.words(axis.name) - timely):
                # A set of words would not tell `Data1_AI_2` from `Data2_AI_1`.
                owners = [
                    one
                    for one in self.source.channels
                    if _covers(axis, one)
                    and names.words(one.name) == rest
                    and _numbers(one) == _numbers(axis)
                ]
                if owners and (clock := self._fit(axis)):
                    axes |= dict.fromkeys(owners, clock)
        return axes

    def constants(self, channel: Channel, pattern: re.Pattern[str]) -> list[tuple[str, float | str]]:
        """The matching constants that stand nearest to the channel in the file's tree."""
        matching = [item for item in self.source.constants.items() if pattern.fullmatch(word(item[0]))]
        if not matching:
            return []
        scope = names.without_column_number(channel.name)
        while True:
            nearest = [(name, value) for name, value in matching if parent(name) == scope]
            if nearest or not scope:
                return nearest
            scope = scope.rpartition("/")[0]

    def beside(self, channel: Channel) -> list[Channel]:
        """The channels that could share an axis with this one, itself included."""
        return [other for other in self.source.channels if _covers(other, channel)]

    def head(self, channel: Channel) -> Doubles:
        """Its first values, less those that are not finite."""
        if channel not in self._heads:
            head = channel.head()
            self._heads[channel] = head[np.isfinite(head)]
        return self._heads[channel]

    def _fit(self, channel: Channel) -> Clock | None:
        if channel not in self._clocks:
            self._clocks[channel] = None if channel.refusal else fit_clock(channel, self.head(channel))
        return self._clocks[channel]

    def _ramp(self, channel: Channel) -> Clock | None:
        """Its clock, if the values alone show that it is one."""
        clock = None if self.is_speed(channel) else self._fit(channel)
        if clock is None or np.count_nonzero(np.diff(self.head(channel))) < _SHORTEST_RAMP:
            return None
        return clock if clock.doubt < UNSTEADY else None

    def own_units(self, channel: Channel) -> str | None:
        """Its unit, leaving out one that the file states for a whole group or for everything."""
        scopes = (channel.name, channel.group.rstrip("/") if self.label(channel) != channel.name else None)
        stated = (
            str(value) for name, value in self.constants(channel, names.UNITS) if parent(name) in scopes
        )
        return canonical_units(channel.units or split_units(channel.name)[1] or next(stated, None))

    def is_speed(self, channel: Channel) -> bool:
        named = (
            names.SPEED.fullmatch(word(self.label(channel))) or (self.units(channel) or "").lower() == "rpm"
        )
        return channel in self.speeds or (bool(named) and not self._is_axis(channel))

    def _is_axis(self, channel: Channel) -> bool:
        return any(axis.channel is channel for axis in self.own_axes.values())

    def is_counter(self, clock: Clock) -> bool:
        channel = clock.channel
        named = names.COUNTER.fullmatch(word(channel.name)) and not channel.is_index
        return (bool(named) or math.isclose(clock.step, 1)) and not self.tick(clock)

    def _is_spectrum(self, channel: Channel) -> bool:
        if names.SPECTRUM.fullmatch(word(channel.name)) or re.search(r"/\W?hz", self._unit_text(channel)):
            return True
        if not any(_covers(axis, channel) for axis in self._frequency_axes):
            return False
        # A saved workspace may hold a waveform and its magnitudes, equally long, with an axis for each.
        timed = any(map(self.is_named_time, self.beside(channel)))
        return not timed or bool((self.head(channel) >= 0).all())

    def _unit_text(self, channel: Channel) -> str:
        return f"{self.units(channel)} {channel.name.removeprefix(channel.group)}".lower()

    @cached_property
    def _frequency_axes(self) -> list[Channel]:
        return [
            channel
            for at, channel in enumerate(self.source.channels)
            if (names.FREQUENCY.fullmatch(word(channel.name)) or (at == 0 and hertz_per(self.units(channel))))
            and not self.is_speed(channel)
            and self._fit(channel)
        ]


def _numbers(channel: Channel) -> list[str]:
    return re.findall(r"\d+", word(channel.name))


def _covers(axis: Channel, channel: Channel) -> bool:
    return axis.frames == channel.frames and channel.group.startswith(axis.group)
