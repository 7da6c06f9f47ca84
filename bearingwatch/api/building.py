"""The whole path in one go: train, generate, verify and report."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Unpack

from bearingwatch.api.options import DEFAULT_CLOCK_MHZ, BuildOptions, TrainOptions
from bearingwatch.api.training import train
from bearingwatch.codegen.budget import OverBudgetError
from bearingwatch.codegen.c_text import require_prefix
from bearingwatch.codegen.generated import EVIDENCE_FILE, LEDGER, MODEL_FILE, REPORT_FILE, Generated
from bearingwatch.codegen.generation import write_folder
from bearingwatch.codegen.load import describe_load
from bearingwatch.codegen.rendering import Renderer, require_optimize
from bearingwatch.codegen.targets.table import expand_names, find_target
from bearingwatch.codegen.targets.toolchain import find_toolchain
from bearingwatch.codegen.verification.evidence import Evidence
from bearingwatch.codegen.verification.verify import verify
from bearingwatch.common.errors import InputError, MissingToolError
from bearingwatch.common.limits import require_range
from bearingwatch.common.options import pick, spelled_out
from bearingwatch.common.output_folder import OutputFolder
from bearingwatch.common.outputs import FilePath
from bearingwatch.common.progress import SILENT, Progress
from bearingwatch.readers.manifest import read_manifest
from bearingwatch.report.build import build_report
from bearingwatch.runtime.orders import Orders
from bearingwatch.trainer.recipes.loading import RecipeSource, load_recipe
from bearingwatch.trainer.training.train import Training

# Spread over the recordings. `verify --data` compares them all.
_VERIFIED_SAMPLES = 1 << 21


@dataclass(frozen=True)
class Build:
    """What `build` returns."""

    training: Training
    generated: Generated
    evidence: Evidence
    clock: float = DEFAULT_CLOCK_MHZ

    @property
    def report(self) -> Path:
        return self.generated.folder / REPORT_FILE

    def summary(self) -> str:
        where = f"The C library and its model are in {self.generated.folder}, and the report is {self.report}"
        load = describe_load(self.generated.model, self.evidence, self.clock)
        return "\n\n".join(filter(None, [self.training.summary(), self.evidence.summary(), load, where]))


@spelled_out
def build(
    manifest: FilePath | None,
    output: FilePath,
    *,
    progress: Progress = SILENT,
    **options: Unpack[BuildOptions],
) -> Build:
    """Trains a model, writes it to the folder `output` as C, verifies that, and writes a report.

    With a `machine`, the manifest may be None. By default it verifies on the host and, where its tools are
    installed, on an emulated Cortex-M4. Check `evidence.ok`: a difference between C and Python does not
    raise. Where only C that is optimised for size fits `max_flash`, that is what it writes.

    Example:
        `bearingwatch.build(None, "out", machine="machine.toml").evidence.ok`
    """
    machine, orders = options.get("machine"), options.get("orders")
    prefix, optimize, clock = options["prefix"], options["optimize"], options["clock"]
    folder = OutputFolder(Path(output), LEDGER, progress)
    # Whatever can be refused is refused before the training, not after it.
    require_prefix(prefix)
    require_optimize(optimize)
    require_range("the clock in MHz", clock, 0.01, 10_000)
    folder.require_free(
        [MODEL_FILE, REPORT_FILE, EVIDENCE_FILE, f"{prefix}.h", "CMakeLists.txt", "README.md"]
    )
    if machine is not None and orders is not None:
        raise InputError("the machine file gives each bearing's orders, so --orders cannot")
    if machine is None and manifest is not None:
        _require_one_bearing_type(manifest, options.get("recipe"), orders)
    targets = _usable_targets(options["targets"], progress)

    trained = partial(train, manifest, progress=progress, **pick(TrainOptions, options))
    try:
        training = trained()
    except OverBudgetError as over:
        if over.what != "flash" or optimize == "size":
            raise
        progress.note("No design fits the flash when optimised for speed, so the C is optimised for size.")
        training = trained(optimize=(optimize := "size"))
    renderer = Renderer(training.model.for_bearing(orders), prefix, optimize)
    model = renderer.model
    with folder.replacing() as scratch:
        write_folder(renderer, scratch)
        windows = max(len(model.labels), _VERIFIED_SAMPLES // (model.window * model.channels))
        evidence = verify(
            scratch, training.recordings, targets=targets, max_windows=windows, progress=progress
        )
        (scratch / EVIDENCE_FILE).write_text(json.dumps(evidence.to_json(), indent=2) + "\n")
        (scratch / REPORT_FILE).write_bytes(build_report(training, model, evidence))
    return Build(training, Generated(Path(output), model, prefix, optimize), evidence, clock)


def _require_one_bearing_type(manifest: FilePath, recipe: RecipeSource | None, orders: Orders | None) -> None:
    rows = read_manifest(manifest)
    if recipe is None:
        uses_orders = all(row.orders and row.request.rpm is not None for row in rows)
    else:
        uses_orders = load_recipe(recipe).uses_speed
    types = sorted({row.orders for row in rows if row.orders})
    if uses_orders and len(types) > 1 and orders is None:
        choices = " or ".join(f"{one.bpfo:g},{one.bpfi:g},{one.bsf:g},{one.ftf:g}" for one in types[:4])
        raise InputError(
            f"{manifest} has several bearing types; say which the C is for with --orders {choices}"
        )


def _usable_targets(asked: Sequence[str] | str, progress: Progress) -> list[str]:
    names = expand_names(asked or "host")
    for name in names:
        find_toolchain(find_target(name))
    if not asked:
        try:
            find_toolchain(find_target("cortex-m4"))
            names.append("cortex-m4")
        except MissingToolError as missing:
            progress.note(f"Verifying on the host only: {missing}")
    return names
