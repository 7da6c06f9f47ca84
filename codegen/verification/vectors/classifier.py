"""Vectors that start from features, so that every label is reached even where no signal at hand has it."""

from collections.abc import Iterator

import numpy as np

from bearingwatch.codegen.verification.exchange import Exchange
from bearingwatch.codegen.verification.expecting import Windows
from bearingwatch.codegen.verification.protocol import Command, command
from bearingwatch.common.arrays import Floats
from bearingwatch.runtime.model.inference import classify
from bearingwatch.runtime.model.model import Model
from bearingwatch.runtime.model.novelty import UNBOUNDED

_DRAWS = 1024
_OF_EACH_KIND = 3
_SPREADS = (0.5, 1.0, 2.0, 8.0)


def classifier_vectors(model: Model) -> Iterator[Exchange]:
    rng = np.random.default_rng(0)
    with np.errstate(all="ignore"):
        features = _drawn_features(model, rng)
        loudness = rng.choice([-3.0, 0.5 * model.health.ceiling, 2 * model.health.ceiling + 1], (_DRAWS, 1))
        levels = model.health.references + loudness * rng.random((_DRAWS, len(model.health.references)))
        levels = levels.clip(-UNBOUNDED, UNBOUNDED).astype(np.float32)
    features[0], features[1], features[2], features[3] = 0, UNBOUNDED, -UNBOUNDED, np.nan
    results = classify(model, features, levels, np.zeros(_DRAWS, np.intp))

    outcomes = np.stack([results.verdicts, results.reasons], axis=1)
    kinds = np.unique(outcomes[4:], axis=0)
    rows = [4 + np.flatnonzero((outcomes[4:] == kind).all(axis=1))[:_OF_EACH_KIND] for kind in kinds]
    expected = Windows(model)
    for row in np.concatenate([np.arange(4), *rows]):
        question, fields = expected.outcome(results, row)
        verdict = model.verdicts[results.verdicts[row]]
        request = command(Command.RUN_CLASSIFIER, features[row], levels[row]) + question
        yield Exchange(
            f"features that read as {verdict}", request, fields, verdict=verdict, from_samples=False
        )


def _drawn_features(model: Model, rng: np.random.Generator) -> Floats:
    """Around the range that the scaling expects; most are then moved into a box of training data."""
    scaling = model.scaling
    features = rng.standard_normal((_DRAWS, len(model.feature_names)))
    scaled = rng.standard_normal((_DRAWS, len(scaling.inputs))) * rng.choice(_SPREADS, (_DRAWS, 1))
    features[:, scaling.inputs] = scaling.offsets + scaled / np.where(scaling.gains == 0, 1, scaling.gains)
    if novelty := model.novelty:
        boxes = rng.integers(len(novelty.lows), size=_DRAWS)
        chosen = features[:, novelty.features]
        inside = chosen.clip(novelty.lows[boxes], novelty.highs[boxes])
        features[:, novelty.features] = np.where(rng.random((_DRAWS, 1)) < 0.9, inside, chosen)
    return features.astype(np.float32)
