import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from bearingwatch.runtime.features.stages.statistics import Statistics
from bearingwatch.trainer.training.corpus import Corpus, Entry, Windows
from bearingwatch.trainer.training.splits import split

WINDOW = 16
ROWS = st.lists(
    st.tuples(st.sampled_from("abc"), st.sampled_from([None, *"pqrs"]), st.integers(WINDOW, 9 * WINDOW)),
    min_size=1,
    max_size=9,
)


def corpus_of(rows):
    """Overlapping windows of each row, and of a planted copy of each."""
    own = [
        Entry(label, "", name, None, False, n, frames // WINDOW)
        for n, (label, name, frames) in enumerate(rows)
    ]
    copies = [Entry("planted", "", entry.bearing, None, True, entry.host, entry.slots) for entry in own]
    places = [(n, start) for n, row in enumerate(rows * 2) for start in range(0, row[2] - WINDOW + 1, 4)]
    recordings, starts = np.array(places).T
    windows = Windows(recordings, starts, *np.zeros((5, len(starts))))
    return Corpus((*own, *copies), windows, (Statistics(WINDOW),), 1.0, 1, None)


def samples_of(corpus):
    places = zip(corpus.windows.recordings, corpus.windows.starts, strict=True)
    return {(corpus.entries[n].host, start + i) for n, start in places for i in range(WINDOW)}


@settings(max_examples=60)
@given(ROWS, st.sampled_from(["bearing", "recording", "window"]), st.integers(2, 5))
def test_no_sample_is_on_both_sides_of_a_split_or_of_a_split_within_it(rows, by, folds):
    corpus, rng = corpus_of(rows), np.random.default_rng(0)
    for fold in split(corpus, by, folds, rng).folds:
        training = corpus.take(fold.training)
        assert not samples_of(training) & samples_of(corpus.take(fold.held_out))
        for inner in split(training, by, 2, rng).folds if len(fold.training) else ():
            assert not samples_of(training.take(inner.training)) & samples_of(training.take(inner.held_out))


@settings(max_examples=60)
@given(ROWS, st.integers(2, 5))
def test_a_label_split_by_bearing_shares_no_bearing_with_such_labels_on_the_other_side(rows, folds):
    corpus = corpus_of(rows)
    dealt = split(corpus, "bearing", folds, np.random.default_rng(0))
    for fold in dealt.folds:
        training, held_out = (
            {
                entry.bearing
                for entry in corpus.take(side).present()
                if dealt.cuts.get(entry.label) == "bearing"
            }
            for side in (fold.training, fold.held_out)
        )
        assert not training & held_out


@settings(max_examples=60)
@given(ROWS, st.integers(2, 5))
def test_every_label_that_can_be_split_is_on_both_sides_of_the_first_fold(rows, folds):
    corpus = corpus_of(rows)
    dealt = split(corpus, "bearing", folds, np.random.default_rng(0))
    training, held_out = (
        corpus.take(side).labels for side in (dealt.folds[0].training, dealt.folds[0].held_out)
    )
    shared = len({(label, name) for label, name, _ in rows if name}) > len(
        {name for _, name, _ in rows if name}
    )
    for label, cut in dealt.cuts.items():
        if cut == "none":
            assert label in training and label not in held_out
        elif not shared:
            assert label in training and label in held_out


def test_each_label_falls_back_only_as_far_as_it_must():
    rows = [("a", "p", 64), ("a", "q", 64), ("b", "r", 64), ("b", "r", 64), ("c", "s", 64), ("d", "t", 20)]
    dealt = split(corpus_of(rows), "bearing", 3, np.random.default_rng(0))
    assert dealt.cuts == {"a": "bearing", "b": "recording", "c": "time", "d": "none"}
