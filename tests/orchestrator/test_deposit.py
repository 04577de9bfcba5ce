"""A deposit is whole, public and valid, and its numbers follow from it alone."""

import json
import shutil
from dataclasses import fields

import frictionless
import numpy as np
import pandas as pd
import pytest

from artpose.analysis.groups import Grouping
from artpose.analysis.parameters import Parameters
from artpose.deposit import compare, recompute
from artpose.errors import ArtposeError
from db.analyses.corpus import load_corpus
from db.engine import plain_url
from orchestrator.commands.export import Format, export
from orchestrator.deposit import write_deposit
from orchestrator.notebook import sql
from tests.stick_figures import ARMS_UP, BUILD, LYING, STANDING, add_works, analysed, ask, half_length, like
from worker.tasks.analysis import cut_analysis

FORMULA = '=1+1 "北斎",\nNA'
PRIVATE = {"scan": "/home/SECRET/a.tif", "notes": "SECRET"}


@pytest.fixture(scope="module")
def archive(new_database):
    engine = new_database()
    credits = {"Credit Line": "+Gift", "URL": "https://me:SECRET@museum.example/1?hash=SECRET", **PRIVATE}
    labels = {"gender": "male", "drapery": "undraped"}
    add_works(engine, like(ARMS_UP, 9), build=BUILD, artist=FORMULA, year=1510, labels=labels, metadata=credits)
    other_scan = {"scan": "/home/SECRET/b/a.tif"}
    add_works(engine, like(STANDING, 11), build=BUILD, artist="NA", year=1930, title=FORMULA, metadata=other_scan)
    add_works(engine, half_length(like(STANDING, 3)))
    add_works(engine, like(LYING, 5), build=BUILD, collection="photos", natural=True)
    ask(
        engine,
        """INSERT INTO store.sources (address, kind) VALUES ('/home/SECRET', 'folder');
        INSERT INTO store.images (source_id, member, stamp, status, sha256, width, height)
        SELECT 1, 'a', '', 'done', sha256(int8send(artwork_id)), 600, 700 FROM store.artworks ORDER BY artwork_id;
        UPDATE store.artworks SET image_id = artwork_id;
        UPDATE store.artworks SET file = 'https://host.example/a.jpg?s=SECRET' WHERE artwork_id = 1;
        UPDATE store.images SET status = 'failed', error = 'SECRET is cut short' WHERE image_id = 28;
        UPDATE store.figures SET hidden = 16 WHERE figure_id = 2;
        UPDATE store.models SET name = '/home/SECRET/weights', version = '5-abc'""",
    )
    assert analysed(engine) == 1
    yield engine
    engine.dispose()


@pytest.fixture
def no_charts(monkeypatch):
    monkeypatch.setattr("orchestrator.deposit.charts_without_pictures", lambda *_: [])


def deposited(engine, analysis_id, folder):
    with engine.connect() as connection:
        return write_deposit(connection, analysis_id, folder)


@pytest.fixture(scope="module")
def deposit(archive, tmp_path_factory):
    folder = tmp_path_factory.mktemp("deposit")
    deposited(archive, 1, folder)
    return folder


def contents(folder, pattern="*"):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob(pattern) if path.is_file()}


def assert_public(folder):
    for name, content in contents(folder).items():
        assert b"SECRET" not in content, name
        assert str(folder.parent).encode() not in content, name
        assert not (name.endswith(".svg") and b"<image" in content), name


def assert_recomputed(folder):
    compared = compare(folder).set_index("table")
    assert set(compared.index) >= {"ellipses", "clusters", "cluster_members", "cluster_groups", "analysis_counts"}
    assert set(compared.index) >= {"proportions", "contours", "proportion_differences"}
    assert compared["values"].all()
    assert not compared["different"].any(), compared


def test_it_is_a_valid_package_that_describes_every_file_and_field(deposit):
    report = frictionless.validate(deposit / "datapackage.json")
    assert report.valid, report.flatten(["message"])
    resources = json.loads((deposit / "datapackage.json").read_bytes())["resources"]
    assert {"datapackage.json", *(each["path"] for each in resources)} == set(contents(deposit, "[!.]*"))
    assert {"charts/ellipses.svg", "charts/dendrogram-whole.png"} <= set(contents(deposit))
    for table in (each for each in resources if each["format"] == "csv"):
        assert table["schema"]["primaryKey"]
        for field in table["schema"]["fields"]:
            assert field["description"]
            assert field["type"] != "number" or field["unit"]


def test_it_credits_the_pictures_and_gives_nothing_private_away(deposit):
    assert_public(deposit)
    artworks = pd.read_csv(deposit / "data" / "artworks.csv")
    first = artworks.iloc[0]
    assert (first.artist, first.credit, first.link) == (f"'{FORMULA}", "'+Gift", "https://museum.example/1?…")
    assert (first.width, artworks.sha256.str.len().min()) == (600, 64)


def test_the_whole_corpus_comes_back_to_the_bit(archive, deposit):
    with archive.connect() as connection:
        used = load_corpus(connection, Parameters())
    read = recompute(deposit).corpus
    for field in fields(used):
        old, new = getattr(used, field.name), getattr(read, field.name)
        if field.name == "by":
            old, new = ([grouping.codes.astype(int) for grouping in by] for by in (old, new))
        elif isinstance(old, Grouping):
            old, new = old.codes.astype(int), new.codes.astype(int)
        np.testing.assert_array_equal(old, new, field.name, strict=True)
    assert_recomputed(deposit)


