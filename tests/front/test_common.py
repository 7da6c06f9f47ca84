import pytest
from matplotlib.figure import Figure

from bearingwatch.common import outputs
from bearingwatch.common.errors import InputError
from bearingwatch.common.tables import table


def test_a_table_shows_text_as_it_is():
    rows = [["name", "n"], ["[red]:smile:\x1b\n", 10], ["  軸受", 2]]
    assert table(rows).splitlines() == ["name             n", "[red]:smile:    10", "  軸受           2"]


@pytest.mark.parametrize("content", ['{"name": "mine"}', '{"note": "bearingwatch-model"}', "path,label\n"])
def test_only_a_model_is_replaced_by_a_model(tmp_path, content):
    path = tmp_path / "mine.json"
    path.write_text(content)
    with pytest.raises(InputError, match="not a model"), outputs.writing(path, outputs.MODEL):
        pytest.fail("the work began")
    assert path.read_text() == content


def test_a_file_that_appears_during_the_work_is_kept(tmp_path):
    path = tmp_path / "model.json"
    with pytest.raises(InputError), outputs.writing(path, outputs.MODEL) as scratch:
        scratch.write_text("new")
        path.write_text("mine")
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("model.json", "mine")]


@pytest.mark.parametrize("suffix", [".png", ".svg", ".pdf"])
def test_our_plots_are_told_from_other_pictures(tmp_path, suffix):
    path = tmp_path / f"plot{suffix}"
    Figure().savefig(path, metadata={"Creator": outputs.PLOT_CREATOR})
    outputs.require_replaceable(path, outputs.PLOT)
    Figure().savefig(path)
    with pytest.raises(InputError, match="destroy"):
        outputs.require_replaceable(path, outputs.PLOT)
