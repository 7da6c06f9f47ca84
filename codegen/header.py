"""What a generated public header declares: its calls and its constants."""

import re
from typing import NamedTuple

from bearingwatch.codegen.rendering import Renderer

_COMMENT = re.compile(r"/\*.*?\*/", re.DOTALL)
_PROTOTYPE = re.compile(r"^\w[\w ]*[ *](\w+)\(([^()]*)\);", re.MULTILINE)
_ARGUMENT = re.compile(r"(const )?(\w+) (\*?)(\w+)")
_MACRO = re.compile(r"^#define (\w+) +(\S.*?) *$", re.MULTILINE)
_EXTERNAL = re.compile(r"^#ifdef \w+_EXTERNAL_PARAMETERS$.*?^#endif", re.MULTILINE | re.DOTALL)
_INCLUDE = re.compile(r'^#include "(.+)"', re.MULTILINE)
_ENUM = re.compile(r"\benum \{(.*?)\}", re.DOTALL)


class Argument(NamedTuple):
    type: str
    name: str
    is_pointer: bool


class Prototype(NamedTuple):
    name: str
    arguments: tuple[Argument, ...]


def _public_header(renderer: Renderer) -> str:
    """With the headers that it includes, but for the private layout of the state."""
    files, prefix = renderer.library(), renderer.prefix
    main = files[f"{prefix}.h"]
    included = [files[name] for name in _INCLUDE.findall(main) if name != f"{prefix}_state.h"]
    return _COMMENT.sub("", "\n".join([main, *included]))


def public_calls(renderer: Renderer, *, external: bool = False) -> list[Prototype]:
    """The calls of every build; or those that only a build with external parameters has."""
    header = _public_header(renderer)
    found = []
    for name, listed in _PROTOTYPE.findall(
        "".join(_EXTERNAL.findall(header)) if external else _EXTERNAL.sub("", header)
    ):
        arguments = (Argument(kind, label, bool(star)) for _, kind, star, label in _ARGUMENT.findall(listed))
        found.append(Prototype(name, tuple(arguments)))
    return found


def public_constants(renderer: Renderer) -> dict[str, str]:
    """The C expression of each macro that has a value, and of each enumerator."""
    text = _public_header(renderer)
    found = dict(_MACRO.findall(text))
    for body in _ENUM.findall(text):
        number = -1
        for name, given in re.findall(r"(\w+)(?: = (\d+))?", body):
            number = int(given) if given else number + 1
            found[name] = str(number)
    return found
