"""`verify` passes what is right, and fails, saying where, on what is not."""

import hashlib
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path
from unittest.mock import ANY

import numpy as np
import pytest

from bearingwatch.codegen.c_text import c_float
from bearingwatch.codegen.generation import generate
from bearingwatch.codegen.verification.vectors.recorded import choose_windows
from bearingwatch.codegen.verification.verify import verify
from bearingwatch.common.errors import InputError, MissingToolError
from bearingwatch.runtime.model.file import model_hash
from bearingwatch.runtime.recording import Recording
from bearingwatch.trainer.training.train import train

from . import models

QUICK = "-O0"


@pytest.fixture(autouse=True)
def _compiler(target):
    target("host")


def run_command(*arguments):
    command = [sys.executable, "-c", "from bearingwatch.cli.app import main; main()", "verify"]
    return subprocess.run([*command, *map(str, arguments)], capture_output=True, text=True)


def noise_recording(frames, label="healthy", channels=1, **more):
    samples = np.random.default_rng(frames).standard_normal((frames, channels), np.float32)
    return Recording(samples, models.RATE, label, f"{label}.csv", **more)


def test_the_command_reports_equal_bits_with_their_evidence(small, target, tmp_path):
    target("cortex-m4")
    np.save(tmp_path / "run.npy", noise_recording(1000).samples)
    (tmp_path / "manifest.csv").write_text("path,label,sample_rate\nrun.npy,healthy,12000\n")
    targets = "--target", "host", "--target", "cortex-m4"
    finished = run_command(small.folder, "--data", tmp_path / "manifest.csv", *targets, "--json")
    report = json.loads(finished.stdout)

    assert (finished.returncode, report["ok"], report["recorded_windows"]) == (0, True, 3)
    assert [(of["vectors"] > 300, of["mismatches"]) for of in report["targets"].values()] == [(True, 0)] * 2
    assert "-mcpu=cortex-m4" in report["targets"]["cortex-m4"]["flags"]
    assert report["model_sha256"] == model_hash(small.model)
    assert (
        report["sources_sha256"]["bw.c"] == hashlib.sha256((small.folder / "bw.c").read_bytes()).hexdigest()
    )
    assert all(report["windows_by_verdict"].values()), "every verdict is reached from raw samples"


@pytest.mark.parametrize("name", ["host", "cortex-m4"])
def test_one_ulp_in_one_weight_fails(small, edited, target, name):
    target(name)
    weight = small.model.network.layers[0].weights.flat[7]
    folder = edited("bw_parameters.c", lambda c: c.replace(c_float(weight), c_float(np.nextafter(weight, 9))))
    finished = run_command(folder, "--target", name, "--cflags", QUICK)

    assert finished.returncode == 1
    assert f"First: parameters, weights1[7]: Python {weight!s} " in finished.stdout


@pytest.mark.parametrize(
    ("file", "old", "new", "stage", "value"),
    [
        ("bw_spectrum_kernels.c", "spectrum_scale", "spectrum_scale * 1.0000001f", "spectrum", "psd"),
        ("bw_spectrum.c", "bin_width)", "bin_width * 1.0000001f)", "spectrum", "features"),
        ("bw_classifier.c", "score > best_score", "score < best_score", "classifier", "verdict"),
        ("bw_screening.c", ">= bw_parameters.clip", "> bw_parameters.clip", "spectrum", "features"),
        ("bw_history_record.c", "(record, i + 1u);", "(record, i);", "history", ANY),
        ("bw_window.c", "window.dropped = 1u", "window.dropped = 0u", "spectrum", "features"),
    ],
)  # fmt: skip
def test_a_changed_stage_is_named(edited, file, old, new, stage, value):
    evidence = verify(edited(file, lambda c: c.replace(old, new)), flags=QUICK)
    first = evidence.targets["host"].first_difference

    assert not evidence.ok
    assert (first.stage, re.match(r"\w+", first.value)[0]) == (stage, value)


