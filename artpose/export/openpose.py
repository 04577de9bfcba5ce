"""Write a folder of OpenPose's JSON, BODY_25, with one file for each picture."""

from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np

from artpose.export.works import Artwork, ArtworkStream, Batch, FigureNotes, OutputFolder, ascii_json
from artpose.skeleton import ALL_JOINTS, Floats, Keypoints

# OpenPose's name for each further part, ours, and its number of points.
_PARTS = (("face", "face", 70), ("hand_left", "left_hand", 21), ("hand_right", "right_hand", 21))


def write(stream: ArtworkStream, root: Path) -> None:
    """Write a `NAME_keypoints.json` under `root` for each selected artwork."""
    folder = OutputFolder(root)
    for artwork, document in chain.from_iterable(stream.convert(_encode, False)):
        folder.path(artwork, "_keypoints.json").write_bytes(document)


def _encode(batch: Batch) -> list[tuple[Artwork, bytes]]:
    bodies = _bodies(batch.figures.keypoints)
    people = (_person(body, notes) for body, notes in zip(bodies, batch.notes, strict=True))
    return [
        (artwork, ascii_json({"version": 1.3, "people": list(islice(people, artwork.figure_count))}))
        for artwork in batch.artworks
    ]


def _bodies(keypoints: Keypoints) -> Floats:
    """Return (n, 75): each figure's flat x, y and score, with 0 for a missing joint."""
    is_seen = np.isfinite(keypoints[..., :1])
    return np.where(is_seen, np.nan_to_num(keypoints, nan=1), 0).reshape(-1, 3 * len(ALL_JOINTS))


def _person(body: Floats, notes: FigureNotes) -> dict[str, Any]:
    person: dict[str, Any] = {**notes.given_labels(), "person_id": [-1], "pose_keypoints_2d": body}
    for openpose_name, own_name, count in _PARTS:
        person[f"{openpose_name}_keypoints_2d"] = _part_numbers(notes.other_joints, own_name, count)
    return person


def _part_numbers(other_joints: dict[str, list[float]], part: str, count: int) -> list[float]:
    """Return the flat x, y and score of a face's or hand's points, or nothing where none is known."""
    if not other_joints:
        return []
    points = [other_joints.get(f"{part}_{index}") for index in range(count)]
    if not any(points):
        return []
    return list(chain.from_iterable(point or [0, 0, 0] for point in points))
