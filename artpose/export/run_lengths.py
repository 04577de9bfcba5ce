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


def segmentations(figures: Figures, width: int, height: int) -> Iterator[tuple[dict[str, Any], int] | None]:
    """Each figure's code and area, or None where it has no mask. The pixels are those of `masks.part_map`."""
    taken: Edges = np.empty(0, np.int64)
    for mask, window in zip(figures.masks, figures.windows, strict=True):
        if not np.isfinite(window).all():
            yield None
            continue
        edges = _without(_edges(mask > 0, window, width, height), taken)
        taken = np.setxor1d(taken, edges, assume_unique=True)
        counts = np.diff(edges[edges < width * height], prepend=0, append=width * height)
        code = coco_masks.frPyObjects({"size": [height, width], "counts": counts.tolist()}, height, width)
        yield {"size": [height, width], "counts": code["counts"].decode()}, int(counts[1::2].sum())


def _edges(mask: NDArray[np.bool_], window: Floats, width: int, height: int) -> Edges:
    x1, y1, x2, y2 = window.tolist()
    lefts, tops = _cell_starts(x1, x2, width), _cell_starts(y1, y2, height)
    columns, rows = np.nonzero(np.diff(mask.T, prepend=False, append=False))
    # Each edge in a column of the mask is an edge in every column of pixels that this column covers.
    repeats = np.diff(lefts)[columns]
    x = np.repeat(lefts[columns] - repeats.cumsum() + repeats, repeats) + np.arange(repeats.sum())
    places, counts = np.unique(x * height + np.repeat(tops[rows], repeats), return_counts=True)
    edges: Edges = places[counts % 2 == 1]
    return edges


def _cell_starts(start: float, end: float, pixels: int) -> Edges:
    """The first pixel whose centre lies in each cell of a mask, and the first behind the last cell."""
    return np.ceil(np.linspace(start, end, MASK_SIZE + 1) - 0.5).clip(0, pixels).astype(np.int64)


def _without(region: Edges, other: Edges) -> Edges:
    if not len(other):
        return region
    places = np.sort(np.concatenate([region, other]))
    inside = (np.searchsorted(region, places, "right") % 2 == 1) & (np.searchsorted(other, places, "right") % 2 == 0)
    edges: Edges = places[np.diff(inside, prepend=False)]
    return edges
