"""Segment sizes as rectangles: in the T-pose on the 624 px canvas, and back on a figure in its picture."""

import numpy as np

from artpose.analysis.contours import SEGMENT_ENDS
from artpose.skeleton import JOINT, SEGMENTS, VITRUVIAN_HEAD, Floats

CANVAS = 624

# Leonardo's man is as wide as he is tall, with an eighth of him above the chin and a sixth above the chest.
# The head segment ends on the neck, between the two.
_HEIGHT = VITRUVIAN_HEAD / 0.15
_CROWN = (CANVAS - _HEIGHT) / 2

# The left half of the outline, from the crown to the groin, in heads from the midline and below the crown.
_HALF_OUTLINE = (
    (0, 0), (0.24, 0.04), (0.37, 0.25), (0.37, 0.6), (0.28, 0.86), (0.21, 0.98), (0.22, 1.18), (0.5, 1.32),
    (0.95, 1.33), (1.4, 1.42), (2.05, 1.5), (2.45, 1.47), (3.15, 1.56), (3.4, 1.47), (3.62, 1.54), (4, 1.6),
    (4, 1.72), (3.55, 1.82), (3.15, 1.79), (2.5, 1.89), (2.05, 1.87), (1.5, 1.95), (0.92, 1.93), (0.76, 2.1),
    (0.68, 2.6), (0.56, 3.05), (0.66, 3.5), (0.76, 4.1), (0.7, 4.9), (0.56, 5.65), (0.54, 5.95), (0.62, 6.45),
    (0.46, 7.3), (0.4, 7.65), (0.62, 7.92), (0.56, 8), (0.12, 8), (0.14, 7.6), (0.12, 7.1), (0.07, 6.5),
    (0.13, 5.95), (0.09, 5.6), (0.05, 4.7), (0.02, 4.05), (0, 4),
)  # fmt: skip


def outline() -> Floats:
    """(k, 2): a closed outline of a man in Vitruvius's proportions, with a head segment 60 long."""
    half = np.array(_HALF_OUTLINE) * _HEIGHT / 8
    points: Floats = np.concatenate([half, half[-2:0:-1] * [-1, 1]]) + np.array([CANVAS / 2, _CROWN])
    for _ in range(2):  # Chaikin's corner cutting.
        following = np.roll(points, -1, axis=0)
        points = np.stack([0.75 * points + 0.25 * following, 0.25 * points + 0.75 * following], axis=1).reshape(-1, 2)
    return points


def _rectangle(middle: Floats, along: Floats, size: Floats) -> Floats:
    half_along, half_across = along * size[0] / 2, np.array([-along[1], along[0]]) * size[1] / 2
    corners: Floats = middle + np.outer([-1, 1, 1, -1], half_along) + np.outer([-1, -1, 1, 1], half_across)
    return corners


def t_pose(sizes: Floats, beside: Floats | None = None) -> Floats:
    """(10, 4, 2) corners of the (10, 2) lengths and widths, laid end to end; NaN for a missing segment.

    With `beside`, each lies in the middle of a place that would hold the same segment of that other build too.
    """
    size = dict(zip(SEGMENTS, sizes if beside is None else np.fmax(sizes, beside), strict=True))
    down = np.array([0.0, 1.0])
    crown = np.array([CANVAS / 2, _CROWN])
    neck = crown + down * size["head"][0]
    chains = [(crown, down, ["head", "torso"])]
    for side, outwards in (("right", np.array([-1.0, 0.0])), ("left", np.array([1.0, 0.0]))):
        arm, leg = ([f"{side}_upper_{limb}", f"{side}_lower_{limb}"] for limb in ("arm", "leg"))
        # The arms lie along the outline's, and the thighs touch.
        shoulder = neck + outwards * size["torso"][1] / 2 + down * np.fmax(20, size[arm[0]][1] / 2)
        hip = neck + down * size["torso"][0] + outwards * np.fmax(size[leg[0]][1] / 2, size["torso"][1] / 4)
        chains += [(shoulder, outwards, arm), (hip, down, leg)]
    corners = np.empty((len(SEGMENTS), 4, 2))
    for start, along, names in chains:
        for name in names:
            # Where the upper limb is missing, the lower keeps a head's length of room for it.
            length = np.nan_to_num(size[name][0], nan=60)
            corners[SEGMENTS.index(name)] = _rectangle(start + along * length / 2, along, sizes[SEGMENTS.index(name)])
            start = start + along * length
    return corners


def on_pose(sizes: Floats, pose: Floats, pixels: float) -> Floats:
    """(10, 4, 2) corners of the rectangles along the bones of a (15, 2) pose, at `pixels` to one unit of size."""
    corners = np.full((len(SEGMENTS), 4, 2), np.nan)
    spine = pose[JOINT["neck"]] - pose[JOINT["mid_hip"]]
    for index, (name, ends) in enumerate(SEGMENT_ENDS.items()):
        start, end = pose[[JOINT[joint] for joint in ends]]
        # The nose is on the face, off the head's axis when that turns; the spine steadies it.
        way = end - start + (spine / 2 if name == "head" else 0)
        if np.hypot(*way) > 0:
            corners[index] = _rectangle(
                end if name == "head" else (start + end) / 2, way / np.hypot(*way), sizes[index] * pixels
            )
    return corners
