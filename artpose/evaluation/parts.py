"""Found masks against a labelled part map."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from artpose.evaluation.part_maps import UNLABELLED, WITHOUT_SIDES, PartMap
from artpose.figures import Figures
from artpose.masks import part_map
from artpose.skeleton import Floats

SMALLEST_SEGMENT = 0.001
"""The share of the picture under which a region is a crumb, and not a visible segment."""


@dataclass(frozen=True, eq=False)
class PartTally:
    shared: NDArray[np.integer]
    """For each class, the pixels that it has in both maps."""
    either: NDArray[np.integer]
    segments: int
    """Connected regions of one class in the labelled map."""
    segments_right: int
    """Those that a found region of their class overlaps by half of the two together."""


def tally_parts(figures: Figures, size: Floats, labelled: PartMap) -> PartTally:
    truth, classes = labelled.read(), len(labelled.classes)
    _, found = part_map(figures, int(size[0]), int(size[1]), shape=(truth.shape[0], truth.shape[1]))
    found = found if labelled.sided else WITHOUT_SIDES[found]
    known = truth != UNLABELLED
    pixels = _crossed(truth[known], found[known], classes, classes)
    segments = right = 0
    for value in range(1, classes):
        (regions, count), (guesses, guessed) = (ndimage.label(each == value) for each in (truth, found))
        both = _crossed(regions[known], guesses[known], count + 1, guessed + 1)
        overlap = both / np.maximum(both.sum(1, keepdims=True) + both.sum(0) - both, 1)
        visible = both.sum(1)[1:] >= SMALLEST_SEGMENT * truth.size
        segments += int(visible.sum())
        right += int((overlap[1:, 1:] >= 0.5).any(1)[visible].sum())
    return PartTally(pixels.diagonal(), pixels.sum(0) + pixels.sum(1) - pixels.diagonal(), segments, right)


def _crossed(rows: NDArray[np.integer], columns: NDArray[np.integer], height: int, width: int) -> NDArray[np.intp]:
    return np.bincount(rows.astype(np.intp) * width + columns, minlength=height * width).reshape(height, width)
