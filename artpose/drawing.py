"""Draw figures over their picture. The figure's right side is in warm colours and its left in cool ones.

A hidden joint is a ring, and the bone that leads to it is dashed.
"""

from collections.abc import Collection
from pathlib import Path
from typing import Literal, TypeAlias, get_args

import cv2
import numpy as np
from numpy.typing import NDArray

from artpose.figures import Figures
from artpose.masks import part_map
from artpose.pictures import Picture, decode
from artpose.skeleton import BONES, JOINT, JOINTS, PARTS, Floats

Layer: TypeAlias = Literal["masks", "boxes", "skeletons"]
LAYERS: tuple[Layer, ...] = get_args(Layer)

Colour: TypeAlias = tuple[int, int, int]

PART_COLOURS: dict[str, Colour] = {
    "head": (245, 235, 200),
    "torso": (150, 200, 120),
    "right_upper_arm": (240, 110, 30),
    "right_lower_arm": (255, 185, 40),
    "right_hand": (215, 45, 45),
    "right_upper_leg": (215, 45, 45),
    "right_lower_leg": (255, 140, 90),
    "right_foot": (255, 205, 60),
    "left_upper_arm": (30, 130, 230),
    "left_lower_arm": (70, 215, 240),
    "left_hand": (95, 70, 215),
    "left_upper_leg": (70, 70, 215),
    "left_lower_leg": (100, 170, 255),
    "left_foot": (80, 230, 230),
}
SIDE_COLOURS: dict[str, Colour] = {"right": (255, 140, 30), "left": (40, 175, 255)}
LIGHT: Colour = (255, 255, 255)
DARK: Colour = (25, 25, 30)
MASK_OPACITY = 0.62

# A dark outline under every line keeps it visible on a painting of any colour.
_OUTLINE_WIDTH = 2
# Where each dash begins and ends, as shares of the bone.
_DASHES = [(0, 0.16), (0.32, 0.48), (0.64, 0.8)]

# OpenCV takes sub-pixel coordinates as integers with this many fractional bits.
FRACTION_BITS = 4


class Drawing(np.ndarray):
    """An (h, w, 3) uint8 RGB array that a notebook shows as a picture."""

    def _repr_png_(self) -> bytes | None:
        if not _is_rgb(self) or not self.size:
            return None
        _, png = cv2.imencode(".png", cv2.cvtColor(self, cv2.COLOR_RGB2BGR))
        return bytes(png)


def draw(
    picture: Picture | NDArray[np.uint8] | Path | str,
    figures: Figures,
    layers: Collection[Layer] = LAYERS,
    *,
    longest_side: int = 1200,
) -> Drawing:
    """Return a copy of the picture, at most `longest_side` long, with the figures' masks, boxes and skeletons on it.

    An array must be the full-size picture, (h, w, 3) uint8 RGB; a `Picture` may have been decoded smaller.
    """
    chosen = {layers} if isinstance(layers, str) else set(layers)
    unknown = chosen - set(LAYERS)
    if unknown:
        raise ValueError(f"There is no layer called {min(unknown)!r}. Choose from {', '.join(LAYERS)}.")
    picture = _as_picture(picture, longest_side)
    rgb = shrunk(picture.rgb, longest_side)
    height, width, _ = rgb.shape
    scale = np.array([width / picture.width, height / picture.height])
    if "masks" in chosen:
        _, parts = part_map(figures, picture.width, picture.height, (height, width))
        _draw_parts(rgb, parts)
    if "boxes" in chosen:
        for corners in figures.boxes.reshape(-1, 2, 2) * scale:
            _draw_box(rgb, corners)
    if "skeletons" in chosen:
        for pose, hidden in zip(figures.poses * scale, figures.hidden, strict=True):
            _draw_skeleton(rgb, pose, hidden)
    return rgb.view(Drawing)


def shrunk(rgb: NDArray[np.uint8], longest_side: int) -> NDArray[np.uint8]:
    """Scale a picture down to at most `longest_side`. The result is always a new array."""
    height, width = rgb.shape[:2]
    scale = min(1.0, longest_side / max(height, width))
    size = (max(1, round(width * scale)), max(1, round(height * scale)))
    return np.asarray(cv2.resize(rgb, size, interpolation=cv2.INTER_AREA), np.uint8)


