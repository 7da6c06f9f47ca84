"""A model's own C, compiled for this machine and called from Python on many windows at once."""

import hashlib
import tempfile
from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import cffi
import numpy as np
import platformdirs
from numpy.typing import NDArray

from bearingwatch import runtime
from bearingwatch.codegen.rendering import TEMPLATES, Renderer, write_sources
from bearingwatch.codegen.targets.table import find_target
from bearingwatch.codegen.targets.toolchain import Toolchain, find_toolchain
from bearingwatch.codegen.targets.tools import run_tool
from bearingwatch.common.arrays import Flags, Floats
from bearingwatch.common.atomic import replacing
from bearingwatch.common.errors import BearingwatchError
from bearingwatch.common.parallel import in_threads, most_threads
from bearingwatch.runtime.features.extraction import Memory, speed_per_window
from bearingwatch.runtime.features.stages.envelope import Envelope
from bearingwatch.runtime.gauges.table import gauges_of
from bearingwatch.runtime.model.file import model_hash
from bearingwatch.runtime.model.inference import as_windows
from bearingwatch.runtime.model.known_answers import known_answers, known_window
from bearingwatch.runtime.model.model import Model
from bearingwatch.runtime.model.results import Results, of_machine
from bearingwatch.runtime.numerics.fourier import SQUARE
from bearingwatch.runtime.numerics.pieces import LANES

_FLAGS = ("-O2", "-fPIC", "-ffp-contract=off", "-fno-semantic-interposition")
_VECTOR_FLAG = "-march=native"
_HOST_DEFINES = ("-DBW_IN_LANES=1", "-DBW_OWN_OPTIONS")
_LOOP_FLAGS = ("-O3",)
_KERNEL_FLAGS = ("-fno-tree-vectorize",)
"""GCC's vectoriser fuses complex products, even with contraction off."""
_WITH_COMPLEX_PRODUCTS = ("_kernels.c", "_gauges.c")
_SAMPLES_PER_THREAD = 1 << 19
_CACHED_LIBRARIES = 64
_HASH_BYTES = 32
_UNUSED_SOURCES = ("bw_history", "bw_order_spectrum", "bw_self_test", "bw_image", "bw_tacho")
_HISTORY_SOURCES = ("bw_history", "bw_parameters", "bw_support", "batch")

_Sources = tuple[dict[str, str], dict[str, tuple[str, ...]]]
"""Texts by file name, and the flags of those to compile."""

ffi = cffi.FFI()
ffi.cdef("""
    size_t batch_scratch_bytes(void);
    size_t batch_state_bytes(void);
    void batch_diagnose(void *scratch, const float *samples, size_t count, const float *rpm, uint32_t speeds,
                        const uint8_t *dropped, void *stream, void *results);
    int batch_replay(void *record, const void *readings, size_t count, void *statuses, void *history);
    size_t batch_history_bytes(void);
""")


class WrongAnswersError(BearingwatchError):
    """This machine's build of the C does not give the model's bits."""


