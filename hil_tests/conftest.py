"""Generated folders that the tests share. A test that edits one takes a copy."""

import shutil

import pytest

from bearingwatch.codegen.generation import generate
from bearingwatch.codegen.targets.table import find_target
from bearingwatch.codegen.verification import verify
from bearingwatch.runtime.model.file import model_hash

from . import models
from .building import cmake_build


@pytest.fixture(scope="session")
def small(tmp_path_factory):
    return generate(models.small_model(), tmp_path_factory.mktemp("small"))


@pytest.fixture(scope="session")
def every_stage(tmp_path_factory):
    return generate(models.every_stage_model(), tmp_path_factory.mktemp("every_stage"))


@pytest.fixture(scope="session")
def every_option(tmp_path_factory):
    return generate(models.every_option_model(), tmp_path_factory.mktemp("every_option"), optimize="size")


@pytest.fixture(
    params=[
        "small",
        *(pytest.param(name, marks=pytest.mark.matrix) for name in ("every_stage", "every_option")),
    ]
)
def generated(request):
    """The small library in everyday runs, and the two large ones with the matrix."""
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def _answers():
    return {}


@pytest.fixture(autouse=True)
def _reused_vectors(_answers, monkeypatch):
    """The same few models are verified many times, so Python works out its side once."""
    compute = verify.all_vectors

    def remembered(model, places):
        key = model_hash(model), tuple(places)
        if key not in _answers:
            _answers[key] = list(compute(model, places))
        return _answers[key]

    monkeypatch.setattr(verify, "all_vectors", remembered)


@pytest.fixture
def edited(small, tmp_path):
    """`edited(name, change)` is a copy of the small folder in which `change` has rewritten one file."""

    def edit(name, change):
        folder = shutil.copytree(small.folder, tmp_path / "edited")
        before = (folder / name).read_text()
        assert change(before) != before, "the edit found nothing to change"
        (folder / name).write_text(change(before))
        return folder

    return edit


@pytest.fixture(scope="session")
def target(need):
    """`target(name)` is that entry of the table, once its tools are known to be installed."""

    def find(name):
        found = find_target(name)
        need(found.gcc, *found.emulator[:1])
        return found

    return find


@pytest.fixture(scope="session")
def cortex_firmware(small, target, need, tmp_path_factory):
    """The folder in which CMake has built the small model's programs for the Cortex-M4."""
    need("cmake")
    return cmake_build(small.folder, target("cortex-m4").name, tmp_path_factory.mktemp("firmware"))
