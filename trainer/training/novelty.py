"""Fits the boxes that hold the training windows, and the distance from them that makes a window `unknown`."""

from collections.abc import Sequence

import msgspec
import numpy as np

from bearingwatch.common.arrays import Doubles, Integers
from bearingwatch.runtime.model.novelty import UNBOUNDED, Novelty
from bearingwatch.trainer.recipes.recipe import Unknown
from bearingwatch.trainer.search.problem import Fold
from bearingwatch.trainer.training.corpus import Corpus
from bearingwatch.trainer.training.inputs import reciprocal


def fit_novelty(corpus: Corpus, folds: Sequence[Fold], settings: Unknown) -> Novelty | None:
    """The limit is set by how far each fold's held-out windows lie from the boxes of its training side."""
    sides = np.array(
        [side for stage in corpus.stages for _ in range(corpus.channels) for side in stage.novelty_sides()]
    )
    watched = np.flatnonzero(sides != "neither")
    if not settings.enabled or not len(watched):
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
