"""Where a figure's face is, by its head segment and its keypoints."""

import numpy as np

from artpose.figures import MASK_SIZE, Figures
from artpose.masks.bones import FACE, first_known, joint, length, middle
from artpose.skeleton import PART, Floats

# A face's width and height, in square roots of the head segment's area, which takes in hair, veil and halo.
# From nose to neck is about as far as that root.
_FACE_OF_HEAD = np.array([0.56, 0.7])


def face_boxes(figures: Figures) -> Floats:
    """(n, 4); NaN for a figure with no head."""
    head = figures.masks == PART["head"]
    cells = (figures.windows[:, 2:] - figures.windows[:, :2]) / MASK_SIZE
    area = np.where(head.any((1, 2)), head.sum((1, 2)), np.nan)[:, np.newaxis]
    places = np.arange(MASK_SIZE) + 0.5
    of_segment = figures.windows[:, :2] + cells * np.c_[head.sum(1) @ places, head.sum(2) @ places] / area
    of_points = middle(figures.keypoints, *FACE)
    centres = first_known((of_segment + 3 * of_points) / 4, of_points, of_segment)
    to_neck = length(of_points - joint(figures.keypoints, "neck"))[:, np.newaxis]
    sizes = first_known(np.sqrt(area * cells.prod(1, keepdims=True)), to_neck)
    reach = np.where(sizes > 1, sizes, np.nan) * _FACE_OF_HEAD / 2
    return np.hstack([centres - reach, centres + reach]).astype(np.float32)
