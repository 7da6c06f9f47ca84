"""An option is declared once, and reaches the API, the command line, a manifest and the journal."""

import hashlib
import inspect

import numpy as np
import pytest
import typer
from msgspec.structs import replace

import bearingwatch
from bearingwatch.cli.app import create_app
from bearingwatch.codegen.options import TargetOptions
from bearingwatch.codegen.targets.table import built_in_targets
from bearingwatch.common.options import declared, split_signature
from bearingwatch.common.progress import SILENT
from bearingwatch.station.identity import key_of
from bearingwatch.station.reading import Source
from bearingwatch.station.sources import Sequencing, find_sources

COMMANDS = typer.main.get_command(create_app()).commands
# Python takes these as arguments, or not at all.
OWN = {"output", "history", "as_json", "geometry", "detail", "dask", "plot", "data", "help"}


@pytest.mark.parametrize("name", sorted(COMMANDS.keys() - {"evaluate", "mix"}))
def test_each_option_is_in_the_signature_the_help_and_the_command(name):
    function = getattr(bearingwatch, name)
    options = declared(split_signature(function.__wrapped__)[1])
    flags = {one.name: one for one in COMMANDS[name].params if one.param_type_name == "option"}
    for keyword, (kind, option) in options.items():
        parameter = inspect.signature(function).parameters[keyword]
        assert (parameter.annotation, parameter.default) == (kind, option.default)
        assert f"{keyword}: {option.help}" in function.__doc__
        assert flags[keyword].opts == list(option.flags or ["--" + keyword.replace("_", "-")])
    assert flags.keys() - options.keys() - OWN <= {"crossval": {"by"}, "compare": {"recipe"}}.get(name, set())


def test_the_help_names_every_target():
    assert all(name in declared(TargetOptions)["targets"][1].help for name in built_in_targets())


def test_an_unknown_keyword_is_refused_before_anything_is_read():
    with pytest.raises(TypeError, match=r"diagnose\(\) .* 'chanel'\. Did you mean 'channel'"):
        bearingwatch.diagnose("absent.json", "absent.wav", chanel="x")
    with pytest.raises(TypeError, match="'separate'"):
        bearingwatch.commission("absent.json", "absent.wav", separate=True)


def test_a_key_is_the_one_that_saved_journals_hold(tmp_path):
    (path := tmp_path / "a.csv").write_text("1\n")
    hashed = b"['b1', 12000.0, 1800.0, 'g', None, None, None, None, None, 'comma']"
    options = {"decimal": "comma", "units": "g", "rpm": 1800, "sample_rate": 12000.0, "channel": "b1"}
    assert key_of(Source(path, options))[16:] == hashlib.sha256(hashed).digest()[:16]
    others = (
        Source(path, options),
        Source(path, options, regime="idle"),
        Source(path, options | {"raw_skip": 4}),
    )
    assert len(set(map(key_of, others))) == 3


@pytest.mark.parametrize(("given", "regimes"), [(None, ["idle", None]), ("hover", ["hover", "hover"])])
def test_a_regime_comes_from_the_option_or_else_the_manifest(tmp_path, request, given, regimes):
    for number in (1, 2):
        np.save(tmp_path / f"run{number}.npy", np.arange(99.0) * number)
    (manifest := tmp_path / "manifest.csv").write_text("path,regime\nrun1.npy,idle\nrun2.npy,\n")
    model = bearingwatch.load_model(request.config.rootpath / "tests/model/saved/format-2-machine.json")
    assert not any(
        one.regime for one in find_sources(model, manifest, {}, None, Sequencing({}), [], False, SILENT)
    )
    model = replace(model, machine=replace(model.machine, regimes=("idle", "hover")))
    sources = find_sources(model, manifest, {}, given, Sequencing({}), [], False, SILENT)
    assert [source.regime for source in sources] == regimes
