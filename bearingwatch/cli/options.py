"""Turns Python's groups of options into a command's, and names the arguments that commands share."""

import contextlib
import functools
import inspect
from collections.abc import Callable, Sequence
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, get_origin

import typer

from bearingwatch.common.errors import InputError
from bearingwatch.common.options import Option, declared, split_signature
from bearingwatch.common.outputs import FilePath

if TYPE_CHECKING:
    from bearingwatch.runtime.orders import Orders

ManifestArgument = Annotated[
    Path, typer.Argument(metavar="MANIFEST", help="A CSV file with one row for each labelled recording.")
]
OptionalManifestArgument = Annotated[
    Path | None, typer.Argument(metavar="[MANIFEST]", help="The labelled recordings to train on.")
]
GeneratedArgument = Annotated[
    Path, typer.Argument(metavar="DIR", help="A folder that generate or build wrote.")
]
ModelArgument = Annotated[Path, typer.Argument(metavar="MODEL", help="A model file.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
FolderOption = Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="The folder to write.")]

_GEOMETRY = Option(
    "Instead of --orders: element count, element and pitch diameter, contact angle in degrees.",
    "COUNT,ELEMENT,PITCH[,ANGLE]",
)
# Where Python takes a type that the command line does not: the type that it parses in its place.
_ON_THE_COMMAND_LINE: dict[object, Any] = {
    float | str | None: str,
    int | str | None: str,
    datetime | float | str | None: str,
    tuple[float, float] | None: str,
    "Orders | None": str,
    "RecipeSource | None": str,
    FilePath | None: Path,
    "MachineSource | None": Path,
    "Model | FilePath | None": Path,
    Sequence[str]: list[str],
    Sequence[str] | str: list[str],
    Sequence[str] | str | None: list[str],
    int | Sequence[int]: list[int],
}


def with_group(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command an option for each of the group that it unpacks, and passes on those that are given."""
    own, group = split_signature(command)
    options = declared(group)

    @functools.wraps(command)
    def converting(**parsed: Any) -> None:
        if "orders" in options:
            parsed["orders"] = _orders(parsed["orders"], parsed.pop("geometry"))
        for name, (kind, option) in options.items():
            if (value := parsed.pop(name)) is not None:
                parsed[name] = option.joiner.join(value) if option.joiner else _converted(value, kind)
        command(**parsed)

    parameters = list(own)
    for name, declaration in options.items():
        parameters.append(_parameter(name, *declaration))
        if name == "orders":
            parameters.append(_parameter("geometry", str, _GEOMETRY))
    converting.__dict__["__signature__"] = inspect.Signature(parameters)
    converting.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return converting


def _parameter(name: str, kind: Any, option: Option) -> inspect.Parameter:
    parsed = list[str] if option.joiner else _ON_THE_COMMAND_LINE.get(kind, kind)
    repeats = get_origin(parsed) is list
    flag = typer.Option(
        *option.flags or [f"--{name.replace('_', '-')}"],
        metavar=option.metavar,
        help=option.help + (" May be repeated." if repeats else ""),
        min=option.least,
    )
    default = None if repeats else option.default
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[parsed, flag]
    )


def _converted(value: Any, kind: object) -> object:
    if kind == tuple[float, float] | None:
        return _speed_range(value)
    if kind == float | str | None:
        with contextlib.suppress(ValueError):
            return float(value)
    return value


def _speed_range(text: str) -> tuple[float, float]:
    low, colon, high = text.partition(":")
    try:
        return float(low), float(high if colon else low)
    except ValueError:
        raise InputError(f"--rpm takes numbers as LOW:HIGH, not {text!r}") from None


def _orders(orders: str | None, geometry: str | None) -> "Orders | None":
    from bearingwatch.runtime.orders import Orders

    if orders is not None and geometry is not None:
        raise InputError("give --orders or --geometry, not both")
    if orders is not None:
        return Orders(*_numbers("--orders", orders, "BPFO,BPFI,BSF,FTF", (4,)))
    if geometry is not None:
        return Orders.from_geometry(*_numbers("--geometry", geometry, "COUNT,ELEMENT,PITCH[,ANGLE]", (3, 4)))
    return None


def _numbers(option: str, text: str, form: str, counts: tuple[int, ...]) -> list[float]:
    problem = InputError(f"{option} takes numbers as {form}, not {text!r}")
    try:
        numbers = [float(part) for part in text.split(",")]
    except ValueError:
        raise problem from None
    if len(numbers) not in counts:
        raise problem
    return numbers
