"""A Model to a complete folder of C."""

from os import PathLike
from pathlib import Path
from typing import Unpack

import msgspec

from bearingwatch.codegen.budget import MemoryBudget
from bearingwatch.codegen.c_text import cmake_target
from bearingwatch.codegen.generated import (
    EVIDENCE_FILE,
    LEDGER,
    MODEL_FILE,
    RECORD_FILE,
    REPORT_FILE,
    Generated,
    Record,
    image_name,
)
from bearingwatch.codegen.options import BudgetOptions, GenerateOptions
from bearingwatch.codegen.rendering import OPTIMIZE_FLAGS, Renderer, write_sources
from bearingwatch.codegen.verification.harness import extra_files
from bearingwatch.common.options import pick, spelled_out
from bearingwatch.common.output_folder import OutputFolder
from bearingwatch.common.progress import SILENT, Progress
from bearingwatch.runtime.model.file import as_model, model_bytes
from bearingwatch.runtime.model.model import Model


def write_folder(renderer: Renderer, folder: Path) -> None:
    """Everything that `generate` gives, into an empty folder."""
    flags = [OPTIMIZE_FLAGS[renderer.optimize], "-fno-fast-math", "-ffp-contract=off"]
    package = renderer.render_folder(
        "package", sources=renderer.source_names, flags=flags, cmake_target=cmake_target(renderer.prefix)
    )
    write_sources(folder, renderer.library() | package | extra_files(renderer))
    (folder / RECORD_FILE).write_bytes(msgspec.json.format(msgspec.json.encode(Record.of(renderer))) + b"\n")
    (folder / image_name(renderer.prefix)).write_bytes(renderer.parameter_image())
    (folder / MODEL_FILE).write_bytes(model_bytes(renderer.model))


@spelled_out
def generate(
    model: Model | str | PathLike[str],
    output: str | PathLike[str],
    *,
    progress: Progress = SILENT,
    **options: Unpack[GenerateOptions],
) -> Generated:
    """Writes the model as a C library, with its build files, tests, example and a copy of the model."""
    prefix, optimize = options["prefix"], options["optimize"]
    renderer = Renderer(as_model(model).for_bearing(options.get("orders")), prefix, optimize)
    MemoryBudget(**pick(BudgetOptions, options)).require_fits(renderer.model)
    folder, earlier = Path(output), Path(output) / MODEL_FILE
    # A build's report stays for as long as the folder holds the model that it describes.
    same_model = earlier.is_file() and earlier.read_bytes() == model_bytes(renderer.model)
    keep = (REPORT_FILE, EVIDENCE_FILE) if same_model else ()
    with OutputFolder(folder, LEDGER, progress).replacing(keep) as scratch:
        write_folder(renderer, scratch)
    return Generated(folder, renderer.model, prefix, optimize)
