"""Which channels of a file to read, at what rate and in what unit: the user's word against the file's."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from bearingwatch.common.errors import InputError
from bearingwatch.trainer.recordings.names import split_units, without_column_number
from bearingwatch.trainer.recordings.request import Request
from bearingwatch.trainer.recordings.source import Channel
from bearingwatch.trainer.recordings.survey import RateClaim, Survey
from bearingwatch.trainer.recordings.timebase import Clock
from bearingwatch.trainer.recordings.units import canonical_units, conversion, quantity_of, rpm_per

_RATES_AGREE = 1e-3
_TOO_DOUBTFUL = 5e-3
_LISTED = 24


@dataclass(frozen=True)
class Selection:
    signals: tuple[Channel, ...]
    gains: tuple[float, ...]
    """From each signal's stored values to `units`."""
    units: str | None
    sample_rate: float
    rpm: float | Channel | None
    rpm_gain: float
    clock: Clock | None

    @property
    def columns(self) -> tuple[Channel, ...]:
        """The signals, then the speed channel if there is one."""
        return (*self.signals, self.rpm) if isinstance(self.rpm, Channel) else self.signals


def select(survey: Survey, request: Request) -> Selection:
    rpm = find_speed(survey, request.rpm)
    if isinstance(rpm, Channel):
        survey.speeds.add(rpm)
    signals = find_signals(survey, request.channels)
    columns = (*signals, rpm) if isinstance(rpm, Channel) else signals
    if len(set(columns)) < len(columns):
        raise InputError("the same channel is named twice")
    if len({channel.frames for channel in columns}) > 1:
        lengths = ", ".join(f"{channel.name!r} has {channel.frames}" for channel in columns)
        raise InputError(f"the channels must have the same number of samples, but {lengths}")
    if (rate := find_sample_rate(survey, columns, request.sample_rate)) is None:
        raise InputError(
            "the file states no sample rate; give it in the manifest's sample_rate column "
            "or, without a manifest, with --sample-rate"
        )
    units = [find_units(survey.units(signal), request) for signal in signals]
    common = next(filter(None, units), None)
    return Selection(
        signals=signals,
        gains=tuple((request.scale or 1.0) * conversion(unit, common) for unit in units),
        units=common,
        sample_rate=rate,
        rpm=rpm,
        rpm_gain=rpm_per(survey.units(rpm)) if isinstance(rpm, Channel) else 1.0,
        clock=survey.clock(signals[0]),
    )


def find_signals(survey: Survey, names: Sequence[str]) -> tuple[Channel, ...]:
    """The channels with these names or numbers; with none named, the file's only signal."""
    return tuple(_signal(survey, name) for name in names) or (_only_signal(survey),)


def _choices(channels: Sequence[Channel]) -> str:
    more = f" and {len(channels) - _LISTED} more" if len(channels) > _LISTED else ""
    return ", ".join(repr(channel.name) for channel in channels[:_LISTED]) + more


def _only_signal(survey: Survey) -> Channel:
    signals = survey.signals()
    if len(signals) > 1:
        raise InputError(f"it holds {len(signals)} signals; choose the channel from {_choices(signals)}")
    if not signals:
        reasons = [f"{channel.name!r} is {survey.role(channel)}" for channel in survey.source.channels]
        raise InputError(f"it holds no waveform: {'; '.join(reasons[:_LISTED]) or 'no series of numbers'}")
    return signals[0]


def _signal(survey: Survey, name: str) -> Channel:
    channel = _find(survey, name)
    if refusal := survey.refusal(channel):
        others = f"; choose the channel from {_choices(signals)}" if (signals := survey.signals()) else ""
        raise InputError(f"channel {channel.name!r} is {refusal}, not a vibration waveform{others}")
    return channel


def _loose(name: str) -> str:
    return " ".join(name.casefold().replace(".", "/").split()).strip("/")


def _names_of(channel: Channel, constants: Mapping[str, float | str]) -> set[str]:
    """With and without its group, unit and column number, and by its struct's `Name`."""
    names = {channel.name, channel.name.removeprefix(channel.group)}
    names |= {split_units(name)[0] for name in names} | set(map(without_column_number, names))
    names |= {
        str(constants[key]) for key in (f"{channel.group}Name", f"{channel.group}name") if key in constants
    }
    return {_loose(name) for name in names}


def _find(survey: Survey, name: str) -> Channel:
    channels = survey.source.channels
    found = [channel for channel in channels if channel.name == name]
    found = found or [
        channel for channel in channels if _loose(name) in _names_of(channel, survey.source.constants)
    ]
    if len(found) > 1:
        raise InputError(f"channel {name!r} could be any of {_choices(found)}; give one name or its number")
    if found:
        return found[0]
    if re.fullmatch(r"\d{1,9}(\.0)?", name) and 1 <= int(float(name)) <= len(channels):
        return channels[int(float(name)) - 1]
    raise InputError(f"there is no channel {name!r}; it has {_choices(channels) or 'none'}")


def find_speed(survey: Survey, rpm: float | str | None) -> float | Channel | None:
    if not isinstance(rpm, str):
        return rpm
    for name, value in survey.source.constants.items():
        if _loose(name) == _loose(rpm) and isinstance(value, float):
            Request(rpm=value)
            return value
    try:
        channel = _find(survey, rpm)
    except InputError as error:
        raise InputError(f"rpm is neither a number nor a speed channel: {error}") from error
    if survey.is_named_time(channel) or channel.refusal:
        raise InputError(f"channel {channel.name!r} is {survey.role(channel)}, not a speed")
    return channel


def find_units(in_file: str | None, request: Request) -> str | None:
    """A scale turns stored values into the stated unit. Without one, both must name the same unit."""
    stated = canonical_units(request.units)
    if stated is None or in_file is None:
        return stated or (in_file if request.scale is None or quantity_of(in_file) != "voltage" else None)
    if in_file.casefold() == stated.casefold():
        return stated
    if quantity_of(in_file) and quantity_of(in_file) == quantity_of(stated):
        if math.isclose(abs(request.scale or 1.0), conversion(in_file, stated), rel_tol=_RATES_AGREE):
            return stated
    elif request.scale is not None:
        return stated
    raise InputError(
        f"the units are given as {stated}, but the file says {in_file}; "
        f"correct the units, or give the scale from {in_file} to {stated}"
    )


def find_sample_rate(survey: Survey, channels: Sequence[Channel], stated: float | None) -> float | None:
    """The stated rate, or else the file's surest. Everything that the file says must agree with it."""
    claims = [RateClaim(stated, "the rate given")] if stated else []
    claims += [claim for channel in channels for claim in survey.rate_claims(channel, stated)]
    best = min(claims, key=lambda claim: claim.doubt, default=None)
    if best is None or best.doubt > _TOO_DOUBTFUL:
        return None
    for claim in claims:
        if abs(claim.rate / best.rate - 1) > max(_RATES_AGREE, 2 * claim.doubt):
            raise InputError(
                f"the sample rate is in doubt: {best.rate:g} Hz by {best.origin}, "
                f"but {claim.rate:g} Hz by {claim.origin}"
            )
    return best.rate
