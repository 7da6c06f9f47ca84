"""Checked downloads."""

import logging
from pathlib import Path
from urllib.parse import urlsplit

from bearingwatch.common.errors import BearingwatchError, InputError

_RETRIES = 3
_TIMEOUT_SECONDS = 60


def download(base_url: str, name: str, sha256: str | None, folder: Path) -> Path:
    """Fetch one file into `folder`. It appears there only once it is whole and has the right checksum."""
    import pooch

    if urlsplit(base_url).scheme not in ("http", "https"):
        raise InputError(f"{base_url} is not an http or https address")
    base_url = base_url.rstrip("/") + "/"
    pooch.get_logger().setLevel(logging.WARNING)
    store = pooch.create(folder, base_url, registry={name: sha256}, retry_if_failed=_RETRIES)
    try:
        return Path(store.fetch(name, downloader=pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS)))
    except (OSError, ValueError) as error:
        raise BearingwatchError(
            f"could not download {base_url}{name} in {_RETRIES + 1} attempts: {error}\n"
            f"Run the command again to go on from here, or put the file in {folder} yourself."
        ) from error
