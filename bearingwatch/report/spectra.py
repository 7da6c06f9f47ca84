"""The spectra that a model's stages see in one window."""

from collections.abc import Iterator

import numpy as np

from bearingwatch.common.arrays import Floats
from bearingwatch.report import plots
from bearingwatch.runtime.features.extraction import compute_stage
from bearingwatch.runtime.model.model import Model
from bearingwatch.runtime.orders import Orders, Shaft
from bearingwatch.trainer.training.corpus import widest_speed_range
from bearingwatch.trainer.training.likeness import stages_like


def spectrum_figures(
    model: Model, caption: str, samples: Floats, rpm: float, orders: Orders | None
) -> Iterator[tuple[str, str]]:
    """A caption and an image for each stage and channel. `samples` is (window, model.inputs)."""
    # A machine's model is trained at each bearing's own speed, which is what `rpm` is.
    stages, speed = stages_like(model), np.full((1, 1), rpm, np.float32)
    speed = limits.usable(speed) if (limits := widest_speed_range(stages)) else speed
    for stage in stages:
        for channel in range(model.inputs):
            computed = compute_stage(
                stage, samples[None, :, channel], speed, (Shaft(orders),) if orders else ()
            )
            with np.errstate(all="ignore"):
                view = stage.view(computed, model.sample_rate, float(speed[0, 0]), orders)
            if view and np.isfinite(view.decibels).all():
                yield caption + (f", channel {channel + 1}" if model.inputs > 1 else ""), plots.spectrum(view)
