"""Where recordings came from, as far as it bears on a score."""

import hashlib
from collections.abc import Iterator, Sequence

import numpy as np

from bearingwatch.runtime.recording import Recording


def fingerprint(recording: Recording) -> str:
    return hashlib.sha256(np.ascontiguousarray(recording.samples).data).hexdigest()[:10]


def is_synthetic(recording: Recording) -> bool:
    return recording.cells.get("source", "").casefold() == "synthetic"


def synthetic_note(recordings: Sequence[Recording]) -> Iterator[str]:
    if count := sum(map(is_synthetic, recordings)):
        which = "The data" if count == len(recordings) else f"{count} of the {len(recordings)} recordings"
        yield f"{which} are synthetic: a score on simulated faults is not evidence about real ones."
