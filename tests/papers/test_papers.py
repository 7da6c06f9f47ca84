from itertools import product

import numpy as np
import pytest
from scipy.io import loadmat

import bearingwatch
from bearingwatch.common.progress import SILENT
from bearingwatch.papers import first, trials
from bearingwatch.papers.mixing import WINDOW, having, sixteen_classes
from bearingwatch.trainer.recipes.loading import load_recipe, recipe_from

STATES = ("healthy", "inner", "outer", "ball")


@pytest.fixture(scope="module")
def drive_end(data):
    return bearingwatch.load_recordings(data / "cwru/drive_end.csv")


@pytest.fixture(scope="module")
def mixed(data):
    return sixteen_classes(data / "cwru", SILENT)


@pytest.fixture(scope="module")
def papers_own(mixed):
    return having(mixed, size="7mil", load="0")


def test_sixteen_classes_are_mixed_as_the_paper_says(data, papers_own):
    by_label = {recording.label: recording.samples for recording in papers_own}
    assert sorted(by_label) == sorted(map("|".join, product(STATES, STATES)))
    assert {samples.shape for samples in by_label.values()} == {(15 * WINDOW, 3)}

    def stored(record, sensor):
        return loadmat(data / f"cwru/{record}.mat")[f"X{record}_{sensor}_time"][: 15 * WINDOW, 0]

    expected = stored(105, "DE"), stored(282, "FE"), (stored(105, "BA") + stored(282, "BA")) / 2
    np.testing.assert_allclose(by_label["inner|ball"].T, expected, atol=1e-6)
    np.testing.assert_allclose(by_label["healthy|ball"][:, 0], stored(282, "DE"), atol=1e-6)


def test_gra_aga_reaches_the_papers_figure_under_its_split(papers_own):
    (trial,) = trials.Bench(1, 1, SILENT).run("", papers_own, load_recipe("gra-aga"), WINDOW, 0.1)
    assert trial.widths == [15, 15, 15, 15, 16]
    assert trial.scores.windows == 24
    assert trial.scores.accuracy >= 0.967


@pytest.mark.parametrize(
    ("choose", "variant", "least"),
    [
        (first.like_for_like, "peaks-ga", 0.97),
        (list, "peaks-ga", 0.75),
        (list, "peaks-ga, log densities, columns scaled", 0.88),
    ],
)
def test_the_papers_ga_learns_every_label(drive_end, choose, variant, least):
    """One seed, so each bound is a little under what the mean of ten reaches."""
    (trial,) = first.at_random(choose(drive_end), first.VARIANTS[variant], trials.Bench(1, 1, SILENT), "")
    assert trial.scores.macro_f1 >= least
    assert min(trial.scores.recall.values()) > 0
    assert trial.widths[1] >= 13


def test_mix_leaves_the_users_files_alone(data, tmp_path):
    (tmp_path / "manifest.csv").write_text("mine")
    with pytest.raises(bearingwatch.InputError, match="not written by this command"):
        bearingwatch.mix(data / "cwru", tmp_path)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("manifest.csv", "mine")]


def test_mixed_recordings_are_written_as_they_were_mixed(data, mixed, tmp_path):
    loaded = bearingwatch.load_recordings(bearingwatch.mix(data / "cwru", tmp_path))
    assert [one.label for one in loaded] == [one.label for one in mixed]
    np.testing.assert_array_equal(loaded[-1].samples, mixed[-1].samples)


def test_reproduce_writes_every_table_and_plot(data, tmp_path, monkeypatch):
    """With every search cut short, since only the page is checked here."""
    full_run = trials.Bench.run
    short = {"genetics": {"population": 4, "generations": 1}, "descent": {"epochs": 2, "steps": 2}}
    stand_in = recipe_from({"base": "gra-aga", "trainer": short})

    def run(bench, title, recordings, recipe, window, held_out):
        return full_run(
            bench, title, recordings[::4] if held_out == "load" else recordings, stand_in, window, 0.2
        )

    monkeypatch.setattr(trials.Bench, "run", run)
    page = bearingwatch.reproduce(data / "cwru", tmp_path, seeds=1).read_text(encoding="utf-8")
    assert page.count("\n### ") == 9
    assert page.index("### Like for like") == page.index("### ")
    assert "windows leak" in page and "healthy 112, inner 117, ball 116, outer 348" in page
    assert "healthy 14, inner 465, ball 464, outer 812" in page
    assert page.index("| absolute mean |") < page.index("| crest factor |")
    for plot in ("first-paper.png", "second-paper.png"):
        assert f"({plot})" in page
        assert (tmp_path / plot).read_bytes().startswith(b"\x89PNG")
