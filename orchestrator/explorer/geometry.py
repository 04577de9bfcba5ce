"""Geometry for the SVG that the templates draw."""

import math
from collections.abc import Iterable, Sequence
from itertools import compress
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np

from artpose.skeleton import BONES, JOINT, JOINTS, SIDES, Floats

_FALLBACK_SIDE = 100


class Placed(Protocol):
    """A figure in its picture."""

    @property
    def box(self) -> Floats: ...
    @property
    def pose(self) -> Floats: ...


AnyFigure = TypeVar("AnyFigure", bound=Placed)


class Frame(NamedTuple):
    """A rectangle in a picture's pixels. As text it is an SVG viewBox."""

    x: float
    y: float
    width: float
    height: float

    def __str__(self) -> str:
        return " ".join(f"{number:.6g}" for number in self)

    @property
    def longest_side(self) -> float:
        return max(self.width, self.height)


def bounding_square(*shapes: Floats, margin: float = 0.08) -> Frame:
    """Return a square around arrays of x, y pairs, of which any may be NaN. `margin` is a share of its side."""
    points = np.concatenate([np.reshape(shape, (-1, 2)) for shape in shapes])
    points = points[np.isfinite(points).all(axis=1)]
    if not len(points):
        return Frame(0, 0, _FALLBACK_SIDE, _FALLBACK_SIDE)
    extent = np.ptp(points, axis=0).max()
    side = float(extent * (1 + 2 * margin)) or _FALLBACK_SIDE
    x, y = (points.min(axis=0) + points.max(axis=0) - side) / 2
    return Frame(float(x), float(y), side, side)


def figure_frame(figure: Placed, margin: float = 0.08) -> Frame:
    """Return a square around a figure's box and joints."""
    return bounding_square(figure.box, figure.pose, margin=margin)


def artwork_frame(artwork: Any, figures: Sequence[Placed]) -> Frame:
    """Return the whole picture or, for poses that came without its size, the space that they take."""
    if artwork.width and artwork.height:
        return Frame(0, 0, artwork.width, artwork.height)
    boxes = np.array([figure.box for figure in figures])
    poses = np.array([figure.pose for figure in figures])
    return bounding_square(boxes, poses)


def clip_to_picture(frame: Frame, artwork: Any) -> Frame | None:
    """Return the whole pixels of the picture that lie in a frame, or None if there are none."""
    x1 = max(int(frame.x), 0)
    y1 = max(int(frame.y), 0)
    x2 = min(int(frame.x + frame.width + 1), artwork.width)
    y2 = min(int(frame.y + frame.height + 1), artwork.height)
    if x1 >= x2 or y1 >= y2:
        return None
    return Frame(x1, y1, x2 - x1, y2 - y1)


def side_of(name: str) -> str:
    """Return "left", "right" or "middle" for the name of a joint or an angle."""
    prefix, _, _ = name.partition("_")
    return prefix if prefix in SIDES else "middle"


def skeleton_paths(pose: Floats, hidden: Sequence[bool] = ()) -> dict[str, str]:
    """Return SVG paths for a (15, 2) pose by their classes: the bones of each side, and under "joints" their dots.

    A `hidden` joint has no dot, and the bone that leads to it is in a path of the class "inferred".
    """
    hidden_names = set(compress(JOINTS, hidden))
    points = {}
    for name, (x, y) in zip(JOINTS, pose.tolist(), strict=True):
        if not math.isnan(x):
            points[name] = f"{x:.5g} {y:.5g}"
    paths = dict.fromkeys(("middle", *SIDES), "")
    for start, end in BONES:
        if start in points and end in points:
            classes = f"{side_of(end)} inferred" if end in hidden_names else side_of(end)
            paths[classes] = paths.get(classes, "") + f"M{points[start]}L{points[end]}"
    paths["joints"] = "".join(f"M{point}h0" for name, point in points.items() if name not in hidden_names)
    return paths


def label_anchor(figure: Placed) -> tuple[float, float]:
    """Return the point of a figure's box that is above its head, or else the middle of its top."""
    x1, y1, x2, _ = figure.box.tolist()
    candidates = [*figure.pose[[JOINT["nose"], JOINT["neck"]], 0].tolist(), (x1 + x2) / 2]
    return next(x for x in candidates if not math.isnan(x)), y1


def angle_arms(pose: Floats, joints: Sequence[str]) -> list[list[float]]:
    """Return unit vectors along the two arms of the angle at the second of three joints."""
    first, centre, last = pose[[JOINT[name] for name in joints]]
    arms = (first - centre, last - centre)
    return [(arm / np.hypot(*arm)).round(3).tolist() for arm in arms]


def largest_first(figures: Iterable[AnyFigure]) -> list[AnyFigure]:
    """Sort figures for drawing, so that a small one in front of a large one can be clicked."""
    return sorted(figures, key=_box_area, reverse=True)


def _box_area(figure: Placed) -> float:
    x1, y1, x2, y2 = figure.box
    return float(np.nan_to_num((x2 - x1) * (y2 - y1)))
