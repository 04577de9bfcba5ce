"""Figures' masks in COCO's run-length code, made without ever laying out the picture's pixels.

The picture is read column by column. A region is its edges: the sorted places where it starts and stops.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pycocotools import mask as coco_masks

from artpose.figures import MASK_SIZE, Figures
from artpose.skeleton import Floats

Edges = NDArray[np.int64]

_SHARES = np.linspace(0, 1, MASK_SIZE + 1)


def segmentations(figures: Figures, width: int, height: int) -> Iterator[tuple[dict[str, Any], int] | None]:
    """Each figure's code and area, or None where it has no mask. The pixels are those of `masks.part_map`."""
    taken: Edges = np.empty(0, np.int64)
    for later, mask, window in zip(reversed(range(len(figures))), figures.masks, figures.windows, strict=True):
        if not np.isfinite(window).all():
            yield None
            continue
        edges = _without(_edges(mask > 0, window, width, height), taken)
        taken = np.setxor1d(taken, edges, assume_unique=True) if later else taken
        bounds = np.concatenate([[0], edges[edges < width * height], [width * height]])
        counts = bounds[1:] - bounds[:-1]
        code = coco_masks.frPyObjects({"size": [height, width], "counts": counts.tolist()}, height, width)
        yield {"size": [height, width], "counts": code["counts"].decode()}, int(counts[1::2].sum())


def _edges(mask: NDArray[np.bool_], window: Floats, width: int, height: int) -> Edges:
    x1, y1, x2, y2 = window.tolist()
    lefts, tops = _cell_starts(x1, x2, width), _cell_starts(y1, y2, height)
    padded = np.zeros((MASK_SIZE, MASK_SIZE + 2), bool)
    padded[:, 1:-1] = mask.T
    columns, rows = np.divmod(np.flatnonzero(padded[:, 1:] != padded[:, :-1]), MASK_SIZE + 1)
    # Each edge in a column of the mask is an edge in every column of pixels that this column covers.
    repeats = lefts[columns + 1] - lefts[columns]
    x = np.repeat(lefts[columns] - repeats.cumsum() + repeats, repeats) + np.arange(repeats.sum())
    places = np.sort(x * height + np.repeat(tops[rows], repeats))
    # Two edges at one place undo each other.
    bounds = np.flatnonzero(np.concatenate([[True], places[1:] != places[:-1], [True]]))
    return places[bounds[:-1][(bounds[1:] - bounds[:-1]) & 1 == 1]] if len(places) else places


def _cell_starts(start: float, end: float, pixels: int) -> Edges:
    """The first pixel whose centre lies in each cell of a mask, and the first behind the last cell."""
    return np.minimum(np.maximum(np.ceil(start + (end - start) * _SHARES - 0.5), 0), pixels).astype(np.int64)


def _without(region: Edges, other: Edges) -> Edges:
    if not len(other):
        return region
    places = np.sort(np.concatenate([region, other]))
    inside = (np.searchsorted(region, places, "right") % 2 == 1) & (np.searchsorted(other, places, "right") % 2 == 0)
    edges: Edges = places[np.diff(inside, prepend=False)]
    return edges
