"""From the finder's cells to one box for each figure."""

import numpy as np
import torch
from scipy.special import expit
from torch import Tensor

from artpose.skeleton import Floats

FIGURE_SCORE = 0.5
SAME_FIGURE = 0.55
"""Boxes whose intersection over union is above this are of one figure."""


def cell_centres(cells: Tensor) -> Tensor:
    """(rows * columns, 2): x and y of each of the (n, 5, rows, columns) cells, as fractions of the picture's sides."""
    down, across = ((torch.arange(count, device=cells.device) + 0.5) / count for count in cells.shape[2:])
    return torch.stack(torch.meshgrid(across, down, indexing="xy"), 2).flatten(0, 1)


def cell_boxes(cells: Tensor) -> Tensor:
    """(n, rows * columns, 5): each cell's x1, y1, x2, y2 as fractions of the picture's sides, and its logit."""
    centres, values = cell_centres(cells), cells.float().flatten(2).transpose(1, 2)
    reach = 0.12 * values[..., 1:].clamp(max=4).exp()
    return torch.cat([centres - reach[..., :2], centres + reach[..., 2:], values[..., :1]], 2)


def overlaps(boxes: Floats, others: Floats) -> Floats:
    """(n, m): the intersection over union of each of n boxes with each of m."""
    sides = np.minimum(boxes[:, None, 2:], others[:, 2:]) - np.maximum(boxes[:, None, :2], others[:, :2])
    shared = sides.clip(min=0).prod(2)
    areas, other_areas = ((each[:, 2:] - each[:, :2]).prod(1) for each in (boxes, others))
    ratios: Floats = shared / np.maximum(areas[:, None] + other_areas - shared, 1e-12)
    return ratios


def best_boxes(candidates: Floats, least_score: float = FIGURE_SCORE) -> Floats:
    """One picture's `cell_boxes` -> (k, 5): a box and a score for each figure, best first."""
    scores = expit(candidates[:, 4])
    left = np.flatnonzero(scores >= least_score)
    left = left[np.argsort(-scores[left], kind="stable")]
    found = np.column_stack([candidates[left, :4].clip(0, 1), scores[left]])
    kept = []
    while len(found):
        kept.append(found[0])
        found = found[1:][overlaps(found[:1, :4], found[1:, :4])[0] <= SAME_FIGURE]
    return np.array(kept, np.float32).reshape(-1, 5)