def fixed_point(point: Floats) -> tuple[int, int]:
    """Convert x, y to OpenCV's sub-pixel coordinates.

    OpenCV counts from the centre of the first pixel, and artpose from its corner.
    """
    # On two numbers, NumPy takes several times as long as Python.
    x, y = [round(min(max(value - 0.5, -1e6), 1e6) * (1 << FRACTION_BITS)) for value in point.tolist()]
    return x, y


def _is_rgb(array: NDArray[np.generic]) -> bool:
    return array.dtype == np.uint8 and array.shape[2:] == (3,)


def _as_picture(picture: Picture | NDArray[np.uint8] | Path | str, longest_side: int) -> Picture:
    if isinstance(picture, Picture):
        return picture
    if not isinstance(picture, np.ndarray):
        return decode(Path(picture).expanduser(), longest_side=longest_side)
    if not _is_rgb(picture):
        raise ValueError(f"A picture must be (h, w, 3) uint8 RGB; this array is {picture.shape} {picture.dtype}.")
    height, width, _ = picture.shape
    return Picture(rgb=picture, width=width, height=height)


def _draw_parts(rgb: NDArray[np.uint8], parts: NDArray[np.uint8]) -> None:
    """Tint the pixels that an (h, w) part map gives to a body part. Parts count from 1."""
    palette = np.array([PART_COLOURS[name] for name in PARTS], np.float32)
    body = parts > 0
    colours = palette[parts[body] - 1]
    rgb[body] = rgb[body] * (1 - MASK_OPACITY) + colours * MASK_OPACITY


def _draw_box(rgb: NDArray[np.uint8], corners: Floats) -> None:
    if not np.isfinite(corners).all():
        return
    top_left, bottom_right = map(fixed_point, corners)
    thickness = max(2, round(max(rgb.shape[:2]) / 600))
    cv2.rectangle(rgb, top_left, bottom_right, DARK, thickness + _OUTLINE_WIDTH, cv2.LINE_AA, FRACTION_BITS)
    cv2.rectangle(rgb, top_left, bottom_right, LIGHT, thickness, cv2.LINE_AA, FRACTION_BITS)


def _draw_skeleton(rgb: NDArray[np.uint8], pose: Floats, hidden: NDArray[np.bool_]) -> None:
    """Draw a (15, 2) pose in pixels of `rgb`, with lines as thick as suits the figure's size."""
    present = np.isfinite(pose.sum(axis=1))
    if not present.any():
        return
    extent = min(np.ptp(pose[present], axis=0).max(), max(rgb.shape[:2]))
    thickness = max(1, round(extent / 130))
    points = {name: fixed_point(pose[JOINT[name]]) for name in JOINTS if present[JOINT[name]]}
    bones = [(start, end) for start, end in BONES if start in points and end in points]

    def draw_lines(colours: dict[str, Colour], extra_width: int) -> None:
        for start, end in bones:
            shares = _DASHES if hidden[JOINT[end]] else [(0, 1)]
            for stroke in pose[JOINT[start]] + np.multiply.outer(shares, pose[JOINT[end]] - pose[JOINT[start]]):
                first, last = map(fixed_point, stroke)
                cv2.line(rgb, first, last, colours[end], thickness + extra_width, cv2.LINE_AA, FRACTION_BITS)
        diameter = 2 * thickness + 2 + extra_width
        radius = (diameter << FRACTION_BITS) // 2
        for name, point in points.items():
            if hidden[JOINT[name]]:
                ring_radius = (thickness + 3) << FRACTION_BITS
                cv2.circle(rgb, point, ring_radius, colours[name], 1 + extra_width, cv2.LINE_AA, FRACTION_BITS)
            else:
                cv2.circle(rgb, point, radius, colours[name], cv2.FILLED, cv2.LINE_AA, FRACTION_BITS)

    draw_lines(dict.fromkeys(points, DARK), _OUTLINE_WIDTH)
    draw_lines({name: _side_colour(name) for name in points}, 0)


def _side_colour(joint: str) -> Colour:
    side, _, _ = joint.partition("_")
    return SIDE_COLOURS.get(side, LIGHT)
