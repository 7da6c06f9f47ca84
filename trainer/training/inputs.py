"""Chooses and scales the features that a trainer is offered."""

import numpy as np

from bearingwatch.common.arrays import Doubles, Floats, Integers
from bearingwatch.common.errors import InputError
from bearingwatch.runtime.features.extraction import feature_table
from bearingwatch.runtime.model.network import Scaling
from bearingwatch.trainer.recipes.recipe import ScalingMethod, Selection
from bearingwatch.trainer.search.grey import grey_grades
from bearingwatch.trainer.simulation.condition import ANY_FAULT
from bearingwatch.trainer.training.corpus import Corpus

_CLEAR_DB = 1.0


def _columns(corpus: Corpus) -> Integers:
    """(channels, features of one channel): where each is in a window's features."""
    sizes = [len(stage.names()) * corpus.channels for stage in corpus.stages]
    by_stage = np.split(np.arange(sum(sizes)), np.cumsum(sizes)[:-1])
    return np.concatenate([columns.reshape(corpus.channels, -1) for columns in by_stage], axis=1)


def feature_grades(corpus: Corpus, coefficient: float) -> Doubles:
    """The grey relational grade of each of one channel's features."""
    return grey_grades(corpus.windows.features[:, _columns(corpus)], corpus.classes(), coefficient)


def is_blind(corpus: Corpus) -> bool:
    """Whether it has neither fault orders nor a real recording to go by."""
    return ANY_FAULT in corpus.labels and not corpus.real().any()


def without_doubtful(corpus: Corpus, least_line: float) -> Corpus:
    """Less the simulated windows in which chance gave a fault that isn't there a clear line in the low bands.

    The longer the window, the more of them there are, and they teach the network to pass over such lines.
    """
    table, labels = feature_table(corpus.stages, corpus.channels), corpus.labels
    doubtful = np.zeros(len(corpus.windows.starts), bool)
    for index, feature in enumerate(table):
        if feature.role == "band line" and feature.fault in labels:
            fault = labels.index(feature.fault)
            absent = (corpus.classes() != fault) & (corpus.second_classes() != fault)
            doubtful |= absent & (corpus.windows.features[:, index] >= least_line + _CLEAR_DB)
    doubtful &= ~corpus.real()
    return kept if doubtful.any() and (kept := corpus.take(~doubtful)).labels == labels else corpus


def select_features(corpus: Corpus, selection: Selection) -> Integers:
    columns, table = _columns(corpus), feature_table(corpus.stages, corpus.channels)
    if selection.features:
        names = [feature.name for feature in table]
        if missing := [name for name in selection.features if name not in names]:
            raise InputError(f"the recipe selects {missing[0]!r}, which its stages do not give")
        return np.array([names.index(name) for name in selection.features])
    if is_blind(corpus) and (bursts := [n for n, feature in enumerate(table) if feature.role == "burst"]):
        return np.array(bursts)
    offered = np.array([table[column].classify for column in columns[0]])
    columns = columns[:, offered]
    if selection.method == "gra":
        count, wanted = columns.shape[1], selection.highest + selection.lowest
        if wanted > count:
            raise InputError(f"the recipe selects {wanted} features, but its stages give only {count}")
        ranked = np.argsort(-feature_grades(corpus, selection.coefficient)[offered], kind="stable")
        columns = columns[:, [*ranked[: selection.highest], *ranked[count - selection.lowest :]]]
    return np.sort(columns, axis=None)


def ties_of(corpus: Corpus, inputs: Integers) -> Integers:
    """For each input, the position among the labels of the fault that it is evidence of, or -1."""
    table, labels = feature_table(corpus.stages, corpus.channels), corpus.labels
    return np.array([labels.index(fault) if (fault := table[n].fault) in labels else -1 for n in inputs])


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
