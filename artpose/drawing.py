"""Figures drawn over their picture. The figure's right side is in warm colours and its left in cool ones."""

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

# OpenCV takes places between pixels as integers with this many binary places.
FRACTION_BITS = 4


class Drawing(np.ndarray):
    """An (h, w, 3) uint8 RGB array that a notebook shows as a picture."""

    def _repr_png_(self) -> bytes | None:
        if self.dtype != np.uint8 or self.shape[2:] != (3,) or not self.size:
            return None
        return bytes(cv2.imencode(".png", self[..., ::-1])[1])


def draw(
    picture: Picture | NDArray[np.uint8] | Path | str,
    figures: Figures,
    layers: Collection[Layer] = LAYERS,
    *,
    longest_side: int = 1200,
) -> Drawing:
    """A copy of the picture, at most `longest_side` long, with the figures' masks, boxes and skeletons on it.

    An array must be the full-size picture, (h, w, 3) uint8 RGB; a `Picture` may have been decoded smaller.
    """
    chosen = {layers} if isinstance(layers, str) else set(layers)
    if unknown := chosen - set(LAYERS):
        raise ValueError(f"There is no layer called {min(unknown)!r}. Choose from {', '.join(LAYERS)}.")
    picture = as_picture(picture, longest_side)
    rgb = shrunk(picture.rgb, longest_side)
    scale = np.array([rgb.shape[1] / picture.width, rgb.shape[0] / picture.height])
    boxes = figures.boxes.reshape(-1, 2, 2) * scale
    if "masks" in chosen:
        tint_parts(rgb, part_map(figures, picture.width, picture.height, (rgb.shape[0], rgb.shape[1]))[1])
    if "boxes" in chosen:
        for corners in boxes[np.isfinite(boxes).all((1, 2))]:
            draw_box(rgb, corners)
    if "skeletons" in chosen:
        for pose in figures.poses * scale:
            draw_skeleton(rgb, pose)
    return rgb.view(Drawing)


def as_picture(picture: Picture | NDArray[np.uint8] | Path | str, longest_side: int) -> Picture:
    if isinstance(picture, Picture):
        return picture
    if not isinstance(picture, np.ndarray):
        return decode(Path(picture).expanduser(), longest_side=longest_side)
    if picture.dtype != np.uint8 or picture.shape[2:] != (3,):
        raise ValueError(f"A picture must be (h, w, 3) uint8 RGB; this array is {picture.shape} {picture.dtype}.")
    return Picture(rgb=picture, width=picture.shape[1], height=picture.shape[0])


def shrunk(rgb: NDArray[np.uint8], longest_side: int) -> NDArray[np.uint8]:
    """Always a new array."""
    scale = min(1.0, longest_side / max(rgb.shape[:2]))
    size = [max(1, round(side * scale)) for side in rgb.shape[1::-1]]
    return np.asarray(cv2.resize(rgb, size, interpolation=cv2.INTER_AREA), np.uint8)


def tint_parts(rgb: NDArray[np.uint8], parts: NDArray[np.uint8]) -> None:
    palette = np.array([PART_COLOURS[name] for name in PARTS], np.float32)
    body = parts > 0
    rgb[body] = rgb[body] * (1 - MASK_OPACITY) + palette[parts[body] - 1] * MASK_OPACITY


def draw_box(rgb: NDArray[np.uint8], corners: Floats) -> None:
    thickness = max(2, round(max(rgb.shape[:2]) / 600))
    for colour, border in ((DARK, 2), (LIGHT, 0)):
        cv2.rectangle(rgb, *map(fixed_point, corners), colour, thickness + border, cv2.LINE_AA, FRACTION_BITS)


def draw_skeleton(rgb: NDArray[np.uint8], pose: Floats) -> None:
    """`pose` is (15, 2) in pixels of `rgb`. Lines are as thick as suits the figure's size."""
    seen = np.isfinite(pose.sum(1))
    if not seen.any():
        return
    extent = min(np.ptp(pose[seen], axis=0).max(), max(rgb.shape[:2]))
    thickness = max(1, round(extent / 130))
    places = {name: fixed_point(pose[JOINT[name]]) for name in JOINTS if seen[JOINT[name]]}
    # A dark border under everything keeps the lines visible on a painting of any colour.
    for border in (2, 0):
        for start, end in BONES:
            if start in places and end in places:
                colour = DARK if border else side_colour(end)
                cv2.line(rgb, places[start], places[end], colour, thickness + border, cv2.LINE_AA, FRACTION_BITS)
        for name, place in places.items():
            radius = (2 * thickness + 2 + border) << (FRACTION_BITS - 1)
            cv2.circle(rgb, place, radius, DARK if border else side_colour(name), -1, cv2.LINE_AA, FRACTION_BITS)


def side_colour(joint: str) -> Colour:
    return SIDE_COLOURS.get(joint.partition("_")[0], LIGHT)


def fixed_point(place: Floats) -> tuple[int, int]:
    """OpenCV counts from the centre of the first pixel, and artpose from its corner."""
    x, y = np.clip(place - 0.5, -1e6, 1e6) * (1 << FRACTION_BITS)
    return round(x), round(y)
