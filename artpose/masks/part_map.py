"""Laying figures' masks over their picture."""

import numpy as np
from numpy.typing import NDArray

from artpose.figures import MASK_SIZE, Figures


def part_map(
    figures: Figures, width: int, height: int, shape: tuple[int, int] | None = None
) -> tuple[NDArray[np.int16], NDArray[np.uint8]]:
    """Whose each pixel is (a place in `figures`, or -1) and which `skeleton.PART` (or 0).

    `width` and `height` are the full-size picture's. The maps have that size, unless `shape` gives other
    rows and columns to cover it with.
    """
    rows, columns = shape or (height, width)
    owner, part = np.full((rows, columns), -1, np.int16), np.zeros((rows, columns), np.uint8)
    # Masks lie on different grids, so two can meet in a pixel at their border. The better figure is laid last.
    for index in np.flatnonzero(np.isfinite(figures.windows).all(1))[::-1]:
        x1, y1, x2, y2 = figures.windows[index]
        down, mask_rows = _covered(y1, y2, height, rows)
        across, mask_columns = _covered(x1, x2, width, columns)
        patch = figures.masks[index][np.ix_(mask_rows, mask_columns)]
        np.copyto(part[down, across], patch, where=patch > 0)
        owner[down, across][patch > 0] = index
    return owner, part


def _covered(start: float, end: float, side: int, pixels: int) -> tuple[slice, NDArray[np.intp]]:
    """The pixels along one side whose centres lie in a window, and the mask's cell under each."""
    cells = np.floor(((np.arange(pixels) + 0.5) * side / pixels - start) * MASK_SIZE / (end - start)).astype(np.intp)
    covered = slice(*np.searchsorted(cells, [0, MASK_SIZE]))
    return covered, cells[covered]
