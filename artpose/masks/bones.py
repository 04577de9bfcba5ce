"""Where the keypoints say that each segment lies."""

from dataclasses import dataclass

import numpy as np

from artpose.skeleton import JOINT, SEGMENTS, SIDES, Floats, Keypoints

FACE = ("nose", "right_eye", "left_eye", "right_ear", "left_ear")


@dataclass(frozen=True)
class Limb:
    """Sizes are in torso lengths."""

    inner: str
    outer: str
    length: float
    reach: float
    """How far from the bone flesh and drapery may lie."""


LIMBS = {
    "upper_arm": Limb("shoulder", "elbow", length=0.6, reach=0.45),
    "lower_arm": Limb("elbow", "wrist", length=0.5, reach=0.4),
    "upper_leg": Limb("hip", "knee", length=0.8, reach=0.65),
    "lower_leg": Limb("knee", "ankle", length=0.8, reach=0.65),
}
HEAD_REACH, TORSO_REACH = 0.55, 0.8

SEGMENT_ENDS = {
    "torso": ("neck", "mid_hip"),
    **{
        f"{side}_{name}": (f"{side}_{limb.inner}", f"{side}_{limb.outer}")
        for side in SIDES
        for name, limb in LIMBS.items()
    },
}


def joint(keypoints: Keypoints, name: str) -> Floats:
    """(n, 2): x and y."""
    return keypoints[:, JOINT[name], :2]


def middle(keypoints: Keypoints, *names: str) -> Floats:
    """(n, 2): the mean of those of the joints that are present."""
    points = keypoints[:, [JOINT[name] for name in names], :2]
    present = np.isfinite(points).sum(1).astype(np.float32)
    centre: Floats = np.nansum(points, 1) / np.where(present, present, np.nan)
    return centre


def first_known(*choices: Floats) -> Floats:
    """For each figure, the first of the choices that is not NaN."""
    known = choices[0]
    for choice in choices[1:]:
        known = np.where(np.isnan(known), choice, known)
    return known


def length(vectors: Floats) -> Floats:
    lengths: Floats = np.hypot(vectors[..., 0], vectors[..., 1])
    return lengths


def unit(vectors: Floats) -> Floats:
    """The (..., 2) vectors at length 1; NaN for one that has no length."""
    lengths = length(vectors)[..., None]
    return vectors / np.where(lengths > 0, lengths, np.nan)


def downwards(keypoints: Keypoints) -> Floats:
    """(n, 2): the direction from each figure's head to its hips, as well as it can be told."""
    chest = middle(keypoints, "right_shoulder", "left_shoulder")
    spine = middle(keypoints, "right_hip", "left_hip") - chest
    return first_known(unit(spine), unit(joint(keypoints, "neck") - middle(keypoints, *FACE)), np.array([0, 1], "f4"))


def head_axes(keypoints: Keypoints) -> Floats:
    """(n, 2): the direction from crown to chin, or the reverse; NaN where too little of the face is seen.

    The line from nose to neck would lean far back in a profile. The head stands square to the longest of three
    lines that are level on it: through the ears, through the eyes, and from the ears to the eyes and nose.
    """
    ears, eyes = (joint(keypoints, f"left_{name}") - joint(keypoints, f"right_{name}") for name in ("ear", "eye"))
    profile = middle(keypoints, "nose", "right_eye", "left_eye") - middle(keypoints, "right_ear", "left_ear")
    lines = np.stack([ears, eyes, profile], 1)
    level = unit(lines[np.arange(len(lines)), np.nan_to_num(length(lines)).argmax(1)])
    return level[:, ::-1] * np.array([-1, 1], np.float32)


def torso_lengths(keypoints: Keypoints, boxes: Floats) -> Floats:
    """(n,): how long each torso is or would be. Foreshortening only shortens, so the largest estimate is taken."""
    spans = {
        ("neck", "mid_hip"): 1.0,
        ("right_shoulder", "left_shoulder"): 0.75,
        ("neck", "nose"): 0.5,
        ("right_ear", "left_ear"): 0.3,
        ("nose", "right_ear"): 0.28,
        ("nose", "left_ear"): 0.28,
        ("right_eye", "left_eye"): 0.14,
    }
    spans |= {SEGMENT_ENDS[f"{side}_{name}"]: 1.15 * limb.length for side in SIDES for name, limb in LIMBS.items()}
    estimates = [length(joint(keypoints, a) - joint(keypoints, b)) / share for (a, b), share in spans.items()]
    longest: Floats = np.fmax.reduce([*estimates, np.maximum(length(boxes[:, 2:] - boxes[:, :2]) / 5, 1)])
    return longest


def bones(keypoints: Keypoints, boxes: Floats) -> Floats:
    """(n, 10, 5) for `SEGMENTS`: x and y of the inner end, x and y of the outer end, and the reach in pixels.

    A limb with one joint is given a likely place and a longer reach. One with neither is NaN, and gets no pixels.
    """
    torso, down = torso_lengths(keypoints, boxes)[:, None], downwards(keypoints)
    face, hips = middle(keypoints, *FACE), middle(keypoints, "right_hip", "left_hip")
    chest = first_known(middle(keypoints, "right_shoulder", "left_shoulder"), face + 0.45 * torso * down)
    chest = first_known(chest, hips - torso * down)
    lost = np.isnan(chest[:, :1])
    chest = first_known(chest, (boxes[:, :2] + boxes[:, 2:]) / 2 - torso * down / 2)
    head = first_known(face, chest - 0.4 * torso * down)
    found = {
        "head": [head, head - 0.1 * torso * down, HEAD_REACH * torso * (1 + 2 * lost + np.isnan(face[:, :1]) / 2)],
        "torso": [chest, first_known(hips, chest + 1.2 * torso * down), TORSO_REACH * torso * (1 + lost)],
    }
    for side in SIDES:
        for name, limb in LIMBS.items():
            inner, outer = (joint(keypoints, end) for end in SEGMENT_ENDS[f"{side}_{name}"])
            reach = torso * np.where(np.isnan(inner + outer)[:, :1], limb.reach + limb.length / 3, limb.reach)
            # Other limbs mostly hang down; a forearm may point anywhere.
            hanging = torso * down * (0 if name == "lower_arm" else limb.length)
            found[f"{side}_{name}"] = [first_known(inner, outer - hanging), first_known(outer, inner + hanging), reach]
    return np.stack([np.hstack(found[name]) for name in SEGMENTS], 1).astype(np.float32)
