"""Batch diagnosis beside SciPy and scikit-learn, the memory that training takes, and the commands' time."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np
from scipy import signal
from sklearn.neural_network import MLPRegressor
from threadpoolctl import threadpool_limits

from bearingwatch import diagnose_windows
from bearingwatch.common.arrays import Floats
from bearingwatch.readers.manifest import write_manifest
from bearingwatch.runtime.features.stages.envelope import Envelope
from bearingwatch.runtime.features.stages.peaks import Peaks
from bearingwatch.runtime.features.stages.spectrum import Spectrum
from bearingwatch.runtime.model import inference
from bearingwatch.runtime.model.model import Model
from bearingwatch.trainer.scoring.text import markdown
from benchmarks import scipy_envelope, scipy_gauges
from benchmarks.timing import command_line, fastest, processor_time, python
from workloads.standard import (
    ORDERS,
    RPM,
    SAMPLE_RATE,
    W1,
    W2,
    default_stage,
    model_around,
    outer_race_fault,
    vibration,
)

_SAMPLES = 1 << 23
_WINDOWS_PER_CALL = 128
_TRAINING_CHANNELS, _TRAINING_SECONDS = 16, 80


def _peer_features(stage: Peaks | Spectrum, windows: Floats) -> Floats:
    """As an expert would: float32, and many windows to each call of `welch`."""
    welch = stage.welch
    centred = windows - windows.mean(axis=1, keepdims=True) if welch.remove_mean else windows
    psd = signal.welch(centred, welch.sample_rate, welch.weights, None, welch.overlap, welch.nfft, False)[1]
    psd = psd[:, : stage.bins] if isinstance(stage, Spectrum) else psd
    bins = np.zeros((len(psd), stage.peaks), np.intp)
    for row, spectrum in zip(bins, psd, strict=True):
        found = signal.find_peaks(spectrum)[0]
        highest = found[np.argsort(-spectrum[found])[: stage.peaks]]
        row[: len(highest)] = highest
    heights = np.take_along_axis(psd, bins, axis=1)
    if isinstance(stage, Peaks):
        return np.stack([bins * welch.bin_width, heights], axis=2).reshape(len(psd), -1)
    peaks = np.stack([bins * welch.bin_width, 10 * np.log10(heights)], axis=2).reshape(len(psd), -1)
    return np.hstack([peaks, 10 * np.log10(np.add.reduceat(psd, stage.edges[:-1], axis=1) * welch.bin_width)])


def _peer(model: Model) -> Callable[[Floats], tuple[Floats, Floats]]:
    """From windows to features and outputs."""
    stage, layers = model.stages[0], model.network.layers
    network = MLPRegressor(activation="tanh")
    network.coefs_, network.intercepts_ = (
        [part.weights.T for part in layers],
        [part.biases for part in layers],
    )
    network.n_layers_, network.out_activation_ = len(layers) + 1, "tanh"

    def features_of(batch: Floats) -> Floats:
        if isinstance(stage, Envelope):
            scipy_gauges.measure(batch, model.sample_rate, RPM)
            return scipy_envelope.features(stage, model.sensors[0], batch, RPM)
        assert isinstance(stage, Peaks | Spectrum)
        return _peer_features(stage, batch)

    def answers(windows: Floats) -> tuple[Floats, Floats]:
        batches = np.array_split(windows, len(windows) // _WINDOWS_PER_CALL)
        features = np.concatenate([features_of(batch) for batch in batches])
        low, high = features.min(axis=1, keepdims=True), features.max(axis=1, keepdims=True)
        return features, network.predict(2 * (features - low) / (high - low) - 1)

    return answers


def _batch_row(name: str, model: Model) -> list[object]:
    samples = _SAMPLES // model.window * model.window
    windows, peer = outer_race_fault(samples).reshape(-1, model.window), _peer(model)
    (features, outputs), results = peer(windows), diagnose_windows(model, windows, RPM)
    if model.speed:
        # The peer takes exact roots and logarithms, and a search may then pick another line of noise.
        agrees = np.isclose(features, results.features, atol=0.6).mean() > 0.97
        agrees &= scipy_gauges.agrees(model, windows[:_WINDOWS_PER_CALL])
    else:
        # Two peaks of nearly one height may swap places.
        agrees = np.isclose(outputs, results.outputs, atol=1e-3).all(axis=1).mean() > 0.99
    if not agrees:
        raise AssertionError(f"SciPy gives other answers on {name}")
    compiled, plain = (
        partial(way, model, windows, RPM) for way in (diagnose_windows, inference.diagnose_windows)
    )
    with threadpool_limits(1), mock.patch.dict(os.environ, OMP_NUM_THREADS="1"):
        theirs, one_core, without = (
            fastest(work, repeats, processor_time)
            for work, repeats in ((partial(peer, windows), 5), (compiled, 25), (plain, 3))
        )
    with mock.patch.dict(os.environ, OMP_NUM_THREADS=str(os.cpu_count())):
        all_cores = fastest(compiled, 25)
    cells = (
        f"{samples / seconds / 1e6:.0f} ({theirs / seconds:.1f}x)"
        for seconds in (one_core, all_cores, without)
    )
    return [name, f"{samples / theirs / 1e6:.0f}", *cells]


def batch_rows() -> Iterator[list[object]]:
    yield [
        "Million samples a second",
        "SciPy",
        "Ours, one core",
        f"{os.cpu_count()} cores",
        "With no C compiler",
    ]
    stages = {"W1": W1, "W2": W2, **{f"`{kind}`": default_stage(kind) for kind in ("spectrum", "envelope")}}
    for name, stage in stages.items():
        yield _batch_row(name, model_around(stage))


def memory_rows() -> Iterator[list[object]]:
    """Of `train` on one healthy recording, into which it plants faults."""
    yield [
        f"Training on {_TRAINING_CHANNELS} channels of {_TRAINING_SECONDS} s",
        "Peak MB",
        "Processor seconds",
    ]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        np.save(folder / "sound.npy", vibration(int(_TRAINING_SECONDS * SAMPLE_RATE), _TRAINING_CHANNELS))
        channel = "|".join(str(number + 1) for number in range(_TRAINING_CHANNELS))
        row = {
            "path": folder / "sound.npy",
            "label": "healthy",
            "channel": channel,
            "sample_rate": SAMPLE_RATE,
        }
        orders = {name: getattr(ORDERS, name) for name in ("bpfo", "bpfi", "bsf", "ftf")}
        write_manifest(folder / "manifest.csv", [row | orders | {"rpm": RPM}])
        for recipe in ("envelope", "spectrum"):
            arguments = ["train", folder / "manifest.csv", "-o", folder / "model.json", "--recipe", recipe]
            command = [sys.executable, "-m", "bearingwatch", *map(str, arguments)]
            child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            _, status, usage = os.wait4(child.pid, 0)
            if status:
                raise subprocess.CalledProcessError(status, command)
            yield [f"`{recipe}`", usage.ru_maxrss // 1000, f"{usage.ru_utime + usage.ru_stime:.0f}"]


def _start_rows() -> Iterator[list[object]]:
    yield ["Command", "Seconds"]
    yield ['`python -c "import numpy"`', f"{fastest(lambda: python('-c', 'import numpy'), 10):.3f}"]
    yield ["`bearingwatch --help`", f"{fastest(lambda: command_line('--help'), 10):.3f}"]
    with tempfile.TemporaryDirectory() as scratch:
        yield ["`bearingwatch demo`", f"{fastest(lambda: command_line('demo', f'{scratch}/demo'), 1):.0f}"]
        if data := os.environ.get("BEARINGWATCH_DATA"):
            manifest = Path(data) / "cwru" / "drive_end.csv"
            seconds = fastest(lambda: command_line("build", manifest, "-o", f"{scratch}/out"), 1)
            yield ["`bearingwatch build` on CWRU's drive end", f"{seconds:.0f}"]


def run() -> str:
    # Memory comes first: on Linux a child's peak starts from its parent's, which the batches would raise.
    return "\n\n".join(markdown(list(rows)) for rows in (memory_rows(), batch_rows(), _start_rows()))
