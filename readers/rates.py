"""A channel's sample rate: all that the file and the user say about it, which must agree."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from bearingwatch.common.errors import InputError
from bearingwatch.readers import names
from bearingwatch.readers.names import parent, split_units, word
from bearingwatch.readers.shared_times import sensors_in_turn
from bearingwatch.readers.source import Channel
from bearingwatch.readers.survey import Survey
from bearingwatch.readers.timebase import LONGEST_STEP_S, Clock, doubt_of_interval, roundest
from bearingwatch.readers.units import hertz_per, seconds_per

RATES_AGREE = 1e-3
_TOO_DOUBTFUL = 5e-3
_FASTEST_SHAFT_HZ = 999
_TIME_UNITS = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}


@dataclass(frozen=True)
class RateClaim:
    rate: float
    origin: str
    doubt: float = 0.0
    assumption: str | None = None
    """What had to be assumed, as a clause."""
    clock: Clock | None = None
    """The time column that makes the claim, if one does."""


def find_sample_rate(
    survey: Survey,
    channels: Sequence[Channel],
    stated: float | None,
    notes: list[str],
    default: float | None = None,
) -> float | None:
    """The stated rate, or else the file's surest, or else `default`. All that the file says must agree.

    Where the file does not quite fix the rate, `notes` gains a clause that says why.
    """
    claims = [RateClaim(stated, "the rate given")] if stated else []
    claims += [claim for channel in channels for claim in rate_claims(survey, channel, stated)]
    for channel in channels:
        _require_one_sensor(survey, channel, claims)
    best = min(claims, key=lambda claim: claim.doubt, default=None)
    if best is None or (best.assumption and default):
        return default
    notes += [best.assumption] if best.assumption else []
    if best.doubt > RATES_AGREE:
        notes.append(
            f"{best.origin} has a rounded or uneven interval, which fixes the sample rate only to within "
            f"{best.doubt:.1%} of {best.rate:g} Hz"
        )
    if best.doubt > _TOO_DOUBTFUL:
        return None
    for claim in claims:
        if abs(claim.rate / best.rate - 1) > max(RATES_AGREE, 2 * claim.doubt):
            raise InputError(
                f"the sample rate is in doubt: {best.rate:g} Hz by {best.origin}, "
                f"but {claim.rate:g} Hz by {claim.origin}"
            )
    return best.rate


def _require_one_sensor(survey: Survey, channel: Channel, claims: Sequence[RateClaim]) -> None:
    """Rows that share their times are one sensor's if a rate from elsewhere says so, or else the signal."""
    if channel.is_keyed or (clock := survey.clock(channel)) is None:
        return
    own = next((claim.rate for claim in claims if claim.clock is clock), None)
    if own and any(abs(claim.rate / own - 1) < 0.05 for claim in claims if claim.clock is None):
        return
    unit = 1 / (own * clock.step) if own else 1.0
    if (count := sensors_in_turn(clock.channel.head(), unit, channel.head())) > 1:
        raise InputError(
            f"{_origin(clock)} gives several rows the same time, so {count} sensors may take turns in "
            f"{channel.name!r}. Add a column `sensor` that says whose row it is, or a column for each. "
            f"If the rows are one sensor's, give its rate{f' of {own:g} Hz' if own else ''} "
            "with --sample-rate or a manifest's sample_rate"
        )


def _origin(clock: Clock) -> str:
    return f"the time column {clock.channel.name!r}"


def rate_claims(survey: Survey, channel: Channel, stated: float | None = None) -> list[RateClaim]:
    """Everything that the file says about the rate of `channel`."""
    header = (
        [RateClaim(rate, "the file's header", channel.rate_doubt)] if (rate := channel.sample_rate) else []
    )
    constants = _stated_rates(survey, channel, names.RATE)
    nominal = _stated_rates(survey, channel, names.NOMINAL_RATE)
    known = stated or next((claim.rate for claim in header + constants + nominal), None)
    for name, value in _rate_constants(survey, channel, names.INTERVAL):
        unit = seconds_per(split_units(name)[1]) or _unnamed_unit(survey, name, [value], known)
        doubt = doubt_of_interval(value * unit)
        constants.append(RateClaim(roundest(1 / (value * unit), doubt), f"the file's {name!r}", doubt))
        known = known or constants[-1].rate
    clock = survey.clock(channel)
    if clock is None or survey.is_counter(clock):
        last_resort = nominal or (_by_whole_ticks(survey, clock) if clock else [])
        return header + constants or ([] if stated else last_resort)
    # Where the channels have different time bases, one rate for the whole file cannot be everyone's.
    if constants and _has_own_time_base(survey, channel):
        constants = []
    return [*header, *constants, _by_clock(clock, seconds_per_tick(survey, clock, known))]


