"""Poses that people write down, or keep in a file."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from artpose.errors import ArtposeError
from artpose.formats import coco, openpose
from artpose.formats.annotated import read_json
from artpose.skeleton import ALL_JOINTS, JOINT, JOINTS, Floats, Poses

_FARTHEST = 1e9


def pose_of(joints: Mapping[str, Any]) -> Floats:
    """(15, 2), from such as {"nose": (0, 0), "left_wrist": (40, -25)}: x to the right, y down, in any unit."""
    places = np.full((len(ALL_JOINTS), 2), np.nan)
    for name, place in joints.items():
        if name not in JOINT:
            raise ArtposeError(f"There is no joint named {name!r}. Choose from: {', '.join(JOINTS)}.")
        if place is None:
            continue
        try:
            x, y, *_ = np.array(place, float)
            places[JOINT[name]] = x, y
        except (ValueError, TypeError, OverflowError):
            pass
        if not (abs(places[JOINT[name]]) < _FARTHEST).all():
            raise ArtposeError(f"The place of {name} is not two numbers. Write it as [x, y].")
    return places[: len(JOINTS)]


def parse(text: str) -> Floats:
    """The pose of a JSON object of joints."""
    try:
        joints = json.loads(text)
    except (ValueError, RecursionError):
        joints = None
    if not isinstance(joints, dict):
        raise ArtposeError('The skeleton is not a JSON object. Write it as {"nose": [x, y], "left_wrist": [x, y]}.')
    return pose_of(joints)


def read(path: Path) -> Poses:
    """The poses in a file from OpenPose, a COCO file, or a JSON object of joints."""
    document = read_json(path)
    if isinstance(document, dict) and not {"people", "annotations"} & document.keys():
        return pose_of(document)[None]
    pictures = openpose.read(path) if isinstance(document, dict) and "people" in document else coco.read(path)
    return np.concatenate([np.empty((0, len(JOINTS), 2)), *(picture.figures.poses for picture in pictures)])
