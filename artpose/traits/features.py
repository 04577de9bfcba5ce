"""Describe figures by numbers that depend on neither their size nor their place in the picture.

The heads' weights were fitted on these columns, in this order: after a change, run recipes/traits.py again.
Points are complex numbers here, x + iy, so that a division turns and scales them.
"""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from artpose.figures import Figures
from artpose.skeleton import ALL_JOINTS, BONES, COCO_JOINTS, JOINT, SEGMENTS, SIDES, Floats, Keypoints

Flags: TypeAlias = NDArray[np.bool_]
Points: TypeAlias = NDArray[np.complexfloating]

_JOINTS = [JOINT[name] for name in COCO_JOINTS]
_FACE = ("nose", "left_eye", "right_eye", "left_ear", "right_ear")
_CROSS_LINES = [(f"right_{name}", f"left_{name}") for name in ("shoulder", "hip", "knee", "ankle", "wrist", "elbow")]
_LINES = (*BONES, *_CROSS_LINES)
_TURNS = (("nose", "eye"), ("nose", "ear"), ("nose", "shoulder"), ("neck", "hip"))
# In torsos, when they lie flat in the picture.
_FLAT_LENGTHS = {
    ("neck", "mid_hip"): 1,
    ("right_shoulder", "left_shoulder"): 0.75,
    ("neck", "nose"): 0.5,
    **{(f"{side}_shoulder", f"{side}_elbow"): 0.62 for side in SIDES},
}
# In torsos: the reach of a face's joints from their middle, and how far down the trunk the breast lies.
_FACE_RADIUS = 0.15
_BREAST = 0.3
# In forearms, from the wrist to the middle of the hand.
HAND = 0.35
_LARGEST_FEATURE = 4


def pose_features(keypoints: Keypoints) -> Floats:
    """Return (n, k) features of the joints' places alone, which poses from any source have."""
    points = _points(keypoints)
    joint = dict(zip(ALL_JOINTS, points.T, strict=True))
    with np.errstate(divide="ignore", invalid="ignore"):
        face = np.stack([joint[name] for name in _FACE], axis=1)
        head = _mean(face)
        face_radius = np.fmax.reduce(abs(face - head[:, None]), axis=1)
        size = _first_known(torso_length(keypoints), face_radius / _FACE_RADIUS)
        neck = _first_known(joint["neck"], head + 0.4j * size, _mean(points))
        down = down_the_trunk(keypoints)
        # Dividing by this stands the trunk upright, with a length of about 1.
        trunk = down * size / 1j

        features = [*((points[:, _JOINTS] - neck[:, None]) / size[:, None]).T]
        for start, end in _LINES:
            line = joint[end] - joint[start]
            features += [line / abs(line), abs(line) / size]
        features += [(joint[end] - joint[start]) / trunk for start, end in _CROSS_LINES]
        features += [*((face - head[:, None]) / face_radius[:, None]).T, face_radius / size / _FACE_RADIUS]
        features += [(joint["nose"] - joint[name]) / trunk / _FACE_RADIUS for name in _FACE[1:]]
        features += [(head - neck) / trunk]
        for point, pair in _TURNS:
            turn = _turn(joint[point], joint[f"right_{pair}"], joint[f"left_{pair}"])
            features += [turn, abs(turn)]

        hands = []
        for side in SIDES:
            shoulder, elbow, wrist, hip, knee, ankle = (
                joint[f"{side}_{name}"] for name in ("shoulder", "elbow", "wrist", "hip", "knee", "ankle")
            )
            hand = _first_known(wrist + HAND * (wrist - elbow), wrist)
            hands.append(hand)
            features += [(hand - neck) / trunk, (elbow - shoulder) / trunk, (wrist - head) / size]
            features += [_nearness(hand - place, size) for place in (head, neck + _BREAST * size * down, hip)]
            features += [abs(wrist - shoulder) / size, abs(ankle - hip) / size, (ankle - hip) / size]
            features += [_bend(wrist - elbow, elbow - shoulder), _bend(ankle - knee, knee - hip)]
            features += [_bend(knee - hip, down)]
        right_hand, left_hand = hands
        features += [
            _nearness(right_hand - left_hand, size),
            _nearness(joint["right_wrist"] - joint["left_wrist"], size),
        ]
    return _stack([*np.isfinite(points[:, _JOINTS]).T, *features])


