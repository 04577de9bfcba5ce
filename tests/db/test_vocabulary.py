import pytest

from db.vocabulary import Value, Values

ARTISTS = Values(
    {"Édouard Manet": 3, "EDOUARD MANET": 2, "Rutilio Manetti": 4, "Jan Steen": 1, "Hendrick van Steenwijck": 2}
)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("manet", ["Édouard Manet"]),
        ("Manet, Edouard", ["Édouard Manet"]),
        ("mane", ["Édouard Manet", "Rutilio Manetti"]),
        ("anet", []),
        ("?", []),
    ],
)
def test_whole_words_name_a_value_before_their_beginnings_do(typed, meant):
    assert [value.text for value in ARTISTS.named(typed)] == meant


def test_suggestions_count_all_spellings_and_put_beginnings_first():
    assert ARTISTS.suggest("")[0] == Value("Édouard Manet", 5)
    assert [value.text for value in ARTISTS.suggest("r")][:2] == ["Rutilio Manetti", "Édouard Manet"]


def test_a_slip_in_the_spelling_is_recognised():
    assert ARTISTS.resembling("Steenwyck") == [Value("Hendrick van Steenwijck", 2)]
    assert ARTISTS.resembling("Giotto") == []
