"""CMSIS-DSP and emlearn on the emulated Cortex-M4F. Each is built several ways, and its fastest is kept.

CMSIS-DSP comes from Arm's `cmsisdsp` source package, which pip fetches into the user's cache on first use.
"""

import functools
import subprocess
import sys
import tarfile
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
import platformdirs

from bearingwatch.codegen.c_text import c_float
from bearingwatch.codegen.measuring import Run, run_contender, settings_header, toolchain_with
from bearingwatch.codegen.targets.toolchain import Toolchain
from bearingwatch.codegen.targets.tools import run_tool
from bearingwatch.runtime.features.welch import Welch
from bearingwatch.runtime.model.network import Network

CMSIS_VERSION = "1.10.3"

_SOURCES = Path(__file__).parent / "c"
_CACHE = platformdirs.user_cache_path("bearingwatch") / "benchmarks"
# Fusing saves instructions on this core but costs cycles, so fast math is tried with and without it.
_BUILDS = (
    "gcc -O3 -ffast-math",
    "gcc -O3 -ffast-math -ffp-contract=off",
    "gcc -O2 -ffast-math -ffp-contract=off",
    "clang -O3 -ffast-math -ffp-contract=off",
)
_CMSIS_SOURCES = (
    "arm_add_f32 arm_bitreversal2 arm_cfft_f32 arm_cfft_init_f32 arm_cfft_radix8_f32 "
    "arm_cmplx_mag_squared_f32 "
    "arm_common_tables arm_const_structs arm_fill_f32 arm_mat_vec_mult_f32 arm_mult_f32 arm_rfft_fast_f32 "
    "arm_rfft_fast_init_f32 arm_scale_f32 arm_mean_f32 arm_offset_f32"
)


@functools.cache
def _cmsis() -> Path:
    root = _CACHE / f"cmsisdsp-{CMSIS_VERSION}"
    if not root.exists():
        download = ["download", "--quiet", "--no-deps", "--no-binary", "cmsisdsp", "--dest", str(_CACHE)]
        subprocess.run([sys.executable, "-m", "pip", *download, f"cmsisdsp=={CMSIS_VERSION}"], check=True)
        with tarfile.open(f"{root}.tar.gz") as archive:
            archive.extractall(_CACHE, filter="data")
    return root


def _toolchain(build: str, *includes: Path) -> Toolchain:
    compiler, *flags = build.split()
    # Clang has no C library of its own for this target, so it reads the headers of GCC's.
    libc = Path(run_tool(["arm-none-eabi-gcc", "-print-file-name=libc.a"], "finding newlib").strip())
    flags += [f"-isystem{libc.parent.parent / 'include'}"] if compiler == "clang" else []
    defines = ["-DNDEBUG", "-DARM_MATH_LOOPUNROLL", "-D__GNUC_PYTHON__"]
    return toolchain_with(compiler, [*flags, *defines, *(f"-I{folder}" for folder in includes)])


@functools.cache
def _cmsis_build(build: str) -> tuple[Toolchain, list[Path]]:
    toolchain = _toolchain(build, _cmsis() / "Include", _cmsis() / "PrivateInclude")
    sources = [next(_cmsis().glob(f"Source/*/{name}.c")) for name in _CMSIS_SOURCES.split()]
    return toolchain, [toolchain.compile(source, _cmsis() / "objects" / build) for source in sources]


def _fastest(runs: Iterator[Run]) -> Run:
    return min(runs, key=lambda run: run.cost.low + run.cost.high)


def _fastest_cmsis(source: str, files: Mapping[str, str], given: bytes) -> Run:
    builds = ((build, *_cmsis_build(build)) for build in _BUILDS)
    return _fastest(
        run_contender(name, tools, _SOURCES / source, files, given, objects)
        for name, tools, objects in builds
    )


def cmsis_welch(welch: Welch, given: bytes, expert: bool) -> Run:
    defines = {
        "EXPERT": int(expert),
        "REMOVE_MEAN": int(welch.remove_mean),
        "SAMPLES": f"{welch.samples}u",
        "NFFT": f"{welch.nfft}u",
        "LENGTH": f"{welch.length}u",
        "HOP": f"{welch.hop}u",
        "SEGMENTS": f"{welch.segments}u",
        "SCALE": c_float(welch.scale),
        "BIN_WIDTH": c_float(welch.bin_width),
        "RFFT_INIT": f"arm_rfft_fast_init_{welch.nfft}_f32",
        "CFFT_INIT": f"arm_cfft_init_{welch.nfft}_f32",
    }
    return _fastest_cmsis(
        "cmsis_welch.c", {"settings.h": settings_header(defines, {"taper": welch.weights})}, given
    )


def cmsis_network(network: Network, given: bytes) -> Run:
    arrays = {
        "widths": np.array(network.widths, np.float32),
        "parameters": np.concatenate([np.append(layer.weights, layer.biases) for layer in network.layers]),
    }
    header = settings_header({"LAYERS": f"{len(network.layers)}u", "WIDEST": max(network.widths)}, arrays)
    return _fastest_cmsis("cmsis_network.c", {"settings.h": header}, given)


def emlearn_network(network: Network, given: bytes) -> Run:
    import emlearn
    from emlearn.net import c_generate_net_loadable

    layers = network.layers
    weights, biases = [layer.weights.T for layer in layers], [layer.biases for layer in layers]
    files = {"network.h": c_generate_net_loadable(["tanh"] * len(layers), weights, biases, "network")}
    toolchains = ((build, _toolchain(build, Path(emlearn.includedir))) for build in _BUILDS)
    return _fastest(
        run_contender(name, tools, _SOURCES / "emlearn_network.c", files, given) for name, tools in toolchains
    )
