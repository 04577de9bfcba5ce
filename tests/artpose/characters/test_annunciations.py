"""The default method on real paintings."""

import shutil
from dataclasses import replace

import numpy as np
import pytest

from artpose.characters.classifier import NONE, drapery
from artpose.characters.evaluation import cross_validate
from artpose.characters.faces import face_boxes
from artpose.characters.gathering import Needs, gather
from artpose.characters.labels import Labelled, read_labels
from artpose.characters.recipe import Recipe, methods
from artpose.characters.teacher import Teacher
from artpose.characters.training import train
from artpose.errors import ArtposeError
from artpose.overlap import overlaps
from artpose.pipeline import Pipeline


@pytest.fixture(scope="module")
def examples(shared):
    return read_labels(shared / "annunciations" / "labels.csv").examples


@pytest.fixture(scope="module")
def material(examples):
    return gather(Labelled(examples), Needs())


@pytest.fixture(scope="module")
def classifier(material):
    return train(Teacher(material, Recipe()), *methods())


@pytest.fixture(scope="module")
def pipeline():
    return Pipeline()


def test_mary_is_told_from_gabriel(classifier):
    result = classifier.record["evaluation"]
    assert result["balanced_accuracy"] >= 0.93
    assert result["named"] >= 0.8
    assert np.sum(result["confusion_matrix"]) == 71 == result["found"]["figures"] + len(result["missed"])
    assert 0.75 < result["end_to_end"]["accuracy"] <= result["found"]["accuracy"]


def test_shuffled_labels_give_chance(material):
    teachers = (Teacher(material.shuffled(seed), Recipe(exhaustive=True)) for seed in range(5))
    accuracies = [cross_validate(teacher, methods(), 5)["balanced_accuracy"] for teacher in teachers]
    assert np.mean(accuracies) == pytest.approx(0.5, abs=0.08)


def test_sitters_and_soldiers_are_none_of_these(classifier, pipeline, shared):
    files = sorted((shared / "paintings" / "images").glob("*/*"))[::10]
    embeddings = [each.figures.embeddings for each in pipeline.analyse_files(files) if len(each.figures)]
    choices, probabilities = classifier.name(np.concatenate(embeddings))
    assert len(choices) > 25
    assert (choices != NONE).mean() <= 0.15
    assert ((probabilities > 0) == (choices != NONE)).all()


def test_the_ready_made_classifier_tells_robes_from_nudes(material, pipeline, shared):
    assert (drapery().name(material.embeddings)[0] == drapery().labels.index("draped")).mean() > 0.95
    nudes = pipeline.analyse_files(sorted((shared / "paintings" / "images").glob("*/*nude*")))
    choices, _ = drapery().name(np.concatenate([each.figures.embeddings[:1] for each in nudes if len(each.figures)]))
    assert (choices == drapery().labels.index("undraped")).sum() >= 2


def test_faces_are_found_from_head_and_keypoints(examples, pipeline):
    some = examples[::6]
    figures = pipeline.read([pipeline.decode(each.place) for each in some], [np.array([each.box]) for each in some])
    faces = np.concatenate([face_boxes(each) for each in figures])
    assert np.median(overlaps(faces, np.array([each.face for each in some])).diagonal()) > 0.5
    nothing = replace(figures[0], masks=0 * figures[0].masks, keypoints=np.nan * figures[0].keypoints)
    assert np.isnan(face_boxes(nothing)).all()


def test_copies_share_a_fold_and_what_is_wrong_is_reported(examples, tmp_path):
    mary = next(each for each in examples if (each.file, each.label) == ("020.jpg", "Mary"))
    (tmp_path / "broken.jpg").write_bytes(mary.place.read_bytes()[:2000])
    given = [
        mary,
        replace(mary, label="Wall", box=(0, 0, 60, 60), face=None),
        replace(mary, box=(5000, 0, 5100, 100)),
        replace(mary, file="copy.jpg", place=shutil.copy(mary.place, tmp_path / "copy.jpg"), box=mary.face, face=None),
        replace(mary, file="broken.jpg", place=tmp_path / "broken.jpg"),
    ]
    material = gather(Labelled(given), Needs())
    assert material.missed == ("020.jpg: Wall at 0,0,60,60",)
    assert "outside the picture" in material.notes[0] and "broken.jpg" in material.notes[1]
    assert material.boxes.tolist() == [0, 1, 0, 3, 3]
    assert not material.artworks.any()
    # The box around only the face stood for its whole figure.
    assert material.embeddings[3] @ material.embeddings[0] > 0.9
    with pytest.raises(ArtposeError, match=r"Mary \(1\), Wall \(1\)"):
        material.require_enough("body")
