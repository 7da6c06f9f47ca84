"""The parameter table: every constant that retraining can change, as 32-bit words under one CRC."""

import zlib

import numpy as np
from numpy.typing import ArrayLike

from bearingwatch.runtime.features.stage import Table
from bearingwatch.runtime.model.file import model_hash
from bearingwatch.runtime.model.known_answers import known_answers
from bearingwatch.runtime.model.model import Model
from bearingwatch.runtime.model.verdicts import is_healthy


def _floats(values: ArrayLike) -> Table:
    return np.asarray(values, np.float32)


def _words(values: ArrayLike) -> Table:
    return np.asarray(values, np.uint32)


def parameter_table(model: Model) -> dict[str, Table]:
    """The members of C's `bw_parameters`, in order. C flattens each array that is not a scalar."""
    table = {"model_hash": _words(np.frombuffer(bytes.fromhex(model_hash(model)), ">u4"))}
    table |= _screening(model)
    for stage in model.stages:
        table |= {f"{stage.kind()}_{name}": values for name, values in stage.tables(model.orders).items()}
    table |= _classifier(model) | _alarm(model) | _self_test(model)
    little_endian = (np.ravel(values).view(np.uint32).astype("<u4").tobytes() for values in table.values())
    return table | {"crc": _words(zlib.crc32(b"".join(little_endian)))}


def _screening(model: Model) -> dict[str, Table]:
    table = {
        "clipped_count": _words(model.sensor.clipped_count),
        "stuck_count": _words(model.sensor.stuck_count),
        "repeat_count": _words(model.sensor.repeat_count),
        "min_range": _floats(model.sensor.min_range),
    }
    if model.speed:
        table["lowest_rpm"] = _floats(model.speed.low)
        table["highest_rpm"] = _floats(model.speed.high)
        table["speed_drift"] = _floats(model.speed.drift)
    return table


def _classifier(model: Model) -> dict[str, Table]:
    table: dict[str, Table] = {
        "input_features": _words(model.scaling.inputs),
        "input_offsets": model.scaling.offsets,
        "input_gains": model.scaling.gains,
    }
    for number, layer in enumerate(model.network.layers, start=1):
        table[f"weights{number}"], table[f"biases{number}"] = layer.weights, layer.biases
    if model.codes:
        table["label_codes"] = _floats(model.codes)
    if model.novelty:
        table["novelty_features"] = _words(model.novelty.features)
        table["novelty_lows"], table["novelty_highs"] = model.novelty.lows, model.novelty.highs
        table["novelty_weights"] = model.novelty.weights
        table["novelty_limit"] = _floats(model.novelty.limit)
    table["level_references"] = model.health.references
    table["level_ceiling"] = _floats(model.health.ceiling)
    if model.health.symptoms:
        indexes, references = zip(*model.health.symptoms, strict=True)
        table["symptom_features"], table["symptom_references"] = _words(indexes), _floats(references)
    table["is_healthy"] = _words([name in model.labels and is_healthy(name) for name in model.verdicts])
    if model.bearings > 1:
        states, verdicts = model.state_names, range(len(model.verdicts))
        table["bearing_states"] = _words([[states.index(s) for s in model.states_of(v)] for v in verdicts])
    return table


def _alarm(model: Model) -> dict[str, Table]:
    return {
        "span_mask": _words((1 << model.alarm.span) - 1),
        "raise_count": _words(model.alarm.raise_count),
        "clear_count": _words(model.alarm.clear_count),
        "trend_smoothing": _floats(model.alarm.smoothing),
    }


def _self_test(model: Model) -> dict[str, Table]:
    answers = known_answers(model)
    return {
        "known_amplitude": _floats(answers.amplitude),
        "known_rpm": _floats(answers.rpm),
        "known_verdict": _words(answers.verdict),
        "known_features": answers.features,
        "known_outputs": answers.outputs,
        "known_network_outputs": answers.network_outputs,
    }
