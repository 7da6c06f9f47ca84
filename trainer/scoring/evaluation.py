"""Scores a finished model on a manifest."""

import os
from collections.abc import Callable, Iterator, Sequence

from bearingwatch.common.arrays import Floats
from bearingwatch.common.errors import InputError
from bearingwatch.common.progress import SILENT, Progress
from bearingwatch.runtime.model.file import as_model
from bearingwatch.runtime.model.inference import Results, diagnose_windows
from bearingwatch.runtime.model.model import Model
from bearingwatch.runtime.orders import Orders
from bearingwatch.runtime.recording import Recording
from bearingwatch.trainer.recordings.loading import load_recordings
from bearingwatch.trainer.scoring.provenance import fingerprint, synthetic_note
from bearingwatch.trainer.scoring.scores import Scores, in_label_order
from bearingwatch.trainer.training.batches import batches, require_speed, require_window

Diagnose = Callable[[Model, Floats, Floats, Orders | None], Results]
"""`diagnose_windows`, or a compiled equal of it."""


def evaluate(
    model: Model | str | os.PathLike[str],
    manifest: str | os.PathLike[str],
    *,
    progress: Progress = SILENT,
    diagnose: Diagnose = diagnose_windows,
) -> Scores:
    """Score every whole window of every recording in `manifest`, each with its own row's fault orders."""
    model = as_model(model)
    recordings = load_recordings(
        manifest, sample_rate=model.sample_rate, units=model.units, progress=progress
    )
    return score_recordings(model, recordings, progress=progress, diagnose=diagnose)


def score_recordings(
    model: Model,
    recordings: Sequence[Recording],
    *,
    progress: Progress = SILENT,
    diagnose: Diagnose = diagnose_windows,
) -> Scores:
    """As `evaluate`, for recordings at the model's rate and in its unit."""
    _require_usable(model, recordings)
    known = {label.casefold(): label for label in model.labels}
    labels = [
        item.label if item.label in model.labels else known.get(item.label.casefold(), item.label)
        for item in recordings
    ]
    pairs: list[tuple[str, str]] = []
    work = batches(recordings, model.window, by_orders=model.speed is not None)
    for done, batch in enumerate(work, start=1):
        verdicts = diagnose(model, batch.windows(), batch.speeds(), batch.orders).verdicts
        pairs += zip([labels[n] for n in batch.numbers], [model.verdicts[v] for v in verdicts], strict=True)
        progress.step("Scoring", done, len(work))
    split = f"all {len(recordings)} recordings"
    return Scores.count(pairs, model.window / model.sample_rate, split, _notes(model, recordings, labels))


def _require_usable(model: Model, recordings: Sequence[Recording]) -> None:
    for recording in recordings:
        if (channels := recording.samples.shape[1]) != model.channels:
            raise InputError(f"{recording.source}: the model takes {model.channels} channels, not {channels}")
    require_window(recordings, model.window)
    if model.speed:
        require_speed(recordings, "the model", orders=model.orders is None)


def _notes(model: Model, recordings: Sequence[Recording], labels: Sequence[str]) -> Iterator[str]:
    trained_on = set(str(model.origin.get("trained_on", "")).split())
    if seen := sum(fingerprint(recording) in trained_on for recording in recordings):
        yield f"The model was trained on {seen} of these recordings, so this is not a held-out figure."
    if foreign := in_label_order(set(labels) - set(model.labels)):
        yield f"The model has no label {', '.join(foreign)}; those windows count as wrong."
    yield from synthetic_note(recordings)
