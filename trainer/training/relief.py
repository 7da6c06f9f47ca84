"""Learns what bare noise looks like to a model's stages, so that a dead or loose sensor is never healthy."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from scipy import fft

from bearingwatch.common.arrays import Doubles, Floats, Integers
from bearingwatch.runtime.features.extraction import extract, feature_table
from bearingwatch.runtime.features.stage import Stage
from bearingwatch.runtime.model.relief import Relief
from bearingwatch.runtime.orders import Orders
from bearingwatch.trainer.training.corpus import Corpus

_FEWEST_BANDS = 4
_SAMPLES_PER_TRIAL = 1 << 16
_FEWEST_WINDOWS = 4
# Where drift is as strong as the white noise, in cycles a sample.
_DRIFT_CORNERS = np.geomspace(0.03, 1.0, 7)
# The same for an amplifier's flicker noise, which falls by 3 dB an octave.
_FLICKER_CORNERS = (0.1, 0.5, 10.0)
# The same for what leaks through a loose mount, which falls by 12 dB an octave.
_LEAK_CORNERS = np.geomspace(0.04, 0.25, 9)
# Hum so far above the noise leaks into every band.
_HUM_GAINS = np.geomspace(3e2, 1e5, 8)
_HUM_HERTZ = 55.0
# Hum's harmonics, and whatever a loose mount still passes, lie below this.
_RUMBLE_HERTZ = 300.0
_RUMBLE_SHARE = 0.05
_RUMBLE_GAIN = 30.0
_MOVED_DECIBELS = 1.0
# The noise's own scatter counts this many times, and each band may be so many decibels off besides.
_SCATTER_MARGIN = 2.5
_SLACK_DECIBELS = 0.6
# The limit stays this far under the flattest of a sound machine's own windows.
_SOUND_MARGIN = 0.5
_SOUND_QUANTILE = 0.01


def fit_relief(corpus: Corpus) -> Relief | None:
    """None if no stage gives enough band levels.

    The shapes come from synthetic noise alone. The user's healthy windows can only lower the limit, for a
    machine that is nearly as flat as noise, or lift it for one that is as flat.
    """
    stages, first_window = corpus.stages, corpus.entries[corpus.windows.recordings[0]]
    stage = max(stages, key=lambda one: sum(feature.role == "level" for feature in one.chosen))
    if sum(feature.role == "level" for feature in stage.chosen) < _FEWEST_BANDS:
        return None
    orders = first_window.orders if stage.uses_speed else None
    bands, shapes, least = _bare_noise(stage, corpus.sample_rate, orders)
    first = len(feature_table(stages[: stages.index(stage)], corpus.channels))
    features = tuple(tuple((first + n * len(stage.chosen) + bands).tolist()) for n in range(corpus.channels))
    if len(sound := corpus.windows.features[corpus.sound() & corpus.real()]):
        flattest = float(np.quantile(Relief(features, shapes, 0.0).depth(sound), _SOUND_QUANTILE))
        least = min(least, _SOUND_MARGIN * flattest) if flattest > least else 0.0
    return Relief(features, shapes, float(np.float32(least)))


@lru_cache(maxsize=8)
def _bare_noise(stage: Stage, sample_rate: float, orders: Orders | None) -> tuple[Integers, Floats, float]:
    """The level features that rumble leaves alone, their shape for each noise, and the least depth."""
    bands = np.flatnonzero([feature.role == "level" for feature in stage.chosen])
    rpm = 0.8 * stage.speed_limits()[1]
    white, rumbling, *tilted = (
        extract([stage], noise[..., None].astype(np.float32), rpm, orders).features[:, bands]
        for noise in _noises(stage, sample_rate)
    )
    moved = np.abs(rumbling.mean(axis=0) - white.mean(axis=0))
    kept = moved <= max(_MOVED_DECIBELS, np.sort(moved)[_FEWEST_BANDS - 1])
    shapes = np.stack([levels[:, kept].mean(axis=0) for levels in (white, *tilted)])
    scatter = white[:, kept].var(axis=0, ddof=1).sum()
    least = _SCATTER_MARGIN * scatter + _SLACK_DECIBELS**2 * kept.sum()
    return bands[kept], shapes - shapes.mean(axis=1, keepdims=True), float(least)


def _noises(stage: Stage, sample_rate: float) -> Iterator[Doubles]:
    """(n, window) each: white noise, the same with rumble, and then with each drift, leak and hum."""
    window = stage.window
    count = max(_SAMPLES_PER_TRIAL // window, _FEWEST_WINDOWS)
    white = np.random.default_rng(0).standard_normal(count * window)
    spectrum, frequencies = fft.rfft(white), fft.rfftfreq(len(white))
    rumble = _RUMBLE_GAIN**2 / (1 + (frequencies / min(_RUMBLE_HERTZ / sample_rate, _RUMBLE_SHARE)) ** 8)
    walk = (np.pi / np.sin(np.pi * np.maximum(frequencies, 1 / window))) ** 2
    drifts = [corner**2 * walk for corner in _DRIFT_CORNERS]
    leaks = [(corner / np.maximum(frequencies, _LEAK_CORNERS[0] / 4)) ** 4 for corner in _LEAK_CORNERS]
    # A snapshot's levels scatter too much to tell flicker from the gentle slope that a real machine may have.
    corners = () if stage.remembers else _FLICKER_CORNERS
    flickers = [corner / np.maximum(frequencies, 1 / window) for corner in corners]
    for added in (0, rumble, *drifts, *flickers, *leaks):
        yield fft.irfft(spectrum * np.sqrt(1 + added), len(white)).reshape(count, window)
    hum = np.sin(2 * np.pi * min(_HUM_HERTZ / sample_rate, _RUMBLE_SHARE / 2) * np.arange(len(white)))
    for gain in _HUM_GAINS:
        yield (white + gain * hum).reshape(count, window)
