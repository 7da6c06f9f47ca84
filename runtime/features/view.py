"""A spectrum as a report shows it."""

from dataclasses import dataclass, field

import numpy as np

from bearingwatch.common.arrays import Doubles, Floats, Integers
from bearingwatch.runtime.features.peak_picking import highest_peaks
from bearingwatch.runtime.orders import Orders

_HARMONICS = 3


@dataclass(frozen=True)
class SpectrumView:
    axis: str
    """What `positions` measures, with its unit."""
    quantity: str
    positions: Doubles
    decibels: Doubles
    peaks: Integers
    """Indexes of the peaks that the stage used."""
    marks: dict[str, list[float]] = field(default_factory=dict)
    """Where each kind of fault would show."""


def fault_marks(orders: Orders, shaft: float = 1.0) -> dict[str, list[float]]:
    """The first harmonics of each fault, where the shaft's own frequency is at `shaft`."""
    strikes = {"outer": orders.bpfo, "inner": orders.bpfi, "ball": 2 * orders.bsf, "cage": orders.ftf}
    return {name: [order * shaft * h for h in range(1, _HARMONICS + 1)] for name, order in strikes.items()}


def psd_view(psd: Floats, peaks: int, bin_hertz: float, rpm: float, orders: Orders | None) -> SpectrumView:
    bins, heights = highest_peaks(psd[None], peaks)
    return SpectrumView(
        axis="Frequency (Hz)",
        quantity="PSD (dB)",
        positions=np.arange(len(psd), dtype=np.float64) * bin_hertz,
        decibels=10 * np.log10(np.maximum(psd, np.finfo(np.float32).tiny), dtype=np.float64),
        peaks=bins[heights > 0],
        marks=fault_marks(orders, rpm / 60) if orders and rpm > 0 else {},
    )
