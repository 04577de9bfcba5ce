"""Where the torso ends.

A net that learned from photographs puts the neck with the head and ends the torso at the waistband, so its
proportions follow the clothes. Here the torso runs from the chin to the groin, whatever is worn.
"""

import numpy as np
import torch
from torch import Tensor

from artpose.masks.bones import FACE, head_axes, joint, length, middle, unit
from artpose.masks.pixels import Pixels, cell_sizes, count, look_up
from artpose.skeleton import PART, SIDES, Floats, Keypoints

CHIN = 0.52
"""From the middle of eyes, ears and nose down to the chin, as a share of the side of a square of the head's area."""
GROIN = 0.06
"""From the hip joint along the thigh to the groin, as a share of the spine."""
GROIN_SLANT = 0.5
"""The fold of the groin falls towards the crotch by this much for each step across the thigh."""
CROTCH = 0.15
"""How far the torso may go on below the hips, as a share of the spine."""


def with_neck_and_pelvis(part: Tensor, pixels: Pixels, windows: Floats, keypoints: Keypoints) -> Tensor:
    """Each pixel's part, with the neck taken from the head and the pelvis from the thighs."""
    head = part == PART["head"]
    areas = count(pixels.figure, head, len(keypoints)).cpu().numpy() * cell_sizes(windows).prod(1)
    down = head_axes(keypoints)
    torso = head & _past(pixels, middle(keypoints, *FACE) + CHIN * np.sqrt(areas)[:, None] * down, down)

    hips = middle(keypoints, "right_hip", "left_hip")
    spine = hips - middle(keypoints, "right_shoulder", "left_shoulder")
    pelvis = torch.zeros_like(torso)
    for side in SIDES:
        hip = joint(keypoints, f"{side}_hip")
        thigh = unit(joint(keypoints, f"{side}_knee") - hip)
        thigh = np.where(np.isnan(thigh), unit(spine), thigh)
        groin = hip + GROIN * length(spine)[:, None] * thigh
        inwards = np.nan_to_num(unit(hips - hip))
        pelvis |= (part == PART[f"{side}_upper_leg"]) & _past(pixels, groin, -thigh + GROIN_SLANT * inwards)
    torso |= pelvis & _past(pixels, hips + CROTCH * spine, -spine)
    return part.masked_fill(torso, PART["torso"])


def _past(pixels: Pixels, points: Floats, directions: Floats) -> Tensor:
    """Whether each pixel lies past its figure's point, going in its direction; never where either is NaN."""
    dx, dy, limit = look_up(np.column_stack([directions, (points * directions).sum(1)]), pixels.figure)
    return pixels.x * dx + pixels.y * dy > limit
