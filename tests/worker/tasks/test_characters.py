"""The scoring jobs, on a real database, with made-up embeddings."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from sqlalchemy import text

from artpose.characters.classifier import EMBEDDING_SIZE, Classifier, Gate
from artpose.characters.heads import LinearHead
from artpose.characters.second_look import gate_features
from artpose.errors import ArtposeError
from artpose.figures import Figures
from artpose.words import siglip
from db import browse
from db.characters import classifiers, examples, scoring
from db.figures import insert_figures
from db.makers import model_id
from db.selection import Selection
from db.words import second_look
from worker.tasks.characters import score_characters, score_run

MARY, GABRIEL, SOLDIER = np.eye(3, EMBEDDING_SIZE, dtype=np.float16)


def annunciation(labels=("Gabriel", "Mary")):
    zero = np.zeros(2, np.float32)
    gate = Gate(LinearHead(5 * np.c_[SOLDIER, MARY + GABRIEL].astype("f4"), zero), 0.5)
    return Classifier("default", "body", labels, LinearHead(3 * np.c_[GABRIEL, MARY].astype("f4"), zero), gate)


@pytest.fixture
def connection(engine):
    with engine.begin() as connection:
        connection.execute(text("INSERT INTO store.collections (name) VALUES ('works')"))
        connection.execute(text("INSERT INTO store.sources (address, kind) VALUES ('/nowhere', 'folder')"))
        classifiers.store(connection, "who", "character", annunciation())
        yield connection


def new_run(connection):
    connection.execute(text("UPDATE store.runs SET finished_at = now()"))
    start = "INSERT INTO store.runs (collection_id, model_id, started_at) VALUES (1, :model, clock_timestamp())"
    run_id = connection.scalar(text(f"{start} RETURNING run_id"), {"model": model_id(connection, "default", "1")})
    return {"run_id": run_id, "collection_id": 1}


def add(connection, artist, *embeddings):
    """An artwork with a figure for each embedding, or with one imported pose."""
    artwork_id = connection.scalar(
        text("""
            WITH image AS (
                INSERT INTO store.images (source_id, member, stamp, status, finished_at)
                VALUES (1, '', '', 'done', clock_timestamp()) RETURNING image_id
            )
            INSERT INTO store.artworks (collection_id, file, image_id, artist)
            SELECT 1, image_id, image_id, :artist FROM image RETURNING artwork_id
        """),
        {"artist": artist},
    )
    n = len(embeddings) or 1
    figures = Figures.from_keypoints(np.tile([0, 0, 9, 9], (n, 1)), np.ones(n), np.full((n, 25, 3), np.nan))
    if embeddings:
        figures = replace(figures, windows=figures.boxes, embeddings=np.array(embeddings))
    return insert_figures(connection, figures, [artwork_id] * n, range(n), model_id(connection, "default", "1"))


def named(connection, source="who"):
    query = text("SELECT figure_id, label FROM labels WHERE source = :source")
    return dict(connection.execute(query, {"source": source}).all())


def give(connection, figure_id, label, source="person", kind="character"):
    row = {"id": int(figure_id), "kind": kind, "label": label, "source": source}
    connection.execute(text("INSERT INTO store.labels VALUES (:id, :kind, :label, :source)"), row)


def test_scoring_names_the_characters_and_nobody_else(connection):
    mary, gabriel, _ = add(connection, "Lippi", MARY, GABRIEL, SOLDIER)
    add(connection, "Imported")
    for _ in range(2):
        counts = score_characters(connection, {"name": "who", "where": []})
        assert counts == {"figures": 4, "labels": {"Gabriel": 1, "Mary": 1}, "none": 1, "not_scored": 1, "notes": []}
        assert named(connection) == {mary: "Mary", gabriel: "Gabriel"}
    chance = 1 / (1 + np.exp(-5)) / (1 + np.exp(-3))
    assert connection.scalars(text("SELECT probability FROM labels")).all() == pytest.approx([chance] * 2, abs=1e-3)


def test_later_runs_are_scored_under_the_same_filters(connection):
    (first,) = add(connection, "Lippi", MARY)
    add(connection, "Goya", MARY)
    score_characters(connection, {"name": "who", "where": ["artist=lippi"]})
    run = new_run(connection)
    (second,) = add(connection, "Lippi", GABRIEL)
    add(connection, "Goya", GABRIEL)
    assert score_run(connection, run)["scored"]["who"]["figures"] == 1
    assert named(connection) == {first: "Mary", second: "Gabriel"}
    assert len(named(connection, "drapery")) == 4
    assert score_run(connection, new_run(connection))["scored"]["drapery"]["figures"] == 0


def test_a_classifier_that_was_scored_once_does_not_follow(connection):
    score_characters(connection, {"name": "who", "where": [], "once": True})
    run = new_run(connection)
    add(connection, "Lippi", MARY)
    assert list(score_run(connection, run)["scored"]) == ["drapery"]


def test_a_filter_that_has_gone_stale_holds_up_no_other_classifier(connection):
    classifiers.follow(connection, "who", Selection.parse(["room=4"]))
    run = new_run(connection)
    add(connection, "Lippi", MARY)
    (note,) = score_run(connection, run)["notes"]
    assert "who" in note and "room" in note
    assert len(named(connection, "drapery")) == 1


def test_replacing_and_removing_leave_peoples_labels(connection):
    (figure,) = add(connection, "Lippi", MARY)
    give(connection, figure, "Anne")
    score_characters(connection, {"name": "who", "where": []})
    odd = 'Maria\'s "100%", {x}; --'
    classifiers.store(connection, "who", "character", annunciation(("Gabriele", odd)))
    score_characters(connection, {"name": "who"})
    assert named(connection) == {figure: odd}
    assert classifiers.remove(connection, "who") == 1
    assert named(connection, "person") == {figure: "Anne"}
    with pytest.raises(ArtposeError, match="no classifier named 'who'"):
        score_characters(connection, {"name": "who", "where": []})


def test_only_peoples_labels_are_learnt_from(connection):
    corrected, imported, twice, _ = add(connection, "Lippi", MARY, GABRIEL, MARY, MARY)
    score_characters(connection, {"name": "who", "where": []})
    for row in [(corrected, "Anne", "import"), (corrected, "Mary"), (imported, "Gabriel", "import")]:
        give(connection, *row)
    give(connection, twice, "Mary")
    give(connection, twice, "Anne")
    labelled = examples.labelled(connection, examples.usual_kind(connection), Selection())
    assert [example.label for example in labelled.examples] == ["Mary", "Gabriel"]
    assert (labelled.examples[1].stored.embeddings == GABRIEL).all()
    assert labelled.notes == (f"figure {twice} has several labels: Anne, Mary",)


def test_wrong_marks_and_bystanders_are_examples_of_strangers(connection):
    mary, beside = add(connection, "Lippi", MARY, SOLDIER)
    (wrong,) = add(connection, "Goya", SOLDIER)
    connection.execute(text("UPDATE store.figures SET box = '{20,0,29,9}' WHERE figure_id = :id"), {"id": int(beside)})
    give(connection, mary, "Mary")
    give(connection, wrong, "not Mary", kind="not character")
    labelled = examples.with_bystanders(connection, examples.labelled(connection, "character", Selection()), 10)
    assert {each.figure_id: each.label for each in labelled.examples} == {mary: "Mary", wrong: None, beside: None}


def test_training_works_and_their_other_pictures_are_kept_apart(connection):
    taught, second_picture, other = (add(connection, "Lippi", MARY, SOLDIER)[0] for _ in range(3))
    connection.execute(text("UPDATE store.images SET sha256 = 'a' WHERE image_id = 1"))
    connection.execute(text("UPDATE store.artworks SET duplicate_of = 1 WHERE artwork_id = 2"))
    classifiers.store(connection, "who", "character", replace(annunciation(), record={"pictures": [b"a".hex()]}))
    score_characters(connection, {"name": "who", "where": []})
    assert scoring.tally(connection, "who", [Selection()]) == (2, 2, 1)
    assert [figure.names for figure in browse.figures_by_id(connection, [taught, second_picture, other]).values()] == [
        ["Mary (95% by who, training work)"],
        ["Mary (95% by who, training work)"],
        ["Mary (95% by who)"],
    ]


@pytest.fixture
def cascade(engine, tmp_path, monkeypatch):
    """The embedding shortlists two of three figures. A stand-in for SigLIP sees Mary in white. Returns its crops."""
    crops = []
    white, black = np.eye(2, siglip.WIDTH, dtype=np.float16)

    def embed_crops(new):
        crops.extend(new)
        return np.array([white if crop.min() > 200 else black for crop in new]).reshape(-1, siglip.WIDTH)

    monkeypatch.setattr(siglip, "embed_crops", embed_crops)
    against, in_favour = gate_features(np.zeros((2, EMBEDDING_SIZE)), np.array([[black] * 2, [white] * 2]))
    zero = np.zeros(2, np.float32)
    first = LinearHead(np.c_[5 * SOLDIER + MARY, 0 * MARY].astype("f4"), zero)
    gate = Gate(first, 0.5, LinearHead(5 * np.c_[against, in_favour], zero), shortlist=0.1)
    with engine.begin() as connection:
        connection.execute(text("INSERT INTO store.collections (name) VALUES ('works')"))
        source = text("INSERT INTO store.sources (address, kind) VALUES (:folder, 'folder')")
        connection.execute(source, {"folder": str(tmp_path)})
        for number, (colour, embedding) in enumerate([("white", MARY), ("black", MARY), ("white", SOLDIER)], 1):
            Image.new("RGB", (64, 64), colour).save(tmp_path / f"{number}.png")
            add(connection, "Lippi", embedding)
        connection.execute(text("UPDATE store.images SET member = image_id || '.png'"))
        classifiers.store(connection, "who", "character", replace(annunciation(), gate=gate))
    return crops


def score(engine):
    with engine.begin() as connection:
        return score_characters(connection, {"name": "who", "where": []})["notes"], named(connection)


def test_siglip_sees_only_the_shortlist_and_once_even_if_the_job_is_cut_off(engine, cascade):
    with engine.connect() as never_committed:
        score_characters(never_committed, {"name": "who", "where": []})
    assert score(engine) == ([], {1: "Mary"})
    assert len(cascade) == 4


def test_progress_is_counted_in_figures_of_the_shortlist(engine, cascade, monkeypatch):
    reports = []
    monkeypatch.setattr(second_look, "_FIGURES_AT_ONCE", 1)
    monkeypatch.setattr("worker.tasks.characters.report_progress", lambda *counts: reports.append(counts))
    score(engine)
    assert list(dict.fromkeys(reports)) == [(0, 2), (1, 2)]


def test_without_a_picture_the_rest_is_scored_and_the_cause_is_named(engine, cascade, tmp_path):
    (tmp_path / "2.png").unlink()
    (note,), names = score(engine)
    assert "judged 1 " in note and "cannot be read" in note
    assert names == {1: "Mary"}


def test_without_the_model_scoring_and_training_go_on_and_say_so(engine, cascade, monkeypatch):
    def unavailable(_):
        raise siglip.ModelUnavailableError("Set ARTPOSE_SIGLIP.")

    monkeypatch.setattr(siglip, "embed_crops", unavailable)
    (note,), names = score(engine)
    assert "judged 2 " in note and "ARTPOSE_SIGLIP" in note and not names
    with engine.begin() as connection:
        give(connection, 1, "Mary")
        labelled = examples.labelled(connection, "character", Selection())
        labelled = second_look.with_vectors(connection, labelled, lambda _: None)
    assert labelled.examples[0].vectors is None and "ARTPOSE_SIGLIP" in labelled.notes[0]


def test_gender_is_never_learnt(connection):
    give(connection, add(connection, "Lippi", MARY)[0], "female", kind="gender")
    with pytest.raises(ArtposeError, match=r"no people's labels of the kind character\. Import some"):
        examples.usual_kind(connection)


def test_the_job_imports_neither_torch_nor_scikit_learn():
    code = "import sys, worker.tasks.characters; print({'torch', 'sklearn', 'scipy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
