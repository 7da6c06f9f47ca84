"""Named arrays, in memory or on disk, as channels and constants."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bearingwatch.readers.source import Channel, Source, slicer

MAX_COLUMNS = 256
MATLAB_OBJECT = "a MATLAB object, such as a timetable; save its data as plain arrays or a struct"
_QUANTITY = re.compile(r"\s*(\d+(?:\.\d*)?(?:e[+-]?\d+)?)\s*([^\W\d][\w/]*)?\s*", re.IGNORECASE)


def add_array(source: Source, name: str, array: Any) -> None:
    """Add anything that has a shape and a dtype, and takes an index for each axis.

    One value is a constant and a vector is a channel. A matrix is a channel for each line along its
    longer side, named `name:1`, `name:2`, ..., or just by number if it has no name.
    """
    if 0 in array.shape:
        return
    if array.dtype.names and not _is_complex(array.dtype):
        for member in array.dtype.names:
            add_array(source, f"{name}/{member}".lstrip("/"), _Member(array, member))
        return
    axes = sorted((axis for axis, size in enumerate(array.shape) if size != 1), key=lambda a: -array.shape[a])
    if not axes:
        add_constant(source, name, array[(0,) * len(array.shape)])
        return
    columns = array.shape[axes[1]] if len(axes) > 1 else 1
    refusal = _refusal(array, len(axes) > 2 or columns > MAX_COLUMNS)
    for column in range(1 if refusal else columns):
        source.channels.append(
            Channel(
                f"{name}:{column + 1}" if name and columns > 1 and not refusal else name or str(column + 1),
                array.shape[axes[0]],
                partial(_line, array, axes, column),
                units="s" if array.dtype.kind in "mM" else None,
                refusal=refusal,
                in_matrix=columns > 1,
                group=name[: name.rfind("/") + 1],
                start=str(array[(0,) * len(array.shape)]) if array.dtype.kind == "M" else None,
            )
        )


def add_refused(source: Source, name: str, refusal: str) -> None:
    """List something that cannot be read, so that asking for it gets the reason."""
    source.channels.append(Channel(name, 0, slicer(np.empty(0)), refusal=refusal))


def add_constant(source: Source, name: str, value: Any) -> None:
    """Keep one number or text. A text such as `25.6 kHz` is a number, whose unit joins its name."""
    array = np.asarray(value)
    if array.size != 1:
        return
    item = str(array.ravel()[0]) if array.dtype.kind == "M" else array.item()
    if array.dtype.kind in "iuf":
        source.constants[name] = float(item)
    elif isinstance(item, str | bytes):
        text = item if isinstance(item, str) else item.decode(errors="replace")
        if match := _QUANTITY.fullmatch(text):
            source.constants[f"{name} ({match[2]})" if match[2] else name] = float(match[1])
        else:
            source.constants[name] = text


def as_numbers(values: NDArray[Any], first: Callable[[], Any]) -> NDArray[Any]:
    """Dates and durations as seconds since the channel's first; numbers as they are."""
    return (values - first()) / np.timedelta64(1, "s") if values.dtype.kind in "mM" else values


def _is_complex(dtype: np.dtype[Any]) -> bool:
    return dtype.kind == "c" or dtype.names == ("real", "imag")


def _refusal(array: Any, too_wide: bool) -> str | None:
    if _is_complex(array.dtype):
        return "complex, as a spectrum is"
    if array.dtype.kind not in "iufmM":
        return "not a series of numbers"
    return f"an array of {' x '.join(map(str, array.shape))} values" if too_wide else None


def _line(array: Any, axes: list[int], column: int, start: int, stop: int) -> ArrayLike:
    def frames(start: int, stop: int) -> NDArray[Any]:
        index: list[int | slice] = [0] * len(array.shape)
        index[axes[0]] = slice(start, stop)
        if len(axes) > 1:
            index[axes[1]] = column
        return np.asarray(array[tuple(index)])

    return as_numbers(frames(start, stop), lambda: frames(0, 1))


class _Member:
    """One field of an array of records, read only when it is indexed."""

    def __init__(self, records: Any, member: str) -> None:
        self._records, self._member = records, member
        self.shape = records.shape + records.dtype[member].shape
        self.dtype = records.dtype[member].base

    def __getitem__(self, index: tuple[int | slice, ...]) -> Any:
        outer = len(self._records.shape)
        return np.asarray(self._records[index[:outer]][self._member])[(..., *index[outer:])]
