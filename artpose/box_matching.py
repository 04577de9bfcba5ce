"""Match a picture's new figures to its old ones, so that each person is there once and keeps their id."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from artpose.overlap import overlaps
from artpose.skeleton import Floats

_LEAST_OVERLAP = 0.4
# Two skeletons are one person's, whatever their boxes, where most of the joints that both have lie together.
_LEAST_COMMON_JOINTS = 4
_LEAST_AGREEMENT = 0.6
_JOINT_TOLERANCE = 0.1
"""As a share of the square root of the smaller box's area."""
_LEAST_COVER = 0.5
"""The share of the smaller of two boxes that must lie in the other for them to be, perhaps, on one person."""

Pairs = list[tuple[int, int]]


class OldFigures(NamedTuple):
    """A picture's n figures, in the pixels of the new ones."""

    boxes: Floats
    """(n, 4), with people's corrections."""
    uncorrected_boxes: Floats
    deleted: NDArray[np.bool_]
    poses: Floats | None = None
    """(n, joints, 2). Without them, boxes alone decide."""


def match_figures(old: OldFigures, boxes: Floats, poses: Floats | None = None) -> Pairs:
    """Return pairs of indices into the old figures and the new (m, 4) boxes, each used once.

    Deleted figures choose last, so that a deleted second box never takes a person from the box that was kept.
    """
    affinity = np.maximum(_overlap(old.boxes, boxes), _overlap(old.uncorrected_boxes, boxes) / 2)
    if old.poses is not None and poses is not None:
        agreement = _agreement(old.boxes, old.poses, boxes, poses)
        affinity += np.where((affinity > 0) | (agreement >= _LEAST_AGREEMENT), agreement, 0)
    pairs = _assign(affinity * ~old.deleted[:, None])
    if old.deleted.any():
        affinity[:, [new for _, new in pairs]] = 0
        pairs += _assign(affinity * old.deleted[:, None])
    return sorted(pairs)


def chosen_over_deleted(old: OldFigures) -> NDArray[np.bool_]:
    """Return (n,): the figures that lie on a deleted one, and may so be the box that a person chose to keep."""
    return ~old.deleted & (_cover(old.boxes, old.boxes[old.deleted]) >= _LEAST_COVER).any(1)


def _assign(affinity: Floats) -> Pairs:
    # This takes a third of a second to import, and most runs replace no figure.
    from scipy.optimize import linear_sum_assignment

    old_indices, new_indices = linear_sum_assignment(affinity, maximize=True)
    matched = affinity[old_indices, new_indices] > 0
    return list(zip(old_indices[matched].tolist(), new_indices[matched].tolist(), strict=True))


def _overlap(old: Floats, new: Floats) -> Floats:
    overlap = overlaps(old, new)
    return np.where(overlap >= _LEAST_OVERLAP, overlap, 0)


def _areas(boxes: Floats) -> Floats:
    areas: Floats = (boxes[:, 2:] - boxes[:, :2]).prod(1)
    return areas


def _cover(boxes: Floats, others: Floats) -> Floats:
    """Return (n, m): the share of the smaller box of each pair that lies in the other."""
    overlap = overlaps(boxes, others)
    shared = overlap / (1 + overlap) * np.add.outer(_areas(boxes), _areas(others))
    cover: Floats = shared / np.maximum(np.minimum.outer(_areas(boxes), _areas(others)), 1e-12)
    return cover


def _agreement(old_boxes: Floats, old_poses: Floats, boxes: Floats, poses: Floats) -> Floats:
    """Return (n, m): the share of each pair's common joints that lie together; 0 where their boxes lie apart."""
    old, new = np.nonzero(overlaps(old_boxes, boxes) > 0)
    distances = np.linalg.norm(old_poses[old] - poses[new], axis=2)
    tolerances = _JOINT_TOLERANCE * np.sqrt(np.minimum(_areas(old_boxes)[old], _areas(boxes)[new]))
    common = np.isfinite(distances).sum(1)
    together = (distances <= tolerances[:, None]).sum(1)
    agreement = np.zeros((len(old_boxes), len(boxes)))
    agreement[old, new] = np.where(common >= _LEAST_COMMON_JOINTS, together / np.maximum(common, 1), 0)
    return agreement
