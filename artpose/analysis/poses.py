"""Measure, move, turn and scale (n, 15, 2) poses so that they can be compared. NaN is a missing joint."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from artpose.analysis.blocks import in_blocks
from artpose.skeleton import JOINT, JOINTS, SIDES, Floats, Poses, twin

Flags: TypeAlias = NDArray[np.bool_]
Integers: TypeAlias = NDArray[np.integer]

SHOULDERS = ("neck", "right_shoulder", "left_shoulder")
TORSO = (*SHOULDERS, "mid_hip", "right_hip", "left_hip")

# Each bone's length, in torsos, when it lies flat in the picture.
_UPPER_BONE_LENGTHS = {
    ("right_shoulder", "left_shoulder"): 0.75,
    ("neck", "nose"): 0.5,
    **{(f"{side}_shoulder", f"{side}_elbow"): 0.62 for side in SIDES},
}
# A girdle tells its limbs apart. In profile it has no width, and the limbs' own places do.
_LIMB_WEIGHTS = {
    "neck": {"shoulder": 1, "elbow": 0.5, "wrist": 0.2},
    "mid_hip": {"hip": 1, "knee": 0.5, "ankle": 0.1},
}
_TWIN_JOINTS = [JOINT[twin(name)] for name in JOINTS]


def has(poses: Poses, *joints: str) -> Flags:
    """Return (n,) flags: whether each pose has all of these joints."""
    x = poses[:, [JOINT[name] for name in joints], 0]
    return np.asarray(np.isfinite(x).all(1))


def bone(poses: Poses, start: str, end: str) -> Floats:
    """Return the (n, 2) vectors from one joint to another."""
    vectors: Floats = poses[:, JOINT[end]] - poses[:, JOINT[start]]
    return vectors


def bone_length(poses: Poses, start: str, end: str) -> Floats:
    """Return the (n,) distances between two joints."""
    x, y = bone(poses, start, end).T
    lengths: Floats = np.hypot(x, y)
    return lengths


@in_blocks
def upper_size(poses: Poses) -> Floats:
    """Estimate (n,) torso lengths from the least foreshortened of the shoulders, head and upper arms, or NaN."""
    estimates = [bone_length(poses, *ends) / torsos for ends, torsos in _UPPER_BONE_LENGTHS.items()]
    size: Floats = np.fmax.reduce(estimates)
    return np.where(size > 0, size, np.nan)


@in_blocks
def body_size(poses: Poses) -> Floats:
    """Estimate (n,) torso lengths as they would be without foreshortening; NaN where nothing tells."""
    size = np.fmax(bone_length(poses, "mid_hip", "neck"), upper_size(poses))
    return np.where(size > 0, size, np.nan)


def centre_on_neck(poses: Poses, units: Floats) -> Poses:
    """Move each pose's neck to the origin, and divide the pose by its own of the (n,) `units`."""
    centred: Poses = (poses - poses[:, JOINT["neck"], None]) / units[:, None, None]
    return centred


def turn_upright(poses: Poses) -> Poses:
    """Turn each pose about the origin until its neck stands straight above its mid-hip."""
    down = bone(poses, "neck", "mid_hip") / bone_length(poses, "neck", "mid_hip")[:, None]
    down_x, down_y = np.hsplit(down, 2)
    x, y = np.unstack(poses, axis=-1)
    return np.stack([x * down_y - y * down_x, x * down_x + y * down_y], axis=-1)


@in_blocks
def mirrored(poses: Poses, which: Flags | None = None) -> Poses:
    """Reflect poses at x = 0, swapping left and right joints: all of them, or those that (n,) `which` marks."""
    reflected: Poses = poses.take(_TWIN_JOINTS, 1)
    reflected[..., 0] *= -1
    if which is None:
        return reflected
    reflected[~which] = poses[~which]
    return reflected


@in_blocks
def sided_by_picture(poses: Poses) -> Poses:
    """Name each pair of limbs by where it lies, as if every figure were seen from the front.

    "Right" is then the arm, or the leg, that lies more to the picture's left when the trunk is stood upright. The
    result is the same whichever names the limbs came with, so it does not matter if front was taken for back.
    """
    spine = bone(poses, "neck", "mid_hip")
    down_x, down_y = np.where(np.isfinite(spine), spine, np.array([0, 1], poses.dtype)).T
    sided = poses.copy()
    for root, weights in _LIMB_WEIGHTS.items():
        rights, lefts = ([JOINT[f"{side}_{name}"] for name in weights] for side in SIDES)
        origin = poses[:, JOINT[root], None]
        gaps = np.nan_to_num(poses[:, lefts] - origin) - np.nan_to_num(poses[:, rights] - origin)
        x, y = np.einsum("njd,j->dn", gaps, np.array(list(weights.values()), poses.dtype))
        crossed = np.flatnonzero(x * down_y - y * down_x < 0)[:, None]
        sided[crossed, rights + lefts] = poses[crossed, lefts + rights]
    return sided
