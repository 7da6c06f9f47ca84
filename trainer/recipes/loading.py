"""Finds and reads recipes. The built-in ones are files like any other."""

import os
import tomllib
from collections.abc import Sequence
from importlib import resources
from pathlib import Path
from typing import Any

import msgspec

from bearingwatch.common.errors import InputError
from bearingwatch.runtime.recording import Recording
from bearingwatch.trainer.recipes.recipe import AnyTrainer, Recipe

RecipeSource = Recipe | str | os.PathLike[str]
Table = dict[str, Any]

_BUILTIN = resources.files("bearingwatch.trainer.recipes") / "builtin"
_MAX_RECIPE_BYTES = 1 << 20


def builtin_recipes() -> list[str]:
    return sorted(
        file.name.removesuffix(".toml") for file in _BUILTIN.iterdir() if file.name.endswith(".toml")
    )


def has_speed_and_orders(recording: Recording) -> bool:
    return recording.rpm is not None and recording.orders is not None


def default_recipe(recordings: Sequence[Recording]) -> Recipe:
    return load_recipe("envelope" if all(map(has_speed_and_orders, recordings)) else "spectrum")


def load_recipe(source: RecipeSource) -> Recipe:
    """A built-in recipe by its name, or a TOML file."""
    if isinstance(source, Recipe):
        return source
    if source in builtin_recipes():
        return recipe_from({"base": source, "name": source})
    path = Path(source)
    if not path.is_file():
        raise InputError(f"{path} is neither a recipe file nor one of {', '.join(builtin_recipes())}")
    if path.stat().st_size > _MAX_RECIPE_BYTES:
        raise InputError(f"{path}: a recipe file is at most {_MAX_RECIPE_BYTES >> 20} MiB")
    try:
        return recipe_from({"name": path.stem} | tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError, InputError) as error:
        raise InputError(f"{path}: {error}") from None


def recipe_from(table: Table) -> Recipe:
    """From a recipe file's content. With `base`, it holds only what differs from that built-in recipe."""
    table = _with_base(table)
    try:
        if isinstance(trainer := table.get("trainer"), dict):
            # Keys that a table such as [trainer.descent] leaves out keep this method's defaults.
            defaults = msgspec.convert({"method": trainer.get("method", "hybrid")}, AnyTrainer)
            table = table | {"trainer": _merged(msgspec.to_builtins(defaults), trainer)}
        return msgspec.convert(table, Recipe)
    except msgspec.ValidationError as error:
        raise InputError(str(error).replace("`$.", "`")) from None


def _with_base(table: Table) -> Table:
    own = dict(table)
    if (base := own.pop("base", None)) is None:
        return own
    if base not in builtin_recipes():
        raise InputError(f"base is {base!r}; it must be one of {', '.join(builtin_recipes())}")
    return _merged(_with_base(tomllib.loads((_BUILTIN / f"{base}.toml").read_text(encoding="utf-8"))), own)


def _merged(base: Any, changes: Any) -> Any:
    """Tables merge key by key, unless they name another method. Anything else is replaced."""
    if not (isinstance(base, dict) and isinstance(changes, dict)):
        return changes
    if "method" in base and changes.get("method", base["method"]) != base["method"]:
        return changes
    return base | {key: _merged(base.get(key), value) for key, value in changes.items()}
