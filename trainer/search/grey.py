"""Grey relational analysis: how closely each feature keeps to the mean of its sample's class."""

import numpy as np

from bearingwatch.common.arrays import Doubles, Integers


def grey_grades(features: np.ndarray, classes: Integers, coefficient: float) -> Doubles:
    """The grade of each feature in `features` (rows, channels, features), averaged over rows and channels.

    `coefficient` is the distinguishing coefficient. The least and greatest distance are taken over all of a
    channel's features. A feature that never varies says nothing, so it gets 0 where the formula would give 1.
    """
    features = features.astype(float)
    spans = np.ptp(features, axis=0)
    scaled = (features - features.min(axis=0)) / np.where(spans > 0, spans, 1)
    distances = np.empty_like(scaled)
    for label in np.unique(classes):
        rows = classes == label
        distances[rows] = np.abs(scaled[rows] - scaled[rows].mean(axis=0))
    least = distances.min(axis=(0, 2), keepdims=True)
    spread = coefficient * distances.max(axis=(0, 2), keepdims=True)
    closeness = np.divide(least + spread, distances + spread, out=np.ones_like(scaled), where=spread > 0)
    return (closeness.mean(axis=0) * (spans > 0)).mean(axis=0)
