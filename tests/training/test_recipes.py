import re
import tomllib
from pathlib import Path

import pytest

import bearingwatch
from bearingwatch import InputError, load_recipe, recipe_from
from bearingwatch.trainer.recipes.loading import builtin_recipes

SHORT = {"population": 6, "generations": 2}
TRAINERS = {
    "hybrid": {"first_epochs": 1, "final_epochs": 10, "genetics": SHORT},
    "ga": {"genetics": {"population": 30, "generations": 60}},
    "bp": {"genetics": SHORT},
    "lda": {},
}


def test_the_built_in_recipes_load():
    names = ["envelope", "gra-aga", "peaks-bp", "peaks-ga", "peaks-lda", "spectrum"]
    assert [load_recipe(name).name for name in builtin_recipes()] == names


def test_a_file_changes_only_the_keys_that_it_names(tmp_path):
    path = tmp_path / "mine.toml"
    path.write_text('base = "spectrum"\r\n[trainer.genetics]\r\ngenerations = 3\r\n', encoding="utf-8-sig")
    recipe, base = load_recipe(path), load_recipe("spectrum")
    assert (recipe.name, recipe.trainer.genetics.generations) == ("mine", 3)
    assert recipe.trainer.genetics.population == base.trainer.genetics.population
    assert recipe.validation == base.validation


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("windwo = 100", "unknown field `windwo`"),
        ("[trainer.genetics]\npopulaton = 5", "unknown field `populaton` - at `trainer.genetics`"),
        ("[alarm]\nspam = 5", "unknown field `spam`"),
        ('[[stages]]\nkind = "spectrum"\nnftt = 64', "in the spectrum stage: .*unknown field `nftt`"),
        ('[[stages]]\nkind = "spectre"', "kind is 'spectre'; it must be one of envelope, peaks"),
        ('[[stages]]\nkind = "peaks"\n[[stages]]\nkind = "peaks"', "only once"),
        ('[trainer]\nmethod = "svm"', "'svm'"),
        ('[trainer]\nmethod = "lda"\nmax_width = 3', "unknown field `max_width`"),
        ("[trainer]\nmax_width = 100000", "<= 512"),
        ("[trainer]\nmax_width = 2", "min_width is above max_width"),
        ("[trainer.descent]\nrate = nan", "trainer.descent.rate"),
        ("window = ", "line 2"),
    ],
)
def test_a_mistake_names_the_file_and_the_key(tmp_path, text, message):
    path = tmp_path / "wrong.toml"
    path.write_text(f'base = "spectrum"\n{text}\n')
    with pytest.raises(InputError, match=f"wrong.toml: .*{message}"):
        load_recipe(path)


@pytest.mark.parametrize(
    ("method", "scaling"), [("hybrid", "rows"), ("ga", "standard"), ("bp", "range"), ("lda", "none")]
)
def test_any_stages_combine_with_any_trainer_and_with_gra(tone, method, scaling):
    recipe = recipe_from(
        {
            "window": 512,
            "stages": [{"kind": "statistics"}, {"kind": "spectrum", "bands": 8}],
            "scaling": scaling,
            "selection": {"method": "gra", "highest": 6},
            "trainer": {"method": method} | TRAINERS[method],
        }
    )
    training = bearingwatch.train(
        [tone(label, n) for label in ("healthy", "inner") for n in range(3)], recipe=recipe
    )
    assert len(training.model.scaling.inputs) == 6
    assert training.held_out.balanced_accuracy > 0.9


def test_the_manuals_examples_are_valid():
    page = (Path(__file__).parents[2] / "docs" / "recipes.md").read_text(encoding="utf-8")
    examples = re.findall(r"```toml\n(.*?)```", page, re.DOTALL)
    assert len([recipe_from(tomllib.loads(example)) for example in examples]) >= 1
