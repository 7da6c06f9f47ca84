"""Groups of keyword options, each declared once for the Python API and the command line.

A group is a `TypedDict` whose fields are `Annotated[type, Option(...)]`. A function takes it as
`**options: Unpack[Group]`, which editors and type checkers understand. A type that is slow to import is
written in quotes, so that the command line starts without it.
"""

import difflib
import functools
import inspect
import textwrap
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, ForwardRef, ParamSpec, TypedDict, TypeVar, cast, get_args

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
Group = TypeVar("Group")


@dataclass(frozen=True)
class Option:
    help: str
    metavar: str | None = None
    """What stands for its value in the command line's help."""
    default: object = None
    joiner: str | None = None
    """Joins the texts of an option that the command line repeats."""
    flags: tuple[str, ...] = ()
    """Its names on the command line, where they are not the keyword's."""
    least: float | None = None
    """The command line refuses anything lower."""


class JobOptions(TypedDict, total=False):
    jobs: Annotated[
        int, Option("Parallel workers, or -1 for one on each core. The results are the same.", "N", default=1)
    ]


@functools.cache
def declared(group: type) -> dict[str, tuple[Any, Option]]:
    """Each option's type and description, by its name."""
    hints = {name: get_args(hint) for name, hint in group.__annotations__.items()}
    return {
        name: (kind.__forward_arg__ if isinstance(kind, ForwardRef) else kind, option)
        for name, (kind, option) in hints.items()
    }


def pick(group: type[Group], options: Mapping[str, object]) -> Group:
    """Those of `options` that are in `group`. None stands for an option that was not given."""
    names = declared(cast(type, group))
    return cast(Group, {name: options[name] for name in names if options.get(name) is not None})


def split_signature(function: Callable[..., object]) -> tuple[list[inspect.Parameter], type]:
    """A function's own parameters, and the group that its last one unpacks."""
    *own, rest = inspect.signature(function).parameters.values()
    return own, get_args(rest.annotation)[0]


def spelled_out(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Lists a function's group in its signature and its docstring, fills in its defaults, and refuses
    any other keyword."""
    own, group = split_signature(function)
    options = declared(group)
    parameters = own + [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=option.default, annotation=kind)
        for name, (kind, option) in options.items()
    ]
    known = {parameter.name for parameter in parameters}
    defaults = {name: option.default for name, (_, option) in options.items() if option.default is not None}

    @functools.wraps(function)
    def checked(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        for name in sorted(keywords.keys() - known):
            hint = "".join(f". Did you mean {near!r}?" for near in difflib.get_close_matches(name, known, 1))
            raise TypeError(f"{function.__name__}() got an unexpected keyword argument {name!r}{hint}")
        keywords.update({name: value for name, value in defaults.items() if keywords.get(name) is None})
        return function(*arguments, **keywords)

    lines = "\n".join(f"{name}: {option.help}" for name, (_, option) in options.items())
    checked.__doc__ = f"{inspect.getdoc(function)}\n\nKeyword Args:\n{textwrap.indent(lines, '    ')}"
    checked.__dict__["__signature__"] = inspect.signature(function).replace(parameters=parameters)
    return checked
