import csv
import io
import json
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
from sqlalchemy import text

from artpose import gallery
from artpose.figures import Figures
from artpose.search import Likeness
from artpose.skeleton import ALL_JOINTS, JOINT, JOINTS, twin
from db import search
from db.figures import insert_figures
from db.makers import model_id

DOCS = Path(__file__).parents[3] / "docs"


@pytest.fixture(scope="module")
def works():
    return gallery.works(14)


@pytest.fixture(scope="module")
def corpus(new_artpose, works):
    """The gallery, and after it a reversed print of its first pair."""
    artpose = new_artpose()
    pair = next(work.figures for work in works if len(work.figures) == 2)
    reverse = pair.keypoints[:, [JOINT[twin(name)] for name in ALL_JOINTS]] * [-1, 1, 1] + [2000, 0, 0]
    pictures = [*(work.figures for work in works), replace(pair, keypoints=reverse.astype(np.float32))]
    with artpose.engine.begin() as connection:
        connection.execute(text("INSERT INTO store.collections (name) VALUES ('gallery')"))
        connection.execute(
            text("INSERT INTO store.artworks (collection_id, file, title, year) VALUES (1, :file, '=1+1', :year)"),
            [{"file": f"{number}.jpg", "year": 1500 + number} for number in range(1, len(pictures) + 1)],
        )
        artworks = np.repeat(np.arange(len(pictures)) + 1, list(map(len, pictures)))
        insert_figures(connection, Figures.concatenate(pictures), artworks, 0 * artworks, model_id(connection, "coco"))
    return artpose


def rows(done):
    return list(csv.DictReader(io.StringIO(done.stdout)))


def test_the_nearest_to_a_figure_under_a_filter(corpus):
    done = corpus("similar", 1, "--limit", 4, "--where", "year>1505", "--csv")
    assert done.stdout.startswith("figure_id,distance,")
    found = rows(done)
    assert len(found) == 4
    assert all(int(row["year"]) > 1505 and row["title"] == "'=1+1" for row in found)
    assert sorted(found, key=lambda row: float(row["distance"])) == found


def test_a_skeleton_and_a_file_of_one(corpus, works, tmp_path):
    pose = works[0].figures.poses[0]
    written = json.dumps({name: place for name, place in zip(JOINTS, pose.tolist(), strict=True) if place[0] > 0})
    people = [{"pose_keypoints_2d": np.nan_to_num(work.figures.keypoints[0]).ravel().tolist()} for work in works[1::-1]]
    (tmp_path / "pose.json").write_text(json.dumps({"people": people}))
    for query in ([written], [tmp_path / "pose.json", "--figure", 1]):
        (row,) = rows(corpus("similar", *query, "--limit", 1, "--csv"))
        assert (row["figure_id"], row["distance"]) == ("1", "0.000000")


def test_a_figure_in_a_picture_from_outside(corpus, works, tmp_path):
    cv2.imwrite(str(tmp_path / "print.png"), works[0].rgb[:, ::-1, ::-1])
    assert rows(corpus("similar", tmp_path / "print.png", "--mirror", "--csv"))[0]["file"] == "1.jpg"


@pytest.mark.parametrize(
    ("query", "cause"), [(999, "no figure 999"), (10**30, "no figure 1000"), ("absent.jpg", "neither"), ("{", "JSON")]
)
def test_a_bad_query_is_one_sentence(corpus, query, cause):
    done = corpus("similar", query, check=False)
    assert done.returncode == 1
    assert cause in done.stderr


def test_a_reversed_print_is_a_borrowed_group(corpus):
    (own,) = [row for row in rows(corpus("borrowed", 15, "--mirror", "--csv")) if float(row["distance"]) < 0.01]
    assert (own["figures"], own["mirrored"]) == ("2", "true")
    first = rows(corpus("borrowed", "--mirror", "--csv"))[0]
    assert (first["artwork_id"], first["other_artwork_id"]) == (own["other_artwork_id"], "15")


def test_another_picture_of_the_same_work_is_no_borrowing(corpus):
    with corpus.engine.connect() as connection:
        group = search.borrowed(connection, 15, mirror=True)[0]
        (figure, original), _ = group.figures
        assert search.similar(connection, figure, Likeness(mirror=True), other_works=True)[0].figure_id == original
        mark_duplicate = f"UPDATE store.artworks SET duplicate_of = {group.other_artwork_id} WHERE artwork_id = 15"
        connection.execute(text(mark_duplicate))
        assert search.similar(connection, figure, Likeness(mirror=True), other_works=True)[0].figure_id != original
        assert group not in search.borrowed(connection, 15, mirror=True)


@pytest.mark.parametrize("likeness", [Likeness(), Likeness(mirror=True), Likeness(upper=True)])
def test_the_sql_in_the_manual_gives_what_the_library_gives(corpus, likeness):
    query = (DOCS / "similar.sql").read_text()
    if likeness.mirror:
        query = query.replace("(way) AS (VALUES (1))", "(way) AS (VALUES (1), (-1))")
    if likeness.upper:
        query = re.sub(r"    , \('right_.*\n", "", query)
    with corpus.engine.connect() as connection:
        for figure_id in range(1, 9):
            expected = search.similar(connection, figure_id, likeness)
            found = corpus.sql(query.replace("VALUES (1)", f"VALUES ({figure_id})", 1))
            assert len(found) == len(expected) > 0
            assert {row[0]: row[1] for row in found} == pytest.approx(
                {match.figure_id: match.distance for match in expected}, abs=1e-4
            )


def test_the_python_in_the_manual_runs(corpus):
    example = re.search(r"```python\n(.*?)```", (DOCS / "search.md").read_text(), re.DOTALL)[1]
    done = subprocess.run([sys.executable, "-c", example], env=corpus.env, capture_output=True, text=True, check=True)
    assert len(done.stdout.splitlines()) == 3
