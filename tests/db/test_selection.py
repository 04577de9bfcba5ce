import pytest
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import literal, select

from artpose.analysis.parameters import Parameters
from artpose.errors import ArtposeError
from artpose.spelling import fold
from db import browse
from db.analyses.corpus import load_corpus
from db.selection import Selection
from db.spelling import folded
from db.vocabulary import Vocabulary
from tests.stick_figures import STANDING, add_works, ask, like


@pytest.fixture(scope="module")
def selected(new_database):
    engine = new_database()
    one = like(STANDING, 1)
    add_works(engine, one, artist="Turner", year=1820, labels={"gender": "male", "gesture": "praying"})
    add_works(engine, one, artist="Turner", attribution="after", year=1905, metadata={"Gender": "female"})
    add_works(engine, one, artist="Prud'hon", metadata={"Room": "12", "it's %s": "x"}, labels={"gesture": "praying"})
    ask(engine, "INSERT INTO store.labels VALUES (3, 'gesture', 'reading', 'person')")

    def selected(*where):
        with engine.connect() as connection:
            return sorted(connection.scalars(Selection.parse(where).figures(connection)))

    yield selected
    engine.dispose()


@pytest.mark.parametrize(
    ("where", "ids"),
    [
        ([], [1, 2, 3]),
        (["Artist = turner"], [1]),
        (["artist=Turner", "attribution=after"], [2]),
        (["artist=Turner", "artist=Prud'hon"], [1, 3]),
        (["artist!=Turner"], [2, 3]),
        (["year>=1800", "year<1900"], [1]),
        (["year="], [3]),
        (["period=1900–1999"], [2]),
        (["room>9"], [3]),
        (["it's %s=x"], [3]),
        (["gender=female"], []),
        (["metadata.gender=female"], [2]),
        (["gender="], [2, 3]),
        (["gesture=praying"], [1]),
        (["label=reading"], [3]),
        (["title=x'; DROP TABLE store.figures; --"], []),
    ],
)
def test_conditions(selected, where, ids):
    assert selected(*where) == ids


@pytest.mark.parametrize(("where", "words"), [("artist", "COLUMN=VALUE"), ("year>old", "number"), ("x=1", "Room")])
def test_a_bad_condition_names_the_fix(selected, where, words):
    with pytest.raises(ArtposeError, match=words):
        selected(where)


@pytest.fixture(scope="module")
def museum(new_database):
    engine = new_database()
    one = like(STANDING, 1)
    cells = {"Period": "Gothic", "Width": "120", "Date": "c. 1505", "Collection": "Albertina"}
    add_works(engine, one, artist="Albrecht Dürer", year=1505, style="Baroque", metadata=cells)
    add_works(engine, one, artist="William Blake", year=1794, style="baroque", metadata={"Date": "1794"})
    add_works(engine, one, artist="Édouard Vuillard", year=1905, style="Baroque", labels={"drapery": "draped"})
    add_works(engine, one, artist="Wyspiański", metadata={"Century": "20th"})
    ask(engine, "UPDATE store.artworks SET width = 300 * artwork_id, height = 300 * artwork_id")
    ask(engine, "INSERT INTO store.labels VALUES (3, 'drapery', 'undraped', 'drapery', 0.9)")
    with engine.connect() as connection:
        yield connection
    engine.dispose()


@pytest.mark.parametrize(
    ("where", "ids"),
    [
        ("artist=albrecht durer", [1]),
        ("artist=E\u0301DOUARD VUILLARD", [3]),
        ("century>=1700", [2, 3, 4]),
        ("century<=1700", [1, 2]),
        ("century=1900-1999", [3, 4]),
        ("century=16th", [1]),
        ("century!=1500", [2, 3, 4]),
        ("decade>=1900", [3]),
        ("decade=1790s", [2]),
        ("period=gothic", [1]),
        ("period=1700-1799", [2]),
        ("period=", [4]),
        ("year=1505.0", [1]),
        ("year=>1700", [2, 3]),
        ("style==Baroque", [1, 2, 3]),
        ("height>700", [3, 4]),
        ("picture.width>400", [2, 3, 4]),
        ("metadata.width<400", [1]),
        ("metadata.date>1500", [2]),
        ("drapery=draped", [3]),
        ("drapery=undraped", []),
        ("label=", [1, 2, 4]),
        ("artist=Nobody", []),
        ("style=<img src=x onerror=alert(1)>", []),
    ],
)
def test_conditions_as_people_type_them(museum, where, ids):
    assert sorted(museum.scalars(Selection.parse([where]).figures(museum))) == ids


@pytest.mark.parametrize(
    ("where", "advice"),
    [
        ("artist=William Blake year>1700", "'artist=William Blake', 'year>1700'"),
        ("year>=1500 AND year<1600", "'year>=1500', 'year<1600'"),
        ("style=Baroque,century=1500", "'style=Baroque', 'century=1500'"),
        ("width>400", "'picture.width>400'.*'metadata.width>400'"),
        ("date>=1500", "'year>=1500'"),
        ("year=1500-1600", "'year>=1500' and 'year<=1600'"),
        ("century>=1550", "'century>=1500–1599'"),
        ("period=1500-1550", "'year>=1500'"),
        ("artist>5", "holds text"),
        ("artist=durer", "'artist=Albrecht Dürer'"),
        ("artist!=Blake or Vuillard", "'artist!=William Blake', 'artist!=Édouard Vuillard'"),
        ('style="Baroque"', "'style=Baroque'"),
        ("collection=Albertina", "'metadata.collection=Albertina'"),
        ("drapery=nude", "'drapery=undraped'"),
    ],
)
def test_a_condition_that_would_mislead_is_refused_with_what_to_type(museum, where, advice):
    with pytest.raises(ArtposeError, match=advice):
        Selection.parse([where]).figures(museum)


def test_lists_ignore_accents(museum):
    assert browse.artwork_page(museum, browse.mentioning(["durer"]), "artist", 1).ids == [1]
    assert browse.artwork_page(museum, [], "artist", 1).ids == [1, 3, 2, 4]
    assert [value.text for value in Vocabulary(museum).values(museum, "style").suggest("")] == ["Baroque"]


def test_groups_ignore_case_and_take_their_period_work_by_work(museum):
    style, period, artist = load_corpus(museum, Parameters(by=["style", "period", "artist"])).by
    assert style.names == ["Baroque", None]
    assert [period.names[code] for code in period.codes] == ["Gothic", "1700–1799", "1900–1999", None]
    assert artist.codes.tolist() == [0, 2, 1, 3]


@given(st.text("aZ 1-–’üÉßẞØłÆœİıΣςΆЙЖЁがガﬁ\u0301\u00a0"))
def test_postgres_folds_as_python_does_even_in_the_plainest_locale(museum, text):
    assert museum.scalar(select(folded(literal(text).collate("C")))) == fold(text)
