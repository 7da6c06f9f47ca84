"""Signals for the envelope stage's tests. They are made here, so that those do not rest on the simulator."""

import numpy as np
from scipy import signal

from bearingwatch.runtime.features.extraction import extract
from bearingwatch.runtime.features.stages.envelope import Envelope, EnvelopeSettings
from bearingwatch.runtime.orders import Orders
from bearingwatch.runtime.recording import Recording

RATE, WINDOW, RPM = 12000.0, 16384, 1800.0
ORDERS = Orders(3.5848, 5.4152, 2.3567, 0.3983)
NEAR_SHAFT_LINES = Orders(3.048, 4.95, 1.992, 0.381)
STRIKES = {"outer": ORDERS.bpfo, "inner": ORDERS.bpfi, "ball": 2 * ORDERS.bsf}


def recording(rpm=RPM, frames=10 * WINDOW, rate=RATE, orders=ORDERS):
    return Recording(np.zeros((frames, 1), np.float32), rate, "healthy", "test", rpm=rpm, orders=orders)


def stage_for(*speeds, window=WINDOW, rate=RATE):
    return Envelope.design(EnvelopeSettings(), [recording(rpm, 1, rate) for rpm in speeds], window)


STAGE = stage_for(1500.0, 2100.0)


def noise(frames=WINDOW, seed=0):
    return np.random.default_rng(seed).standard_normal(frames)


def turns_at(rpm, frames=WINDOW):
    return np.cumsum(np.broadcast_to(rpm / 60 / RATE, frames))


def blows(order, rpm=RPM, frames=WINDOW):
    """Unit blows that ring a 3 kHz mode."""
    turns = turns_at(rpm, frames)
    passes = np.arange(1, int(turns[-1] * order)) / order
    jitter = np.random.default_rng(2).integers(-1, 2, len(passes))
    return signal.lfilter(
        [1], [1, 0, 0.5], np.bincount(np.searchsorted(turns, passes) + jitter, minlength=frames)
    )


def impacts(order, rpm=RPM, strength=12.0):
    return strength * blows(order, rpm) + noise()


def features(samples, rpm=RPM, orders=ORDERS, stage=STAGE):
    windows = np.asarray(samples, np.float32)[None, :, None]
    speeds = rpm[None] if np.ndim(rpm) else rpm
    return dict(zip(stage.names(), extract([stage], windows, speeds, orders).features[0], strict=True))
