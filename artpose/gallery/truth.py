"""The true figure, measured on the pixels that were painted for it.

This shares no code with the pipeline's measuring, so that each can check the other.
"""

from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray

from artpose.figures import MASK_SIZE, Figures
from artpose.gallery.body import Body, unit
from artpose.gallery.poses import across
from artpose.skeleton import COCO_JOINTS, PARTS, SEGMENTS, SIDES, Floats, named_keypoints

LIMB_BONES = {
    "upper_arm": ("shoulder", "elbow"),
    "lower_arm": ("elbow", "wrist"),
    "upper_leg": ("hip", "knee"),
    "lower_leg": ("knee", "ankle"),
}


def true_figure(labels: NDArray[np.uint8], body: Body) -> Figures:
    """One figure, from the labels of the finished canvas: what is hidden or outside the picture is not measured."""
    own = (labels > body.first_label) & (labels <= body.first_label + len(PARTS))
    parts = (labels - np.uint8(body.first_label)) * own
    x, y, width, height = cv2.boundingRect(parts)
    box = np.array([[x, y, x + width, y + height]], np.float32)
    landmarks = body.landmarks
    points = np.array([[(*landmarks[name], 1) for name in COCO_JOINTS]])
    points[((points[..., :2] < 0) | (points[..., :2] >= labels.shape[::-1])).any(-1)] = np.nan
    rows, columns = np.nonzero(own)
    pixels, values, axes = np.c_[columns, rows], parts[rows, columns], segment_axes(body)
    measures = np.array(
        [[rectangle(pixels[values == value], axes[name], labels.shape) for value, name in enumerate(SEGMENTS, 1)]],
        np.float32,
    )
    mask = cv2.resize(parts[y : y + height, x : x + width], (MASK_SIZE,) * 2, interpolation=cv2.INTER_NEAREST_EXACT)
    return replace(
        Figures.from_keypoints(box, np.ones(1), named_keypoints(points, COCO_JOINTS)),
        windows=box.copy(),
        masks=mask[None],
        segments=measures[..., :2],
        wholeness=measures[..., 2],
        entanglement=np.zeros(1, np.float32),
    )


def segment_axes(body: Body) -> dict[str, Floats]:
    """The direction of each segment's bone. The head's runs from crown to chin."""
    joints = body.joints
    return {"head": unit(body.face.down), "torso": unit(joints["mid_hip"] - joints["neck"])} | {
        f"{side}_{name}": unit(joints[f"{side}_{end}"] - joints[f"{side}_{start}"])
        for side in SIDES
        for name, (start, end) in LIMB_BONES.items()
    }


def rectangle(pixels: NDArray[np.integer], axis: Floats, shape: tuple[int, ...]) -> tuple[float, float, float]:
    """Length, width and wholeness of the tightest rectangle along `axis` around (n, 2) pixels."""
    if not len(pixels):
        return np.nan, np.nan, np.nan
    # Pixels' centres span a shape less one pixel along the grid, and nearly all of it on a slant.
    length, width = (np.ptp(pixels @ way) + 0.5 for way in (axis, across(axis)))
    cut = pixels.min() == 0 or (pixels.max(0) + 1 == shape[::-1]).any()
    return length, width, 0 if cut else min(1, len(pixels) / (length * width))
