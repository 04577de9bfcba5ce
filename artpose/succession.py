"""Which of a picture's new figures is which of its old ones."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from artpose.skeleton import Floats

_LEAST_OVERLAP = 0.4


def successors(old: Floats, new: Floats) -> list[tuple[int, int]]:
    """Pairs of places in (n, 4) old and (m, 4) new boxes, each used once, with the greatest overlap in all."""
    low, high = np.maximum(old[:, None, :2], new[None, :, :2]), np.minimum(old[:, None, 2:], new[None, :, 2:])
    shared = (high - low).clip(min=0).prod(-1)
    old_area, new_area = ((boxes[:, 2:] - boxes[:, :2]).prod(-1) for boxes in (old, new))
    overlap = shared / np.maximum(old_area[:, None] + new_area[None] - shared, 1e-12)
    overlap = np.where(overlap >= _LEAST_OVERLAP, overlap, 0)
    rows, columns = linear_sum_assignment(overlap, maximize=True)
    return [(int(row), int(column)) for row, column in zip(rows, columns, strict=True) if overlap[row, column]]
