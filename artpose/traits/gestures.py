"""How well a figure's arms are placed for each gesture. The heads say whether it also looks like one.

Points are complex numbers, x + iy, in torsos. Arrays of (2, n) are for the two arms.
"""

from functools import reduce

import numpy as np

from artpose.skeleton import ALL_JOINTS, SIDES, Floats, Keypoints
from artpose.traits.features import HAND, down_the_trunk, torso_length

_NOSE_ABOVE_NECK = 0.4
_SHORTEST_TRUNK = 0.6
# A margin of 1 is this many torsos, or this many degrees.
_LENGTH_UNIT = 0.1
_ANGLE_UNIT = 15
MOST_MARGIN = 2


def arm_margins(keypoints: Keypoints) -> dict[str, Floats]:
    """Return, for each gesture of the arms, (n,) how far the joints are within its limits, from -2 to 2.

    Above 0, they agree with it. The heads take the margins as features, so a change needs recipes/traits.py again.
    """
    points = keypoints[..., 0] + 1j * keypoints[..., 1]
    with np.errstate(divide="ignore", invalid="ignore"):
        joint = dict(zip(ALL_JOINTS, points.T / torso_length(keypoints), strict=True))
        shoulder, elbow, wrist = (
            np.array([joint[f"{side}_{name}"] for side in SIDES]) for name in ("shoulder", "elbow", "wrist")
        )
        arm = wrist - shoulder
        forearm = wrist - elbow
        hand = wrist + HAND * forearm
        bend = abs(np.angle(forearm / (elbow - shoulder), deg=True))
        down = down_the_trunk(keypoints)
        lift = abs(np.angle(arm / down, deg=True))
        # From the neck, with the trunk upright.
        upright = (np.array([shoulder, elbow, wrist, hand]) - joint["neck"]) * 1j / down
        own_shoulder, own_elbow, own_wrist, own_hand = upright

    nose = joint["nose"]
    nose_level = np.where(np.isnan(nose), joint["neck"].imag - _NOSE_ABOVE_NECK, nose.imag)
    trunk = abs(joint["mid_hip"] - joint["neck"])
    trunk = np.where(np.isnan(trunk), 1, np.maximum(trunk, _SHORTEST_TRUNK))
    outwards = np.sign(own_elbow.real)
    held_out = _all(_degrees(bend, most=52), _torsos(abs(arm), 0.75), _degrees(lift, 48))
    sideways = _torsos(abs(arm.real) - abs(arm.imag), -0.05)
    outstretched = _all(held_out, sideways, _torsos(-arm.real.prod(axis=0), 0)).min(axis=0)

    margins = {
        "arms raised": _torsos(nose_level - wrist.imag, 0.15),
        "arms outstretched": outstretched,
        "hands joined": _all(
            _torsos(abs(hand[0] - hand[1]), most=0.22),
            # A reader often lays the hidden arm of a profile over the near one.
            _torsos(abs(elbow[0] - elbow[1]), 0.2),
        ),
        "hand on breast": _all(
            _torsos(own_hand.imag, 0.05, 0.5),
            _torsos(abs(own_hand.real), most=0.25),
            _torsos((own_elbow - own_wrist).imag, 0),
        ),
        "hand to face": _torsos(abs(hand - nose), most=0.3),
        "hand on hip": _all(
            _torsos(own_wrist.imag / trunk, 0.5, 1.1),
            _torsos(own_wrist.real * outwards, 0.2, 0.7),
            _torsos((own_elbow - own_wrist).real * outwards, 0.1),
            _torsos((own_elbow - own_shoulder).real * outwards, 0.15),
            _torsos((own_wrist - own_elbow).imag, 0.1),
            _degrees(bend, 50, 130),
        ),
        "pointing or reaching": _all(
            held_out,
            # An arm that goes down to the ground props its owner up.
            _degrees(abs(np.angle(arm / 1j, deg=True)), 50, 140),
            np.fmin(-outstretched, MOST_MARGIN),
        ),
    }
    by_arm = np.empty((len(margins), *arm.shape), np.float32)
    for row, margin in enumerate(margins.values()):
        by_arm[row] = margin
    # A missing joint puts an arm as far outside as can be.
    best = np.fmax.reduce(by_arm, axis=1, initial=-MOST_MARGIN)
    return dict(zip(margins, np.minimum(best, MOST_MARGIN), strict=True))


def _torsos(lengths: Floats, least: float = -np.inf, most: float = np.inf) -> Floats:
    margins: Floats = np.minimum(lengths - least, most - lengths) / _LENGTH_UNIT
    return margins


def _degrees(angles: Floats, least: float = -np.inf, most: float = np.inf) -> Floats:
    margins: Floats = np.minimum(angles - least, most - angles) / _ANGLE_UNIT
    return margins


def _all(*margins: Floats) -> Floats:
    return reduce(np.minimum, margins)
