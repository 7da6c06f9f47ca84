"""What the user says about a recording, in a manifest row or on the command line."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from bearingwatch.common.errors import InputError
from bearingwatch.common.limits import MAX_CHANNELS


@dataclass(frozen=True)
class Request:
    channels: tuple[str, ...] = ()
    """Names, or column numbers from 1. Empty asks for the file's only signal."""
    sample_rate: float | None = None
    units: str | None = None
    scale: float | None = None
    rpm: float | str | None = None
    """A speed, or the name of the channel or variable that holds it."""

    def __post_init__(self) -> None:
        if len(self.channels) > MAX_CHANNELS:
            raise InputError(f"{len(self.channels)} channels are named; the limit is {MAX_CHANNELS}")
        if "" in self.channels:
            raise InputError(f"the channel list {'|'.join(self.channels)!r} has an empty name")
        if self.sample_rate is not None and not 0 < self.sample_rate < math.inf:
            raise InputError(f"sample_rate is {self.sample_rate:g}; it must be a positive number of Hz")
        if self.scale is not None and not 0 < abs(self.scale) < math.inf:
            raise InputError(f"scale is {self.scale:g}; it must be a finite number other than 0")
        if isinstance(self.rpm, int | float) and not 0 <= self.rpm < math.inf:
            raise InputError(f"rpm is {self.rpm:g}; it must be a finite number, not below 0")


def split_names(text: str | None) -> tuple[str, ...]:
    """The parts of `a|b`."""
    return tuple(part.strip() for part in text.split("|")) if text else ()


def number_or_name(text: str | None) -> float | str | None:
    """What `--rpm` was given."""
    try:
        return None if text is None else float(text)
    except ValueError:
        return text


@contextmanager
def blaming(place: object) -> Iterator[None]:
    """Put `place` before the message of any bad input or failed read."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from error
    except FileNotFoundError as error:
        raise InputError(f"{place}: there is no such file") from error
    except OSError as error:
        raise InputError(f"{place}: {error.strerror or error}") from error
