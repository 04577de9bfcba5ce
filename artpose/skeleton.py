"""The names and order of joints, angles, parts and segments, and the angles of a pose.

Coordinates are pixels of the upright, full-size picture, x to the right and y down. Left and right
are the figure's own. The orders below are those of stored arrays: add to their ends only.
"""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating]

Poses: TypeAlias = Floats
"""(n, 15, 2): x and y of each of `JOINTS`, NaN for a missing joint."""

Keypoints: TypeAlias = Floats
"""(n, 25, 3): x, y and a score from 0 to 1 for each of `ALL_JOINTS`, all three NaN for a missing joint."""

JOINTS = (
    "nose", "neck",
    "right_shoulder", "right_elbow", "right_wrist",
    "left_shoulder", "left_elbow", "left_wrist",
    "mid_hip",
    "right_hip", "right_knee", "right_ankle",
    "left_hip", "left_knee", "left_ankle",
)  # fmt: skip

# The order is OpenPose's BODY_25.
ALL_JOINTS = (
    *JOINTS,
    "right_eye", "left_eye", "right_ear", "left_ear",
    "left_big_toe", "left_small_toe", "left_heel",
    "right_big_toe", "right_small_toe", "right_heel",
)  # fmt: skip

JOINT = {name: index for index, name in enumerate(ALL_JOINTS)}

COCO_JOINTS = (
    "nose", "left_eye", "right_eye", "left_ear", "right_ear",
    "left_shoulder", "right_shoulder", "left_elbow", "right_elbow", "left_wrist", "right_wrist",
    "left_hip", "right_hip", "left_knee", "right_knee", "left_ankle", "right_ankle",
)  # fmt: skip

MIDPOINTS = {"neck": ("left_shoulder", "right_shoulder"), "mid_hip": ("left_hip", "right_hip")}

SIDES = ("right", "left")

BONES = (
    ("neck", "nose"),
    ("neck", "mid_hip"),
    *(
        bone
        for side in SIDES
        for bone in (
            ("neck", f"{side}_shoulder"),
            (f"{side}_shoulder", f"{side}_elbow"),
            (f"{side}_elbow", f"{side}_wrist"),
            ("mid_hip", f"{side}_hip"),
            (f"{side}_hip", f"{side}_knee"),
            (f"{side}_knee", f"{side}_ankle"),
        )
    ),
)

ANGLES = {
    "head": ("nose", "neck", "mid_hip"),
    **{
        f"{side}_{name}": triplet
        for side in SIDES
        for name, triplet in {
            "neck": (f"{side}_shoulder", "neck", "mid_hip"),
            "shoulder": (f"{side}_elbow", f"{side}_shoulder", "neck"),
            "elbow": (f"{side}_wrist", f"{side}_elbow", f"{side}_shoulder"),
            "pelvis": (f"{side}_hip", "mid_hip", "neck"),
            "hip": (f"{side}_knee", f"{side}_hip", "mid_hip"),
            "knee": (f"{side}_ankle", f"{side}_knee", f"{side}_hip"),
        }.items()
    },
}
"""Each angle's (a, centre, b)."""

SEGMENTS = (
    "head", "torso",
    "right_upper_arm", "right_lower_arm", "right_upper_leg", "right_lower_leg",
    "left_upper_arm", "left_lower_arm", "left_upper_leg", "left_lower_leg",
)  # fmt: skip

PARTS = (*SEGMENTS, "right_hand", "right_foot", "left_hand", "left_foot")

PART = {name: value for value, name in enumerate(PARTS, start=1)}
"""Each part's value in a mask; 0 is not this figure."""

VITRUVIAN_HEAD = 60
"""The length of the head segment on the Vitruvian scale."""


def twin(name: str) -> str:
    """The joint, angle or part on the other side of the body; one on the midline is its own twin."""
    side, _, rest = name.partition("_")
    return f"{SIDES[1 - SIDES.index(side)]}_{rest}" if side in SIDES else name


def named_keypoints(points: Floats, names: Sequence[str]) -> Keypoints:
    """Put (n, len(names), 3) points in the order of `ALL_JOINTS`.

    A neck or mid-hip that is not among `names` becomes a midpoint with the lower of its two scores.
    """
    keypoints = np.full((len(points), len(ALL_JOINTS), 3), np.nan, np.float32)
    keypoints[:, [JOINT[name] for name in names]] = points
    for name, ends in MIDPOINTS.items():
        if name not in names:
            pair = keypoints[:, [JOINT[end] for end in ends]]
            keypoints[:, JOINT[name], :2] = pair[..., :2].mean(1)
            keypoints[:, JOINT[name], 2] = pair[..., 2].min(1)
    return keypoints


def joint_angles(poses: Poses) -> Floats:
    """(n, 13) signed degrees from -180 to 180, in the order of `ANGLES`.

    An angle is NaN where one of its joints is missing or one of its arms has no length.
    """
    a, centre, b = (poses[:, [JOINT[name] for name in names], :2] for names in zip(*ANGLES.values(), strict=True))
    u, v = a - centre, b - centre
    cross, dot = u[..., 0] * v[..., 1] - u[..., 1] * v[..., 0], (u * v).sum(-1)
    return np.where((cross == 0) & (dot == 0), np.nan, np.degrees(np.arctan2(cross, dot)))
