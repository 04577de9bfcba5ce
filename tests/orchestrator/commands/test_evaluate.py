import json

import pytest

from artpose.pictures import decode
from artpose.pipeline import Pipeline
from artpose.skeleton import COCO_JOINTS, JOINT
from tests.rig import toy


@pytest.fixture
def labelled(tmp_path):
    """Six pictures whose labels are what the toy model sees, beside a dog that it does not."""
    folder = toy.write(tmp_path / "toys", 6)
    files = sorted(folder.iterdir())
    annotations = [{"image_id": 0, "category_id": 2, "bbox": [1, 1, 9, 9]}]
    for number, figures in enumerate(Pipeline(toy.MODEL).analyse([decode(file) for file in files])):
        for (x1, y1, x2, y2), points in zip(figures.boxes.tolist(), figures.keypoints, strict=True):
            keypoints = [value for joint in COCO_JOINTS for value in (*points[JOINT[joint], :2].tolist(), 2)]
            annotations.append(
                {"image_id": number, "category_id": 1, "bbox": [x1, y1, x2 - x1, y2 - y1], "keypoints": keypoints}
            )
    labels = {
        "images": [{"id": number, "file_name": file.name} for number, file in enumerate(files)],
        "annotations": annotations,
        "categories": [{"id": 1, "name": "person"}, {"id": 2, "name": "dog"}],
    }
    (folder / "labels.json").write_text(json.dumps(labels))
    (folder / "catalogue.csv").write_text("file;Schule\n0001.png;Siena\n0002.png;Köln\n0005.png;Köln\n")
    return folder


def test_models_side_by_side_by_a_catalogue_column(artpose, labelled):
    (labelled / "0004.png").write_bytes(b"no picture")
    printed = artpose("evaluate", labelled, "--models", toy.MODEL, "--models", toy.OTHER_MODEL, "--by", "schule").stdout
    lines = {line.split("  ")[0]: line.split() for line in printed.splitlines()}
    assert lines["Boxes, AP"][2:] == ["100.0", "70.0", "-30.0"]
    assert lines["Köln"][1:] == ["4", "52", "100.0", "100.0", "100.0", "100.0"]
    assert "1 picture left out:\n  0004.png" in printed


def test_stored_figures_score_as_their_model_does(artpose, labelled):
    artpose("run", labelled, "--models", toy.OTHER_MODEL, "--no-flower")
    done = artpose("evaluate", labelled, "--collection", "toys", "--models", toy.OTHER_MODEL, "--json")
    stored, run = json.loads(done.stdout)["models"]
    assert stored["measures"] == run["measures"]
    assert stored["measures"]["joints_right"] == {"value": 1, "interval": [1, 1], "count": 6 * 13}
    assert "Choose one of: toys" in artpose("evaluate", labelled, "--collection", "others", check=False).stderr


def test_missing_pictures_are_one_sentence(artpose, labelled, tmp_path):
    done = artpose("evaluate", labelled / "labels.json", "--images", tmp_path, "--models", toy.MODEL, check=False)
    assert done.returncode and "--images" in done.stderr
