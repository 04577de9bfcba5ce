import json

import numpy as np
import pytest

from artpose.errors import ArtposeError
from artpose.formats import coco, large_json, openpose
from artpose.formats.labels import from_fields, read_labels
from artpose.skeleton import JOINT

IMAGE = {"id": 1, "file_name": "a.jpg"}


@pytest.fixture
def saved(tmp_path):
    def save(document, name="poses.json", encoding="utf-8"):
        (tmp_path / name).write_text(document if isinstance(document, str) else json.dumps(document), encoding)
        return tmp_path / name

    return save


def numbered(count):
    return [number for joint in range(count) for number in (10 * joint + 1, 5, 0.5)]


@pytest.mark.parametrize(("count", "right_hip", "mid_hip"), [(25, 91, 81), (18, 81, 96)])
def test_both_of_openposes_layouts(saved, count, right_hip, mid_hip):
    person = {
        "person_id": [-1],
        "pose_keypoints_2d": [0, 0, 0, *numbered(count)[3:]],
        "hand_left_keypoints_2d": [1, 2, 1],
    }
    (picture,) = openpose.read(saved({"people": [person]}, "7_keypoints.json", "utf-8-sig"))
    assert (picture.file, picture.fields, picture.other_joints) == ("7", [{}], [{"left_hand_0": [1, 2, 1]}])
    assert picture.figures.keypoints[0, [JOINT["right_hip"], JOINT["mid_hip"]], 0].tolist() == [right_hip, mid_hip]
    assert np.isnan(picture.figures.keypoints[0, JOINT["nose"]]).all()


def test_coco_joints_go_by_their_names_and_unknown_ones_are_kept(saved):
    category = {"id": 1, "name": "person", "keypoints": ["LWrist", "wrist_right", "Nose", "halo"]}
    annotation = {"image_id": 1, "category_id": 1, "keypoints": [1, 2, 2, 3, 4, 1, 9, 9, 0, 5, 6, 2]}
    document = {
        "images": [IMAGE, {"id": 2, "file_name": "b.jpg"}],
        "annotations": [annotation],
        "categories": [category],
    }
    picture, empty = coco.read(saved(document))
    assert picture.figures.keypoints[0, [JOINT["left_wrist"], JOINT["right_wrist"]]].tolist() == [[1, 2, 1], [3, 4, 1]]
    assert np.isnan(picture.figures.keypoints[0, JOINT["nose"]]).all()
    assert picture.figures.boxes.tolist() == [[1, 2, 3, 4]]
    assert (picture.other_joints, len(empty.figures)) == ([{"halo": [5, 6, 1]}], 0)


def test_a_models_bare_results_keep_their_scores(saved):
    (picture,) = coco.read(saved([{"image_id": "a.jpg", "score": 0.25, "keypoints": numbered(17)}]))
    assert (picture.file, picture.figures.scores[0], picture.figures.keypoints[0, 0, 2]) == ("a.jpg", 0.25, 0.5)


@pytest.mark.parametrize(
    ("reader", "document", "cause"),
    [
        (coco, "{", "not valid JSON"),
        (coco, {"images": []}, "'annotations' is missing"),
        (coco, {"images": [IMAGE], "annotations": [{"image_id": 2}]}, "not listed"),
        (coco, {"images": [IMAGE], "annotations": [{"image_id": 1, "keypoints": [1, 2]}]}, "2 keypoint numbers"),
        (coco, {"images": [IMAGE], "annotations": [{"image_id": 1, "bbox": [1]}]}, "bbox"),
        (openpose, {"images": []}, "import coco"),
        (openpose, {"people": [{"pose_keypoints_2d": numbered(15)}]}, "person 0.*45 keypoint numbers.*--joints"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(saved, reader, document, cause):
    with pytest.raises(ArtposeError, match=cause):
        reader.read(saved(document))


def test_extra_fields_become_labels_once():
    fields = {"category": "eating", "area": 3, "iscrowd": False, "gesture": "eating", "gestures": ["eating", "reading"]}
    fields |= {"attributes": {"Gender": "F", "occluded": False}, "face_box": [1, 2, 3, 4], "note": None}
    assert from_fields(fields) == [
        ("gesture", "eating"),
        ("gesture", "reading"),
        ("gender", "female"),
        ("occluded", "false"),
    ]


def test_a_table_of_labels_as_a_spreadsheet_saves_it(saved):
    table = read_labels(
        saved("My labels\n\nFile Name;Person;Gender;Angle\na.jpg;1.0;M;0,5\nb.jpg;x;F;\n", "labels.csv")
    )
    assert [(row.file, row.person, row.labels) for row in table.rows] == [("a.jpg", 1, [("gender", "male")])]
    assert (table.measurements, [line for line, _ in table.faults]) == (["Angle"], [5])


@pytest.mark.parametrize("window", [1, 2, 7, 90, 1000])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_large_file_is_parsed_the_same_wherever_its_windows_end(saved, monkeypatch, window, encoding):
    monkeypatch.setattr(large_json, "_WINDOW", window)
    items = [1234.5e-3, -7e22, {"é": [1, '"],']}, [], float("inf"), None]
    items += [{"id": 2**100 + 1, "x": float("nan")}, {"in": [{}, {}], "text": "}, {"}, {"half": "\ud800"}, {}, {}] * 9
    document = {"items": items, "empty": [], "version": 12345.678}
    for indent in (None, 3):
        text = json.dumps(document, indent=indent).replace("\\u00e9", "é")
        path = saved(text, encoding=encoding)
        assert large_json.read_large_json(path, repr) == document | {"items": list(map(repr, items))}
        for damaged in (text[:-1], text[:30], f"{text} 1"):
            with pytest.raises(ArtposeError, match="not valid JSON"):
                large_json.read_large_json(saved(damaged, encoding=encoding), repr)
