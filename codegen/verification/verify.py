"""`verify`: the C as it lies in a folder, against the Python model, on each target."""

from collections import Counter, deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from operator import methodcaller
from os import PathLike
from pathlib import Path
from typing import Unpack

from bearingwatch.codegen.generated import Generated, open_generated
from bearingwatch.codegen.options import VerifyOptions
from bearingwatch.codegen.rendering import OPTIMIZE_FLAGS, write_sources
from bearingwatch.codegen.targets.table import Target, expand_names, find_target
from bearingwatch.codegen.targets.toolchain import Toolchain, find_toolchain
from bearingwatch.codegen.targets.tools import split_words, workspace
from bearingwatch.codegen.verification.evidence import Evidence
from bearingwatch.codegen.verification.harness import harness_files
from bearingwatch.codegen.verification.platforms import BoardPlatform, CompiledPlatform, Platform
from bearingwatch.codegen.verification.vectors.identity import identity_vectors, loading
from bearingwatch.codegen.verification.vectors.recorded import Place, choose_windows
from bearingwatch.codegen.verification.vectors.script import all_vectors, most_runs, ordinary_signal
from bearingwatch.codegen.verification.vectors.windows import window_vectors
from bearingwatch.common.errors import InputError
from bearingwatch.common.options import spelled_out
from bearingwatch.common.parallel import most_threads
from bearingwatch.common.progress import SILENT, Progress
from bearingwatch.runtime.model.file import model_hash
from bearingwatch.runtime.model.model import Model
from bearingwatch.runtime.numerics import NUMERICS_VERSION
from bearingwatch.runtime.recording import Recording

# At 115200 baud a window of 4096 samples takes a second and a half.
_WINDOWS_OVER_A_PORT = 32
_RUNS_AHEAD = 12
_TASK = "Comparing C with Python"


@spelled_out
def verify(
    folder: str | PathLike[str],
    data: str | PathLike[str] | Sequence[Recording] | None = None,
    *,
    progress: Progress = SILENT,
    **options: Unpack[VerifyOptions],
) -> Evidence:
    """Compiles the folder's C and compares it with the folder's model, bit for bit.

    `data` is a manifest, or recordings at the model's rate. The default target is the host, or with `port`
    only that board.
    A difference, or C that does not build or run, gives Evidence that is not `ok`. A missing tool raises.
    """
    targets, compiler, flags = options["targets"], options.get("compiler"), options["flags"]
    port, timeout = options.get("port"), options.get("timeout")
    max_instructions = options.get("max_instructions")
    if port and not targets and (compiler or flags):
        raise InputError("a board runs the build that was flashed; a compiler or flags need a target as well")
    generated = open_generated(folder)
    model, hashes = generated.model, generated.source_hashes()
    all_flags = [
        OPTIMIZE_FLAGS[generated.optimize],
        *(split_words(flags) if isinstance(flags, str) else flags),
    ]
    toolchains = [find_toolchain(target, compiler, all_flags) for target in _targets(targets, port)]
    if max_instructions is not None and not port and not any(t.target.counts for t in toolchains):
        raise InputError("the host counts no instructions; a budget needs a target such as cortex-m4")
    with workspace(options.get("keep")) as scratch:
        platforms: dict[str, Platform] = {**_compiled_platforms(generated, toolchains, scratch, timeout)}
        if port:
            where = f"the board on {port}; its counts are in its own unit"
            platforms["board"] = BoardPlatform(
                description=where, device=port, baud=options["baud"], timeout=timeout, progress=progress
            )
        limit = options.get("max_windows")
        places = _recorded_windows(
            model, data, _WINDOWS_OVER_A_PORT if port and limit is None else limit, progress
        )
        verdicts = _exercise(list(platforms.values()), generated, places, progress)
    return Evidence(
        generator_version=generated.generator_version,
        numerics_version=NUMERICS_VERSION,
        optimize=generated.optimize,
        model_sha256=model_hash(model),
        sources_sha256=hashes,
        edited=generated.edited(),
        recorded_windows=len(places),
        windows_by_verdict={name: verdicts[name, True] for name in model.verdicts},
        feature_vectors_by_verdict={name: verdicts[name, False] for name in model.verdicts},
        targets={name: platform.evidence(max_instructions) for name, platform in platforms.items()},
    )


def _exercise(
    platforms: Sequence[Platform], generated: Generated, places: Sequence[Place], progress: Progress
) -> Counter[tuple[str, bool]]:
    """Runs every vector on every platform. Counts them by verdict, and by whether they start from samples."""
    verdicts: Counter[tuple[str, bool]] = Counter()
    model, image = generated.model, loading(generated.image_path.read_bytes())
    total = most_runs(model, places) + 1
    runs = chain([list(identity_vectors(generated.renderer))], all_vectors(model, places))
    unscored: deque[list[Callable[[], None]]] = deque()

    def score_down_to(most: int, started: int) -> None:
        while len(unscored) > most:
            progress.step(_TASK, started - len(unscored), total)
            for score in unscored.popleft():
                score()

    with ThreadPoolExecutor(most_threads()) as workers:
        # Python works out the later runs' answers while the targets are busy.
        for started, exchanges in enumerate(runs, 1):
            unscored.append([platform.start([image, *exchanges], workers) for platform in platforms])
            verdicts.update((name, one.from_samples) for one in exchanges for name in one.verdicts)
            score_down_to(_RUNS_AHEAD, started)
        sample = [image, *window_vectors(model, [ordinary_signal(model)])]
        score_down_to(0, started)
        list(workers.map(methodcaller("count", sample), platforms))
    progress.step(_TASK, total, total)
    return verdicts


def _targets(asked: Sequence[str] | str, port: str | None) -> list[Target]:
    chosen = [find_target(name) for name in expand_names(asked or (() if port else "host"))]
    if len({target.name for target in chosen}) < len(chosen):
        raise InputError("two of the targets have the same name")
    return chosen


def _compiled_platforms(
    generated: Generated, toolchains: Sequence[Toolchain], scratch: Path, timeout: float | None
) -> dict[str, CompiledPlatform]:
    # Rendered afresh, so that nothing in the folder but the library can sway the comparison.
    write_sources(scratch / "harness", harness_files(generated.renderer))
    return {
        toolchain.target.name: CompiledPlatform(
            description=toolchain.target.description,
            timeout=timeout,
            generated=generated,
            toolchain=toolchain,
            harness=scratch / "harness",
            folder=scratch / toolchain.target.name,
        )
        for toolchain in toolchains
    }


def _recorded_windows(
    model: Model,
    data: str | PathLike[str] | Sequence[Recording] | None,
    limit: int | None,
    progress: Progress,
) -> list[Place]:
    if isinstance(data, str | PathLike):
        from bearingwatch.readers.loading import load_recordings

        data = load_recordings(data, sample_rate=model.sample_rate, units=model.units, progress=progress)
    return choose_windows(model, data or (), limit)
