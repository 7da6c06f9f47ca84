import numpy as np
import pytest

from bearingwatch.runtime.recording import Recording
from bearingwatch.trainer.recipes.loading import recipe_from

TONES = {"healthy": 0.05, "inner": 0.2, "outer": 0.35}


@pytest.fixture(scope="session")
def tone():
    """`tone(label, seed, ...)`: a synthetic recording of noise and the label's own tone."""

    def make(label, seed, frames=8 * 512, bearing=None, frequency=None, gain=1.0, **cells):
        wave = np.sin(2 * np.pi * (frequency or TONES[label]) * np.arange(frames))
        samples = gain * (wave + 0.5 * np.random.default_rng([seed, *label.encode()]).standard_normal(frames))
        source = f"row {label}-{seed}"
        return Recording(
            samples.astype(np.float32)[:, None], 8000.0, label, source, bearing=bearing, cells=cells
        )

    return make


@pytest.fixture(scope="session")
def quick():
    """`quick(**keys)`: the spectrum recipe with a short search."""

    def make(**keys):
        trainer = {"first_epochs": 2, "final_epochs": 5, "genetics": {"population": 4, "generations": 2}}
        return recipe_from({"base": "spectrum", "window": 512, "trainer": trainer} | keys)

    return make
