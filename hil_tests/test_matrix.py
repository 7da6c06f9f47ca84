"""Every target, with GCC and clang at each optimisation level, in the compilers' default modes."""

import pytest

from bearingwatch.codegen.targets.table import built_in_targets
from bearingwatch.codegen.verification.verify import verify


def assert_proven(evidence):
    assert evidence.ok, evidence.summary()
    for name, found in evidence.targets.items():
        if name != "host":
            assert 0 < found.measured_stack_bytes <= found.stack_bytes, name
            assert found.instructions_per_window > 0, name


@pytest.fixture
def all_targets(target):
    return [target(name).name for name in built_in_targets()]


@pytest.mark.matrix
def test_a_small_model_on_all_ten(small, all_targets):
    assert len(all_targets) == 10
    assert_proven(verify(small.folder, targets="all", flags="-O1"))


# Each compiler meets each level, and each library both compilers, without trying every triple.
@pytest.mark.matrix
@pytest.mark.parametrize(
    ("name", "compiler", "level"),
    [
        ("every_stage", "gcc", "-O3"),
        ("every_stage", "clang", "-Os"),
        ("every_option", "gcc", "-Os"),
        ("every_option", "clang", "-O2"),
        ("machine", "gcc", "-O2"),
        ("machine", "clang", "-O3"),
        ("in_place", "gcc", "-O0"),
        ("in_place", "clang", "-O0"),
    ],
)
def test_every_stage(library, need, all_targets, name, compiler, level):
    need(compiler)
    folder = library(name).folder
    evidence = verify(folder, targets=all_targets, compiler=compiler, flags=level)

    assert_proven(evidence)
    assert all(("clang" in found.compiler) == (compiler == "clang") for found in evidence.targets.values())
