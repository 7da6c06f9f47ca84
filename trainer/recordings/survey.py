"""What each channel of an open file is: a waveform, a time column, a speed or a spectrum."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bearingwatch.common.arrays import Doubles
from bearingwatch.common.errors import InputError
from bearingwatch.trainer.recordings import names
from bearingwatch.trainer.recordings.names import split_units, word
from bearingwatch.trainer.recordings.source import Channel, Source
from bearingwatch.trainer.recordings.timebase import Clock, fit_clock, rate_of_interval
from bearingwatch.trainer.recordings.units import canonical_units, hertz_per, seconds_per

SIGNAL = "a signal"
SPEED = "a speed"
_SHORTEST_RAMP = 16
_FASTEST_SHAFT_HZ = 999


@dataclass(frozen=True)
class RateClaim:
    rate: float
    origin: str
    doubt: float = 0.0


class Survey:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.speeds: set[Channel] = set()
        """Those that the user named as speeds. A steady run-up would otherwise pass for a time column."""
        self._heads: dict[Channel, Doubles] = {}
        self._clocks: dict[Channel, Clock | None] = {}

    def signals(self) -> list[Channel]:
        """The channels that may be meant when none is named."""
        return [channel for channel in self.source.channels if self.role(channel) == SIGNAL]

    def role(self, channel: Channel) -> str:
        if self._is_speed(channel) and not channel.refusal:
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
            return "a sample counter" if self._is_counter(clock) else "a time column"
        return None

    def is_named_time(self, channel: Channel) -> bool:
        """The values must bear the name out: `T` may be a temperature, and `time` a time waveform."""
        if channel.refusal:
            return False
        name = word(channel.name)
        surely = names.TIME.fullmatch(name)
        if not (surely or names.PERHAPS_TIME.fullmatch(name) or seconds_per(self.units(channel))):
            return False
        head = self._head(channel)
        if surely and len(self._beside(channel)) > 1 and not (head < 0).any():
            return True
        return self._fit(channel) is not None or (channel.units == "s" and not np.diff(head).any())

    def units(self, channel: Channel) -> str | None:
        stated = (value for _, value in self._constants(channel, names.UNITS) if isinstance(value, str))
        return canonical_units(channel.units or split_units(channel.name)[1] or next(stated, None))

    def clock(self, channel: Channel) -> Clock | None:
        """The time column of `channel`, else its sample counter: the nearest before it, or else after it."""
        beside = self._beside(channel)
        at = beside.index(channel)
        for other in filter(self.is_named_time, (*beside[:at][::-1], *beside[at + 1 :])):
            if clock := self._fit(other):
                return clock
            if (np.diff(self._head(other)) < 0).any():
                raise InputError(f"the time column {other.name!r} does not rise; put the rows in time order")
        leading = [clock for other in beside[: min(at, 2)] if (clock := self._ramp(other))]
        return min(leading, key=self._is_counter, default=None)

    def rate_claims(self, channel: Channel, stated: float | None = None) -> Iterator[RateClaim]:
        """Everything that the file says about the rate of `channel`."""
        if channel.sample_rate is not None:
            stated = stated or channel.sample_rate
            yield RateClaim(channel.sample_rate, "the file's header", channel.rate_doubt)
        for pattern in (names.RATE, names.INTERVAL):
            for name, value in self._constants(channel, pattern):
                # A small number that is only called `rate` is the shaft's.
                least = _FASTEST_SHAFT_HZ if word(name) == "rate" else 1e-12
                if isinstance(value, float) and least < value < 1e12:
                    unit = split_units(name)[1]
                    if pattern is names.RATE:
                        rate = value * (hertz_per(unit) or 1.0)
                    else:
                        rate = rate_of_interval(value * (seconds_per(unit) or 1.0))
                    stated = stated or rate
                    yield RateClaim(rate, f"the file's {name!r}")
        clock = self.clock(channel)
        if clock and not self._is_counter(clock):
            rate = clock.rate(self._time_unit(clock, stated))
            yield RateClaim(rate, f"the time column {clock.channel.name!r}", clock.doubt)

    def _time_unit(self, clock: Clock, stated: float | None) -> float:
        """As the column says; else seconds, unless the rate known from elsewhere shows a smaller unit."""
        if unit := seconds_per(self.units(clock.channel)) or seconds_per(word(clock.channel.name)):
            return unit
        fitting = (u for u in (1e-3, 1e-6, 1e-9) if stated and abs(clock.step * u * stated - 1) < 0.01)
        return next(fitting, 1.0)

    def _constants(self, channel: Channel, pattern: re.Pattern[str]) -> list[tuple[str, float | str]]:
        """The matching constants that stand nearest to the channel in the file's tree."""
        matching = [item for item in self.source.constants.items() if pattern.fullmatch(word(item[0]))]
        scope = names.without_column_number(channel.name)
        while True:
            nearest = [(name, value) for name, value in matching if _parent(name) == scope]
            if nearest or not scope:
                return nearest
            scope = scope.rpartition("/")[0]

    def _beside(self, channel: Channel) -> list[Channel]:
        """The channels that could share an axis with this one, itself included."""
        return [other for other in self.source.channels if _covers(other, channel)]

    def _head(self, channel: Channel) -> Doubles:
        if channel not in self._heads:
            head = channel.head()
            self._heads[channel] = head[np.isfinite(head)]
        return self._heads[channel]

    def _fit(self, channel: Channel) -> Clock | None:
        if channel not in self._clocks:
            self._clocks[channel] = None if channel.refusal else fit_clock(channel, self._head(channel))
        return self._clocks[channel]

    def _ramp(self, channel: Channel) -> Clock | None:
        """Its clock, if the values alone show that it is one."""
        clock = None if self._is_speed(channel) else self._fit(channel)
        if clock is None or np.count_nonzero(np.diff(self._head(channel))) < _SHORTEST_RAMP:
            return None
        return clock if clock.doubt < 0.05 else None

    def _is_speed(self, channel: Channel) -> bool:
        named = names.SPEED.fullmatch(word(channel.name)) or (self.units(channel) or "").lower() == "rpm"
        return channel in self.speeds or bool(named)

    def _is_counter(self, clock: Clock) -> bool:
        counts = math.isclose(clock.step, 1) and seconds_per(self.units(clock.channel)) is None
        return counts or bool(names.COUNTER.fullmatch(word(clock.channel.name)))

    def _is_spectrum(self, channel: Channel) -> bool:
        if names.SPECTRUM.fullmatch(word(channel.name)) or re.search(r"/\W?hz", self._unit_text(channel)):
            return True
        if not any(_covers(axis, channel) for axis in self._frequency_axes):
            return False
        # A saved workspace may hold a waveform and its magnitudes, equally long, with an axis for each.
        timed = any(map(self.is_named_time, self._beside(channel)))
        return not timed or bool((self._head(channel) >= 0).all())

    def _unit_text(self, channel: Channel) -> str:
        return f"{self.units(channel)} {channel.name.removeprefix(channel.group)}".lower()

    @cached_property
    def _frequency_axes(self) -> list[Channel]:
        return [
            channel
            for at, channel in enumerate(self.source.channels)
            if (names.FREQUENCY.fullmatch(word(channel.name)) or (at == 0 and hertz_per(self.units(channel))))
            and not self._is_speed(channel)
            and self._fit(channel)
        ]


def _parent(name: str) -> str:
    return split_units(name)[0].rpartition("/")[0]


def _covers(axis: Channel, channel: Channel) -> bool:
    return axis.frames == channel.frames and channel.group.startswith(axis.group)
