"""Frama-C's Eva finds no run-time error in any library, and does find planted ones."""

import json
import shutil
from pathlib import Path

import pytest

from bearingwatch import generate, prove
from bearingwatch.codegen.generated import open_generated
from bearingwatch.codegen.targets.tools import ToolError
from bearingwatch.common.progress import Progress

from . import models

RELEASED = Path(__file__).parents[1] / "tests" / "model" / "saved" / "format-1-every-stage.json"
PLANTED = """
    static float planted[8];
    float unwritten[2];

    const float *beyond = planted + ((state == NULL) ? 10 : 1);

    unwritten[0] = rpm;
    planted[0] = (rpm > 0.0f) ? unwritten[1] : (float)(uint32_t)rpm;
    for (uint32_t i = 0u; i <= 8u; i++) { planted[i] = unwritten[0]; }
"""


@pytest.fixture(autouse=True)
def _frama_c(need):
    need("frama-c")


def assert_proven(proof):
    assert proof.ok, proof.summary()


def test_the_command_adds_its_proof_to_the_evidence(small, cli, tmp_path):
    folder = shutil.copytree(small.folder, tmp_path / "with a space")
    open_generated(folder).write_evidence({"ok": True})
    finished = cli("prove", folder, "--json")
    proof = json.loads(finished.stdout)

    assert (finished.returncode, proof["alarms"]) == (0, [])
    assert {"bw_diagnose", "bw_feed", "bw_step", "bw_history_restore", "bw_model_hash"} < set(proof["calls"])
    assert json.loads((folder / "evidence.json").read_text()) == {"ok": True, "proof": proof}
    generate(small.model, folder)
    assert not list(folder.glob("*.edited-*")), "the evidence is still known as the generator's own"


@pytest.mark.matrix
def test_planted_errors_are_reported(edited, cli):
    def plant(text):
        start = text.index("{\n", text.index("bw_status bw_diagnose("))
        return f"{text[:start]}{{\nif (window == NULL) {{{PLANTED}}}\n{text[start + 2 :]}"

    finished = cli("prove", edited("bw.c", plant))

    assert finished.returncode == 1
    for kind in ("index_bound: cannot show i < 8", "initialization", "float_to_int", "pointer_value"):
        assert f"in bw_diagnose, {kind}" in finished.stdout


@pytest.mark.matrix
def test_code_that_is_never_reached_is_no_proof(edited):
    folder = edited(
        "bw_window.c", lambda c: c.replace("full = window->position >= BW_WINDOW", "full = false")
    )
    steps = []
    progress = type("Steps", (Progress,), {"step": lambda _, task, *rest: steps.append(rest)})()
    proof = prove(folder, progress=progress)

    assert (proof.ok, proof.alarms) == (False, [])
    assert "must reach 95%" in proof.summary()
    assert steps[0][2] in proof.calls
    assert steps[-1][0] == steps[-1][1] > steps[0][0]


@pytest.mark.matrix
def test_a_function_without_a_body_is_no_proof(edited):
    folder = edited("bw.c", lambda c: c.replace("bw_status bw_init(", "bw_status bw_other("))
    with pytest.raises(ToolError, match="could not analyse all"):
        prove(folder)


@pytest.mark.matrix
@pytest.mark.parametrize("name", ["in_place", "every_option", "machine", "axes", "drive"])
def test_every_stage_and_a_machine(name, tmp_path):
    make, optimize = models.LIBRARIES[name]
    assert_proven(prove(generate(make(), tmp_path, optimize=optimize, prefix="fan").folder))


@pytest.mark.matrix
def test_an_envelope_that_follows_wander(tmp_path):
    stage = models.design("envelope", 8192)
    assert stage.follows_wander
    assert_proven(prove(generate(models.model_of([stage]), tmp_path).folder))


@pytest.mark.matrix
def test_a_released_model(tmp_path):
    assert_proven(prove(generate(RELEASED, tmp_path).folder))
