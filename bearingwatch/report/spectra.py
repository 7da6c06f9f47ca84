"""The spectra that a model's stages see in one window."""

from collections.abc import Iterator

import numpy as np

from bearingwatch.common.arrays import Floats
from bearingwatch.report import plots
from bearingwatch.runtime.model.model import Model
from bearingwatch.runtime.orders import Orders


def spectrum_figures(
    model: Model, caption: str, samples: Floats, rpm: float, orders: Orders | None
) -> Iterator[tuple[str, str]]:
    """A caption and an image for each stage and channel. `samples` is (window, channels)."""
    speed = np.full((1, 1), rpm, np.float32)
    speed = model.speed.usable(speed) if model.speed else speed
    for stage in model.stages:
        for channel in range(model.channels):
            with np.errstate(all="ignore"):
                computed = stage.compute(samples[None, :, channel], speed, orders)
                view = stage.view(computed, model.sample_rate, float(speed[0, 0]), orders)
            if view and np.isfinite(view.decibels).all():
                yield (
                    caption + (f", channel {channel + 1}" if model.channels > 1 else ""),
                    plots.spectrum(view),
                )
