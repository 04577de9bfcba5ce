"""How unlike two poses are.

One is moved and scaled to lie over the other as well as it can (Procrustes, without turning), on the joints that
both show. Their mismatch is one minus the correlation of those joints' places. A joint that only one of them
shows has a fixed price, so that no figure gains by lacking the joints in which it would differ.

The recipe in docs/search.md is the same formula in SQL.
"""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from artpose.errors import ArtposeError
from artpose.skeleton import JOINT, SIDES, Floats, Poses

# Head and hands carry a gesture. Knees and ankles lie so far out that at full weight they would decide alone.
# Neck and mid-hip are mostly midpoints, and say nothing new.
_UPPER = {"shoulder": 1.0, "elbow": 1.0, "wrist": 2.0}
_LOWER = {"hip": 1.0, "knee": 0.5, "ankle": 0.5}
UPPER_WEIGHTS = {"nose": 2.0} | {f"{side}_{name}": weight for name, weight in _UPPER.items() for side in SIDES}
WEIGHTS = UPPER_WEIGHTS | {f"{side}_{name}": weight for name, weight in _LOWER.items() for side in SIDES}

MISSING = 0.3
"""The price of a joint that is asked for and not shown: the median mismatch between unrelated painted figures."""
UNASKED = 0.02
"""The price of a joint that is shown and not asked for. Of two equal matches, a bust prefers the other bust."""
FEWEST_JOINTS = 3

COMPARED = [JOINT[name] for name in WEIGHTS]
_WEIGHTS = np.array(list(WEIGHTS.values()))
_LEAST_SPREAD = 1e-3

Terms: TypeAlias = Floats
"""(4, 13, n): for each joint of `WEIGHTS`, 1, x, y and x² + y², or four times 0 where it is missing."""


@dataclass(frozen=True)
class Likeness:
    """What counts as the same pose."""

    mirror: bool = False
    """Its mirror image does too."""
    upper: bool = False
    """Only head, shoulders and arms are compared."""
    any_rotation: bool = False
    """It may be turned, so that a lying figure can match a standing one."""

    @property
    def joints(self) -> int:
        """How many of `WEIGHTS` are compared."""
        return len(UPPER_WEIGHTS if self.upper else WEIGHTS)


def terms(poses: Poses, dtype: DTypeLike = np.float32) -> Terms:
    """Each pose is centred and brought to one size first, which keeps the sums over it precise."""
    places = np.ascontiguousarray(poses[:, COMPARED].T, dtype)
    seen = np.isfinite(places).all(0)
    count = np.maximum(seen.sum(0), 1).astype(dtype)
    places = np.where(seen, places, 0)
    places = (places - places.sum(1, keepdims=True) / count) * seen
    places /= np.maximum(np.sqrt((places**2).sum((0, 1)) / count), 1e-12)
    return np.stack([seen, *places, (places**2).sum(0)])


def require_searchable(pose: Floats, likeness: Likeness) -> None:
    seen, _, _, squares = terms(pose[None])[:, : likeness.joints]
    if seen.sum() < FEWEST_JOINTS:
        which = "the nose, shoulders, elbows and wrists" if likeness.upper else "the nose and the joints of the limbs"
        raise ArtposeError(
            f"This pose shows {seen.sum():.0f} of {which}, and a search needs {FEWEST_JOINTS}. "
            "Choose a figure that shows more, or add joints to it."
        )
    if not squares.any():
        raise ArtposeError("All joints of this pose lie in one place. Give each its own x and y.")


def squared_distances(asked: Terms, others: Terms, likeness: Likeness) -> Floats:
    """(n,): from one pose to each of n others, or from each of n to its partner.

    It is infinite for one that shows no more than half of the joints that are asked for.
    """
    weights = _WEIGHTS[: likeness.joints, None].astype(others.dtype)
    asked, (seen, x, y, squares) = asked[:, : likeness.joints], others[:, : likeness.joints]
    wanted, wanted_x, wanted_y, _ = weighted = asked * weights
    tallies = [asked[0], (weights - wanted) * (UNASKED / float(weights.sum()))]
    shared, own_x, own_y, own_squares, count, unasked = _sums([*weighted, *tallies], seen)
    other_x, xx, yx = _sums([wanted, wanted_x, wanted_y], x)
    other_y, xy, yy = _sums([wanted, wanted_x, wanted_y], y)
    (other_squares,) = _sums([wanted], squares)
    with np.errstate(divide="ignore", invalid="ignore"):
        mean_x, mean_y = own_x / shared, own_y / shared
        own_spread = own_squares - mean_x * own_x - mean_y * own_y
        other_spread = other_squares - (other_x * other_x + other_y * other_y) / shared
        fit = xx + yy - mean_x * other_x - mean_y * other_y
        if likeness.any_rotation:
            fit = np.sqrt(fit**2 + (xy - yx - mean_x * other_y + mean_y * other_x) ** 2)
        mismatch = 1 - fit / np.sqrt(own_spread * other_spread)
        total = MISSING + (mismatch - MISSING) * (shared / wanted.sum(0)) + unasked
    enough = count >= np.maximum(asked[0].sum(0) // 2 + 1, FEWEST_JOINTS)
    return np.where(enough & (np.minimum(own_spread, other_spread) > _LEAST_SPREAD), np.maximum(total, 0), np.inf)


def _sums(factors: list[Floats], values: Floats) -> Floats:
    """(k, n): the sums over the joints of (joints, n) values, times each of k (joints, 1 or n) factors."""
    stacked = np.stack(factors)
    sums: Floats = stacked[..., 0] @ values if stacked.shape[2] == 1 else np.einsum("kjn,jn->kn", stacked, values)
    return sums
