"""Run the finder, and the scout beside it, on views of pictures."""

import math
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import torch
from scipy.special import expit
from torch import Tensor

from artpose.crops import resized
from artpose.models.interface import Runtime
from artpose.models.nets import scout
from artpose.models.nets.backbone import PATCH
from artpose.models.nets.boxes import best_boxes, cell_boxes
from artpose.models.registry import SCOUT_WEIGHTS
from artpose.models.runners import runner
from artpose.skeleton import Floats

_WIDE_GRIDS = ((24, 24), (22, 26), (21, 28), (20, 29), (18, 32), (16, 36), (13, 44), (9, 64))
GRIDS = (*_WIDE_GRIDS, *(grid[::-1] for grid in _WIDE_GRIDS[1:]))
"""The rows and columns, of about 576 patches, that views are resized to. They are few so that batches are full."""
FAINTEST_HINT = 0.1


class Look(NamedTuple):
    """What the finder and the scout saw in one view. Places are fractions of its sides."""

    candidates: Floats
    """(k, 5): x1, y1, x2, y2 and a score, best first."""
    small_hints: Floats
    """(h, 4): x and y of what may be a small figure, its size in pixels of the view, and a probability."""
    inverted_hints: Floats
    """The same for what may be a figure upside down."""


def nearest_grid(height: int, width: int) -> tuple[int, int]:
    return min(GRIDS, key=lambda grid: abs(math.log(grid[0] * width / (grid[1] * height))))


class Finder:
    def __init__(self, weights: Path, runtime: Runtime, least_score: float) -> None:
        largest_grid = max(map(math.prod, GRIDS))
        files = [weights, SCOUT_WEIGHTS]
        self.run = runner(scout.ScoutingFinderNet, files, runtime, gpu_chunk=8, least_patches=largest_grid)
        self.least_score = least_score

    def __call__(self, views: Sequence[Tensor], zoom: float = 1) -> list[Look]:
        """Look at each (h, w, 3) uint8 view, resized to `zoom` times the nearest of `GRIDS`."""
        by_grid = defaultdict(list)
        for index, view in enumerate(views):
            by_grid[nearest_grid(*view.shape[:2])].append(index)
        batches = []
        for (rows, columns), members in by_grid.items():
            height = round(zoom * rows) * PATCH
            width = round(zoom * columns) * PATCH
            batches.append(resized([views[index] for index in members], height, width))
        # A GPU is given all its work before the first answer is waited for.
        outputs = [(cell_boxes(cells[:, :5]), cells[:, 5:, ::2, ::2]) for cells in self.run(batches)]
        looks: dict[int, Look] = {}
        for members, (boxes, maps) in zip(by_grid.values(), outputs, strict=True):
            for index, own_boxes, own_maps in zip(members, _on_host(boxes), _on_host(maps), strict=True):
                looks[index] = Look(
                    candidates=best_boxes(own_boxes, self.least_score),
                    small_hints=hints(own_maps[scout.SMALL], own_maps[scout.SMALL_SIZE]),
                    inverted_hints=hints(own_maps[scout.INVERTED], own_maps[scout.INVERTED_SIZE]),
                )
        return [looks[index] for index in range(len(views))]


def _on_host(values: Tensor) -> Floats:
    return values.to("cpu", torch.float32).numpy()


def hints(logits: Floats, log_sizes: Floats) -> Floats:
    """Return the peaks of one of the scout's (rows, columns) maps, as in `Look.small_hints`."""
    probabilities = expit(logits)
    # Neighbours in a row are often two figures side by side, so a peak need only top those above and below it.
    is_peak = (probabilities >= FAINTEST_HINT) & (logits == cv2.dilate(logits, np.ones((3, 1), np.uint8)))
    is_peak &= probabilities >= 0.7 * cv2.dilate(probabilities, np.ones((3, 3), np.uint8))
    rows, columns = np.nonzero(is_peak)
    x = (columns + 0.5) / logits.shape[1]
    y = (rows + 0.5) / logits.shape[0]
    return np.column_stack([x, y, scout.UNIT_SIZE * 2 ** log_sizes[is_peak], probabilities[is_peak]])
