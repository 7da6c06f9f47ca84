"""Generated folders that the tests share. A test that edits one takes a copy."""

import shutil
from functools import cache

import pytest

from bearingwatch.codegen.generation import generate
from bearingwatch.codegen.targets.table import find_target
from bearingwatch.codegen.verification import verify
from bearingwatch.runtime.model.file import model_hash

from . import models
from .building import cmake_build


@pytest.fixture(scope="session")
def library(tmp_path_factory):
    """`library(name)` is the generated folder of that test model."""

    @cache
    def generate_once(name):
        make, optimize = models.LIBRARIES[name]
        return generate(make(), tmp_path_factory.mktemp(name), optimize=optimize)

    return generate_once


@pytest.fixture(scope="session")
def small(library):
    return library("small")


@pytest.fixture(scope="session")
def every_stage(library):
    return library("every_stage")


@pytest.fixture(
    params=[
        pytest.param(name, marks=() if name == "small" else pytest.mark.matrix) for name in models.LIBRARIES
    ]
)
def generated(request, library):
    """The small library in everyday runs, and the large ones with the matrix."""
    return library(request.param)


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
