"""A model's own C, compiled for this machine and called from Python on many windows at once."""

import hashlib
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cffi
import numpy as np
import platformdirs

from bearingwatch.codegen.rendering import TEMPLATES, Renderer, write_sources
from bearingwatch.codegen.targets.table import find_target
from bearingwatch.codegen.targets.toolchain import Toolchain, find_toolchain
from bearingwatch.codegen.targets.tools import run_tool
from bearingwatch.common.arrays import Floats
from bearingwatch.common.atomic import replacing
from bearingwatch.common.errors import BearingwatchError
from bearingwatch.runtime.features.extraction import speed_per_window
from bearingwatch.runtime.model.file import model_hash
from bearingwatch.runtime.model.inference import Results, as_windows
from bearingwatch.runtime.model.known_answers import known_answers, known_window
from bearingwatch.runtime.model.model import Model

_LANES = 8
_FLAGS = ("-O2", "-fPIC", "-ffp-contract=off", "-fno-semantic-interposition")
_VECTOR_FLAG = "-march=native"
_CACHED_LIBRARIES = 64

_ffi = cffi.FFI()
_ffi.cdef("""
    size_t batch_scratch_bytes(void);
    void batch_diagnose(void *scratch, const float *samples, size_t count, const float *rpm, uint32_t speeds,
                        void *results);
""")


class CompiledModel:
    """The same bits as `diagnose_windows`, many times sooner. The library is kept in the user's cache."""

    def __init__(self, model: Model) -> None:
        self.model = model.for_bearing(None)
        toolchain = find_toolchain(find_target("host"), flags=_FLAGS)
        path = _cache_path(self.model, toolchain)
        if not path.exists():
            _build(self.model, toolchain, path)
        self._library = _ffi.dlopen(str(path))
        self._require_known_answers(path)

    def diagnose_windows(self, windows: Floats, rpm: float | Floats | None = None) -> Results:
        """`windows` is (n, window, channels); `rpm` is one speed, (n,) or (n, window)."""
        model = self.model
        samples = np.ascontiguousarray(as_windows(model, windows))
        speeds = np.ascontiguousarray(speed_per_window(rpm if model.speed else None, *samples.shape[:2]))
        features, outputs = len(model.feature_names), model.network.widths[-1]
        # bw_result, as words: verdict, reason, health, features, outputs, and any bearings' states.
        words = np.empty((len(samples), 3 + features + outputs + model.bearings * (model.bearings > 1)), "u4")
        self._library.batch_diagnose(
            _ffi.from_buffer(np.empty(self._library.batch_scratch_bytes(), np.uint8)),
            _ffi.from_buffer("float[]", samples),
            len(samples),
            _ffi.from_buffer("float[]", speeds),
            speeds.shape[1],
            _ffi.from_buffer(words),
        )
        floats = words.view(np.float32)
        return Results(
            verdicts=words[:, 0].astype(np.intp),
            reasons=words[:, 1].astype(np.intp),
            health=floats[:, 2],
            features=floats[:, 3 : 3 + features],
            outputs=floats[:, 3 + features : 3 + features + outputs],
        )

    def _require_known_answers(self, path: Path) -> None:
        wanted = known_answers(self.model)
        got = self.diagnose_windows(known_window(self.model), wanted.rpm)
        if (got.features.tobytes(), got.outputs.tobytes()) != (
            wanted.features.tobytes(),
            wanted.outputs.tobytes(),
        ):
            raise BearingwatchError(
                f"{path}: this machine's compiler does not give the model's known answers"
            )


def _cache_path(model: Model, toolchain: Toolchain) -> Path:
    # The predefined macros name the compiler and this processor's features; a home folder may be shared.
    macros = run_tool(
        [*toolchain.compiler, _VECTOR_FLAG, "-dM", "-E", "-x", "c", "/dev/null"], "asking the compiler"
    )
    key = hashlib.sha256(f"{model_hash(model)}{toolchain.flags}{macros}".encode())
    for source in [*sorted(TEMPLATES.rglob("*.j2")), *sorted(Path(__file__).parent.glob("*.py"))]:
        key.update(source.read_bytes())
    return platformdirs.user_cache_path("bearingwatch") / f"{key.hexdigest()[:32]}.so"


def _build(model: Model, toolchain: Toolchain, path: Path) -> None:
    renderer = Renderer(model)
    in_lanes = [stage for stage in model.stages if hasattr(renderer.stage_template(stage), "after_welch")]
    vectors = {
        f"bw_{stage.kind()}.c": renderer.render("batch/lanes.c.j2", stage=stage, lanes=_LANES)
        for stage in in_lanes
    }
    batch = renderer.render("batch/batch.c.j2", in_lanes=in_lanes, lanes=_LANES)
    files = renderer.library() | vectors | {"batch.c": batch}
    sources = [
        name for name in files if name.endswith(".c") and name not in ("bw_history.c", "bw_self_test.c")
    ]
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor() as workers:
        folder = Path(scratch)
        write_sources(folder, files)

        def compile_source(name: str) -> Path:
            return toolchain.compile(folder / name, folder, [_VECTOR_FLAG] if name in vectors else [])

        objects = list(workers.map(compile_source, sources))
        with replacing(path) as library:
            toolchain.link(objects, library, ["-shared"])
    by_age = sorted(path.parent.glob("[!.]*.so"), key=lambda library: library.stat().st_mtime)
    for old in by_age[:-_CACHED_LIBRARIES]:
        old.unlink(missing_ok=True)
