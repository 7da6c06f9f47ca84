"""Fits what keeps a model from guessing: sensor limits, speed range, loudness, lines and novelty."""

from collections.abc import Sequence

import msgspec
import numpy as np

from bearingwatch.common.arrays import Doubles, Integers
from bearingwatch.runtime.features.extraction import feature_table, symptoms
from bearingwatch.runtime.model.gate import MAX_GATED_LABELS, Gate
from bearingwatch.runtime.model.health import Health
from bearingwatch.runtime.model.novelty import UNBOUNDED, Novelty
from bearingwatch.runtime.model.screening import SensorLimits, SpeedRange
from bearingwatch.trainer.recipes.recipe import Unknown
from bearingwatch.trainer.search.problem import Fold
from bearingwatch.trainer.simulation.condition import ANY_FAULT
from bearingwatch.trainer.training.corpus import Corpus, widest_speed_range
from bearingwatch.trainer.training.inputs import is_blind, reciprocal

# A live sensor on a running machine is never this much quieter than anything it was trained on.
_DEAD_SENSOR_SHARE = 1e-3
_ANY_GAIN_DECIBELS = 120
# No two float32 powers are this far apart.
_NO_LIMIT_DECIBELS = 1000
# A window whose gain is off by 40 dB must fall outside the limits, however quiet or loud it was.
_WIDEST_SPAN_DECIBELS = 37
_LEAST_MARGIN_DECIBELS = 3
_REAL_BURST_QUANTILE = 0.99


def fit_sensor(corpus: Corpus) -> SensorLimits:
    """Simulated amplitudes say nothing of a real sensor's, so only real recordings set a least range."""
    real = corpus.real()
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
    sound = corpus.sound()
    if not sound.any():
        sound = classes == np.argmin([np.median(levels[classes == label]) for label in np.unique(classes)])
    real = sound & corpus.real()
    usual = real if real.any() else sound
    references = np.median(levels[usual], axis=0).astype(np.float32)
    # A simulated level says nothing of a real sensor's gain, so it can't say what is too loud or too quiet.
    ceiling = floor = float(_NO_LIMIT_DECIBELS)
    if real.any():
        above, below = (levels[real] - references).max(), (references - levels[real]).max()
        margin = min(margin, max(_WIDEST_SPAN_DECIBELS - above - below, _LEAST_MARGIN_DECIBELS))
        ceiling, floor = float(np.float32(above + margin)), float(np.float32(below + margin))
    if not (indexes := symptoms(corpus.stages, corpus.channels)):
        return Health(references, ceiling, floor=floor)
    # Nor can it say what is healthy, so the symptoms are left to.
    references += 0 if real.any() else _ANY_GAIN_DECIBELS
    heights = corpus.windows.features[usual][:, indexes]
    # Of many symptoms, one is always above its median by chance; that much counts as healthy.
    typical = np.median(heights, axis=0)
    typical += np.median((heights - typical).max(axis=1))
    return Health(references, ceiling, tuple(zip(indexes, typical.tolist(), strict=True)), floor=floor)


def fit_gate(corpus: Corpus, settings: Unknown) -> Gate | None:
    """A fault's least line follows from the height of noise, and is not fitted. The other limits are."""
    if is_blind(corpus):
        return Gate(((ANY_FAULT, 0, UNBOUNDED),))
    table, labels = feature_table(corpus.stages, corpus.channels), corpus.labels
    lines = tuple(
        (str(feature.fault), index, settings.least_line)
        for index, feature in enumerate(table)
        if feature.role == "line" and feature.fault in labels
    )
    sound = corpus.sound()
    if not (lines and sound.any()) or len(labels) > MAX_GATED_LABELS:
        return None
    bursts = [index for index, feature in enumerate(table) if feature.role in ("burst", "line")]
    heights, is_line = corpus.windows.features[:, bursts], [table[index].role == "line" for index in bursts]
    limits = np.where(is_line, settings.plain_line, np.median(heights[sound], axis=0) + settings.burst_margin)
    if (real := sound & corpus.real()).any():
        # Whatever a real sound machine has are normal for it.
        limits = np.maximum(limits, np.quantile(heights[real], _REAL_BURST_QUANTILE, axis=0))
    return Gate(lines, tuple(zip(bursts, limits.astype(np.float32).tolist(), strict=True)))


def fit_novelty(corpus: Corpus, folds: Sequence[Fold], settings: Unknown) -> Novelty | None:
    """The limit is set by how far each fold's held-out windows lie from the boxes of its training side."""
    sides = np.array([feature.novelty for feature in feature_table(corpus.stages, corpus.channels)])
    watched = np.flatnonzero(sides != "neither")
    if not settings.enabled or not len(watched) or is_blind(corpus):
        return None
    features = corpus.windows.features
    chosen = features[:, watched]
    weights = reciprocal(chosen.std(axis=0, dtype=float), chosen.mean(axis=0, dtype=float))
    points = chosen.astype(float) * weights

    def boxes(rows: Integers) -> Novelty:
        members = [chosen[rows[cluster]] for cluster in _clusters(points[rows], settings.boxes)]
        lows, highs = np.stack([box.min(0) for box in members]), np.stack([box.max(0) for box in members])
        lows[:, sides[watched] == "above"] = -UNBOUNDED
        highs[:, sides[watched] == "below"] = UNBOUNDED
        return Novelty(tuple(watched.tolist()), lows, highs, weights, 0.0)

    distances = np.concatenate([boxes(fold.training).distance(features[fold.held_out]) for fold in folds])
    usual = float(np.quantile(distances, settings.quantile))
    limit = min(max(settings.margin * usual, settings.floor * len(watched)), UNBOUNDED)
    return msgspec.structs.replace(boxes(np.arange(len(features))), limit=float(np.float32(limit)))


def _clusters(points: Doubles, count: int) -> list[Integers]:
    """Row numbers. The cluster with the largest box is halved until there are enough, or all are points."""
    clusters = [np.arange(len(points))]
    while len(clusters) < count:
        sizes = [np.ptp(points[rows], axis=0).sum() for rows in clusters]
        if max(sizes) < 1e-3:
            break
        rows = clusters.pop(int(np.argmax(sizes)))
        side = _halve(points[rows])
        clusters += [rows[side == 0], rows[side == 1]]
    return clusters


def _halve(points: Doubles) -> Integers:
    """Two-means, from the point farthest out and its mirror image, so that neither half starts empty."""
    from scipy.cluster.vq import kmeans2

    centred = points - points.mean(axis=0)
    farthest = centred[np.argmax((centred * centred).sum(axis=1))]
    return kmeans2(centred, np.stack([farthest, -farthest]), minit="matrix")[1]
