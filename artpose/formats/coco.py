"""Parse COCO's JSON, a data set or a model's bare list of results, with what other tools add to it."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from artpose.errors import ArtposeError
from artpose.formats import body_parts, layouts
from artpose.formats.annotated import Annotated, cleaned
from artpose.formats.large_json import read_large_json
from artpose.formats.layouts import Layout
from artpose.formats.pose_table import NO_BOX, FigureRow, PictureRow, PoseTable, layout_of, side
from artpose.formats.recognition import naming_other_formats
from artpose.skeleton import COCO_JOINTS, JOINT, Floats

Json = dict[str, Any]

_WHOLEBODY_PARTS = {
    "foot": layouts.FEET,
    "face": layouts.numbered("face", 68),
    "lefthand": layouts.numbered("left_hand", 21),
    "righthand": layouts.numbered("right_hand", 21),
}
_HUMAN_ART_POINTS = "keypoints_21"
_POINT_FIELDS = {"keypoints", "keypoint_scores", _HUMAN_ART_POINTS, *(f"{part}_kpts" for part in _WHOLEBODY_PARTS)}
_ALPHAPOSE_FIELDS = {"box", "idx"}
_UNUSED_FIELDS = {"segmentation", "num_keypoints", "num_keypoints_21"}
# The heads' answers in artpose's own export, which must not come back as people's labels.
_TRAITS = "traits"
_OWN_FIELDS = {
    "id", "image_id", "category_id", "bbox", "score", "iscrowd", "ignore",
    *_POINT_FIELDS, *_ALPHAPOSE_FIELDS,
    *(f"{part}_{ending}" for part in (*_WHOLEBODY_PARTS, "wholebody") for ending in ("valid", "box", "score")),
}  # fmt: skip
_OWN_PICTURE_FIELDS = {"id", "file_name", "width", "height"}

# AlphaPose adds the box's score, the joints' mean score and 1.25 times their highest.
_ALPHAPOSE_FULL_SCORE = 3.25
_LOWEST_PERCENTAGE = 10
_HEAD = [JOINT[name] for name in COCO_JOINTS[:5]]
_LARGEST_HEAD_SHARE = 0.35
_JOINTS_OF_A_WHOLE_FIGURE = 17


def read(path: Path) -> list[Annotated]:
    """Return every picture of a COCO file, those with nobody in them too, with every annotation as a figure.

    Joints are named by the category's `keypoints`, or else by their number.
    A labelled joint, visible or not, has the score 1, unless `keypoint_scores` gives another or its third
    number is a fraction. A figure with no `score` has 1, and one with no `bbox` the box around its joints.
    """
    return read_table(path).by_picture()


def read_table(path: Path, joints: Layout | None = None) -> PoseTable:
    """Read a COCO file. `joints` takes the place of the names that it gives them."""
    with naming_other_formats(path, "coco"):
        try:
            return _parse_document(read_large_json(path, _compact), joints)
        except KeyError as error:
            raise ArtposeError(f"{path} is not a whole COCO file: {error} is missing. Export it again.") from error
        except (ValueError, TypeError, AttributeError, OverflowError) as error:
            raise ArtposeError(f"{path} cannot be read as COCO: {error}.") from error


def _compact(item: Any) -> Any:
    """Shrink an image or an annotation. As Python's floats, a large file's numbers take gigabytes."""
    if not isinstance(item, dict):
        return item
    is_annotation = "image_id" in item
    compact: Json = {}
    for key, value in item.items():
        if key in _UNUSED_FIELDS or (is_annotation and key == _TRAITS):
            continue
        if is_annotation and key in _POINT_FIELDS:
            if value:
                array = np.array(value, np.float32)
                compact[sys.intern(key)] = array if array.ndim == 1 else array.flatten()
        elif key == body_parts.FIELD and isinstance(value, dict) and "mask" in value:
            compact[body_parts.FIELD] = body_parts.from_field(value)
        else:
            compact[sys.intern(key)] = value
    return compact


def _parse_document(document: Any, joints: Layout | None) -> PoseTable:
    if isinstance(document, list):
        names = {result["image_id"]: result.get("file_name") or result["image_id"] for result in document}
        document = {"annotations": document, "images": [{"id": key, "file_name": names[key]} for key in names]}
    annotations = document["annotations"]
    indices = {str(image["id"]): index for index, image in enumerate(document["images"])}
    if len(indices) < len(document["images"]):
        raise ValueError("two of its images have the same id")
    pictures = [_picture(image) for image in document.pop("images")]
    is_alphapose = bool(annotations) and not _ALPHAPOSE_FIELDS.isdisjoint(annotations[0])
    parser = _AnnotationParser(document.get("categories") or [], annotations, joints)
    # Each annotation makes way for its row, so that memory never holds both lists.
    for row, annotation in enumerate(annotations):
        picture = indices.get(str(annotation["image_id"]))
        try:
            if picture is None:
                raise ValueError("that image is not listed")
            annotations[row] = parser.parse(annotation, picture)
        except ValueError as error:
            where = f"annotation {annotation.get('id', row + 1)} of image {annotation['image_id']}"
            raise ValueError(f"in {where}, {error}") from error
    table = PoseTable.from_rows(pictures, annotations)
    table.notes.extend(parser.notes)
    if parser.has_numbered_joints:
        _require_heads(table)
        table.notes.append("The joints are only numbered, and are taken in the usual order; --joints gives another.")
    return _with_unit_scores(table, is_alphapose)


def _picture(image: Json) -> PictureRow:
    return PictureRow(
        file=str(image["file_name"]).replace("\\", "/").replace("\0", ""),
        width=side(image.get("width")),
        height=side(image.get("height")),
        fields=cleaned({key: value for key, value in image.items() if key not in _OWN_PICTURE_FIELDS}),
    )


class _AnnotationParser:
    """Turns annotations into rows, given what the file says of their categories."""

    def __init__(self, categories: list[Json], annotations: list[Json], joints: Layout | None) -> None:
        self.notes: list[str] = []
        self.has_numbered_joints = False
        self._chosen = joints
        self._names = {str(each["id"]): cleaned(each.get("name")) or "person" for each in categories}
        self._joints = {
            str(each["id"]): layouts.respelt(tuple(str(cleaned(name)) for name in each.get("keypoints") or ()))
            for each in categories
        }
        self._layouts: dict[tuple[str, int], Layout] = {}
        if not categories:
            self._name_bare_categories(annotations)

    def parse(self, annotation: Json, picture: int) -> FigureRow:
        category = str(annotation.get("category_id"))
        fields = {
            "category": self._names.get(category, "person"),
            **cleaned({key: value for key, value in annotation.items() if key not in _OWN_FIELDS}),
            "iscrowd": annotation.get("iscrowd") in (1, "1"),
        }
        score = annotation.get("score")
        score = 1 if score is None else float(score)
        points = annotation.get(_HUMAN_ART_POINTS, annotation.get("keypoints"))
        if points is None:
            return FigureRow(picture, fields, _box(annotation), score)

        key = category, len(points)
        if key not in self._layouts:
            self._layouts[key] = self._layout(self._joints.get(category), points, _HUMAN_ART_POINTS in annotation)
        layout, points = _with_wholebody_parts(annotation, self._layouts[key], points)
        joint_scores = annotation.get("keypoint_scores")
        if joint_scores is not None and len(joint_scores) != len(layout):
            raise ValueError(f"there are {len(joint_scores)} keypoint_scores for {len(layout)} joints")
        return FigureRow(picture, fields, _box(annotation), score, layout, points, joint_scores)

    def _name_bare_categories(self, annotations: list[Json]) -> None:
        """Call the first class "person", as COCO and the models trained on it do, and others by their number."""
        ids = {str(each["category_id"]) for each in annotations if "category_id" in each and "keypoints" not in each}
        person = "0" if "0" in ids else "1"
        self._names = {key: key for key in ids - {person}}
        if self._names:
            self.notes.append(f"The categories have no names; {person} is taken for a person.")

    def _layout(self, named: Layout | None, points: Floats, is_human_art: bool) -> Layout:
        if self._chosen:
            return layout_of(points, self._chosen)
        if is_human_art and 3 * len(named or ()) != len(points):
            return layout_of(points, layouts.LAYOUTS["human-art"])
        if not named:
            return layout_of(points, None)
        if not layouts.is_of_a_body(named):
            usual = layouts.by_numbers(named)
            if not usual:
                examples = ", ".join(named[:4])
                raise ValueError(f"the joints ({examples}, ...) have no names like left_wrist. {layouts.HOW_TO_NAME}")
            self.has_numbered_joints = True
            return layout_of(points, usual)
        # Sets that extend COCO name all their joints, and keep only COCO's in `keypoints`; others do the reverse.
        usual = layouts.by_count(len(points) // 3)
        shared = min(len(named), len(usual or ()))
        extends = usual and len(usual) != len(named) and usual[:shared] == named[:shared]
        return layout_of(points, usual if extends else named)


def _box(annotation: Json) -> tuple[float, ...]:
    box = annotation.get("bbox") or annotation.get("box") or NO_BOX
    if len(box) != 4:
        raise ValueError("the bbox is not x, y, width, height")
    x, y, width, height = map(float, box)
    return x, y, x + width, y + height


def _with_wholebody_parts(annotation: Json, layout: Layout, points: Floats) -> tuple[Layout, Floats]:
    """Append the feet, face and hands that COCO-WholeBody keeps in fields of their own."""
    for part, names in _WHOLEBODY_PARTS.items():
        part_points = annotation.get(f"{part}_kpts")
        if part_points is not None and annotation.get(f"{part}_valid", True):
            layout += layout_of(part_points, names)
            points = np.concatenate([points, part_points])
    return layout, points


def _require_heads(table: PoseTable) -> None:
    """Refuse a guessed order of joints by which most whole figures' noses, eyes and ears lie far apart."""
    places = table.keypoints[..., :2]
    whole = places[np.isfinite(places[..., 0]).sum(1) >= _JOINTS_OF_A_WHOLE_FIGURE]

    def extent(points: Floats) -> Floats:
        return np.asarray((np.fmax.reduce(points, axis=1) - np.fmin.reduce(points, axis=1)).max(1))

    is_scattered = extent(whole[:, _HEAD]) > _LARGEST_HEAD_SHARE * extent(whole)
    if 2 * is_scattered.sum() > len(whole):
        raise ValueError(f"its joints are only numbered, and do not lie in the usual order. {layouts.HOW_TO_NAME}")


def _with_unit_scores(table: PoseTable, is_alphapose: bool) -> PoseTable:
    """Bring scores that go beyond 1 into range, keeping their order."""
    highest = float(table.scores[np.isfinite(table.scores)].max(initial=0))
    if highest <= 1:
        return table
    usual_full_score = 100 if highest > _LOWEST_PERCENTAGE else 1
    full_score = max(highest, _ALPHAPOSE_FULL_SCORE if is_alphapose else usual_full_score)
    table.notes.append(f"Scores reach {highest:.3g}, and are divided by {full_score:.3g}.")
    return replace(table, scores=table.scores / full_score)
