"""Write one COCO file with boxes, keypoints and masks."""

import math
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import IO, Any

import numpy as np

from artpose.export.run_lengths import encode_masks
from artpose.export.works import Artwork, ArtworkStream, Batch, FigureNotes, ascii_json
from artpose.figures import Figures
from artpose.formats import body_parts
from artpose.skeleton import ALL_JOINTS, COCO_JOINTS, JOINT, Floats, Keypoints, named_keypoints

_LIMBS = (
    ("left_eye", "left_ear"), ("left_shoulder", "left_elbow"), ("left_elbow", "left_wrist"),
    ("left_shoulder", "left_hip"), ("left_hip", "left_knee"), ("left_knee", "left_ankle"),
    ("right_eye", "right_ear"), ("right_shoulder", "right_elbow"), ("right_elbow", "right_wrist"),
    ("right_shoulder", "right_hip"), ("right_hip", "right_knee"), ("right_knee", "right_ankle"),
    ("left_shoulder", "right_shoulder"), ("left_hip", "right_hip"),
    ("nose", "left_eye"), ("nose", "right_eye"),
)  # fmt: skip

_BETWEEN_ITEMS = b",\n"
_EXTRA = [JOINT[name] for name in ALL_JOINTS if name not in COCO_JOINTS]

# COCO's third numbers for a joint that is labelled.
_HIDDEN = 1
_VISIBLE = 2


def write(stream: ArtworkStream, path: Path) -> None:
    """Write the selected artworks. Annotations wait in a temporary file, since they follow all the images."""
    joints = _joint_names(stream)
    other_joints = stream.other_joints()
    names = [*joints, *other_joints]
    category = {
        "id": 1,
        "name": "person",
        "supercategory": "person",
        "keypoints": names,
        "skeleton": [[names.index(start) + 1, names.index(end) + 1] for start, end in _LIMBS],
    }
    head = {
        "info": {"description": f"Exported by artpose {version('artpose')}"},
        "licenses": [],
        "categories": [category],
    }
    with path.open("wb") as file, tempfile.TemporaryFile() as spool:
        file.write(ascii_json(head).removesuffix(b"}") + b',\n"images":')
        images = _JsonList(file)
        annotations = _JsonList(spool)
        for own_images, own_annotations in stream.convert(partial(_encode, joints, other_joints), True):
            images.add(own_images)
            annotations.add(own_annotations)
        file.write(b'],\n"annotations":')
        spool.seek(0)
        shutil.copyfileobj(spool, file)
        file.write(b"]}\n")


class _JsonList:
    """A JSON list that is written some items at a time; its owner closes the bracket."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._separator = b"\n"
        file.write(b"[")

    def add(self, items: bytes) -> None:
        if items:
            self._file.writelines([self._separator, items])
            self._separator = _BETWEEN_ITEMS


def _encode(joints: list[str], other_joints: list[str], batch: Batch) -> tuple[bytes, bytes]:
    """Return a batch's images and its annotations, each as items of a JSON list."""
    images = map(_image, batch.artworks)
    annotations = _annotations(batch, joints, other_joints)
    return _BETWEEN_ITEMS.join(map(ascii_json, images)), _BETWEEN_ITEMS.join(map(ascii_json, annotations))


def _joint_names(stream: ArtworkStream) -> list[str]:
    """Return those of `ALL_JOINTS` to write.

    COCO's 17, which every tool expects, come first, and behind them only joints that do not follow from these.
    """
    needed = set().union(*stream.convert_keypoints(_underivable_joints))
    return [*COCO_JOINTS, *(name for name in ALL_JOINTS if name in needed)]


def _underivable_joints(keypoints: Keypoints) -> set[str]:
    derived = named_keypoints(keypoints[:, [JOINT[name] for name in COCO_JOINTS]], COCO_JOINTS)[:, _EXTRA]
    follows = np.isclose(keypoints[:, _EXTRA], derived, rtol=1e-6, atol=1e-3, equal_nan=True).all((0, 2))
    return {ALL_JOINTS[_EXTRA[index]] for index in np.flatnonzero(~follows)}


def _image(artwork: Artwork) -> dict[str, Any]:
    fields = {name: value for name, value in artwork.fields.items() if value is not None and name != "file"}
    image = {"id": fields.pop("artwork_id"), "file_name": artwork.name, "width": None, "height": None, **fields}
    if artwork.metadata:
        image["metadata"] = artwork.metadata
    return image


def _annotations(batch: Batch, joints: list[str], other_joints: list[str]) -> Iterator[dict[str, Any]]:
    figures = batch.figures
    notes = batch.notes
    points = _points(figures, notes, joints, other_joints)
    seen = np.isfinite(points[..., 0])
    joint_scores = np.ascontiguousarray(np.where(seen, np.nan_to_num(points[..., 2], nan=1), 0))
    points[..., 2] = _VISIBLE
    points[:, : len(joints), 2][figures.hidden[:, [JOINT[name] for name in joints]]] = _HIDDEN
    points = np.ascontiguousarray(np.where(seen[..., None], points, 0))
    points = points.reshape(len(notes), 3 * seen.shape[1])
    joint_counts = seen.sum(axis=1).tolist()
    scores = np.where(np.isfinite(figures.scores), figures.scores, 1)
    boxes = _coco_boxes(figures.boxes)

    owners = batch.owners
    image_ids = np.array([artwork.fields["artwork_id"] for artwork in batch.artworks])[owners].tolist()
    sizes = np.array([(artwork.fields["width"] or 0, artwork.fields["height"] or 0) for artwork in batch.artworks])
    masks = encode_masks(batch.packed_masks, figures.windows, sizes, owners)
    for index, (figure, mask, packed) in enumerate(zip(notes, masks, batch.packed_masks, strict=True)):
        box, box_area = boxes[index]
        annotation = {
            **figure.given_labels(),
            "id": figure.figure_id,
            "image_id": image_ids[index],
            "category_id": 1,
            "iscrowd": 0,
            "bbox": box,
            "area": mask.area if mask else box_area,
            "score": scores[index],
            "num_keypoints": joint_counts[index],
            "keypoints": points[index],
            "keypoint_scores": joint_scores[index],
            "segmentation": mask.segmentation if mask else [],
            "traits": figure.traits(),
        }
        if mask and packed:
            annotation[body_parts.FIELD] = body_parts.to_field(figures, index, packed)
        yield annotation


def _points(figures: Figures, notes: Sequence[FigureNotes], joints: list[str], other_joints: list[str]) -> Floats:
    """Return (n, len(joints) + len(other_joints), 3): x, y and score, NaN for a missing joint."""
    others = np.empty((len(notes), len(other_joints), 3), np.float32)
    for index, figure in enumerate(notes):
        for column, name in enumerate(other_joints):
            others[index, column] = figure.other_joints.get(name, np.nan)
    return np.concatenate([figures.keypoints[:, [JOINT[name] for name in joints]], others], axis=1)


def _coco_boxes(xyxy: Floats) -> list[tuple[list[Any], float]]:
    """Return each box as x, y, width and height, and its area; an empty list and 0 for a missing one."""
    sizes = xyxy[:, 2:].astype(float) - xyxy[:, :2]
    areas = sizes.prod(axis=1).round(2).tolist()
    return [
        ([x, y, *size], area) if math.isfinite(area) else ([], 0)
        for x, y, size, area in zip(xyxy[:, 0], xyxy[:, 1], sizes.round(6).tolist(), areas, strict=True)
    ]
