"""Chooses and scales the features that a trainer is offered."""

import numpy as np

from bearingwatch.common.arrays import Doubles, Floats, Integers
from bearingwatch.common.errors import InputError
from bearingwatch.runtime.model.network import Scaling
from bearingwatch.trainer.recipes.recipe import ScalingMethod, Selection
from bearingwatch.trainer.search.grey import grey_grades
from bearingwatch.trainer.training.corpus import Corpus


def _columns(corpus: Corpus) -> Integers:
    """(channels, features of one channel): where each is in a window's features."""
    sizes = [len(stage.names()) * corpus.channels for stage in corpus.stages]
    by_stage = np.split(np.arange(sum(sizes)), np.cumsum(sizes)[:-1])
    return np.concatenate([columns.reshape(corpus.channels, -1) for columns in by_stage], axis=1)


def feature_grades(corpus: Corpus, coefficient: float) -> Doubles:
    """The grey relational grade of each of one channel's features."""
    return grey_grades(corpus.windows.features[:, _columns(corpus)], corpus.classes(), coefficient)


def select_features(corpus: Corpus, selection: Selection) -> Integers:
    columns = _columns(corpus)
    if selection.method == "gra":
        count, wanted = columns.shape[1], selection.highest + selection.lowest
        if wanted > count:
            raise InputError(f"the recipe selects {wanted} features, but its stages give only {count}")
        ranked = np.argsort(-feature_grades(corpus, selection.coefficient), kind="stable")
        columns = columns[:, [*ranked[: selection.highest], *ranked[count - selection.lowest :]]]
    return np.sort(columns, axis=None)


def reciprocal(spreads: Doubles, centres: Doubles) -> Floats:
    """0 for a feature that varies by no more than its rounding, which would otherwise be magnified."""
    varies = spreads > np.maximum(1e-6 * np.abs(centres), 1e-30)
    return np.divide(1, spreads, out=np.zeros_like(spreads), where=varies).astype(np.float32)


def fit_scaling(features: Floats, inputs: Integers, method: ScalingMethod) -> Scaling:
    chosen = features[:, inputs].astype(float)
    if method == "standard":
        centres, spreads = chosen.mean(axis=0), chosen.std(axis=0)
    elif method == "range":
        centres, spreads = (chosen.max(axis=0) + chosen.min(axis=0)) / 2, np.ptp(chosen, axis=0) / 2
    else:
        centres, spreads = np.zeros(len(inputs)), np.ones(len(inputs))
    return Scaling(
        tuple(inputs.tolist()), centres.astype(np.float32), reciprocal(spreads, centres), method == "rows"
    )


def narrowed(scaling: Scaling, kept: Integers) -> Scaling:
    inputs = tuple(scaling.inputs[index] for index in kept)
    return Scaling(inputs, scaling.offsets[kept], scaling.gains[kept], scaling.by_row)
