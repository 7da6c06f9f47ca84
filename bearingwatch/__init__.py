"""Rolling-bearing diagnosis, trained in Python and flown as bit-exact C.

Each command is a function of the same name. Names load on first use, so that the command line starts quickly.
"""

import importlib
from typing import Any

_HOMES = {
    "BearingwatchError": "common.errors",
    "InputError": "common.errors",
    "MissingToolError": "common.errors",
    "Progress": "common.progress",
    "Orders": "runtime.orders",
    "Model": "runtime.model.model",
    "load_model": "runtime.model.file",
    "save_model": "runtime.model.file",
    "model_hash": "runtime.model.file",
    "Monitor": "runtime.model.monitor",
    "History": "runtime.model.history",
    "Condition": "runtime.model.history",
    "Reason": "runtime.model.verdicts",
    "train": "training",
    "evaluate": "training",
    "crossval": "trainer.training.crossval",
    "compare": "trainer.training.compare",
    "reproduce": "papers.reproduction",
    "mix": "papers.reproduction",
    "load_recipe": "trainer.recipes.loading",
    "recipe_from": "trainer.recipes.loading",
    "load_recordings": "trainer.recordings.loading",
    "stream_recording": "trainer.recordings.streaming",
    "Recording": "runtime.recording",
    "inspect": "trainer.recordings.inspection",
    "init": "trainer.recordings.drafting",
    "dataset": "trainer.datasets",
    "simulate": "trainer.simulation",
    "diagnose": "diagnosis.series",
    "diagnose_each": "diagnosis.series",
    "Diagnosis": "diagnosis.series",
    "RecordingsError": "diagnosis.series",
    "diagnose_windows": "codegen.engine",
    "write_csv": "diagnosis.output",
    "write_diagnosis_report": "report.diagnosis",
    "verify": "codegen.verification.verify",
    "build": "building",
    "demo": "building",
    "generate": "codegen.generation",
}

__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
