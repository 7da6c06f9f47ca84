"""The test harness and the example as files, for `verify` to compile and for `generate` to ship."""

import numpy as np

from bearingwatch.codegen.header import public_constants
from bearingwatch.codegen.rendering import Renderer
from bearingwatch.codegen.targets.table import BOARDS, FIRMWARE, TOOLCHAINS
from bearingwatch.codegen.verification import history_protocol, protocol
from bearingwatch.runtime.features.extraction import blocks_of
from bearingwatch.runtime.model.inference import diagnose_windows


def harness_files(renderer: Renderer) -> dict[str, str]:
    """By file name."""
    model = renderer.model
    nothing = diagnose_windows(model, np.zeros((1, model.window, model.channels), np.float32), trace=True)
    traces = {key: values.shape[1] for key, values in nothing.trace.items()}
    return renderer.render_folder(
        "test",
        protocol=protocol,
        history_protocol=history_protocol,
        constants=public_constants(renderer),
        blocks_of=blocks_of,
        traces=traces,
        trace_expression=renderer.trace_expression,
    )


def extra_files(renderer: Renderer) -> dict[str, str]:
    """The subfolders of a generated folder, by relative path."""
    files = {f"test/{name}": text for name, text in harness_files(renderer).items()}
    files |= {f"example/{name}": text for name, text in renderer.render_folder("example").items()}
    copied = (path for folder in (BOARDS, TOOLCHAINS) for path in sorted(folder.rglob("*.*")))
    return files | {
        path.relative_to(FIRMWARE).as_posix(): path.read_text(encoding="utf-8") for path in copied
    }
