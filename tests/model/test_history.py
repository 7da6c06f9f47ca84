import pytest
from hypothesis import given
from hypothesis import strategies as st

from bearingwatch import History, InputError, Reason
from bearingwatch.codegen.workloads import W1, model_around

MODEL = model_around(W1)
# Healthy, fault, unknown, invalid and clipped, as (verdict, reason, health).
WINDOWS = {
    "h": (2, Reason.NONE, 1.0),
    "f": (3, Reason.NONE, 0.5),
    "u": (1, Reason.UNFAMILIAR, 0.9),
    "i": (0, Reason.FLAT, 0.0),
    "c": (0, Reason.CLIPPED, 0.0),
}


def follow(story, history=None):
    """A letter for each condition: Starting, Normal, unFamiliar, unMonitored, Alarm."""
    history = history or History(MODEL)
    return "".join("SNFMA"[history.update(*WINDOWS[letter])] for letter in story)


@pytest.mark.parametrize(
    ("story", "conditions"),
    [
        ("hfhhfhhfhh", "NNNNNNNNNN"),
        ("hfhfhf", "NNNNNA"),
        ("fffhhhhhhhh", "SSAAAAAAAAN"),
        ("fffhhhhhhhuhhhhhhh", "SSAAAAAAAAAAAAAAAA"),
        ("huuuhhhhh", "NNNFFFFFN"),
        ("hiiihhhhh", "NNNMMMMMN"),
        ("ccc", "SSM"),
        ("hfcu", "NNNA"),
        ("hiif", "NNNM"),
    ],
)
def test_conditions(story, conditions):
    assert follow(story) == conditions


@given(st.text("uic", max_size=40))
def test_no_diagnosis_never_clears_an_alarm_or_raises_the_trend(story):
    history = History(MODEL)
    follow("fff", history)
    assert set(follow(story, history)) <= {"A"}
    assert history.trend <= 0.5


@given(st.text("hfuic", max_size=20), st.text("fuic", min_size=3, max_size=6))
def test_any_three_windows_that_are_not_healthy_end_normal(before, run):
    assert follow(before + run)[-1] in "FMA"


def test_the_trend_follows_health():
    history = History(MODEL)
    follow("hff", history)
    assert history.trend == 0.5 + 0.5 * (7 / 8) ** 2


@given(st.text("hfuic", max_size=20), st.text("hfuic", max_size=20))
def test_a_restored_history_goes_on_the_same(before, after):
    first, second = History(MODEL), History(MODEL)
    follow(before, first)
    second.restore(first.save())
    assert follow(after, first) == follow(after, second)
    assert first.save() == second.save()


def test_a_damaged_or_foreign_record_changes_nothing():
    history = History(MODEL)
    follow("fff", history)
    record = history.save()
    whole = int.from_bytes(record)
    flipped = [(whole ^ 1 << bit).to_bytes(len(record)) for bit in range(8 * len(record))]
    for bad in [*flipped, record[:-1], b"", History(model_around(W1, widths=(2,))).save()]:
        with pytest.raises(InputError):
            history.restore(bad)
    assert history.save() == record
