"""`prove`: no sequence of calls can make the C in a folder commit a run-time error."""

import shutil
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec

from bearingwatch.codegen.generated import Generated, open_generated
from bearingwatch.codegen.header import public_calls
from bearingwatch.codegen.proof.eva import Alarm, find_eva
from bearingwatch.codegen.targets.tools import workspace
from bearingwatch.common.progress import SILENT, Progress

_TASK = "Proving that the C has no run-time error"
_DRIVER = "proof-driver.c"
_TIMEOUT_S = 1800.0

ASSUMPTIONS = (
    "A pointer argument is null, or points to an object of its own of the declared type.",
    "An array of frames is taken to be one window long, whatever the count. That a call reads no more than"
    " `count` frames of it is left to the sanitizer tests.",
    "The caller's structs may hold any bytes, so reading one before writing it is shown to be harmless,"
    " not to be absent. Reads of the library's own variables are shown to follow a write.",
    "A pointer into a struct is shown to stay within that struct, and an index within its array.",
    "The parameters are those in the folder, undamaged. The self-test checks that on board.",
    "Types have their sizes on a 32-bit processor, and float is IEEE 754 single precision. NaN, infinity and"
    " unsigned wrap-around are values, not errors.",
    "The stack is large enough, one state takes one call at a time, and the compiler and Frama-C are right.",
)


class Proof(msgspec.Struct, frozen=True, kw_only=True):
    """What Eva found. With no alarm, no call can overrun memory, read an uninitialised variable, convert out
    of range, overflow a signed integer, divide an integer by zero or shift too far."""

    tool: str
    sources_sha256: dict[str, str]
    calls: list[str]
    alarms: list[Alarm]
    functions: int
    functions_reached: int
    statements: int
    statements_reached: int
    assumptions: tuple[str, ...] = ASSUMPTIONS

    @property
    def ok(self) -> bool:
        return not self.alarms

    def to_json(self) -> dict[str, Any]:
        return {"ok": self.ok, **msgspec.json.decode(msgspec.json.encode(self))}

    def summary(self) -> str:
        scope = (
            f"{self.tool} analysed {len(self.calls)} calls, with any arguments and in any order. It reached"
            f" {self.functions_reached} of {self.functions} functions, and {self.statements_reached:,} of"
            f" their {self.statements:,} statements. It assumes:"
        )
        verdict = (
            "No alarm: the C has no run-time error."
            if self.ok
            else f"PROOF FAILED. Alarms: {len(self.alarms)}."
        )
        assumed = (f"- {assumption}" for assumption in self.assumptions)
        return "\n".join([scope, *assumed, "", *map(str, self.alarms), verdict])


def prove(
    folder: str | PathLike[str],
    *,
    timeout: float | None = None,
    keep: str | PathLike[str] | None = None,
    progress: Progress = SILENT,
) -> Proof:
    """Analyses the C as it lies in a generated folder with Frama-C's Eva, and adds that to its evidence.

    `keep` is a new folder in which to leave the driver and Eva's log. An alarm gives a Proof that is not
    `ok`. A missing tool, or C that Frama-C cannot read, raises.
    """
    generated, eva = open_generated(folder), find_eva()
    hashes, evidence = generated.source_hashes(), generated.evidence()
    with workspace(keep) as scratch:
        calls = _lay_out(generated, scratch)
        sources = [_DRIVER, *(source.name for source in generated.sources)]
        progress.step(_TASK, 0, 1)
        found = eva.analyse(sources, scratch, timeout or _TIMEOUT_S)
        progress.step(_TASK, 1, 1)
    proof = Proof(
        tool=f"Frama-C {eva.version} Eva", sources_sha256=hashes, calls=calls, **msgspec.structs.asdict(found)
    )
    generated.write_evidence(evidence | {"proof": proof.to_json()})
    return proof


def _lay_out(generated: Generated, scratch: Path) -> list[str]:
    """Copies the library, so that no header of the user's stands in for Frama-C's. Returns its calls."""
    for path in generated.library:
        shutil.copy(path, scratch)
    renderer = generated.renderer()
    calls = public_calls(renderer)
    (scratch / _DRIVER).write_text(renderer.render("proof/driver.c.j2", calls=calls), encoding="utf-8")
    return [call.name for call in calls]
