"""Every kind of stage, found from the modules in `stages/`."""

import functools
import importlib
import operator
import pkgutil
from typing import TYPE_CHECKING

from bearingwatch.runtime.features import stages
from bearingwatch.runtime.features.stage import Stage

for _module in pkgutil.iter_modules(stages.__path__):
    importlib.import_module(f"{stages.__name__}.{_module.name}")

STAGES: dict[str, type[Stage]] = {stage.kind(): stage for stage in Stage.__subclasses__()}

if TYPE_CHECKING:
    AnyStage = Stage
else:
    AnyStage = functools.reduce(operator.or_, STAGES.values())
