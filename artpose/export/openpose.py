"""A folder of OpenPose's JSON, BODY_25, one file for each picture."""

from pathlib import Path
from typing import Any

import numpy as np

from artpose.export.works import Corpus, FigureNotes, Folder, ascii_json
from artpose.skeleton import Floats

# OpenPose's name for each further part, ours, and its number of points.
_PARTS = (("face", "face", 70), ("hand_left", "left_hand", 21), ("hand_right", "right_hand", 21))


def write(corpus: Corpus, root: Path) -> None:
    folder = Folder(root)
    for batch in corpus.batches(False):
        for artwork, figures, notes in batch:
            people = [_person(points, each) for points, each in zip(figures.keypoints, notes, strict=True)]
            folder.path(artwork, "_keypoints.json").write_bytes(ascii_json({"version": 1.3, "people": people}))


def _person(points: Floats, notes: FigureNotes) -> dict[str, Any]:
    body = np.where(np.isfinite(points[:, :1]), np.nan_to_num(points, nan=1), 0)
    person: dict[str, Any] = {**notes.given_labels(), "person_id": [-1], "pose_keypoints_2d": body.ravel()}
    for theirs, ours, count in _PARTS:
        found = [notes.other_joints.get(f"{ours}_{index}") for index in range(count if notes.other_joints else 0)]
        person[f"{theirs}_keypoints_2d"] = [number for point in found for number in point or (0, 0, 0)] * any(found)
    return person
