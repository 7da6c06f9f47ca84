"""The public API as a user's editor and type checker see it."""

import inspect
import subprocess
import sys
from pathlib import Path

import pytest

import bearingwatch

ROOT = Path(__file__).parents[2]

SCRIPT = """\
import bearingwatch as bw

model = bw.load_model("model.json")
print(bw.__version__.upper(), model.window + 1, bw.diagnose(model, "a.wav", rpm=1800)[0].verdicts)
bw.trian("manifest.csv")
bw.diagnose(model, "a.wav", sample_rate="fast")
bw.diagnose(model, "a.wav", chanel="x")
"""


@pytest.mark.matrix
def test_mypy_catches_a_misspelt_name_and_wrong_arguments(tmp_path):
    pytest.importorskip("mypy")
    (tmp_path / "script.py").write_text(SCRIPT)
    command = sys.executable, "-m", "mypy", "--follow-imports=silent", tmp_path / "script.py"
    printed = subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout
    errors = [line for line in printed.splitlines() if ": error:" in line]
    assert [line.split(":")[1] for line in errors] == ["5", "6", "7"], printed
    assert all(word in line for word, line in zip(["trian", "sample_rate", "chanel"], errors, strict=True))


def test_the_version_is_stated(cli):
    assert cli("--version").stdout == f"bearingwatch {bearingwatch.__version__}\n"


def test_a_misspelt_name_is_an_attribute_error():
    assert inspect.isfunction(bearingwatch.train)
    with pytest.raises(AttributeError, match="trian"):
        _ = bearingwatch.trian
