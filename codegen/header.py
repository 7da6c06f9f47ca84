"""What a generated public header declares: its calls and its constants."""

import re
from typing import NamedTuple

_COMMENT = re.compile(r"/\*.*?\*/", re.DOTALL)
_PROTOTYPE = re.compile(r"^\w[\w ]*[ *](\w+)\(([^()]*)\);", re.MULTILINE)
_ARGUMENT = re.compile(r"(const )?(\w+) (\*?)(\w+)")
_MACRO = re.compile(r"^#define (\w+) +(\S.*?) *$", re.MULTILINE)
_ENUM = re.compile(r"\benum \{(.*?)\}", re.DOTALL)


class Argument(NamedTuple):
    type: str
    name: str
    is_pointer: bool


class Prototype(NamedTuple):
    name: str
    arguments: tuple[Argument, ...]


def prototypes(header: str) -> list[Prototype]:
    found = []
    for name, listed in _PROTOTYPE.findall(_COMMENT.sub("", header)):
        arguments = (Argument(kind, label, bool(star)) for _, kind, star, label in _ARGUMENT.findall(listed))
        found.append(Prototype(name, tuple(arguments)))
    return found


def constants(header: str) -> dict[str, str]:
    """The C expression of each macro that has a value, and of each enumerator."""
    text = _COMMENT.sub("", header)
    found = dict(_MACRO.findall(text))
    for body in _ENUM.findall(text):
        number = -1
        for name, given in re.findall(r"(\w+)(?: = (\d+))?", body):
            number = int(given) if given else number + 1
            found[name] = str(number)
    return found
