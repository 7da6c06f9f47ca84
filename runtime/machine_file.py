"""Reads a machine file, which is TOML."""

import difflib
import tomllib
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec

from bearingwatch.common.errors import InputError
from bearingwatch.runtime.kinematics import require_consistent
from bearingwatch.runtime.machine import Bearing, Machine
from bearingwatch.runtime.orders import Orders
from bearingwatch.runtime.parts import orders_of_part

_MAX_BYTES = 1 << 20

MachineSource = Machine | str | PathLike[str]


class _BearingEntry(msgspec.Struct):
    name: str | int | None = None
    channel: str | int | None = None
    orders: list[float] | None = None
    geometry: list[float] | None = None
    part: str | int | None = None
    ratio: float = 1.0


class _File(msgspec.Struct):
    sample_rate: float
    bearings: list[_BearingEntry]
    rpm: float | list[float] | None = None
    snapshot: float | None = None
    units: str | None = None


def load_machine(path: MachineSource) -> Machine:
    """Reads a machine file: the sample rate, the speed range, and each bearing with its sensor."""
    if isinstance(path, Machine):
        return path
    path = Path(path)
    if not path.is_file():
        raise InputError(f"{path}: there is no such machine file")
    if path.stat().st_size > _MAX_BYTES:
        raise InputError(f"{path}: a machine file is at most {_MAX_BYTES >> 20} MiB")
    try:
        return _machine(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: its encoding is not UTF-8, which TOML requires; save it so") from error
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: this is not valid TOML: {error}") from error
    except (msgspec.ValidationError, InputError) as error:
        raise InputError(f"{path}: {error}") from error


def _machine(content: dict[str, Any]) -> Machine:
    _require_known_keys(content, _File, "the machine")
    for number, entry in enumerate(listed if isinstance(listed := content.get("bearings"), list) else [], 1):
        if isinstance(entry, dict):
            _require_known_keys(entry, _BearingEntry, f"bearing {number}")
    file = msgspec.convert(content, _File, strict=False)
    sensors = ["" if entry.channel is None else str(entry.channel).strip() for entry in file.bearings]
    channels = tuple(dict.fromkeys(sensors))
    if len(channels) > 1 and "" in channels:
        raise InputError(f"bearing {sensors.index('') + 1} has no channel; name the sensor nearest to it")
    if any("|" in channel for channel in channels):
        raise InputError("a bearing's channel is one sensor, the nearest, so it holds no |")
    bearings = tuple(
        _bearing(entry, number, channels.index(sensor))
        for number, (entry, sensor) in enumerate(zip(file.bearings, sensors, strict=True), start=1)
    )
    return Machine(bearings, channels, file.sample_rate, _speeds(file.rpm), file.snapshot, file.units)


def _require_known_keys(given: Mapping[str, Any], kind: type[msgspec.Struct], owner: str) -> None:
    known = kind.__struct_fields__
    for key in given:
        if key in known:
            continue
        if key in _File.__struct_fields__:
            raise InputError(f"{key} belongs to the machine, so it goes above the first [[bearings]]")
        near = difflib.get_close_matches(key.lower(), known, 1)
        hint = f"is it {near[0]}?" if near else f"the keys are {', '.join(known)}"
        raise InputError(f"{owner} has the unknown key {key!r}; {hint}")


def _speeds(rpm: float | list[float] | None) -> tuple[float, float] | None:
    if rpm is None:
        return None
    speeds = rpm if isinstance(rpm, list) else [rpm]
    if len(speeds) not in (1, 2):
        raise InputError(f"rpm has {len(speeds)} numbers; give one speed, or [lowest, highest]")
    return min(speeds), max(speeds)


def _bearing(entry: _BearingEntry, number: int, sensor: int) -> Bearing:
    name = f"bearing {number}" if entry.name is None else str(entry.name).strip()
    try:
        orders = _orders(entry)
    except InputError as error:
        raise InputError(f"bearing {name!r}: {error}") from error
    return Bearing(name, sensor, orders, entry.ratio)


def _orders(entry: _BearingEntry) -> Orders | None:
    given = [key for key in ("orders", "geometry", "part") if getattr(entry, key) is not None]
    if len(given) > 1:
        raise InputError(f"it has both {given[0]} and {given[1]}; give only one")
    if entry.orders is not None:
        if len(entry.orders) != 4:
            raise InputError(
                f"orders has {len(entry.orders)} numbers, not the four of [BPFO, BPFI, BSF, FTF]"
            )
        return require_consistent(Orders(*entry.orders))
    if entry.geometry is not None:
        if len(entry.geometry) not in (3, 4):
            raise InputError("geometry is [elements, element diameter, pitch diameter, contact angle]")
        return Orders.from_geometry(*entry.geometry)
    if entry.part is not None:
        return orders_of_part(str(entry.part))
    return None
