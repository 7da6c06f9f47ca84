"""How much each input, taken alone, says about the label."""

import numpy as np
from scipy.special import entr

from bearingwatch.common.arrays import Doubles, Floats, Integers

_BINS = 12


def relevance(inputs: Floats, classes: Integers) -> Doubles:
    """(inputs,): mutual information with the label, as a share of the best input's.

    It is counted in bins of equal population, so it also sees a label that is several clusters.
    """
    labels = classes.max() + 1
    information = np.empty(inputs.shape[1])
    for number, edges in enumerate(np.quantile(inputs, np.arange(1, _BINS) / _BINS, axis=0).T):
        cells = np.searchsorted(edges, inputs[:, number]) * labels + classes
        joint = np.bincount(cells, minlength=_BINS * labels).reshape(_BINS, labels) / len(classes)
        information[number] = entr(joint.sum(0)).sum() + entr(joint.sum(1)).sum() - entr(joint).sum()
    best = information.max()
    return information.clip(min=0) / best if best > 1e-9 else np.ones_like(information)
