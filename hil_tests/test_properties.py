"""C equals Python over random settings and networks."""

import tempfile

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from bearingwatch.codegen.generation import generate
from bearingwatch.codegen.verification.verify import verify
from bearingwatch.runtime.model.health import AlarmRule

from . import models

# Shrinking would compile hundreds of libraries.
NO_SHRINKING = (Phase.generate,)
ACTIVATIONS = st.sampled_from(["tansig", "logsig", "relu", "linear"])


@st.composite
def welch_stages(draw, largest_exponent):
    nfft = 2 ** draw(st.integers(5, largest_exponent))
    length = draw(st.integers(4, nfft) | st.just(nfft))
    overlap = draw(st.integers(0, length - 1))
    # Few segments or many, since the mean is then taken off differently; and any frames left over.
    hops = draw(st.integers(0, 6) | st.integers(15, 18))
    window = max(16, length + hops * (length - overlap) + draw(st.integers(0, length - overlap - 1)))
    chosen = {
        "taper": draw(st.sampled_from(["hamming", "hann", "blackman", "rectangular"])),
        "length": length,
        "overlap": overlap,
        "nfft": nfft,
        "remove_mean": draw(st.booleans()),
        "peaks": draw(st.integers(1, 9)),
    }
    if draw(st.booleans()):
        return models.design("peaks", window, **chosen)
    return models.design("spectrum", window, bands=draw(st.integers(1, 12)), **chosen)


@st.composite
def random_models(draw, largest_exponent):
    span = draw(st.integers(1, 32))
    return models.model_of(
        [draw(welch_stages(largest_exponent))],
        channels=draw(st.integers(1, 3)),
        labels=draw(
            st.sampled_from([models.LABELS, models.LABELS[:2], models.LABELS[1:], models.TWO_BEARINGS])
        ),
        hidden=draw(st.lists(st.tuples(st.integers(1, 17), ACTIVATIONS), max_size=3)),
        output=draw(ACTIVATIONS),
        coded=draw(st.booleans()),
        by_row=draw(st.booleans()),
        guarded=draw(st.booleans()),
        alarm=AlarmRule(draw(st.integers(1, span)), span, span + draw(st.integers(0, 3))),
        seed=draw(st.integers(0, 99)),
    )


def assert_equal_bits(model, optimize, **how):
    with tempfile.TemporaryDirectory() as folder:
        evidence = verify(generate(model, folder, optimize=optimize).folder, **how)
    assert evidence.ok, evidence.summary()


STRICT = "-std=c99 -Wall -Wextra -Wconversion -pedantic -Werror"
OPTIMIZE = st.sampled_from(["speed", "size"])


@settings(max_examples=4, phases=NO_SHRINKING)
@given(random_models(8), OPTIMIZE)
def test_random_models_on_the_host(target, model, optimize):
    target("host")
    assert_equal_bits(model, optimize, flags=f"-O0 {STRICT}")


@pytest.mark.matrix
@settings(max_examples=12, phases=NO_SHRINKING)
@given(random_models(12), OPTIMIZE)
def test_random_models_on_the_cortex_m4(target, model, optimize):
    target("cortex-m4")
    assert_equal_bits(model, optimize, targets="cortex-m4", flags=STRICT)
