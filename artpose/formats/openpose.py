"""Parse OpenPose's JSON, one file for each picture, also as ControlNet and AlphaPose write it."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from artpose.errors import ArtposeError
from artpose.formats import layouts, pose_table
from artpose.formats.annotated import Annotated, cleaned, read_json
from artpose.formats.layouts import Layout
from artpose.formats.pose_table import NO_POINTS, FigureRow, PictureRow, PoseTable, layout_of, side
from artpose.formats.recognition import naming_other_formats
from artpose.skeleton import Floats

_OTHER_PARTS = {"face": "face", "hand_left": "left_hand", "hand_right": "right_hand"}


def read(path: Path) -> list[Annotated]:
    """Return every picture of a folder or of one file, with its coordinates as they are written.

    OpenPose keeps neither a picture's extension nor its size: `12_keypoints.json` gives the file `12`.
    """
    table = read_table(path)
    if table.skipped:
        raise ArtposeError(next(iter(table.skipped.values())))
    return table.by_picture()


def read_table(path: Path, joints: Layout | None = None) -> PoseTable:
    """Read a folder or one file. A figure's score is the mean of its joints'."""
    with naming_other_formats(path, "openpose"):
        files = pose_table.files_under(path, ".json")
        table = pose_table.read_each(path, files, partial(_parse_file, root=path, joints=joints))
    scores = table.keypoints[..., 2]
    return replace(table, scores=np.nansum(scores, axis=1) / np.maximum(np.isfinite(scores).sum(1), 1))


def _parse_file(file: Path, root: Path, joints: Layout | None) -> tuple[PictureRow, list[FigureRow]]:
    document = read_json(file)
    # ComfyUI saves a list, with an item for each picture of its batch.
    if isinstance(document, list) and document and isinstance(document[0], dict) and "people" in document[0]:
        if len(document) > 1:
            raise ArtposeError(f"{file} holds {len(document)} pictures without names. Save one file for each picture.")
        document = document[0]
    people = document.get("people") if isinstance(document, dict) else None
    if not isinstance(people, list):
        raise ArtposeError(f'{file} has no list of "people", so it is not from OpenPose. Try `artpose import coco`.')
    figures = []
    where = "its canvas"
    try:
        width = side(document.get("canvas_width"))
        height = side(document.get("canvas_height"))
        for position, person in enumerate(people):
            where = f"person {position}"
            figures.append(_figure(person, joints))
    except (ValueError, TypeError, AttributeError, OverflowError) as error:
        raise ArtposeError(f"{file}, {where}: {error}.") from error
    name = pose_table.relative_name(file, root).removesuffix(file.suffix).removesuffix("_keypoints")
    return PictureRow(name, width, height, is_canvas=bool(width and height)), figures


def _figure(person: dict[str, Any], joints: Layout | None) -> FigureRow:
    points = _numbers(person, "pose")
    # ControlNet writes no body for hands or a face that it finds alone.
    layout = layout_of(points, joints) if points.size else ()
    for openpose_name, own_name in _OTHER_PARTS.items():
        part_points = _numbers(person, openpose_name)
        if part_points.size:
            layout += layout_of(part_points, layouts.numbered(own_name, part_points.size // 3))
            points = np.concatenate([points, part_points])
    fields = {key: value for key, value in person.items() if "keypoints" not in key}
    # OpenPose writes this wherever it was not tracking people.
    if fields.get("person_id") == [-1]:
        del fields["person_id"]
    return FigureRow(0, cleaned(fields), layout=layout, points=points)


def _numbers(person: dict[str, Any], part: str) -> Floats:
    # OpenPose 1.2 and earlier have no "_2d".
    numbers = person.get(f"{part}_keypoints_2d") or person.get(f"{part}_keypoints")
    return np.array(numbers, float).ravel() if numbers else NO_POINTS
