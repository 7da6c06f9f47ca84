"""Signals whose spectra have ties, plateaus or too few peaks."""

import numpy as np

from bearingwatch.common.arrays import Floats
from bearingwatch.runtime.features.welch import Welch


def spectral_probes(welch: Welch) -> dict[str, Floats]:
    time = np.arange(welch.window)
    middle = welch.length // 2
    # One impulse has a flat spectrum, so rounding leaves plateaus; two have a comb of equal peaks.
    impulse = time == middle
    pair = impulse | (time == (middle + max(1, welch.length // 3)) % welch.window)
    sweep = np.sin(0.5 * np.pi * time**2 / welch.window)
    signals = {
        "flat spectrum": impulse,
        "tied peaks": pair,
        "one peak": np.sin(0.5 * np.pi * time),
        "rising peaks": np.diff(sweep, n=2, prepend=[0, 0]),
        "step": time >= welch.length,
    }
    return {name: signal.astype(np.float32) for name, signal in signals.items()}
