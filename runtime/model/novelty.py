"""Whether a window is like anything that the model was trained on."""

import msgspec
import numpy as np

from bearingwatch.common.arrays import Floats
from bearingwatch.common.limits import require_range
from bearingwatch.runtime.model.tables import require_table
from bearingwatch.runtime.numerics.sums import ordered_sum

UNBOUNDED = float(np.finfo(np.float32).max)
_WINDOWS_PER_BATCH = 256


class Novelty(msgspec.Struct, frozen=True, eq=False, forbid_unknown_fields=True):
    """Boxes in feature space that hold the training data. A box may be a point, or open on any side."""

    features: tuple[int, ...]
    lows: Floats
    """(boxes, features); -UNBOUNDED for an open side."""
    highs: Floats
    weights: Floats
    """(features,): what one unit outside a box counts for."""
    limit: float
    """A window whose distance is above this is `unknown`."""

    def __post_init__(self) -> None:
        require_table("novelty lows", self.lows, None, len(self.features))
        require_table("novelty highs", self.highs, *self.lows.shape)
        require_table("novelty weights", self.weights, len(self.features))
        require_range("the novelty limit", self.limit, 0, UNBOUNDED)

    def squared_excess(self, features: Floats) -> Floats:
        """(boxes, features, n): how far each feature lies outside each box, weighted and squared."""
        chosen = np.ascontiguousarray(features[:, self.features].T)
        lows, highs = self.lows[:, :, None], self.highs[:, :, None]
        excess = np.where(chosen < lows, lows - chosen, np.where(chosen > highs, chosen - highs, 0))
        weighted = excess * self.weights[:, None]
        return weighted * weighted

    def distance(self, features: Floats) -> Floats:
        """(n,): the weighted squared distance to the nearest box, at most UNBOUNDED."""
        batches = np.array_split(features, len(features) // _WINDOWS_PER_BATCH + 1)
        distances = np.concatenate(
            [ordered_sum(self.squared_excess(rows), axis=1) for rows in batches], axis=1
        )
        return np.fmin.reduce(distances, axis=0, initial=UNBOUNDED)
