"""The one path from a Model and the templates to text."""

import re
import zlib
from collections.abc import Mapping
from functools import cache, cached_property
from importlib import resources
from pathlib import Path
from typing import Any, get_args

import jinja2

from bearingwatch.codegen import c_text, kernels
from bearingwatch.codegen.feature_names import feature_constants, slot
from bearingwatch.codegen.judge_steps import Phase, judge_steps
from bearingwatch.codegen.options import DEFAULT_PREFIX, Optimize
from bearingwatch.codegen.parameters import image_of, parameter_members
from bearingwatch.codegen.parameters.members import Members, bounds_of
from bearingwatch.codegen.stepping import Stepping
from bearingwatch.codegen.straight_line import StraightLine
from bearingwatch.common.errors import InputError
from bearingwatch.common.version import __version__
from bearingwatch.runtime import gauges, judge
from bearingwatch.runtime.features.stage import Stage
from bearingwatch.runtime.gauges.gauging import gauging_of
from bearingwatch.runtime.judge.roster import roster_of
from bearingwatch.runtime.model import known_answers, screening, verdicts
from bearingwatch.runtime.model.health import health_indicator
from bearingwatch.runtime.model.hearing import hearing_of
from bearingwatch.runtime.model.model import Model
from bearingwatch.runtime.numerics import NUMERICS_VERSION, butterflies, elementary
from bearingwatch.runtime.numerics.fourier import Fft
from bearingwatch.runtime.numerics.pieces import LANES

OPTIMIZE_FLAGS: dict[Optimize, str] = {"speed": "-O2", "size": "-Os"}

TEMPLATES = Path(str(resources.files("bearingwatch.firmware") / "templates"))

_PARAMETER_FILES = ("bw_parameters.c", "bw_image.c")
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
def _environment(prefix: str, optimize: Optimize, lanes: int, bounded: bool) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=_PrefixedTemplates(prefix),
        undefined=jinja2.StrictUndefined,
        extensions=["jinja2.ext.do"],
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        # Compiling the templates takes seconds, many times longer than rendering them.
        bytecode_cache=jinja2.FileSystemBytecodeCache(pattern=f"bearingwatch-{__version__}-{prefix}-%s"),
    )
    environment.filters |= {
        "c_float": c_text.c_readable,
        "c_constant": c_text.c_constant,
        "c_string": c_text.c_string,
        "c_names": c_text.c_names,
        "slot": lambda stage, name: with_prefix(slot(stage, name), prefix),
        "prefixed": lambda text: with_prefix(text, prefix),
    }
    environment.globals |= {
        "prefix": prefix,
        "optimize": optimize,
        "lanes": lanes if optimize == "speed" else 1,
        "bounded": bounded,
        "zip": zip,
        "generator_version": __version__,
        "numerics_version": NUMERICS_VERSION,
        "feature_constants": feature_constants,
        "kernels": kernels,
        "screening": screening,
        "straight_line": StraightLine,
        "butterflies": butterflies,
        "elementary": elementary,
        "gauges": gauges,
        "health_indicator": health_indicator,
        "judge": judge,
        "judge_phases": Phase,
        "judge_steps": judge_steps,
        "known_answers": known_answers,
        "verdicts": verdicts,
    }
    return environment