class CompiledModel:
    """The same bits as `diagnose_windows`, many times sooner. The library is kept in the user's cache."""

    def __init__(self, model: Model) -> None:
        self.model = model.for_bearing(None)
        toolchain = find_toolchain(find_target("host"), flags=_FLAGS)
        path = _built(self.model, toolchain, _diagnosis_sources)
        self._library = ffi.dlopen(str(path))
        self._record = _result_record(self.model)
        self.state_key = f"compiled {path.stem}"
        """Under this key a stream's memory holds C's state, which only this very library can read."""
        self._require_known_answers(toolchain)

    def diagnose_windows(
        self,
        windows: Floats,
        rpm: float | Floats | None = None,
        *,
        dropped: Flags | bool = False,
        memory: Memory | None = None,
    ) -> Results:
        """`windows` is (n, window, channels); `rpm` is one speed, (n,) or (n, window)."""
        model = self.model
        samples = np.ascontiguousarray(as_windows(model, windows))
        speeds = np.ascontiguousarray(speed_per_window(rpm if model.speed else None, *samples.shape[:2]))
        records = np.empty(len(samples), self._record)
        stream = None
        if memory is not None and model.remembers:
            fresh = np.zeros(self._library.batch_state_bytes(), np.uint8)
            stream = memory[self.state_key] = np.array(memory.get(self.state_key, fresh))
        lost = np.full(len(samples), dropped, np.uint8)

        def diagnose(rows: slice) -> None:
            self._library.batch_diagnose(
                ffi.from_buffer(np.empty(self._library.batch_scratch_bytes(), np.uint8)),
                ffi.from_buffer("float[]", samples[rows]),
                len(samples[rows]),
                ffi.from_buffer("float[]", speeds[rows]),
                speeds.shape[1],
                ffi.from_buffer("uint8_t[]", lost[rows]),
                ffi.NULL if stream is None else ffi.from_buffer(stream),
                ffi.from_buffer(records[rows]),
            )

        parts = max(min(most_threads(), samples.size // _SAMPLES_PER_THREAD), 1) if stream is None else 1
        borders = [len(samples) * part // parts for part in range(parts + 1)]
        list(in_threads(diagnose, [slice(*ends) for ends in pairwise(borders)]))
        each = [_bearing_results(records, bearing) for bearing in range(len(model.watched))]
        return replace(of_machine(model, each) if model.machine else each[0], gauges=records["gauges"])

    def _require_known_answers(self, toolchain: Toolchain) -> None:
        wanted = known_answers(self.model)
        got = self.diagnose_windows(known_window(self.model), wanted.rpm)
        if (
            got.features.tobytes() + got.outputs.tobytes()
            != wanted.features.tobytes() + wanted.outputs.tobytes()
        ):
            raise WrongAnswersError(
                f"the model's C fails its known answers as {' '.join(toolchain.compiler)} builds it"
            )


def history_library(model: Model) -> Any:
    """The model's history, with `batch_replay`."""
    toolchain = find_toolchain(find_target("host"), flags=_FLAGS)
    return ffi.dlopen(str(_built(model.for_bearing(None), toolchain, _history_sources)))


def _result_record(model: Model) -> np.dtype[np.void]:
    """C's `bw_result`."""
    watched = len(model.watched)
    head = [("verdict", "u4"), ("reason", "u4"), ("health", "f4")]
    finding = [*head, ("faults", "u4"), ("levels", "f4", model.health.references.shape)]
    return np.dtype(
        [
            *head,
            ("features", "f4", (watched, len(model.features))),
            ("outputs", "f4", (watched, model.network.widths[-1])),
            ("bearings", "u4", (model.bearings if model.bearings > 1 else 0,)),
            ("rpm", "f4"),
            ("watched", finding, (watched,)),
            ("gauges", "f4", (len(gauges_of(model)),)),
            ("regime", "u4"),
        ]
    )


def _bearing_results(records: NDArray[np.void], bearing: int) -> Results:
    finding = records["watched"][:, bearing]
    return Results(
        verdicts=finding["verdict"].astype(np.intp),
        reasons=finding["reason"].astype(np.intp),
        health=finding["health"],
        features=records["features"][:, bearing],
        outputs=records["outputs"][:, bearing],
        levels=finding["levels"],
        faults=finding["faults"].astype(np.intp),
        rpm=records["rpm"],
    )


def _is_whole(path: Path) -> bool:
    """A cached library ends in its own hash, since loading one that was cut short would crash."""
    content = path.read_bytes() if path.is_file() else b""
    return hashlib.sha256(content[:-_HASH_BYTES]).digest() == content[-_HASH_BYTES:]


def _built(model: Model, toolchain: Toolchain, sources: Callable[[Renderer], _Sources]) -> Path:
    # The predefined macros name the compiler and this processor's features; a home folder may be shared.
    macros = run_tool(
        [*toolchain.compiler, _VECTOR_FLAG, "-dM", "-E", "-x", "c", "/dev/null"], "asking the compiler"
    )
    path = _cache_path(model, f"{sources.__name__}{toolchain.flags}{macros}")
    if not _is_whole(path):
        lanes = 16 if "__AVX512F__" in macros else 8 if "__AVX2__" in macros else LANES
        _build(*sources(Renderer(model, lanes=lanes, bounded=False)), toolchain, path)
    return path


def _cache_path(model: Model, build: str) -> Path:
    key = hashlib.sha256(f"{model_hash(model)}{build}".encode())
    generators = (Path(__file__).parent, *map(Path, runtime.__path__))
    for source in sorted([*TEMPLATES.rglob("*.j2"), *(py for one in generators for py in one.rglob("*.py"))]):
        key.update(source.read_bytes())
    return platformdirs.user_cache_path("bearingwatch") / f"{key.hexdigest()[:32]}.so"


def _diagnosis_sources(renderer: Renderer) -> _Sources:
    model, lanes = renderer.model, renderer.lanes
    in_lanes = [stage for stage in model.stages if hasattr(renderer.stage_template(stage), "after_welch")]
    in_lanes = [] if model.remembers else in_lanes
    vectors = {f"bw_{stage.kind()}.c": renderer.render("batch/lanes.c.j2", stage=stage) for stage in in_lanes}
    has_envelope = any(isinstance(stage, Envelope) for stage in model.stages)
    batch = renderer.render("batch/batch.c.j2", in_lanes=in_lanes, has_envelope=has_envelope)
    files = renderer.library() | vectors | {"batch.c": batch}
    if lanes > LANES and renderer.ffts and min(fft.points for fft in renderer.ffts) >= SQUARE:
        files = {name: text for name, text in files.items() if not name.startswith("bw_fft_")}
        # A small transform's first pass may have only 8 butterflies.
        widths = {fft: lanes if fft.points >= 4 * SQUARE else 8 for fft in renderer.ffts}
        for width in set(widths.values()):
            own = [fft for fft in widths if widths[fft] == width]
            files[f"fft{width}_kernels.c"] = renderer.render("batch/fft_kernels.c.j2", ffts=own, width=width)
    loops = (*_LOOP_FLAGS, *(["-mprefer-vector-width=512"] if lanes == 16 else []))
    unused = (*_UNUSED_SOURCES, *(f"bw_{stage.kind()}_" for stage in in_lanes))
    sources = [name for name in files if name.endswith(".c") and not name.startswith(unused)]
    return files, {
        name: _KERNEL_FLAGS if name in vectors or name.endswith(_WITH_COMPLEX_PRODUCTS) else loops
        for name in sources
    }


def _history_sources(renderer: Renderer) -> _Sources:
    files = renderer.library() | {"batch.c": renderer.render("batch/history.c.j2")}
    return files, {name: () for name in files if name.endswith(".c") and name.startswith(_HISTORY_SOURCES)}


def _build(
    files: dict[str, str], sources: dict[str, tuple[str, ...]], toolchain: Toolchain, path: Path
) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_sources(folder, files)

        def compile_source(name: str) -> Path:
            # Calls between the files are then direct.
            hidden = [] if name == "batch.c" else ["-fvisibility=hidden"]
            flags = [_VECTOR_FLAG, *_HOST_DEFINES, *hidden, *sources[name]]
            return toolchain.compile(folder / name, folder, flags)

        objects = list(in_threads(compile_source, list(sources)))
        with replacing(path) as library:
            toolchain.link(objects, library, ["-shared"])
            content = library.read_bytes()
            library.write_bytes(content + hashlib.sha256(content).digest())
    by_age = sorted(path.parent.glob("[!.]*.so"), key=lambda library: library.stat().st_mtime)
    for old in by_age[:-_CACHED_LIBRARIES]:
        old.unlink(missing_ok=True)
