"""The places where the C runs, each keeping the score of its own answers."""

import re
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, Future
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import msgspec

from bearingwatch.codegen.generated import Generated
from bearingwatch.codegen.targets.running import run_program, written_in
from bearingwatch.codegen.targets.serial_link import DEFAULT_TIMEOUT_S, LinkError, run_on_board
from bearingwatch.codegen.targets.toolchain import Toolchain
from bearingwatch.codegen.targets.tools import ToolError
from bearingwatch.codegen.targets.tracing import count_instructions, trace_program
from bearingwatch.codegen.verification.evidence import TargetEvidence
from bearingwatch.codegen.verification.exchange import Comparison, Exchange, script_of
from bearingwatch.codegen.verification.expecting import STEP
from bearingwatch.codegen.verification.sizes import Sizes, compile_library, sizes_of
from bearingwatch.codegen.verification.vectors.identity import SELF_TEST
from bearingwatch.codegen.verification.vectors.windows import BLOCK_FEED, BLOCK_PUSH
from bearingwatch.common.progress import SILENT, Progress

# A run may take this long, and then as long again for each megabyte of its script.
_PATIENCE_S = 60.0
_TOO_MANY_TO_COUNT = 1 << 31
# The calls that promise to fit a slice of a frame.
_BOUNDED = re.compile(r"feed\w* of \d+ frames|\w*step|pending|dropped|tacho\w*")
_SPARE_PAINT = 1024
_BUFFER_BYTES = 1 << 16


@dataclass(kw_only=True)
class Platform:
    description: str
    timeout: float | None = None
    comparison: Comparison = field(default_factory=Comparison)
    error: str | None = None

    def start(self, exchanges: Sequence[Exchange], workers: Executor) -> Callable[[], None]:
        """Sets one run going. What it returns scores the answers, and must be called in turn."""
        raise NotImplementedError

    def count(self, exchanges: Sequence[Exchange]) -> None:
        """Counts instructions on these few vectors, if `check` could not on all."""

    def instructions(self) -> dict[str, int]:
        readings = self.comparison.readings
        worst = {name: max(reading.worst_call for reading in readings[name]) for name in sorted(readings)}
        return {name: count for name, count in worst.items() if 0 < count < _TOO_MANY_TO_COUNT}

    def evidence(self, budget: int | None) -> TargetEvidence:
        found, instructions = self.comparison, self.instructions()
        bounded = {name: count for name, count in instructions.items() if _BOUNDED.fullmatch(name)}
        stacks = [reading.stack for readings in found.readings.values() for reading in readings]
        return TargetEvidence(
            description=self.description,
            vectors=found.vectors,
            values=found.values,
            mismatches=found.mismatches,
            differing_bits=found.differing_bits,
            first_difference=found.first,
            self_test_passed=not self.error and SELF_TEST not in found.failed,
            error=self.error,
            measured_stack_bytes=max(stacks, default=0) or None,
            instructions_per_window=instructions.get("diagnose"),
            worst_call_instructions=instructions.get(BLOCK_PUSH),
            worst_step_instructions=max(bounded.values(), default=None),
            instructions_by_call=instructions,
            instruction_budget=budget,
            over_budget={name: n for name, n in bounded.items() if budget is not None and n > budget},
        )


