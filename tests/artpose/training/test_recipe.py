from pathlib import Path

import pytest

from artpose.errors import ArtposeError
from artpose.training.recipe import Recipe, read_recipe


def test_the_shipped_recipe_is_read():
    recipe = read_recipe(Path(__file__).parents[3] / "recipes" / "default.toml")
    assert recipe.sources[0].labels == Path("people-art/labels.json")
    assert (recipe.finder.fresh, recipe.reader.frozen) == (True, 0)
    assert recipe.reader_teacher.batch == Recipe().reader_teacher.batch


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[finder]\nstep = 3", "finder has no setting 'step'"),
        ("[reader]\nbatch = 'many'", "batch cannot be 'many'"),
        ("[reader]\nbatch = 0", "batch and minutes above 0"),
        ("validation = 15", "below 1"),
        ("nets = ['painter']", "nets cannot be"),
        ("sources = ['a.json']", "must be a table"),
        ("teacher = ", "not valid TOML"),
    ],
)
def test_a_wrong_setting_is_named(tmp_path, text, message):
    (tmp_path / "recipe.toml").write_text(text)
    with pytest.raises(ArtposeError, match=message):
        read_recipe(tmp_path / "recipe.toml")
