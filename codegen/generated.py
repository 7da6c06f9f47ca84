"""A generated folder as it lies on disk."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from bearingwatch.codegen.rendering import Optimize, Renderer
from bearingwatch.common.errors import InputError
from bearingwatch.runtime.model.file import load_model
from bearingwatch.runtime.model.model import Model

MODEL_FILE = "model.json"
_INTERNAL_HEADER = "_internal.h"


@dataclass(frozen=True)
class Generated:
    folder: Path
    model: Model
    prefix: str
    optimize: Optimize

    @property
    def sources(self) -> list[Path]:
        """The library's `.c` files. Others in the folder are the user's."""
        return [self.folder / name for name in Renderer(self.model, self.prefix).source_names]


def open_generated(folder: str | PathLike[str]) -> Generated:
    folder = Path(folder)
    prefixes = [header.name.removesuffix(_INTERNAL_HEADER) for header in folder.glob(f"*{_INTERNAL_HEADER}")]
    prefixes = [prefix for prefix in prefixes if (folder / f"{prefix}_state.h").is_file()]
    if len(prefixes) != 1 or not (folder / MODEL_FILE).is_file():
        raise InputError(f"{folder} does not hold one generated library with its {MODEL_FILE}")
    for_size = b"tuned for size" in (folder / f"{prefixes[0]}{_INTERNAL_HEADER}").read_bytes()
    return Generated(folder, load_model(folder / MODEL_FILE), prefixes[0], "size" if for_size else "speed")
