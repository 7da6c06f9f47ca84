"""The rule that a fault is named only on its own lines."""

import msgspec
import numpy as np

from bearingwatch.common.arrays import Flags, Floats
from bearingwatch.common.limits import require_range
from bearingwatch.runtime.model.novelty import UNBOUNDED

MAX_GATED_LABELS = 32
"""Sets of labels are the bits of one word."""


class Gate(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    lines: tuple[tuple[str, int, float], ...]
    """A fault's label, a feature's index, and its least height. Any one of a fault's entries opens it."""
    bursts: tuple[tuple[int, float], ...] = ()
    """A feature's index, and the limit above which a window is not healthy."""

    def __post_init__(self) -> None:
        require_range("the number of gated lines", len(self.lines), 1, 1 << 12)
        for limit in [line[2] for line in self.lines] + [burst[1] for burst in self.bursts]:
            require_range("a limit of the gate", limit, -UNBOUNDED, UNBOUNDED)

    @property
    def features(self) -> list[int]:
        return [line[1] for line in self.lines] + [burst[0] for burst in self.bursts]

    def gated(self, labels: tuple[str, ...]) -> Flags:
        """(labels,): those that need a line."""
        return np.isin(labels, [label for label, _, _ in self.lines])

    def shown(self, labels: tuple[str, ...], features: Floats) -> Flags:
        """(n, labels): the faults whose own line is high enough."""
        shown = np.zeros((len(features), len(labels)), bool)
        for label, index, least in self.lines:
            shown[:, labels.index(label)] |= features[:, index] >= np.float32(least)
        return shown

    def bursting(self, features: Floats) -> Flags:
        """(n,)."""
        bursting = np.zeros(len(features), bool)
        for index, limit in self.bursts:
            bursting |= features[:, index] > np.float32(limit)
        return bursting