def _has_own_time_base(survey: Survey, channel: Channel) -> bool:
    """Whether an axis is named after it, or signals under the same stated rate have times at another."""
    if channel in survey.own_axes:
        return True
    stated = survey.constants(channel, names.RATE)
    fellows = (
        other
        for other in survey.signals()
        if other.group == channel.group or (stated and survey.constants(other, names.RATE) == stated)
    )
    steps = [clock.step for clock in survey.clocks([channel, *fellows])]
    return not all(math.isclose(step, steps[0], rel_tol=RATES_AGREE) for step in steps)


def seconds_per_tick(survey: Survey, clock: Clock, rate: float | None) -> float:
    """As the file or the user says; else as a rate known from elsewhere shows; else seconds."""
    # A logger that writes a time axis for each channel writes them all in one unit.
    axes = survey.own_axes.values()
    steps = [clock.step, *(axis.step for axis in axes if clock in axes)]
    return survey.tick(clock) or _unnamed_unit(survey, clock.channel.name, steps, rate)


def _by_clock(clock: Clock, tick: float, assumption: str | None = None) -> RateClaim:
    return RateClaim(clock.rate(tick), _origin(clock), clock.doubt, assumption, clock)


def _by_whole_ticks(survey: Survey, clock: Clock) -> list[RateClaim]:
    """A column that steps by 1 may count samples, or the milliseconds of a logger at 1 kHz."""
    name = clock.channel.name
    if (tick := seconds_per(survey.time_unit)) and not names.COUNTER.fullmatch(word(name)):
        return [_by_clock(clock, tick)]
    if names.TIMESTAMP.fullmatch(word(name)):
        return [_by_clock(clock, 1e-3, f"{name!r} steps by 1 and names no unit, so it is taken to be in ms")]
    return []


def _unnamed_unit(survey: Survey, name: str, steps: Sequence[float], rate: float | None) -> float:
    if unit := seconds_per(survey.time_unit):
        return unit
    if rate:
        fitting = (
            unit for step in steps for unit in _TIME_UNITS.values() if abs(step * unit * rate - 1) < 0.05
        )
        return next(fitting, 1.0)
    if min(steps) > LONGEST_STEP_S:
        meanings = ", ".join(
            f"{1 / (steps[0] * unit):.6g} Hz in {text}" for text, unit in _TIME_UNITS.items()
        )
        raise InputError(
            f"{name!r} steps by {steps[0]:.6g} and names no time unit; that is {meanings}. "
            "Give the unit with --time-unit or the rate with --sample-rate, "
            "or fill in a manifest's time_unit or sample_rate"
        )
    return 1.0


def _stated_rates(survey: Survey, channel: Channel, pattern: re.Pattern[str]) -> list[RateClaim]:
    stated = _rate_constants(survey, channel, pattern)
    in_hertz = ((name, value * (hertz_per(split_units(name)[1]) or 1.0)) for name, value in stated)
    return [
        RateClaim(rate, f"the file's {name!r}")
        for name, rate in in_hertz
        # A small number that is only called `rate` is the shaft's.
        if word(name) != "rate" or rate > _FASTEST_SHAFT_HZ
    ]


def _rate_constants(survey: Survey, channel: Channel, pattern: re.Pattern[str]) -> list[tuple[str, float]]:
    """Those named for the channel, as `speed_fs` is, or else the nearest that could be meant for it."""
    if not survey.source.constants:
        return []
    own = re.escape(word(survey.label(channel)))
    found = [
        (name, value)
        for name, value in survey.source.constants.items()
        if (rest := re.sub(f"^{own} | {own}$", "", word(name))) != word(name) and pattern.fullmatch(rest)
        if channel.name.startswith(parent(name))
    ]
    if not found:
        found = survey.constants(channel, pattern)
        if survey.is_speed(channel) and all(other.frames != channel.frames for other in survey.signals()):
            # What it shares with a signal of another length is the signal's.
            shared = [item for other in survey.signals() for item in survey.constants(other, pattern)]
            found = [item for item in found if item not in shared]
    return [(name, value) for name, value in found if isinstance(value, float) and 1e-12 < value < 1e12]
