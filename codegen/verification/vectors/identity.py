"""Vectors for what a build says about itself: its header, parameters, names and self-test."""

from collections.abc import Iterator

import numpy as np

from bearingwatch.codegen.header import public_constants
from bearingwatch.codegen.parameters import parameter_table
from bearingwatch.codegen.rendering import Renderer
from bearingwatch.codegen.verification.exchange import Exchange, Field
from bearingwatch.codegen.verification.expecting import expect_call
from bearingwatch.codegen.verification.protocol import Call, Command, Setup, call, command
from bearingwatch.runtime.model.model import Model
from bearingwatch.runtime.model.verdicts import INVALID

SELF_TEST = "the self-test"


def identity_vectors(model: Model) -> Iterator[Exchange]:
    table = parameter_table(model)
    header = [
        Field("header", "sample rate", float(model.sample_rate)),
        Field("header", "window", model.window),
        Field("header", "channels", model.channels),
        Field("header", "features", len(model.feature_names)),
        Field("header", "outputs", model.network.widths[-1]),
        Field("header", "verdicts", np.arange(len(model.verdicts)), model.verdicts),
        Field("parameters", "model_hash", table["model_hash"]),
    ]
    if model.speed:
        header.append(Field("parameters", "speed range", [float(model.speed.low), float(model.speed.high)]))
    yield Exchange("the model's identity", command(Command.TELL_IDENTITY), header)
    claims = [f"{name} == {value}" for name, value in public_constants(Renderer(model)).items()]
    fields = [Field("header", claim, True) for claim in claims]
    yield Exchange("the header's constants", command(Command.TELL_CONSTANTS), fields)
    request = command(Command.TELL_PARAMETERS)
    yield Exchange("the parameter table", request, [Field("parameters", *member) for member in table.items()])
    for number, name in (*enumerate(model.verdicts), (len(model.verdicts), model.verdicts[INVALID])):
        text = list(name.encode() + b"\0")
        request = command(Command.TELL_NAME, number, len(text))
        yield Exchange(f"the name of verdict {number}", request, [Field("verdict_name", "bytes", text)])


def self_test_vector() -> Exchange:
    request = command(Command.SPOIL, 0, Setup.ALL_ONES) + call(Call.SELF_TEST)
    return expect_call(SELF_TEST, request, Call.SELF_TEST)
