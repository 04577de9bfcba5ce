"""Moving, turning and scaling poses so that they can be compared."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from artpose.skeleton import JOINT, JOINTS, SIDES, Floats, Poses, twin

Flags: TypeAlias = NDArray[np.bool_]
Integers: TypeAlias = NDArray[np.integer]

SHOULDERS = ("neck", "right_shoulder", "left_shoulder")
TORSO = (*SHOULDERS, "mid_hip", "right_hip", "left_hip")

# Each bone's length, in torsos, when it lies flat in the picture.
_UPPER_YARDSTICKS = {
    ("right_shoulder", "left_shoulder"): 0.75,
    ("neck", "nose"): 0.5,
    **{(f"{side}_shoulder", f"{side}_elbow"): 0.62 for side in SIDES},
}


def has(poses: Poses, *joints: str) -> Flags:
    """(n,): whether each pose has all of these joints."""
    return np.asarray(np.isfinite(poses[:, [JOINT[name] for name in joints], 0]).all(1))


def bone(poses: Poses, start: str, end: str) -> Floats:
    """(n, 2): the way from one joint to another."""
    way: Floats = poses[:, JOINT[end]] - poses[:, JOINT[start]]
    return way


def bone_length(poses: Poses, start: str, end: str) -> Floats:
    way = bone(poses, start, end)
    return np.hypot(way[:, 0], way[:, 1])


def upper_size(poses: Poses) -> Floats:
    """(n,): the torso length that the shoulders, head and upper arms imply, going by the least foreshortened."""
    size: Floats = np.fmax.reduce([bone_length(poses, *ends) / share for ends, share in _UPPER_YARDSTICKS.items()])
    return np.where(size > 0, size, np.nan)


def body_size(poses: Poses) -> Floats:
    """(n,): the torso's length as it would be if it were not foreshortened; NaN where nothing tells."""
    size = np.fmax(bone_length(poses, "mid_hip", "neck"), upper_size(poses))
    return np.where(size > 0, size, np.nan)


def about_neck(poses: Poses, sizes: Floats) -> Poses:
    """Each pose with its neck at the origin, in units of its size."""
    moved: Poses = (poses - poses[:, JOINT["neck"], None]) / sizes[:, None, None]
    return moved


def upright(poses: Poses) -> Poses:
    """Turn each pose about the origin until its neck stands straight above its mid-hip."""
    down = bone(poses, "neck", "mid_hip") / bone_length(poses, "neck", "mid_hip")[:, None]
    x, y, down_x, down_y = poses[..., 0], poses[..., 1], down[:, :1], down[:, 1:]
    return np.stack([x * down_y - y * down_x, x * down_x + y * down_y], axis=-1)


def mirrored(poses: Poses, which: Flags | None = None) -> Poses:
    """The poses as a mirror at x = 0 shows them, left and right changing names; all, or those that `which` marks."""
    image: Poses = poses[:, [JOINT[twin(name)] for name in JOINTS]] * np.array([-1, 1], poses.dtype)
    return image if which is None else np.where(which[:, None, None], image, poses)
