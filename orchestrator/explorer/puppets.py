"""The stick figure that people drag: its place on the stage, and its pose in an address."""

from functools import cache

import numpy as np

from artpose.errors import ArtposeError
from artpose.skeleton import BONES, JOINT, JOINTS, MIDPOINTS, SIDES, Floats
from orchestrator.explorer.sketches import Frame, around

STAGE = Frame(0, 0, 400, 400)

_MIDLINE = {"nose": (200, 62), "neck": (200, 100), "mid_hip": (200, 205)}
_SIDEWAYS_AND_DOWN = {
    "shoulder": (34, 100),
    "elbow": (50, 158),
    "wrist": (56, 212),
    "hip": (21, 205),
    "knee": (25, 282),
    "ankle": (27, 356),
}
_PLACES = _MIDLINE | {
    f"{side}_{name}": (200 + way * sideways, down)
    for side, way in zip(SIDES, (-1, 1), strict=True)
    for name, (sideways, down) in _SIDEWAYS_AND_DOWN.items()
}
STANDING: Floats = np.array([_PLACES[name] for name in JOINTS], float)


def spelled(pose: Floats) -> str:
    """x,y for each of `JOINTS`, with semicolons between them and nothing for a missing one."""
    return ";".join(f"{x:.1f},{y:.1f}".replace(".0", "") if x == x else "" for x, y in pose.tolist())


def parsed(text: str) -> Floats:
    try:
        pose = np.array([place.split(",") if place else ["nan"] * 2 for place in text.split(";")], float)
    except ValueError:
        pose = np.empty(0)
    if pose.shape != STANDING.shape or (abs(pose) > 1e6).any():
        raise ArtposeError("The pose in this address is not 15 pairs of numbers. Check that all of it was copied.")
    return np.where(np.isnan(pose).any(1, keepdims=True), np.nan, pose)


def staged(pose: Floats) -> Floats:
    """The pose in the middle of the stage, with room for the limbs that it lacks."""
    frame = around(completed(pose), margin=0.14)
    return (pose - frame[:2]) * (STAGE.side / frame.side)


def completed(pose: Floats, frame: Frame | None = None) -> Floats:
    """The pose, with a place to start from for each joint that it lacks; inside `frame`, if that is given."""
    seen = np.isfinite(pose[:, 0])
    if seen.sum() > 1:
        scale = around(pose).side / around(STANDING[seen]).side
        guessed = (STANDING - STANDING[seen].mean(0)) * scale + pose[seen].mean(0)
    else:
        x, y, width, height = frame or STAGE
        scale = min(width, height) / STAGE.side
        guessed = (STANDING - STAGE.side / 2) * scale + [x + width / 2, y + height / 2]
    filled = np.where(seen[:, None], pose, guessed)
    for start, end in ([JOINT[name] for name in bone] for bone in BONES):
        if not seen[end]:
            filled[end] = filled[start] + (STANDING[end] - STANDING[start]) * scale
    if frame:
        filled[~seen] = filled[~seen].clip(frame[:2], np.add(frame[:2], frame[2:]))
    return filled


def with_midpoints(pose: Floats) -> Floats:
    pose = pose.copy()
    for name, ends in MIDPOINTS.items():
        pose[JOINT[name]] = pose[[JOINT[end] for end in ends]].mean(0)
    return pose


@cache
def postures() -> dict[str, Floats]:
    """Poses to start from: the gallery's first of each kind."""
    from artpose import gallery

    lone = [work for work in gallery.works(7) if len(work.figures) == 1]
    return {work.postures[0]: staged(work.figures.poses[0]) for work in reversed(lone)}
