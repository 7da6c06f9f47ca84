"""Public recordings: fetched, checked and given manifests."""

import os
from pathlib import Path

from bearingwatch.common.errors import InputError
from bearingwatch.common.progress import SILENT, Progress
from bearingwatch.trainer.datasets.cwru import prepare_cwru

_DATASETS = {"cwru": prepare_cwru}


def dataset(
    name: str,
    folder: str | os.PathLike[str],
    *,
    existing: str | os.PathLike[str] | None = None,
    url: str | None = None,
    progress: Progress = SILENT,
) -> list[Path]:
    """Write the data set's manifests in `folder`, and return them.

    Records that `folder` lacks are downloaded into it, from `url` if that is given. With `existing`, the
    manifests list the records found there instead, and nothing is downloaded.
    """
    if name.lower() not in _DATASETS:
        raise InputError(f"there is no data set {name!r}; choose from {', '.join(_DATASETS)}")
    if existing is not None and not Path(existing).is_dir():
        raise InputError(f"{existing}: there is no such folder")
    return _DATASETS[name.lower()](Path(folder), None if existing is None else Path(existing), url, progress)
