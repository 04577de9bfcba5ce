"""One COCO file with boxes, keypoints and masks."""

import shutil
import tempfile
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import IO, Any

import numpy as np

from artpose.export.run_lengths import segmentations
from artpose.export.works import Artwork, Corpus, FigureNotes, ascii_json
from artpose.figures import Figures
from artpose.formats import body_parts
from artpose.skeleton import ALL_JOINTS, COCO_JOINTS, JOINT, named_keypoints

_LIMBS = [
    *((f"{side}_{a}", f"{side}_{b}") for side in ("left", "right") for a, b in (
        ("eye", "ear"), ("shoulder", "elbow"), ("elbow", "wrist"), ("shoulder", "hip"),
        ("hip", "knee"), ("knee", "ankle"),
    )),
    *((f"left_{joint}", f"right_{joint}") for joint in ("shoulder", "hip")),
    ("nose", "left_eye"), ("nose", "right_eye"),
]  # fmt: skip


def write(corpus: Corpus, path: Path) -> None:
    own, others = _joints(corpus)
    names = [*own, *others]
    category = {
        "id": 1,
        "name": "person",
        "supercategory": "person",
        "keypoints": names,
        "skeleton": [[names.index(joint) + 1 for joint in limb] for limb in _LIMBS],
    }
    head = {
        "info": {"description": f"Exported by artpose {version('artpose')}"},
        "licenses": [],
        "categories": [category],
    }
    with path.open("wb") as file, tempfile.TemporaryFile() as spool:
        file.write(ascii_json(head).removesuffix(b"}") + b',\n"images":')
        images, annotations = _List(file), _List(spool)
        for batch in corpus.batches(True):
            for artwork, figures, notes in batch:
                images.add(_image(artwork))
                for annotation in _annotations(artwork, figures, notes, own, others):
                    annotations.add(annotation)
        file.write(b'],\n"annotations":')
        spool.seek(0)
        shutil.copyfileobj(spool, file)
        file.write(b"]}\n")


class _List:
    """A JSON list that is written an item at a time; its owner closes the bracket."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._before = file, b"\n"
        file.write(b"[")

    def add(self, item: dict[str, Any]) -> None:
        self._file.write(self._before + ascii_json(item))
        self._before = b",\n"


def _joints(corpus: Corpus) -> tuple[list[str], list[str]]:
    """COCO's 17, which every tool expects, and behind them only those joints that do not follow from these."""
    needed = np.zeros(len(ALL_JOINTS), bool)
    others: dict[str, None] = {}
    for batch in corpus.batches(False):
        keypoints = batch.figures.keypoints
        derived = named_keypoints(keypoints[:, [JOINT[name] for name in COCO_JOINTS]], COCO_JOINTS)
        needed |= ~np.isclose(keypoints, derived, rtol=1e-6, atol=1e-3, equal_nan=True).all((0, 2))
        others |= {name: None for notes in batch.notes for name in notes.other_joints}
    return [*COCO_JOINTS, *(name for name in ALL_JOINTS if needed[JOINT[name]])], list(others)


def _image(artwork: Artwork) -> dict[str, Any]:
    fields = {name: value for name, value in artwork.fields.items() if value is not None and name != "file"}
    identity = {"id": fields.pop("artwork_id"), "file_name": artwork.name, "width": None, "height": None}
    return identity | fields | ({"metadata": artwork.metadata} if artwork.metadata else {})


def _annotations(
    artwork: Artwork, figures: Figures, notes: Sequence[FigureNotes], own: list[str], others: list[str]
) -> Iterator[dict[str, Any]]:
    if not notes:
        return
    points = figures.keypoints[:, [JOINT[name] for name in own]]
    if others:
        extra = [[each.other_joints.get(name, [np.nan] * 3) for name in others] for each in notes]
        points = np.concatenate([points, np.array(extra, np.float32)], axis=1)
    seen = np.isfinite(points[..., 0])
    scores = np.ascontiguousarray(np.where(seen, np.nan_to_num(points[..., 2], nan=1), 0))
    points[..., 2] = 2
    points = np.ascontiguousarray(np.where(seen[..., None], points, 0))
    width, height = artwork.fields["width"], artwork.fields["height"]
    masks = segmentations(figures, width, height) if width and height else [None] * len(notes)
    for index, (each, mask) in enumerate(zip(notes, masks, strict=True)):
        box = figures.boxes[index]
        size = box[2:].astype(float) - box[:2]
        has_box = bool(np.isfinite(size).all())
        yield {
            **each.given_labels(),
            "id": each.figure_id,
            "image_id": artwork.fields["artwork_id"],
            "category_id": 1,
            "iscrowd": 0,
            "bbox": [*box[:2], *size.round(6)] if has_box else [],
            "area": mask[1] if mask else round(size.prod(), 2) if has_box else 0,
            "score": figures.scores[index] if np.isfinite(figures.scores[index]) else 1,
            "num_keypoints": seen[index].sum(),
            "keypoints": points[index].ravel(),
            "keypoint_scores": scores[index],
            "segmentation": mask[0] if mask else [],
            **({body_parts.FIELD: body_parts.to_field(figures, index)} if mask else {}),
        }
