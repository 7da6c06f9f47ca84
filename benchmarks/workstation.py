"""Batch diagnosis beside SciPy and scikit-learn, on one core, and how soon the command line answers."""

import os
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from scipy import signal
from sklearn.neural_network import MLPRegressor
from threadpoolctl import threadpool_limits

from bearingwatch import diagnose_windows
from bearingwatch.codegen.workloads import W1, W2, default_stage, model_around, vibration
from bearingwatch.common.arrays import Floats
from bearingwatch.runtime.features.stages.peaks import Peaks
from bearingwatch.runtime.features.stages.spectrum import Spectrum
from bearingwatch.runtime.model import inference
from bearingwatch.runtime.model.model import Model
from bearingwatch.trainer.scoring.text import markdown
from benchmarks.timing import command_line, fastest, python

_SAMPLES = 1 << 23
_WINDOWS_PER_CALL = 128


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


def _peer(model: Model) -> Callable[[Floats], Floats]:
    stage, layers = model.stages[0], model.network.layers
    assert isinstance(stage, Peaks | Spectrum)
    network = MLPRegressor(activation="tanh")
    network.coefs_, network.intercepts_ = (
        [part.weights.T for part in layers],
        [part.biases for part in layers],
    )
    network.n_layers_, network.out_activation_ = len(layers) + 1, "tanh"

    def outputs(windows: Floats) -> Floats:
        batches = np.array_split(windows, len(windows) // _WINDOWS_PER_CALL)
        features = np.concatenate([_peer_features(stage, batch) for batch in batches])
        low, high = features.min(axis=1, keepdims=True), features.max(axis=1, keepdims=True)
        return network.predict(2 * (features - low) / (high - low) - 1)

    return outputs


def _batch_row(name: str, model: Model) -> list[object]:
    windows, peer = vibration(_SAMPLES).reshape(-1, model.window), _peer(model)
    agreeing = np.isclose(peer(windows), diagnose_windows(model, windows).outputs, atol=1e-3).all(axis=1)
    # Two peaks of nearly one height may swap places.
    if agreeing.mean() < 0.99:
        raise AssertionError(f"SciPy gives other answers on {name}")
    theirs = fastest(lambda: peer(windows))
    ours = [fastest(partial(way, model, windows)) for way in (diagnose_windows, inference.diagnose_windows)]
    cells = (f"{_SAMPLES / seconds / 1e6:.0f} ({theirs / seconds:.1f}x)" for seconds in ours)
    return [name, f"{_SAMPLES / theirs / 1e6:.0f}", *cells]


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
    stages = {"W1": W1, "W2": W2, "`spectrum` defaults": default_stage("spectrum")}
    header = [
        "Million samples a second",
        "SciPy and scikit-learn",
        "Ours, with a C compiler",
        "Ours, without",
    ]
    with threadpool_limits(1):
        rows = [_batch_row(name, model_around(stage)) for name, stage in stages.items()]
    return f"{markdown([header, *rows])}\n\n{markdown(list(_start_rows()))}"
