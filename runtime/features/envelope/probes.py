"""Signals that reach the rare branches of the stage's C."""

import numpy as np

from bearingwatch.common.arrays import Doubles, Floats
from bearingwatch.runtime.features.envelope.lines import MAINS_HERTZ
from bearingwatch.runtime.features.view import fault_marks
from bearingwatch.runtime.orders import Orders


def impacts(window: int, sample_rate: float, rpm: float, orders: Orders) -> dict[str, Floats]:
    """Bare impacts at each comb's rate: each wins the search in turn, and lone ones overflow a byte."""
    seconds = np.arange(window) / sample_rate
    turns = seconds * rpm / 60
    rates = {name: marks[0] for name, marks in fault_marks(orders).items()}
    noise = np.random.default_rng(0).random(window) - 0.5
    signals = {f"{name} impacts": _strikes(turns * order) for name, order in (rates | {"shaft": 1.0}).items()}
    signals |= {f"{hertz:.0f} Hz spikes": _strikes(seconds * hertz) + noise / 20 for hertz in MAINS_HERTZ}
    for factor in (0.92, 1.0, 1.08):
        load = 1 + np.cos(2 * np.pi * factor * turns)
        signals[f"inner impacts at {factor:.0%} speed"] = (
            load * _strikes(factor * turns * orders.bpfi) + noise / 9
        )
    signals["impacts of two faults"] = (
        _strikes(turns * orders.bpfo) + _strikes(turns * orders.bpfi) + noise / 9
    )
    signals["blade impacts"] = _strikes(turns * round(orders.bpfi)) + noise / 9
    for name, slope in (("rising", 0.03), ("falling", -0.03)):
        samples = np.arange(window) * (1 + slope * np.arange(window) / window)
        signals[f"{name} tones"] = np.sin(np.outer(samples, np.linspace(0.1, 1.5, 15))).sum(axis=1) + noise
    return {name: signal.astype(np.float32) for name, signal in signals.items()}


def _strikes(passes: Doubles) -> Doubles:
    return np.diff(np.floor(passes), prepend=0)
