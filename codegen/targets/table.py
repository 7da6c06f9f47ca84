"""The processors that the C is proven on. CMake's toolchain files read the same table."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Literal

import msgspec

from bearingwatch import firmware
from bearingwatch.common.errors import InputError

FIRMWARE = Path(firmware.__file__).parent
BOARDS = FIRMWARE / "boards"
TOOLCHAINS = FIRMWARE / "toolchains"


class Target(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    name: str = ""
    """Its key in the table, or the name of its file."""
    description: str = ""
    gcc: str
    """The default compiler. It also links what clang compiles, since it brings the soft-float helpers."""
    clang_target: str | None = None
    flags: tuple[str, ...] = ()
    """What selects the processor. The language and floating-point modes stay the compiler's defaults."""
    board: str
    """A folder in firmware/boards, or the path of another like it."""
    runner: Literal["cffi", "process", "qemu-user", "qemu-system"]
    emulator: tuple[str, ...] = ()
    stack_allowance: int = 0
    """Bytes that the compiler's frame sizes leave out: soft-float helpers, red zone, return addresses."""
    packages: dict[str, str] = {}
    """The Debian packages of the "compiler" and the "emulator"."""

    @property
    def board_folder(self) -> Path:
        return BOARDS / self.board

    @property
    def counts(self) -> bool:
        """Whether its instructions can be counted."""
        return self.runner.startswith("qemu")

    @property
    def hosted(self) -> bool:
        """Whether programs link with a C library and its start-up code."""
        return self.board == "hosted"


@cache
def built_in_targets() -> dict[str, Target]:
    table = msgspec.json.decode((TOOLCHAINS / "targets.json").read_bytes(), type=dict[str, Target])
    return {name: msgspec.structs.replace(target, name=name) for name, target in table.items()}


def find_target(name: str) -> Target:
    """A target of the table, or the user's own from a JSON file that holds one entry."""
    if name.endswith(".json"):
        return _read_target(Path(name))
    if name not in built_in_targets():
        known = ", ".join(built_in_targets())
        raise InputError(f"there is no target {name!r}; choose from {known}, or name a .json file")
    return built_in_targets()[name]


def _decode_entry(text: str) -> Target:
    """The entry may keep its name from the table, with or without the table's braces and the comma after."""
    text = text.strip().removesuffix(",")
    entry = msgspec.json.decode(f"{{{text}}}" if text.startswith('"') else text, type=dict[str, object])
    if "gcc" not in entry and entry and all(isinstance(value, dict) for value in entry.values()):
        if len(entry) > 1:
            raise msgspec.ValidationError(f"it holds {len(entry)} targets; keep one")
        return msgspec.convert(entry.popitem()[1], Target)
    return msgspec.convert(entry, Target)


def _read_target(path: Path) -> Target:
    try:
        target = _decode_entry(path.read_text(encoding="utf-8-sig"))
    except (OSError, UnicodeError, msgspec.MsgspecError) as error:
        raise InputError(f"{path} is not a usable target: {error}") from error
    if target.runner.startswith("qemu") and not target.emulator:
        raise InputError(f"{path}: the runner {target.runner} needs an `emulator`")
    if not target.board_folder.is_dir():
        target = msgspec.structs.replace(target, board=str((path.parent / target.board).resolve()))
    if not target.board_folder.is_dir():
        raise InputError(f"{path}: there is no board folder {target.board}")
    return msgspec.structs.replace(target, name=path.stem)


def expand_names(names: Iterable[str] | str) -> list[str]:
    """Each once, with "all" standing for every built-in target."""
    names = [names] if isinstance(names, str) else names
    expanded = (name for each in names for name in (built_in_targets() if each == "all" else [each]))
    return list(dict.fromkeys(expanded))
