"""The base of every table in a recipe file, and the ranges that its values share."""

from typing import Annotated

import msgspec
from msgspec import Meta

from bearingwatch.common import limits

Share = Annotated[float, Meta(ge=0, le=1)]
Positive = Annotated[float, Meta(gt=0, le=1e6)]
NotNegative = Annotated[float, Meta(ge=0, le=1e6)]
Count = Annotated[int, Meta(ge=0, le=1_000_000)]
Width = Annotated[int, Meta(ge=1, le=limits.MAX_WIDTH)]
HiddenLayers = Annotated[int, Meta(ge=1, le=limits.MAX_LAYERS - 1)]


class Settings(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A misspelt key is an error."""
