"""The split behind the figure that `train` reports, and the words for it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from bearingwatch.runtime.model.verdicts import bearing_states
from bearingwatch.trainer.training.corpus import Corpus, Entry, listed
from bearingwatch.trainer.training.splits import Cut, split


@dataclass(frozen=True)
class HeldOut:
    training: Corpus
    held_out: Corpus
    """Without the labels that `training` lacks."""
    description: str
    notes: tuple[str, ...]


def scorable(held_out: Corpus, training: Corpus) -> Corpus:
    """The consecutive windows of the labels that a model fitted to `training` would have, if any."""
    known = training.valid().labels
    keep = np.array([len(known) > 1 and entry.label in known for entry in held_out.entries])
    return held_out.take(keep[held_out.windows.recordings]).consecutive()


def unscored_note(corpus: Corpus, scored: set[str]) -> Iterator[str]:
    if missing := [label for label in corpus.labels if label not in scored]:
        yield f"Could not score {', '.join(missing)}: no split has such windows on both of its sides."


def hold_out(corpus: Corpus, one_in: int, seed: int) -> HeldOut:
    dealt = split(corpus, "bearing", one_in, np.random.default_rng([seed, 1]))
    training = corpus.take(dealt.folds[0].training)
    held_out = scorable(corpus.take(dealt.folds[0].held_out), training)
    by_cut: dict[Cut, list[str]] = {
        cut: [label for label in held_out.labels if dealt.cuts.get(label) == cut]
        for cut in ("bearing", "recording", "time")
    }
    notes = [
        *_cut_notes(held_out, by_cut),
        *_shared_note(held_out, training, by_cut["bearing"]),
        *unscored_note(corpus, set(held_out.labels)),
    ]
    unit = "bearings" if by_cut["bearing"] else "recordings" if by_cut["recording"] else "parts of recordings"
    return HeldOut(training, held_out, f"held-out {unit}", tuple(notes))


def _cut_notes(held_out: Corpus, by_cut: dict[Cut, list[str]]) -> Iterator[str]:
    named = any(entry.bearing for entry in held_out.entries)
    if labels := by_cut["bearing"]:
        bearings = {entry.bearing or "" for entry in held_out.present() if entry.label in labels}
        yield f"Held out: {listed(sorted(bearings))}."
    if (labels := by_cut["recording"]) and named:
        yield (
            f"Split by recording, for want of two named bearings: {', '.join(labels)}. "
            "That figure is weaker evidence."
        )
    elif labels:
        yield "No bearing is named, so one may be on both sides; new bearings may score far lower."
    if labels := by_cut["time"]:
        yield f"Only one recording, so split in time: {', '.join(labels)}. That figure is weaker evidence."


def _shared_note(held_out: Corpus, training: Corpus, labels: list[str]) -> Iterator[str]:
    """A bearing can still be trained on as part of another pair, or under a label that has no other."""

    def bearings(entries: Iterable[Entry]) -> set[str]:
        return {name for entry in entries if entry.bearing for name in bearing_states(entry.bearing)}

    kept_apart = bearings(entry for entry in held_out.present() if entry.label in labels)
    if shared := sorted(kept_apart & bearings(training.present())):
        yield f"Also trained on, in other rows: {listed(shared)}. The figure is weaker evidence."
