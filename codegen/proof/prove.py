"""`prove`: no sequence of calls can make the C in a folder commit a run-time error."""

import shutil
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

import msgspec

from bearingwatch.codegen.generated import Generated, open_generated
from bearingwatch.codegen.header import public_calls
from bearingwatch.codegen.options import ToolOptions
from bearingwatch.codegen.proof.eva import Alarm, Analysis, Eva, find_eva
from bearingwatch.codegen.targets.tools import workspace
from bearingwatch.common.options import spelled_out
from bearingwatch.common.progress import SILENT, Progress

_TASK = "Proving that the C has no run-time error"
_DRIVER = "proof-driver.c"
_TIMEOUT_S = 1800.0
LEAST_REACHED = 0.95
"""Eva finds no error in code that it takes to be dead. A little is, since a model's sizes rule it out."""

ASSUMPTIONS = (
    "A pointer argument is null, or points to an object of its own of the declared type.",
    "An array of frames holds as many as any call reads, BW_MOST_FRAMES, and one of a channel's samples holds"
    " BW_WINDOW, whatever the count. That a call reads no more than `count` is left to the sanitizer tests.",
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
    of range, form a pointer outside its object, overflow a signed integer, divide an integer by zero or
    shift too far."""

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
    def reached_enough(self) -> bool:
        shares = self.functions_reached / self.functions, self.statements_reached / self.statements
        return min(shares) >= LEAST_REACHED

    @property
    def ok(self) -> bool:
        return self.reached_enough and not self.alarms

    def to_json(self) -> dict[str, Any]:
        return {"ok": self.ok, **msgspec.json.decode(msgspec.json.encode(self))}

    def summary(self) -> str:
        scope = (
            f"{self.tool} analysed {len(self.calls)} calls, with any arguments and in any order. It reached"
            f" {self.functions_reached} of {self.functions} functions, and {self.statements_reached:,} of"
            f" their {self.statements:,} statements. It assumes:"
        )
        if self.alarms:
            verdict = f"PROOF FAILED. Alarms: {len(self.alarms)}."
        elif not self.reached_enough:
            verdict = (
                f"PROOF FAILED. It must reach {LEAST_REACHED:.0%} of the functions and of their statements."
            )
        else:
            verdict = "No alarm: the C has no run-time error."
        assumed = (f"- {assumption}" for assumption in self.assumptions)
        return "\n".join([scope, *assumed, "", *map(str, self.alarms), verdict])


@spelled_out
def prove(
    folder: str | PathLike[str], *, progress: Progress = SILENT, **options: Unpack[ToolOptions]
) -> Proof:
    """Analyses the C as it lies in a generated folder with Frama-C's Eva, and adds that to its evidence.

    An alarm, or code that Eva did not reach, gives a Proof that is not `ok`. A missing tool, or C that
    Frama-C cannot read, raises.
    """
    timeout = options.get("timeout") or _TIMEOUT_S
    generated, eva = open_generated(folder), find_eva()
    hashes, evidence = generated.source_hashes(), generated.evidence()
    with workspace(options.get("keep")) as scratch:
        calls, found = _analyse(eva, generated, scratch, timeout, progress)
        # Only a build without parameters of its own has the call that loads them.
        loaders, loading = _analyse(eva, generated, scratch / "external", timeout, SILENT, external=True)
        progress.step(_TASK, len(calls), len(calls))
    found = msgspec.structs.replace(found, alarms=sorted({*found.alarms, *loading.alarms}))
    proof = Proof(
        tool=f"Frama-C {eva.version} Eva",
        sources_sha256=hashes,
        calls=calls + loaders,
        **msgspec.structs.asdict(found),
    )
    generated.write_evidence(evidence | {"proof": proof.to_json()})
    return proof


def _analyse(
    eva: Eva,
    generated: Generated,
    folder: Path,
    timeout: float,
    progress: Progress,
    *,
    external: bool = False,
) -> tuple[list[str], Analysis]:
    """Works on a copy of the library, so that no header of the user's stands in for Frama-C's."""
    folder.mkdir(exist_ok=True)
    for path in generated.library:
        shutil.copy(path, folder)
    renderer = generated.renderer
    calls = public_calls(renderer, external=external)
    (folder / _DRIVER).write_text(
        renderer.render("proof/driver.c.j2", calls=calls, external=external), encoding="utf-8"
    )
    sources = [_DRIVER, *(source.name for source in generated.sources)]
    prefix = generated.prefix
    if external:
        defined = [f"-cpp-extra-args=-D{prefix.upper()}_EXTERNAL_PARAMETERS"]
    else:
        callers = f"{prefix}.c", f"{prefix}_self_test.c"
        flags = " ".join(f"-D{prefix}_{one}_work={prefix}_{one}_work_on_any" for one in ("window", "turn"))
        detours = (f"{name}:{flags}" for name in callers)
        defined = ["-cpp-extra-args-per-file", ",".join(detours)]
    names = [call.name for call in calls]

    def told(done: int) -> None:
        if done < len(names):
            progress.step(_TASK, done, len(names), names[done])

    return names, eva.analyse([*sources, *defined], folder, timeout, told)
