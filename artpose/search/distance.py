"""The distance between two poses.

One pose is translated and scaled onto the other (Procrustes without rotation), using the joints that both show.
Their mismatch is one minus the weighted correlation of those joints' coordinates. A joint that only one of them
shows has a fixed cost, so that no figure gains by lacking the joints in which it would differ.

docs/similar.sql is the same formula in SQL.
"""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from artpose.errors import ArtposeError
from artpose.skeleton import JOINT, Floats, Poses

# Head and hands carry a gesture. Knees and ankles lie so far out that at full weight they would decide alone.
# Neck and mid-hip are mostly midpoints, and say nothing new.
UPPER_WEIGHTS = {
    "nose": 2.0,
    "right_shoulder": 1.0,
    "left_shoulder": 1.0,
    "right_elbow": 1.0,
    "left_elbow": 1.0,
    "right_wrist": 2.0,
    "left_wrist": 2.0,
}
WEIGHTS = UPPER_WEIGHTS | {
    "right_hip": 1.0,
    "left_hip": 1.0,
    "right_knee": 0.5,
    "left_knee": 0.5,
    "right_ankle": 0.5,
    "left_ankle": 0.5,
}
COMPARED_JOINTS = [JOINT[name] for name in WEIGHTS]

MISSING_JOINT_COST = 0.3
"""For a joint that only the query has. It is the median mismatch between unrelated painted figures."""
EXTRA_JOINT_COST = 0.02
"""For a joint that only the candidate has. Of two equal matches, a bust then prefers the other bust."""
MIN_JOINTS = 3

_WEIGHTS = np.array(list(WEIGHTS.values()))
_MIN_VARIANCE = 1e-3

Moments: TypeAlias = Floats
"""(4, 13, n): 1, x, y and x² + y² for each joint of `WEIGHTS` in n poses; all four are 0 for a missing joint."""


@dataclass(frozen=True)
class Likeness:
    """What counts as the same pose."""

    mirror: bool = False
    """Mirror images match too."""
    upper: bool = False
    """Only head, shoulders and arms are compared."""
    any_rotation: bool = False
    """Poses may be rotated, so that a lying figure can match a standing one."""
    either_side: bool = False
    """The query's left and right are in doubt, so it is tried with them exchanged too."""

    @property
    def joint_count(self) -> int:
        """How many joints are compared, from the start of `WEIGHTS`."""
        return len(UPPER_WEIGHTS if self.upper else WEIGHTS)


def pose_moments(poses: Poses, dtype: DTypeLike = np.float32) -> Moments:
    """Return the moments of (n, 15, 2) poses.

    Each pose is first centred and scaled to unit size, which keeps float32 sums over it precise.
    """
    points = np.ascontiguousarray(poses[:, COMPARED_JOINTS].T, dtype)
    present = np.isfinite(points).all(axis=0)
    count = np.maximum(present.sum(axis=0), 1).astype(dtype)
    points = np.where(present, points, 0)
    centres = points.sum(axis=1, keepdims=True) / count
    points = (points - centres) * present
    sizes = np.sqrt((points**2).sum(axis=(0, 1)) / count)
    points /= np.maximum(sizes, 1e-12)
    x, y = points
    return np.stack([present, x, y, x**2 + y**2])


def require_searchable(pose: Floats, likeness: Likeness) -> None:
    """Raise ArtposeError if a (15, 2) pose has too few joints, or no extent."""
    present, _, _, squares = pose_moments(pose[None])[:, : likeness.joint_count]
    if present.sum() < MIN_JOINTS:
        which = "the nose, shoulders, elbows and wrists" if likeness.upper else "the nose and the joints of the limbs"
        raise ArtposeError(
            f"This pose shows {present.sum():.0f} of {which}, and a search needs {MIN_JOINTS}. "
            "Choose a figure that shows more, or add joints to it."
        )
    if not squares.any():
        raise ArtposeError("All joints of this pose lie in one place. Give each its own x and y.")


def squared_distances(queries: Moments, candidates: Moments, likeness: Likeness) -> Floats:
    """Return (n,) squared distances from one query to n candidates, or from each of n queries to its own candidate.

    The distance is infinite to a candidate that shows no more than half of the query's joints.
    """
    joints = slice(likeness.joint_count)
    weights = _WEIGHTS[joints, None].astype(candidates.dtype)
    in_query = queries[0, joints]
    w, wx, wy, w_squares = queries[:, joints] * weights
    present, x, y, squares = candidates[:, joints]
    extra_costs = (weights - w) * (EXTRA_JOINT_COST / float(weights.sum()))

    # Missing joints are 0 on either side, so these weighted sums run over the joints that both poses show.
    shared_weight, query_x, query_y, query_squares, shared_count, extra_cost = _sum_over_joints(
        [w, wx, wy, w_squares, in_query, extra_costs], present
    )
    candidate_x, xx, yx = _sum_over_joints([w, wx, wy], x)
    candidate_y, xy, yy = _sum_over_joints([w, wx, wy], y)
    (candidate_squares,) = _sum_over_joints([w], squares)

    with np.errstate(divide="ignore", invalid="ignore"):
        mean_x = query_x / shared_weight
        mean_y = query_y / shared_weight
        query_variance = query_squares - mean_x * query_x - mean_y * query_y
        candidate_variance = candidate_squares - (candidate_x * candidate_x + candidate_y * candidate_y) / shared_weight
        covariance = xx + yy - mean_x * candidate_x - mean_y * candidate_y
        if likeness.any_rotation:
            cross_product = xy - yx - mean_x * candidate_y + mean_y * candidate_x
            covariance = np.sqrt(covariance**2 + cross_product**2)
        mismatch = 1 - covariance / np.sqrt(query_variance * candidate_variance)
        shown = shared_weight / w.sum(axis=0)
        total = MISSING_JOINT_COST + (mismatch - MISSING_JOINT_COST) * shown + extra_cost

    joints_needed = np.maximum(in_query.sum(axis=0) // 2 + 1, MIN_JOINTS)
    has_extent = np.minimum(query_variance, candidate_variance) > _MIN_VARIANCE
    comparable = (shared_count >= joints_needed) & has_extent
    return np.where(comparable, np.maximum(total, 0), np.inf)


def _sum_over_joints(factors: list[Floats], values: Floats) -> Floats:
    """Multiply (joints, n) values by each of k (joints, 1 or n) factors, and return the (k, n) sums."""
    stacked = np.stack(factors)
    is_single_query = stacked.shape[-1] == 1
    if is_single_query:
        return np.asarray(stacked.squeeze(axis=-1) @ values)
    return np.asarray(np.einsum("kjn,jn->kn", stacked, values))
