"""Affine maps between pictures and views, and the drawing of examples by their sources' shares."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from artpose.skeleton import Floats


def distortions(angles: Floats, stretches: Floats, mirrored: NDArray[np.bool_]) -> Floats:
    """(n, 2, 2): widen by `stretches` while keeping the area, mirror, then turn by `angles` in radians."""
    cos, sin = np.cos(angles), np.sin(angles)
    scales = np.column_stack([np.where(mirrored, -1, 1) * stretches**0.5, stretches**-0.5])
    linear: Floats = np.stack([cos, -sin, sin, cos], 1).reshape(-1, 2, 2) * scales[:, None]
    return linear


def moved_points(linear: Floats, points: Floats) -> Floats:
    """(n, k, 2) points under (n, 2, 2) linear maps."""
    return points @ linear.transpose(0, 2, 1)


def moved_boxes(linear: Floats, boxes: Floats) -> Floats:
    """(n, k, 4): the boxes around the ellipses inside `boxes`, after the maps. Exact for quarter turns."""
    centres = moved_points(linear, (boxes[..., :2] + boxes[..., 2:]) / 2)
    reach = moved_points(linear**2, ((boxes[..., 2:] - boxes[..., :2]) / 2) ** 2) ** 0.5
    return np.concatenate([centres - reach, centres + reach], -1)


def within(boxes: Floats, frames: Floats) -> Floats:
    """(..., 4) boxes, cut to the frames."""
    return boxes.clip(np.tile(frames[..., :2], 2), np.tile(frames[..., 2:], 2))


def fractions(places: Floats, windows: Floats) -> Floats:
    """(n, k, 2) points or (n, k, 4) boxes, as fractions of the sides of (n, 4) windows."""
    pairs = places.shape[-1] // 2
    return (places - np.tile(windows[:, None, :2], pairs)) / np.tile(windows[:, None, 2:] - windows[:, None, :2], pairs)


def view_maps(windows: Floats, linear: Floats | None = None) -> Floats:
    """(n, 2, 3): from fractions of (n, 4) windows, which are in the plane after `linear`, back to the picture."""
    maps = np.concatenate([np.eye(2) * (windows[:, None, 2:] - windows[:, None, :2]), windows[:, :2, None]], 2)
    return maps if linear is None else np.linalg.inv(linear) @ maps


def frames_of(sizes: Floats) -> Floats:
    """(n, 4): the whole of each picture."""
    return np.hstack([np.zeros_like(sizes), sizes])


def odds(sources: NDArray[np.integer], weights: Floats, shares: Sequence[float | None]) -> Floats:
    """The probability of each item, such that each source has its share. One without a share has its weight's."""
    totals = np.bincount(sources, weights, len(shares))
    wanted = np.array([total / totals.sum() if s is None else s for s, total in zip(shares, totals, strict=True)])
    scaled: Floats = weights * (wanted / np.maximum(totals, 1e-12))[sources]
    return np.asarray(scaled / scaled.sum())
