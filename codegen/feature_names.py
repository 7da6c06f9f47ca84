"""Features as C constants."""

import re
from functools import lru_cache

from bearingwatch.runtime.features.stage import Stage


@lru_cache(maxsize=64)
def feature_constants(stage: Stage) -> tuple[str, ...]:
    """For each feature in use, what follows `BW_FEATURE_`."""
    names = ["_".join(re.findall(r"[A-Z0-9]+", name.upper())) for name in stage.names()]
    return tuple(f"{name}_{index}" if names.count(name) > 1 else name for index, name in enumerate(names))


def slot(stage: Stage, name: str) -> str:
    """A feature's place within one block of its stage's features."""
    constant = feature_constants(stage)[stage.names().index(name)]
    return f"(BW_FEATURE_{constant} - BW_{stage.kind().upper()}_FIRST)"
