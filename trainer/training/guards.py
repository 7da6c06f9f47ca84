"""Fits what keeps a model from guessing: sensor limits, speed range and loudness."""

import numpy as np

from bearingwatch.common.arrays import Flags
from bearingwatch.runtime.features.extraction import symptoms
from bearingwatch.runtime.model.health import Health
from bearingwatch.runtime.model.screening import SensorLimits, SpeedRange
from bearingwatch.runtime.model.verdicts import is_healthy
from bearingwatch.trainer.training.corpus import Corpus
from bearingwatch.trainer.training.windows import widest_speed_range

# A live sensor on a running machine is never this much quieter than anything it was trained on.
_DEAD_SENSOR_SHARE = 1e-3
_ANY_GAIN_DECIBELS = 120
# No two float32 powers are this far apart.
_NO_CEILING_DECIBELS = 1000


def _real(corpus: Corpus) -> Flags:
    return ~np.array([entry.synthetic for entry in corpus.entries])[corpus.windows.recordings]


def fit_sensor(corpus: Corpus) -> SensorLimits:
    """Simulated amplitudes say nothing of a real sensor's, so only real recordings set a least range."""
    real = _real(corpus)
    quietest = float(corpus.windows.ranges[real].min()) if real.any() else 0.0
    return SensorLimits.for_window(corpus.window, float(np.float32(quietest * _DEAD_SENSOR_SHARE)))


def fit_speed(corpus: Corpus, margin: float) -> SpeedRange | None:
    if (widest := widest_speed_range(corpus.stages)) is None:
        return None
    low, high = (
        float(corpus.windows.speeds.min()) / (1 + margin),
        float(corpus.windows.speeds.max()) * (1 + margin),
    )
    return SpeedRange(max(low, widest.low), min(high, widest.high), widest.drift)


def fit_health(corpus: Corpus, margin: float) -> Health:
    """Without a healthy label, the quietest label stands in as the reference."""
    levels, classes = corpus.windows.levels, corpus.classes()
    sound = np.array([is_healthy(label) for label in corpus.labels])[classes]
    if not sound.any():
        sound = classes == np.argmin([np.median(levels[classes == label]) for label in np.unique(classes)])
    real = sound & _real(corpus)
    usual = real if real.any() else sound
    references = np.median(levels[usual], axis=0).astype(np.float32)
    # A simulated level says nothing of a real sensor's gain, so it can't say what is too loud.
    ceiling = (levels[real] - references).max() + margin if real.any() else _NO_CEILING_DECIBELS
    if not (indexes := symptoms(corpus.stages, corpus.channels)):
        return Health(references, float(np.float32(ceiling)))
    # Nor can it say what is healthy, so the symptoms are left to.
    references += 0 if real.any() else _ANY_GAIN_DECIBELS
    heights = corpus.windows.features[usual][:, indexes]
    # Of many symptoms, one is always above its median by chance; that much counts as healthy.
    typical = np.median(heights, axis=0)
    typical += np.median((heights - typical).max(axis=1))
    return Health(references, float(np.float32(ceiling)), tuple(zip(indexes, typical.tolist(), strict=True)))