@dataclass(kw_only=True)
class CompiledPlatform(Platform):
    """The host or an emulator, running the folder's sources as compiled here."""

    generated: Generated
    toolchain: Toolchain
    harness: Path
    """The folder of the harness's sources."""
    folder: Path
    program: Future[Path] | None = None
    sizes: Sizes | None = None
    traced: dict[str, int] = field(default_factory=dict)

    def start(self, exchanges: Sequence[Exchange], workers: Executor) -> Callable[[], None]:
        self.program = self.program or workers.submit(self._build)
        return partial(self._score, exchanges, workers.submit(self._answer, exchanges, self.program))

    def _build(self) -> Path:
        headers = self.generated.folder.absolute()
        objects = compile_library(self.toolchain, self.generated.sources, self.folder / "library")
        self.sizes = sizes_of(self.toolchain, objects, self.harness / "memory.c", headers)
        painted = (self.sizes.stack if self.sizes else 0) + _SPARE_PAINT
        # -iquote, so that a header of the user's in the folder cannot stand in for the compiler's own.
        flags = [
            f"-iquote{headers}",
            f"-DHARNESS_STACK_BYTES={painted}u",
            f"-DHARNESS_BUFFER_BYTES={_BUFFER_BYTES}u",
        ]
        for name in ("harness.c", "over_files.c"):
            objects.append(self.toolchain.compile_support(self.harness / name, self.folder, flags))
        return self.toolchain.link_program(objects, self.folder)

    def _answer(self, exchanges: Sequence[Exchange], built: Future[Path]) -> tuple[bytes, str | None]:
        """What the program wrote, and why it stopped short if it did. Several runs may go on at once."""
        program, script = built.result(), script_of(exchanges)
        if self.error:
            return b"", None
        timeout = self.timeout or _PATIENCE_S * (1 + len(script) / 1e6)
        with tempfile.TemporaryDirectory(dir=self.folder) as own:
            try:
                return run_program(
                    self.toolchain.target, program, script, timeout=timeout, folder=Path(own)
                ), None
            except ToolError as error:
                return written_in(Path(own)), str(error)

    def _score(self, exchanges: Sequence[Exchange], answer: Future[tuple[bytes, str | None]]) -> None:
        if not self.error:
            try:
                written, self.error = answer.result()
                return self.comparison.add(exchanges, written)
            except ToolError as error:
                self.error = str(error)
                if self.toolchain.target.hosted and not self.toolchain.is_native():
                    self.error += (
                        "\n  It builds for another processor; does CC or --compiler name a cross compiler?"
                    )
        self.comparison.add_unanswered(exchanges)

    def count(self, exchanges: Sequence[Exchange]) -> None:
        """QEMU's user mode has no counter, and its trace is too slow for more than a few vectors."""
        if self.toolchain.target.runner != "qemu-user" or self.program is None or self.error:
            return
        trace = trace_program(self.toolchain.target, self.program.result(), script_of(exchanges))
        overhead = count_instructions(trace.regions[0])
        costs = {"diagnose": "diagnose", "push": BLOCK_PUSH, "feed": BLOCK_FEED, "step": STEP}
        names = {f"{self.generated.prefix}_{function}": cost for function, cost in costs.items()}
        for region in trace.regions:
            if name := next((names[block.function] for block in region if block.function in names), None):
                self.traced[name] = max(self.traced.get(name, 0), count_instructions(region) - overhead)

    def instructions(self) -> dict[str, int]:
        return self.traced or super().instructions()

    def evidence(self, budget: int | None) -> TargetEvidence:
        toolchain, sizes = self.toolchain, self.sizes
        found = msgspec.structs.replace(
            super().evidence(budget), compiler=toolchain.version, flags=toolchain.flags
        )
        if sizes is None:
            return found
        found = msgspec.structs.replace(found, flash_bytes=sizes.flash, ram_bytes=sizes.ram)
        if (found.measured_stack_bytes or 0) > sizes.stack:
            return found  # The target's stack_allowance is too small, so the sum is no bound.
        return msgspec.structs.replace(
            found, stack_bytes=sizes.stack, stack_bytes_by_call=sizes.stack_by_call
        )


@dataclass(kw_only=True)
class BoardPlatform(Platform):
    """A board that already runs the UART test firmware."""

    device: str
    baud: int
    progress: Progress

    def start(self, exchanges: Sequence[Exchange], workers: Executor) -> Callable[[], None]:
        return partial(self._check, exchanges)

    def _check(self, exchanges: Sequence[Exchange]) -> None:
        if not self.comparison.vectors:
            # A board with another model would misread the script, so the run stops after its identity.
            self._send(exchanges[:2], SILENT)
            exchanges = exchanges[2:]
            if self.comparison.first:
                self.error = (
                    f"the board on {self.device} runs another model; flash this folder's test firmware"
                )
        self._send(exchanges, self.progress)

    def evidence(self, budget: int | None) -> TargetEvidence:
        if budget is not None and not self.error and not self.instructions():
            self.error = "the board's board_count_stop returns 0, so the budget cannot be checked"
        return super().evidence(budget)

    def _send(self, exchanges: Sequence[Exchange], progress: Progress) -> None:
        if not self.error:
            script, timeout = script_of(exchanges), self.timeout or DEFAULT_TIMEOUT_S
            try:
                answers = run_on_board(
                    self.device, script, baud=self.baud, timeout=timeout, progress=progress
                )
                return self.comparison.add(exchanges, answers)
            except LinkError as error:
                self.error = str(error)
        self.comparison.add_unanswered(exchanges)