class Renderer:
    """Renders any template for one model, which must hold the fault orders that it will run with."""

    def __init__(
        self,
        model: Model,
        prefix: str = DEFAULT_PREFIX,
        optimize: Optimize = "speed",
        lanes: int = LANES,
        bounded: bool = True,
    ) -> None:
        """Only a workstation has more `lanes`, or floats in a vector, and steps that are not `bounded`."""
        c_text.require_prefix(prefix)
        require_optimize(optimize)
        self.model, self.prefix, self.optimize = model.for_bearing(None), prefix, optimize
        self.lanes = lanes
        self._environment = _environment(prefix, optimize, lanes, bounded)

    @cached_property
    def parameters(self) -> Members:
        return parameter_members(self.model)

    @cached_property
    def stepping(self) -> Stepping:
        return Stepping.of(self.model)

    @cached_property
    def ffts(self) -> list[Fft]:
        """The transforms in place that the stages and the gauges share."""
        gauging = gauging_of(self.model)
        return list(dict.fromkeys(fft for user in (*self.model.stages, gauging) if user for fft in user.ffts))

    def stage_template(self, stage: Stage) -> Any:
        """The macros and variables of `stages/<kind>.j2`."""
        return self._macros(f"stages/{stage.kind()}.j2")

    def _macros(self, template: str) -> Any:
        return self._environment.get_template(template).module

    def trace_expression(self, kind: str, channel: int, name: str) -> str:
        """The float array in `bw_state` that holds an intermediate of `Results.trace` after a window."""
        if kind == "classifier":
            return f"window.classifier.{name}"
        stage = next(stage for stage in self.model.stages if stage.kind() == kind)
        return f"{kind}[{channel}].{self.stage_template(stage).trace(stage, name)}"

    def render(self, template: str, **context: Any) -> str:
        shared: dict[str, Any] = {
            "model": self.model,
            "roster": roster_of(self.model),
            "hearing": hearing_of(self.model),
            "gauging": gauging_of(self.model),
            "ffts": self.ffts,
            "parameters": self.parameters,
            "stage_template": self.stage_template,
        }
        shared["stepping"] = self.stepping
        shared["kinds"] = [stage.kind() for stage in self.model.stages] + ["gauges"] * bool(shared["gauging"])
        text = self._environment.get_template(template).render(shared | context)
        # A number's decimal and its meaning read best as one comment.
        text = re.sub(r"(\df)(\)?;?) (/\* \S+) \*/(\)?;?) +/\* ", r"\1\2\4 \3: ", text)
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

    @cached_property
    def _code(self) -> dict[str, str]:
        """The library but for its parameters and their loader. An empty rendering gives no file."""
        templates = sorted(path.stem for path in (TEMPLATES / "library").glob("*.j2"))
        files = {
            name: self.render(f"library/{name}.j2") for name in templates if name not in _PARAMETER_FILES
        }
        for stage in self.model.stages:
            files[f"bw_{stage.kind()}.c"] = self.render("bw_stage.c.j2", stage=stage)
            if hasattr(template := self.stage_template(stage), "kernels"):
                in_lanes = template.lane_kernels(stage) if hasattr(template, "lane_kernels") else ""
                files |= self._kernels(
                    stage.kind(), f"the {stage.kind()} stage", template.kernels(stage), in_lanes
                )
        if self.ffts:
            each = (self._macros(f"macros/fft_{way}.j2").kernels(self.ffts) for way in ("in_place", "lanes"))
            files |= self._kernels("fft", "the FFTs", *each)
        return {with_prefix(name, self.prefix): text for name, text in files.items() if text.strip()}

    def _kernels(self, name: str, owner: str, code: str, in_lanes: str) -> dict[str, str]:
        """Unrolled kernels, and the same in lanes if there are those."""
        in_lanes = in_lanes.strip()
        scalar = self.render("bw_kernels.c.j2", name=name, owner=owner, code=code, has_lanes=bool(in_lanes))
        vectors = in_lanes and self.render("bw_lane_kernels.c.j2", name=name, code=in_lanes)
        return {f"bw_{name}_kernels.c": scalar, f"bw_{name}_lane_kernels.c": vectors}

    @cached_property
    def layout(self) -> int:
        """Identifies the code. Two models that give the same code can exchange parameter images."""
        return zlib.crc32("".join(self._code.values()).encode())

    def parameter_image(self) -> bytes:
        """What `bw_load_parameters` takes: the layout, then the table, as little-endian words."""
        return self.layout.to_bytes(4, "little") + image_of(self.parameters)

    @property
    def source_names(self) -> list[str]:
        """The library's `.c` files."""
        names = [*self._code, *(with_prefix(name, self.prefix) for name in _PARAMETER_FILES)]
        return sorted(name for name in names if name.endswith(".c"))

    def library(self) -> dict[str, str]:
        """The headers and sources of the library, by file name."""
        return self._code | {
            with_prefix(name, self.prefix): self.render(
                f"library/{name}.j2", layout=self.layout, bounds=bounds_of(self.parameters)
            )
            for name in _PARAMETER_FILES
        }


def write_sources(folder: Path, files: Mapping[str, str]) -> None:
    """`files` are texts by relative path."""
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