@pytest.mark.parametrize(
    ("name", "statement", "message"),
    [
        ("host", "syntax error", "compiling bw.c for host failed"),
        ("host", "__builtin_trap();", "was stopped by signal"),
        ("cortex-m4", "__builtin_trap();", "failed with status"),
        ("cortex-m4", "for (;;) {}", "did not finish within"),
    ],
)
def test_c_that_does_not_build_or_finish_fails(edited, target, name, statement, message):
    target(name)
    folder = edited("bw.c", lambda c: c.replace("bw_queue_lose(&state->queue, 0u);", statement))
    evidence = verify(folder, targets=name, flags=QUICK, timeout=1 if "for" in statement else None)
    found = evidence.targets[name]

    assert not found.ok
    assert message in found.error
    assert found.mismatches > 0
    assert evidence.rows()[1][2] == "FAILED"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("BW_USES_SPEED 0", "BW_USES_SPEED 1"),
        ('BW_UNITS ""', 'BW_UNITS "g"'),
        ("BW_REASON_SPEED_RANGE ", "BW_REASON_SPEED_RANGE 9"),
        ("BW_BEARINGS 1", "BW_BEARINGS 2"),
    ],
)
def test_an_edited_constant_of_the_header_fails(edited, old, new):
    evidence = verify(edited("bw.h", lambda c: c.replace(old, new)), flags=QUICK)

    assert not evidence.ok
    assert evidence.targets["host"].first_difference.value.startswith(old.split()[0])
    assert evidence.edited == ["bw.h"]


@pytest.mark.matrix
def test_deleting_any_line_that_restores_a_history_fails(small, tmp_path):
    folder = shutil.copytree(small.folder, tmp_path / "copy")
    source = folder / "bw_history_record.c"
    text = source.read_text()
    bodies = re.finditer(r"^\w[\w ]*restore\w*\(.*?^\}", text, re.M | re.S)
    statement = re.compile(r"^ +(history->|\w+->|status = |\w+\(history).*;.*\n", re.M)
    lines = [line for body in bodies for line in statement.finditer(text, *body.span())]
    unnoticed = []
    for line in lines:
        source.write_text(text[: line.start()] + text[line.end() :])
        if verify(folder, flags=QUICK).ok:
            unnoticed.append(line[0].strip())

    assert len(lines) >= 5
    assert unnoticed == []


def test_a_damaged_parameter_image_fails(small, tmp_path):
    folder = shutil.copytree(small.folder, tmp_path / "copy")
    image = bytearray(small.image_path.read_bytes())
    image[100] ^= 1
    (folder / "bw_parameters.bin").write_bytes(image)
    first = verify(folder, flags=QUICK).targets["host"].first_difference
    assert (first.stage, first.value) == ("parameter image", "word[25]")


def test_retrained_parameters_run_on_the_fielded_code(small, target, tmp_path):
    target("powerpc")  # The image is little-endian, and this target is not.
    retrained = generate(models.model_of(small.model.stages, seed=1), tmp_path)
    for path in small.library:
        shutil.copy(path, tmp_path)
    assert not verify(retrained.folder, flags=QUICK).ok
    evidence = verify(retrained.folder, targets=["host", "powerpc"], flags="-O0 -DBW_EXTERNAL_PARAMETERS")
    assert evidence.ok, evidence.summary()


def test_an_instruction_budget_is_exact(small, target):
    target("cortex-m4")
    within = verify(small.folder, targets="cortex-m4", max_instructions=20_000)
    worst = within.targets["cortex-m4"].worst_step_instructions
    over = run_command(small.folder, "--target", "cortex-m4", "--max-instructions", worst - 1)

    assert within.ok, within.summary()
    assert over.returncode == 1
    assert f"took {worst:,} instructions; the budget is {worst - 1:,}." in over.stdout


def test_only_the_library_in_the_folder_counts(small, tmp_path):
    folder = generate(small.model, tmp_path / "with a space, and ü", prefix="Fan_2").folder
    for name in ("main.c", "stdint.h", "test/harness.c"):
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text("#error the user's own\n")
    assert verify(folder, flags=QUICK).ok


@pytest.mark.parametrize(
    ("present", "advice"),
    [((), "apt install qemu-system-arm"), (["qemu-system-arm"], "apt install gcc-arm-none-eabi")],
)
def test_a_missing_tool_says_what_to_install(small, need, monkeypatch, tmp_path, present, advice):
    need(*present)
    for program in present:
        (tmp_path / program).symlink_to(shutil.which(program))
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(MissingToolError, match=advice):
        verify(small.folder, targets="cortex-m4")


