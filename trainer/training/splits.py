"""Splits that keep what belongs together on one side.

Time is counted in slots: a recording's whole windows, from sample 0. Every split gives each slot to a fold. A
window that overlaps two slots is on a side only if both are, so no sample is ever on both sides. A planted
copy shares the slots of its host.
"""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from bearingwatch.common.arrays import Integers
from bearingwatch.trainer.recipes.recipe import SplitUnit
from bearingwatch.trainer.search.problem import Fold
from bearingwatch.trainer.training.corpus import Corpus

Cut = SplitUnit | Literal["time", "none"]

_NEVER_HELD_OUT = -1


class Slots:
    """The slots that a corpus's windows touch, and the fold of each."""

    def __init__(self, corpus: Corpus) -> None:
        entries, windows = corpus.entries, corpus.windows
        counts = np.array([entry.slots for entry in entries])
        self._offsets = np.concatenate([[0], np.cumsum(counts)])
        hosts = np.array([entry.host for entry in entries])[windows.recordings]
        skipped = np.array([entry.first_slot for entry in entries])[windows.recordings]
        # The samples after the last whole window count as part of it.
        self._first, self._last = (
            self._offsets[hosts] + np.minimum(skipped + frame // corpus.window, counts[hosts] - 1)
            for frame in (windows.starts, windows.starts + corpus.window - 1)
        )
        self._touched = np.union1d(self._first, self._last)
        self._folds = np.full(self._offsets[-1], _NEVER_HELD_OUT)
        self.hosts: list[int] = np.unique(hosts).tolist()

    def of(self, host: int) -> Integers:
        begin, end = np.searchsorted(self._touched, self._offsets[host : host + 2])
        return self._touched[begin:end]

    def give(self, host: int, fold: int) -> None:
        self._folds[self.of(host)] = fold

    def give_windows(self, rows: Integers, fold: int) -> None:
        """The slots in which these windows start."""
        self._folds[self._first[rows]] = fold

    def share_out(self, slots: Integers, folds: int) -> None:
        """Equal runs of `slots` to the folds in turn. A lone slot can't be shared, and is only trained on."""
        if len(slots) > 1:
            for fold, part in enumerate(np.array_split(slots, folds)):
                self._folds[part] = fold

    def fold(self, number: int) -> Fold:
        first, last = self._folds[self._first] == number, self._folds[self._last] == number
        return Fold(training=np.flatnonzero(~first & ~last), held_out=np.flatnonzero(first & last))


@dataclass
class Dealer:
    """Gives groups to folds at random, spreading each label's evenly from the first fold on."""

    folds: int
    rng: np.random.Generator
    given: dict[Hashable, int] = field(default_factory=dict)

    def deal(self, groups: Sequence[Hashable]) -> None:
        """The groups of one label. Some may have a fold already, from another label."""
        distinct = list(dict.fromkeys(groups))
        counts = np.bincount([self.given[g] for g in distinct if g in self.given], minlength=self.folds)
        for index in self.rng.permutation(len(distinct)):
            if distinct[index] not in self.given:
                self.given[distinct[index]] = fold = int(counts.argmin())
                counts[fold] += 1


@dataclass(frozen=True)
class Split:
    folds: tuple[Fold, ...]
    cuts: dict[str, Cut]
    """How each label was split: as asked if it could be, else by recording, else in time, else not at all."""


def hosts_by_label(corpus: Corpus, hosts: Sequence[int]) -> dict[str, list[int]]:
    """The labels with the fewest recordings first, since they have the least freedom."""
    by_label = defaultdict(list)
    for host in hosts:
        by_label[corpus.entries[host].label].append(host)
    return dict(sorted(by_label.items(), key=lambda item: len(item[1])))


def split(corpus: Corpus, by: SplitUnit, folds: int, rng: np.random.Generator) -> Split:
    """Stratified by label. The first fold holds out some of every label that can be split."""
    slots, dealer = Slots(corpus), Dealer(folds, rng)
    cuts: dict[str, Cut] = {}
    for label, hosts in hosts_by_label(corpus, slots.hosts).items():
        if by == "window" or len(hosts) == 1:
            own = np.concatenate([slots.of(host) for host in hosts])
            slots.share_out(rng.permutation(own) if by == "window" else own, folds)
            cuts[label] = "none" if len(own) == 1 else "window" if by == "window" else "time"
            continue
        # A recording of an unnamed bearing is a group of its own.
        bearings = [(corpus.entries[host].bearing or "").casefold() or host for host in hosts]
        groups = bearings if by == "bearing" and len(set(bearings)) > 1 else hosts
        dealer.deal(groups)
        for host, group in zip(hosts, groups, strict=True):
            slots.give(host, dealer.given[group])
        cuts[label] = "bearing" if all(isinstance(group, str) for group in groups) else "recording"
    return Split(tuple(slots.fold(number) for number in range(folds)), cuts)


def inner_folds(corpus: Corpus, by: SplitUnit, folds: int, rng: np.random.Generator) -> tuple[Fold, ...]:
    """Only folds with two sides. Where no label has two windows, the search judges on what it trains on."""
    usable = [
        fold for fold in split(corpus, by, folds, rng).folds if len(fold.held_out) and len(fold.training)
    ]
    everything = np.arange(len(corpus.windows.starts))
    return tuple(usable) or (Fold(everything, everything),)
