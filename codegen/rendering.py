"""The one path from a Model and the templates to text."""

import re
from collections.abc import Mapping
from functools import cache, cached_property
from importlib import resources
from pathlib import Path
from typing import Any, Literal, get_args

import jinja2

from bearingwatch.codegen import c_text
from bearingwatch.codegen.parameters import parameter_table
from bearingwatch.codegen.straight_line import StraightLine
from bearingwatch.common.errors import InputError
from bearingwatch.runtime.features.stage import Stage, Table
from bearingwatch.runtime.model import history, known_answers, verdicts
from bearingwatch.runtime.model.health import health_indicator
from bearingwatch.runtime.model.model import Model
from bearingwatch.runtime.numerics import butterflies, elementary, periodogram

Optimize = Literal["speed", "size"]

OPTIMIZE_FLAGS: dict[Optimize, str] = {"speed": "-O2", "size": "-Os"}

DEFAULT_PREFIX = "bw"
TEMPLATES = Path(str(resources.files("bearingwatch.firmware") / "templates"))

_DEFAULT_NAME = re.compile(r"\b(bw|BW)(?=_|\b)")


def require_optimize(optimize: str) -> None:
    if optimize not in get_args(Optimize):
        raise InputError(f"optimize for speed or size, not {optimize!r}")


def with_prefix(text: str, prefix: str) -> str:
    """Templates are written with `bw`, as the C that they give by default. Users' text never passes here."""
    return re.sub(
        _DEFAULT_NAME,
        lambda found: prefix if found[0] == "bw" else prefix.upper(),
        text,
    )


class _PrefixedTemplates(jinja2.FileSystemLoader):
    def __init__(self, prefix: str) -> None:
        super().__init__(TEMPLATES)
        self._prefix = prefix

    def get_source(self, environment: jinja2.Environment, template: str) -> tuple[str, str, Any]:
        source, filename, is_current = super().get_source(environment, template)
        return with_prefix(source, self._prefix), filename, is_current


@cache
def _environment(prefix: str, optimize: Optimize) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=_PrefixedTemplates(prefix),
        undefined=jinja2.StrictUndefined,
        extensions=["jinja2.ext.do"],
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {
        "c_float": c_text.c_float,
        "c_constant": c_text.c_constant,
        "c_string": c_text.c_string,
        "c_names": c_text.c_names,
    }
    environment.globals |= {
        "prefix": prefix,
        "optimize": optimize,
        "zip": zip,
        "straight_line": StraightLine,
        "butterflies": butterflies,
        "elementary": elementary,
        "periodogram": periodogram,
        "health_indicator": health_indicator,
        "history": history,
        "known_answers": known_answers,
        "verdicts": verdicts,
    }
    return environment


class Renderer:
    """Renders any template for one model, which must hold the fault orders that it will run with."""

    def __init__(self, model: Model, prefix: str = DEFAULT_PREFIX, optimize: Optimize = "speed") -> None:
        c_text.require_prefix(prefix)
        require_optimize(optimize)
        self.model, self.prefix, self.optimize = model.for_bearing(None), prefix, optimize
        self._environment = _environment(prefix, optimize)

    @cached_property
    def parameters(self) -> dict[str, Table]:
        return parameter_table(self.model)

    def stage_template(self, stage: Stage) -> Any:
        """The macros and variables of `stages/<kind>.j2`."""
        return self._environment.get_template(f"stages/{stage.kind()}.j2").module

    def trace_expression(self, kind: str, channel: int, name: str) -> str:
        """The float array in `bw_state` that holds an intermediate of `Results.trace` after a window."""
        if kind == "classifier":
            return f"classifier.{name}"
        stage = next(stage for stage in self.model.stages if stage.kind() == kind)
        return f"{kind}[{channel}].{getattr(self.stage_template(stage), 'traces', {}).get(name, name)}"

    def render(self, template: str, **context: Any) -> str:
        shared = {"model": self.model, "parameters": self.parameters, "stage_template": self.stage_template}
        text = self._environment.get_template(template).render(shared | context)
        # Macros leave ragged blank lines where they meet.
        return re.sub(r"\n{3,}", "\n\n", re.sub(r"[ \t]+\n", "\n", text)).strip("\n") + "\n"

    def render_folder(self, folder: str, **context: Any) -> dict[str, str]:
        """Every `.j2` template under a folder, by the relative path of the file that it gives."""
        names = sorted(path.relative_to(TEMPLATES / folder) for path in (TEMPLATES / folder).rglob("*.j2"))
        return {
            with_prefix(name.with_suffix("").as_posix(), self.prefix): self.render(
                f"{folder}/{name.as_posix()}", **context
            )
            for name in names
        }

    @property
    def source_names(self) -> list[str]:
        """The library's `.c` files."""
        fixed = [path.stem for path in (TEMPLATES / "library").glob("*.c.j2")]
        stages = [f"bw_{stage.kind()}.c" for stage in self.model.stages]
        return sorted(with_prefix(name, self.prefix) for name in fixed + stages)

    def library(self) -> dict[str, str]:
        """The headers and sources of the library, by file name."""
        files = self.render_folder("library")
        for stage in self.model.stages:
            files[f"{self.prefix}_{stage.kind()}.c"] = self.render("bw_stage.c.j2", stage=stage)
        return files


def write_sources(folder: Path, files: Mapping[str, str]) -> None:
    """`files` are texts by relative path."""
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