def test_a_cross_compiler_in_cc_is_pointed_out(small, target, monkeypatch):
    monkeypatch.setenv("CC", target("aarch64").gcc)
    assert "does CC or --compiler name a cross compiler?" in verify(small.folder, flags=QUICK).summary()


def test_a_target_of_the_users_own(small, target, tmp_path):
    target("cortex-m4")
    entry = {
        "gcc": "arm-none-eabi-gcc",
        "flags": ["-mcpu=cortex-m4", "-mthumb", "-mfloat-abi=softfp", "-mfpu=fpv4-sp-d16"],
        "board": "my board",
        "runner": "qemu-system",
        "emulator": ["qemu-system-arm", "-M", "mps2-an386"],
    }
    shutil.copytree(target("cortex-m4").board_folder, tmp_path / "my board")
    (tmp_path / "softfp.json").write_text(json.dumps(entry))
    evidence = verify(small.folder, targets=str(tmp_path / "softfp.json"), flags=QUICK)

    assert evidence.ok
    assert "-mfloat-abi=softfp" in evidence.targets["softfp"].flags


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"targets": "z80"}, "no target 'z80'; choose from host"),
        ({"targets": "absent.json"}, "absent.json is not a usable target"),
        ({"max_instructions": 20_000}, "the host counts no instructions"),
        ({"flags": "-D'"}, "cannot be read"),
        ({"data": [noise_recording(100)]}, "healthy.csv: its 100 samples are fewer than a window"),
        ({"data": [noise_recording(300, channels=2)]}, "healthy.csv: it has 2 channels"),
        ({"compiler": '"cc'}, "cannot be read"),
        ({"port": "/dev/no-such-port", "flags": "-O3"}, "need a target as well"),
        ({"keep": Path(__file__).parent}, "is not empty"),
        ({"port": "/dev/no-such-port"}, "cannot open the serial port"),
    ],
)
def test_bad_input_is_refused(small, arguments, message):
    with pytest.raises(InputError, match=message):
        verify(small.folder, **arguments)


def test_an_incomplete_folder_is_refused(small, tmp_path):
    folder = shutil.copytree(small.folder, tmp_path / "copy")
    (folder / "bw_network.c").unlink()
    with pytest.raises(InputError, match=r"bw_network\.c is missing"):
        verify(folder)


def test_a_machine_takes_recordings_of_every_sensor_or_of_one(library):
    machine = library("machine")
    recordings = [noise_recording(machine.model.window, channels=count, rpm=models.RPM) for count in (1, 2)]
    evidence = verify(machine.folder, recordings, flags=QUICK)

    assert evidence.ok, evidence.summary()
    assert evidence.recorded_windows == 2


def test_a_limit_on_windows_keeps_every_label(small):
    recordings = [noise_recording(2560), noise_recording(2600), noise_recording(256, "outer")]
    chosen = choose_windows(small.model, recordings, 3)
    assert {(recording, start) for recording, start in chosen} == {(recording, 0) for recording in recordings}
    assert len(choose_windows(small.model, recordings, None)) == 21


@pytest.mark.matrix
def test_recordings_with_a_speed_channel(every_stage):
    frames = 2 * every_stage.model.window
    speeds = np.linspace(models.RPM, 1.01 * models.RPM, frames, dtype=np.float32)
    evidence = verify(every_stage.folder, [noise_recording(frames, rpm=speeds)])
    assert (evidence.ok, evidence.recorded_windows) == (True, 2)


@pytest.mark.matrix
def test_a_trained_model_on_every_real_window(data, target, tmp_path):
    target("cortex-m4")
    manifest = data / "cwru" / "drive_end.csv"
    folder = generate(train(manifest).model, tmp_path).folder
    evidence = verify(folder, manifest, targets=["host", "cortex-m4"])

    assert evidence.ok, evidence.summary()
    assert evidence.recorded_windows > 1700
    assert all(verify(folder).windows_by_verdict.values()), "each class is reached without recordings too"