def reading_features(figures: Figures) -> Floats:
    """Return (n, k) features of what a model gives besides: its scores, the box and the segments."""
    x1, y1, x2, y2 = figures.boxes.T
    width = x2 - x1
    height = y2 - y1
    points = figures.keypoints[:, _JOINTS]
    lengths = figures.segments[..., 0]
    with np.errstate(divide="ignore", invalid="ignore"):
        side = np.sqrt(width * height)
        size = torso_length(figures.keypoints)
        return _stack(
            [
                *(4 * (1 - points[..., 2].T)),
                *((2 * points[..., 0].T - x1 - x2) / width),
                *((2 * points[..., 1].T - y1 - y2) / height),
                np.log(height / width),
                np.log(side / size),
                *(2 * lengths.T / side),
                *(2 * figures.segments[..., 1].T / side),
                *figures.wholeness.T,
                lengths[:, SEGMENTS.index("head")] / size,
                figures.entanglement,
            ]
        )


def torso_length(keypoints: Keypoints) -> Floats:
    """Estimate (n,) torso lengths from the least foreshortened bone, or NaN. The heads' weights rest on this unit."""
    joint = dict(zip(ALL_JOINTS, _points(keypoints).T, strict=True))
    length = np.fmax.reduce([abs(joint[end] - joint[start]) / flat for (start, end), flat in _FLAT_LENGTHS.items()])
    return np.where(length > 0, length, np.nan)


def down_the_trunk(keypoints: Keypoints) -> Points:
    """Return (n,) unit vectors from neck to mid-hip. A bust is upright, unless its head is at the bottom."""
    joint = dict(zip(ALL_JOINTS, _points(keypoints).T, strict=True))
    trunk = joint["mid_hip"] - joint["neck"]
    below_the_head = joint["neck"] - joint["nose"]
    is_inverted = below_the_head.imag < -abs(below_the_head.real)
    with np.errstate(divide="ignore", invalid="ignore"):
        return _first_known(trunk / abs(trunk), np.where(is_inverted, -1j, 1j).astype(np.complex64))


def _points(keypoints: Keypoints) -> Points:
    return (keypoints[..., 0] + 1j * keypoints[..., 1]).astype(np.complex64)


def _mean(points: Points) -> Points:
    mean: Points = np.nansum(points, axis=1) / np.isfinite(points).sum(axis=1, dtype=np.float32)
    return mean


def _first_known(*choices: NDArray[np.inexact]) -> NDArray[Any]:
    return np.select([np.isfinite(choice) for choice in choices], choices, np.nan)


def _nearness(gap: Points, size: Floats) -> Floats:
    """Return 2 for things that touch, falling to nearly 0, which is also what is missing, at a torso's length."""
    nearness: Floats = 2 * np.exp(-np.square(abs(gap) / size / 0.4))
    return nearness


def _turn(point: Points, right: Points, left: Points) -> Floats:
    """Return how far a point is off the middle of a pair, from -2 to 2, however the pair is tilted."""
    turn: Floats = 2 * np.tanh(((2 * point - left - right) / (left - right)).real)
    return turn


def _bend(after: Points, before: Points) -> Points:
    turn = after / before
    bend: Points = turn / abs(turn)
    return bend


def _stack(features: list[NDArray[Any]]) -> Floats:
    """Put (n,) arrays side by side, a complex one as two columns, with 0 for what is missing."""
    columns = []
    for feature in features:
        columns += [feature.real, feature.imag] if np.iscomplexobj(feature) else [feature]
    stacked = np.array(columns, np.float32).T
    return np.where(np.isfinite(stacked), stacked, 0).clip(-_LARGEST_FEATURE, _LARGEST_FEATURE)
