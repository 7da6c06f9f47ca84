"""Every built-in recipe, trained on synthetic recordings, through to verified C."""

import dataclasses

import numpy as np
import pytest

import bearingwatch
from bearingwatch.runtime.model.inference import diagnose_windows
from bearingwatch.trainer.recipes.loading import recipe_from

SHORT = {"population": 6, "generations": 3}
SHORTENED = {
    "peaks-lda": {},
    "peaks-bp": {"descent": {"epochs": 5}},
    "peaks-ga": {"genetics": SHORT},
    "gra-aga": {"genetics": SHORT, "descent": {"epochs": 300}},
    "spectrum": {"genetics": SHORT, "final_epochs": 5},
}


@pytest.fixture(scope="module")
def two_bearings(bench):
    """Three channels, and labels that name two bearings."""
    singles = {one.label: one for one in bearingwatch.load_recordings(bench / "manifest.csv")}
    return [
        dataclasses.replace(
            first,
            samples=np.hstack([first.samples, second.samples[::-1], first.samples + second.samples]),
            label=f"{first.label}|{second.label}",
            bearing=None,
        )
        for first in (singles["healthy"], singles["inner"])
        for second in (singles["healthy"], singles["outer"])
    ]


# Each case takes seconds, so the first paper's three are left to CI.
@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.matrix] * name.startswith("peaks")) for name in SHORTENED]
)
def test_a_recipes_c_has_the_same_bits(name, two_bearings, need, tmp_path):
    need("cc", "arm-none-eabi-gcc", "qemu-system-arm")
    recipe = recipe_from({"base": name, "window": 1000, "trainer": SHORTENED[name]})
    model = bearingwatch.train(two_bearings, recipe=recipe).model
    bearingwatch.generate(model, tmp_path)
    evidence = bearingwatch.verify(tmp_path, data=two_bearings, targets=["host", "cortex-m4"], max_windows=16)
    assert evidence.ok, evidence.summary()
    if name in ("gra-aga", "spectrum"):
        (verdict,) = diagnose_windows(model, two_bearings[1].samples[None, :1000]).verdicts
        assert model.states_of(verdict) == ["healthy", "outer"]
