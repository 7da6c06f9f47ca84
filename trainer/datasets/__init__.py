"""Public recordings: fetched, checked and given manifests."""

import os
from pathlib import Path
from typing import Unpack

from bearingwatch.common.errors import InputError
from bearingwatch.common.options import spelled_out
from bearingwatch.common.progress import SILENT, Progress
from bearingwatch.trainer.datasets.cwru import prepare_cwru
from bearingwatch.trainer.options import DatasetOptions

_DATASETS = {"cwru": prepare_cwru}


@spelled_out
def dataset(
    name: str,
    folder: str | os.PathLike[str],
    *,
    progress: Progress = SILENT,
    **options: Unpack[DatasetOptions],
) -> list[Path]:
    """Write the data set's manifests in `folder`, and return them.

    Records that `folder` lacks are downloaded into it.
    """
    existing, url = options.get("existing"), options.get("url")
    if name.lower() not in _DATASETS:
        raise InputError(f"there is no data set {name!r}; choose from {', '.join(_DATASETS)}")
    if existing is not None and not Path(existing).is_dir():
        raise InputError(f"{existing}: there is no such folder")
    return _DATASETS[name.lower()](Path(folder), None if existing is None else Path(existing), url, progress)
