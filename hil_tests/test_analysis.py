"""MISRA C:2012, the sanitizers, and how much of the C the vectors reach."""

import json
import linecache
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import msgspec
import numpy as np
import pytest

from bearingwatch.codegen.header import public_calls
from bearingwatch.codegen.targets.running import run_program
from bearingwatch.codegen.targets.toolchain import find_toolchain
from bearingwatch.codegen.verification.verify import verify

from . import models
from .building import PROGRAMS, build_program

# All advisory. The generated DEVIATIONS.md gives the reason for each.
MISRA_DEVIATIONS = {"misra-c2012-2.5", "misra-c2012-19.2", "misra-c2012-20.1"}
COVERAGE = ["-O0", "--coverage"]
SANITIZERS = ["-O1", "-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize-recover=all"]


@pytest.fixture
def host(target, monkeypatch):
    monkeypatch.setenv("ASAN_OPTIONS", "detect_leaks=0")  # The library has no heap, and containers forbid it.
    return msgspec.structs.replace(target("host"), runner="process")


def misra_findings(folder, sources):
    command = [
        "cppcheck",
        "--addon=misra",
        "--std=c99",
        "--platform=arm32-wchar_t4",
        "--enable=warning,style,portability",
        "--quiet",
    ]
    # One configuration; with these undefined, cppcheck would explore the ones that end in #error.
    command += ["-DFLT_RADIX=2", "-DFLT_MANT_DIG=24", f"--cppcheck-build-dir={folder}"]
    command += ["--template={id}\t{file}\t{line}", *sources]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    places = (line.split("\t") for line in printed.splitlines())
    return [
        (rule, Path(file).name, linecache.getline(file, int(line)).strip()) for rule, file, line in places
    ]


def is_excused(finding, generated):
    rule, _, line = finding
    return (
        rule in MISRA_DEVIATIONS
        # cppcheck does not see the caller, and loses the brackets round the middle operand of `?:`.
        or (
            rule == "misra-c2012-8.7"
            and any(f"{call.name}(" in line for call in public_calls(generated.renderer))
        )
        or (rule == "misra-c2012-12.1" and re.search(r"\? \(|BW_LEAST\(", line))
        # A size, or a count of speeds or regimes, that is 1 in this model is not in others.
        or rule == "moduloofone"
        or (rule == "knownConditionTrueFalse" and "(side == 0u)" in line)
        or (rule == "constParameter" and "_set_regime(" in line)
    )


@pytest.mark.matrix
def test_misra(generated, need, tmp_path):
    need("cppcheck")
    findings = misra_findings(tmp_path, generated.sources)

    assert [finding for finding in findings if not is_excused(finding, generated)] == []
    assert findings, "the add-on did not run: it would have reported the deviations"


def test_random_use_under_the_sanitizers(generated, host, need, tmp_path):
    compiler = "clang" if generated.model.machine else "gcc"
    need(compiler)
    program = build_program("random_use.c", generated, host, tmp_path, compiler=compiler, flags=SANITIZERS)
    windows, diagnosed = np.frombuffer(run_program(host, program), np.uint32)

    assert windows == 60
    assert 20 <= diagnosed < windows


@pytest.mark.matrix
def test_the_vectors_under_the_sanitizers(generated, host):
    evidence = verify(generated.folder, flags=SANITIZERS)
    assert evidence.ok, evidence.summary()


def coverage(generated, objects):
    """For each line of C, by its file, function and text: whether it ran, and each of its branches."""
    command = [sys.executable, "-m", "gcovr", "--root", generated.folder, "--json", "-", objects]
    command += ["--merge-mode-functions=merge-use-line-min", "--gcov-suspicious-hits-threshold=0"]
    report = json.loads(subprocess.run(command, capture_output=True, check=True, cwd=objects).stdout)
    scalar = [path for path in generated.sources if not path.name.endswith("_lane_kernels.c")]
    assert len(report["files"]) >= len(scalar) - 1, "every source but the table of parameters"
    for file in report["files"]:
        text = (generated.folder / file["file"]).read_text().splitlines()
        for line in file["lines"]:
            place = file["file"], line.get("function_name"), text[line["line_number"] - 1].strip()
            yield (*place, "runs"), line["count"] > 0
            yield from (((*place, f"branch {n}"), one["count"] > 0) for n, one in enumerate(line["branches"]))


def measure_coverage(libraries, host, folder):
    """What no library reaches: first by the vectors, and then with damaged memory and parameters too."""
    by_vectors, by_all = Counter(), Counter()
    for number, generated in enumerate(libraries):
        kept = folder / str(number)
        evidence = verify(generated.folder, compiler="gcc", flags=COVERAGE, keep=kept)
        assert evidence.ok, evidence.summary()
        objects = kept / "host" / "library"
        for place, reached in coverage(generated, objects):
            by_vectors[place] += reached
        toolchain = find_toolchain(host, "gcc", COVERAGE)
        for name in ("spoil_self_test.c", "random_use.c"):
            main = toolchain.compile_support(PROGRAMS / name, kept, [f"-I{generated.folder}"])
            program = toolchain.link_program([main, *objects.glob("bw*.o")], kept, ["-lm"])
            run_program(host, program, (1 << 24).to_bytes(4, sys.byteorder))
        for place, reached in coverage(generated, objects):
            by_all[place] += reached
    return by_vectors, by_all


def share_of_branches(counts):
    return np.mean([count > 0 for place, count in counts.items() if place[-1] != "runs"])


@pytest.mark.matrix
def test_the_vectors_reach_every_line_and_nearly_every_branch(library, host, need, tmp_path):
    """A model's sizes rule some branches out, so each need only be taken in one of the libraries."""
    need("gcc", "gcov")
    by_vectors, by_all = measure_coverage(map(library, models.LIBRARIES), host, tmp_path)

    assert [place for place, count in by_vectors.items() if not count and place[-1] == "runs"] == []
    # The rest are bounds that exist for the proof, which sound memory never meets.
    assert share_of_branches(by_vectors) > 0.96
    assert share_of_branches(by_all) > 0.98