@pytest.mark.parametrize(
    ("parameters", "said", "unsaid"),
    [
        ({"method": "paper", "clusters": 3}, ["complete linkage", "into 3 clusters", "head of 60"], ["Ward", "Tukey"]),
        (
            {"by": ["artist+gender", "model"], "where": ["year>=1500"], "mirror": True, "mix_drapery": True},
            ["20 human figures", "`year>=1500`", "`artist+gender`", "mirror image", "together", "Ward, Joe H."],
            ["complete linkage"],
        ),
    ],
)
def test_other_analyses_are_recomputed_and_described_as_made(archive, tmp_path, no_charts, parameters, said, unsaid):
    deposited(archive, analysed(archive, **parameters), tmp_path)
    assert_recomputed(tmp_path)
    assert_public(tmp_path)
    methods = (tmp_path / "methods.md").read_text()
    assert [words for words in (*said, *unsaid) if words in methods] == said


def test_groups_named_by_paths_stay_apart_in_a_recut_and_are_not_drawn(archive, tmp_path):
    basis = analysed(archive, by=["scan"], where=[f"scan={PRIVATE['scan']}", "scan=/home/SECRET/b/a.tif"])
    notes = deposited(archive, analysed(archive, cut_analysis, analysis_id=basis, clusters=4), tmp_path).notes
    assert_public(tmp_path)
    assert_recomputed(tmp_path)
    assert set(pd.read_csv(tmp_path / "data" / "figures.csv").by_scan.dropna()) == {"…/a.tif", "…/a.tif (2)"}
    assert "with a local path" in notes[-1]
    assert not contents(tmp_path, "*by-scan*")


def test_groups_of_a_small_column_are_compared_with_each_other(archive, tmp_path, no_charts):
    deposited(archive, analysed(archive, mix_drapery=True), tmp_path)
    differences = pd.read_csv(tmp_path / "data" / "proportion_differences.csv")
    among_artists = differences.query("grouped_by == other_grouped_by == 'artist' and measure == 'stoutness'")
    assert len(among_artists) == 2
    assert among_artists.ratio.prod() == pytest.approx(1)


@pytest.mark.parametrize(("table", "field"), [("proportion_differences", "ratio"), ("contours", "length")])
def test_a_changed_result_is_noticed(deposit, tmp_path, table, field):
    path = shutil.copytree(deposit, tmp_path / "copy") / "data" / f"{table}.csv"
    pd.read_csv(path, dtype=str, keep_default_na=False).assign(**{field: "7"}).to_csv(path, index=False)
    assert compare(tmp_path / "copy").query("different > 0")["table"].tolist() == [table]


def test_a_changed_figure_or_a_missing_file_is_noticed(deposit, tmp_path):
    copy = shutil.copytree(deposit, tmp_path / "copy")
    path = copy / "data" / "figures.csv"
    figures = pd.read_csv(path, dtype=str, keep_default_na=False)
    figures.loc[0, "left_wrist_x"] = "900"
    figures.to_csv(path, index=False)
    assert compare(copy).set_index("table")["different"]["ellipses"]
    path.unlink()
    with pytest.raises(ArtposeError, match="not a whole deposit"):
        recompute(copy)


def test_it_stays_the_same_whatever_happens_to_the_archive(archive, deposit, new_database, tmp_path, no_charts):
    engine = new_database(copy_of=archive)
    changes = """UPDATE store.figures SET keypoints[1] = 7, dimensions[1] = 7; UPDATE store.labels SET label = 'female';
        UPDATE store.artworks SET artist = 'X', metadata = '{"credit": "X"}'; UPDATE store.models SET version = '6'"""
    for change in (changes, "DELETE FROM store.collections"):
        ask(engine, change)
        assert "changed since" in deposited(engine, 1, tmp_path).notes[0]
        assert contents(tmp_path / "data") == contents(deposit / "data")
        assert contents(tmp_path, "*.md") == contents(deposit, "*.md")
    engine.dispose()


def test_the_command_replaces_only_its_own_unchanged_files(archive, tmp_path, monkeypatch, no_charts):
    monkeypatch.setenv("ARTPOSE_DATABASE_URL", plain_url(archive))
    export(Format.DEPOSIT, tmp_path, analysis=1)
    with pytest.raises(ArtposeError, match="there already"):
        export(Format.DEPOSIT, tmp_path)
    with pytest.raises(ArtposeError, match="one whole analysis"):
        export(Format.DEPOSIT, tmp_path, where=["artist=NA"], overwrite=True)
    export(Format.DEPOSIT, tmp_path, analysis=1, overwrite=True)
    (tmp_path / "methods.md").write_text("Adapted")
    with pytest.raises(ArtposeError, match=r"methods\.md"):
        export(Format.DEPOSIT, tmp_path, overwrite=True)
    assert (tmp_path / "methods.md").read_text() == "Adapted"


def test_a_query_is_a_typed_data_frame_and_cannot_write(archive, monkeypatch):
    monkeypatch.setenv("ARTPOSE_DATABASE_URL", plain_url(archive))
    frame = sql("SELECT artist, count(*), avg(year), true AS t FROM artworks WHERE artist LIKE 'N%' GROUP BY 1")
    assert frame.to_dict("records") == [{"artist": "NA", "count": 11, "avg": 1930.0, "t": True}]
    assert [dtype.kind for dtype in frame.dtypes[1:]] == ["i", "f", "b"]
    assert list(sql("SELECT figure_id FROM figures WHERE false")) == ["figure_id"]
    with pytest.raises(ArtposeError, match="could change"):
        sql("DELETE FROM store.figures")
