from pathlib import Path

import pytest
from msgspec.structs import replace

from moodline.errors import InvalidSetting, TrainingRefused
from moodline.training.recipe import BUILT_IN, Corpus, Recipe, load_recipe, parse_setting, with_settings


@pytest.mark.parametrize("path", sorted(BUILT_IN.glob("*.toml")), ids=lambda path: path.stem)
def test_a_built_in_recipe_loads_by_name_and_as_a_copy(path):
    assert load_recipe(path.stem) == load_recipe(str(path))


@pytest.mark.parametrize("name", ["moodline-teacher", "moodline-teacher-roberta", "moodline-start", "moodline"])
def test_the_bundled_model_learns_from_no_airline_tweet_and_no_held_out_file(name):
    recipe = load_recipe(name)
    paths = [corpus.path for corpus in recipe.data.corpora] + list(recipe.distillation.unlabelled)
    assert not [path for path in paths if any(word in path for word in ("airline", "/val.", "/test."))]


def test_a_recipe_that_extends_another_changes_only_what_it_names(tmp_path):
    (path := tmp_path / "mine.toml").write_text(
        'extends = "moodline"\n[training]\nepochs = 5\n'
        '[data]\ncorpora = [{ path = "ours" }, { path = "ours" }, { path = "tweeteval_sentiment", max_words = 9 }]\n'
    )
    parent, recipe = load_recipe("moodline"), load_recipe(str(path))
    first, *others = parent.data.corpora
    corpora = (replace(first, max_words=9), *others, Corpus(path="ours"), Corpus(path="ours"))
    changed = {"training": replace(parent.training, epochs=5), "data": replace(parent.data, corpora=corpora)}
    assert recipe == replace(parent, name="mine", notes="", **changed)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ('extends = "mine.toml"', "not built in. Name one of: adapt"),
        ("extends = [1]", "not built in"),
        ('extends = "moodline"\n[training]\nepoch = 3', "unknown field `epoch`"),
        ('extends = "moodline"\ntraining = 3', r"\$\.training"),
        ('extends = "moodline"\n[data]\ncorpora = ["mams"]', r"data\.corpora"),
        ('extends = "moodline"\n[data]\ncorpora = [{ max_words = 9 }]', "missing required field `path`"),
    ],
)
def test_a_wrong_extension_is_named(tmp_path, text, complaint):
    (path := tmp_path / "mine.toml").write_text(text)
    with pytest.raises(TrainingRefused, match=complaint):
        load_recipe(str(path))


def test_settings_are_typed_as_in_toml_and_paths_need_no_quotes():
    given = ["training.epochs=7", "model.base=../my model", "model.filter_widths=[3, 5]", "name=mine"]
    recipe = with_settings(load_recipe("cnn-imdb"), dict(map(parse_setting, given)))
    assert (recipe.training.epochs, recipe.model.base, recipe.model.filter_widths) == (7, "../my model", (3, 5))
    assert recipe.name == "mine"


@pytest.mark.parametrize(
    ("setting", "complaint"),
    [
        ("training.epoch=3", "unknown field `epoch`"),
        ("training.epochs=0", r"training\.epochs"),
        ("trainer.epochs=3", "no setting 'trainer.epochs'"),
        ("training.epochs", "gives no value"),
    ],
)
def test_a_wrong_setting_is_named(setting, complaint):
    with pytest.raises(TrainingRefused, match=complaint):
        with_settings(load_recipe("cnn-imdb"), dict([parse_setting(setting)]))


def test_a_language_must_be_one_that_can_be_detected():
    with pytest.raises(InvalidSetting, match="not a language code"):
        with_settings(load_recipe("cnn-imdb"), {"text.language": "english"})


def test_an_unknown_recipe_lists_the_built_in_ones():
    with pytest.raises(TrainingRefused, match="bert-imdb, bert-smile"):
        load_recipe("bert")


def test_every_setting_is_in_the_manual():
    manual = (Path(__file__).parents[2] / "docs/training.md").read_text("utf-8")
    recipe = load_recipe("moodline")
    sections = [getattr(recipe, name) for name in Recipe.__struct_fields__] + [recipe, recipe.data.corpora[0]]
    keys = {key for section in sections for key in getattr(section, "__struct_fields__", ())}
    assert not [key for key in keys if f"`{key}`" not in manual and f"[{key}]" not in manual]
