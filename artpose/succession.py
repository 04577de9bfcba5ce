"""Which of a picture's new figures is which of its old ones."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from artpose.overlap import overlaps
from artpose.skeleton import Floats

_LEAST_OVERLAP = 0.4


def successors(old: Floats, new: Floats) -> list[tuple[int, int]]:
    """Pairs of places in (n, 4) old and (m, 4) new boxes, each used once, with the greatest overlap in all."""
    overlap = overlaps(old, new)
    overlap = np.where(overlap >= _LEAST_OVERLAP, overlap, 0)
    rows, columns = linear_sum_assignment(overlap, maximize=True)
    return [(int(row), int(column)) for row, column in zip(rows, columns, strict=True) if overlap[row, column]]
