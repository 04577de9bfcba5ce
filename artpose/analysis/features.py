"""Poses as vectors between which Euclidean distance means something.

A pose is the direction of each of its bones in the picture, as a cosine and a sine. So 179° lies next to −179°,
a lying figure is far from a standing one, and neither size nor proportions count.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, Self, TypeAlias

import numpy as np

from artpose.analysis.points import nearest, spread_over, squared_distances
from artpose.analysis.poses import Flags, Integers, body_size, bone, mirrored, upper_size
from artpose.skeleton import ANGLES, SIDES, Floats, Poses, joint_angles

Body: TypeAlias = Literal["whole", "upper"]

# Each bone's weight, and the length in torsos under which it points too much at the viewer to have a sure
# direction. Limbs weigh less towards their ends, so that a coarse cut goes by the trunk and a fine one by the hands.
_UPPER = {
    ("neck", "nose"): (0.7, 0.3),
    ("right_shoulder", "left_shoulder"): (0.6, 0.6),
    **{(f"{side}_shoulder", f"{side}_elbow"): (1.0, 0.3) for side in SIDES},
    **{(f"{side}_elbow", f"{side}_wrist"): (0.6, 0.3) for side in SIDES},
}
_LOWER = {
    ("mid_hip", "neck"): (1.5, 0.3),
    ("right_hip", "left_hip"): (0.3, 0.4),
    **{(f"{side}_hip", f"{side}_knee"): (1.0, 0.4) for side in SIDES},
    **{(f"{side}_knee", f"{side}_ankle"): (0.5, 0.4) for side in SIDES},
}
_BONES = {"upper": _UPPER, "whole": _UPPER | _LOWER}

_FITTED_POSES = 20_000
_FITTING_ROUNDS = 5
_EXEMPLARS = 512
_RIDGE = 1e-3


def directions(poses: Poses, body: Body = "whole") -> Floats:
    """(n, 2 × bones) float32 weighted directions; NaN for a bone that is not seen."""
    sizes = np.nan_to_num(body_size(poses) if body == "whole" else upper_size(poses))
    columns = []
    for ends, (weight, sure_length) in _BONES[body].items():
        way = bone(poses, *ends)
        length = np.maximum(np.hypot(way[:, 0], way[:, 1]), np.maximum(sure_length * sizes, 1e-6))
        columns.append(way * (weight / length)[:, None])
    return np.concatenate(columns, axis=1, dtype=np.float32)


def reclining(vectors: Floats) -> Floats:
    """(n,) from −1 for standing, sitting or stooping to 1 for lying, from completed whole-body `directions`.

    It changes quickly where trunk and thighs together pass the diagonal, which keeps a cluster from straddling both.
    """

    def flatness(*ends: str) -> Floats:
        index, (weight, _) = next((i, own) for i, (key, own) in enumerate(_BONES["whole"].items()) if key == ends)
        return (vectors[:, 2 * index] ** 2 - vectors[:, 2 * index + 1] ** 2) / weight**2

    thighs = flatness("right_hip", "right_knee") + flatness("left_hip", "left_knee")
    return np.tanh(4 * flatness("mid_hip", "neck") + thighs + 0.8)


def paper_angles(poses: Poses) -> Floats:
    """(n, 13) radians, 0 for a missing angle, as the paper's authors cluster them."""
    return np.nan_to_num(np.radians(joint_angles(poses.astype(float)))).reshape(-1, len(ANGLES))


def _patterns(vectors: Floats) -> Iterator[tuple[Integers, Flags]]:
    """The rows that lack the same bones, and the columns that they lack."""
    missing = np.isnan(vectors)
    keys = missing[:, ::2] @ (1 << np.arange(vectors.shape[1] // 2))
    order = np.argsort(keys, kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(keys[order])) + 1):
        if len(rows) and missing[rows[0]].any():
            yield rows, missing[rows[0]]


@dataclass(frozen=True, eq=False)
class Habits:
    """How the bones of a corpus go together, as one Gaussian over `directions`."""

    mean: Floats
    covariance: Floats

    @classmethod
    def fit(cls, poses: Poses, body: Body) -> Self:
        """By expectation-maximisation, over the poses and their mirror images alike."""
        some = poses[spread_over(len(poses), _FITTED_POSES)]
        vectors = directions(np.concatenate([some, mirrored(some)]), body).astype(float)
        width = vectors.shape[1]
        mean = np.nansum(vectors, axis=0) / np.maximum(np.isfinite(vectors).sum(0), 1)
        habits = cls(mean, 0.1 * np.eye(width))
        patterns = list(_patterns(vectors))
        for _ in range(_FITTING_ROUNDS):
            scatter = np.zeros((width, width))
            for rows, missing in patterns:
                vectors[np.ix_(rows, missing)], doubt = habits._guess(vectors[rows], missing)
                scatter[np.ix_(missing, missing)] += len(rows) * doubt
            mean = vectors.mean(0)
            scatter += (vectors - mean).T @ (vectors - mean)
            habits = cls(mean, scatter / len(vectors) + _RIDGE * np.eye(width))
        return habits

    def complete(self, vectors: Floats) -> tuple[Floats, Floats]:
        """`directions` with each missing bone as the seen ones suggest it, and the (n,) squared errors to expect."""
        completed, doubts = vectors.copy(), np.zeros(len(vectors))
        for rows, missing in _patterns(vectors):
            completed[np.ix_(rows, missing)], doubt = self._guess(vectors[rows], missing)
            doubts[rows] = doubt.trace()
        return completed, doubts

    def _guess(self, vectors: Floats, missing: Flags) -> tuple[Floats, Floats]:
        seen = ~missing
        to_missing = self.covariance[:, missing]
        slopes = np.linalg.solve(self.covariance[seen][:, seen], to_missing[seen])
        guess = self.mean[missing] + (vectors[:, seen] - self.mean[seen]) @ slopes
        return guess, to_missing[missing] - to_missing[seen].T @ slopes


@dataclass(frozen=True, eq=False)
class Placed:
    """Poses as points of a `PoseSpace`."""

    vectors: Floats
    """(n, d), with no NaN."""
    doubts: Floats
    """(n,): the squared error to expect of the bones that were completed; 0 for a pose that lacks none."""
    flipped: Flags
    """(n,): whether the vector is that of the pose's mirror image."""


@dataclass(frozen=True, eq=False)
class PoseSpace:
    """The space in which one corpus is clustered. Poses from elsewhere can be placed in it too."""

    body: Body
    habits: Habits
    exemplars: Floats | None
    """With mirror invariance: poses turned so that like ones face alike. Every pose is turned to face as they do."""

    @classmethod
    def fit(cls, poses: Poses, body: Body = "whole", mirror: bool = False) -> Self:
        habits = Habits.fit(poses, body)
        if not mirror:
            return cls(body, habits, None)
        some = poses[spread_over(len(poses), _EXEMPLARS)]
        plain, image = (habits.complete(directions(each, body))[0] for each in (some, mirrored(some)))
        return cls(body, habits, _facing_alike(plain, image))

    def place(self, poses: Poses) -> Placed:
        """With mirror invariance, a pose and its mirror image get the same vector."""
        vectors, doubts = self.habits.complete(directions(poses, self.body))
        flipped = np.zeros(len(poses), bool)
        if self.exemplars is not None:
            image = self.habits.complete(directions(mirrored(poses), self.body))[0]
            flipped = nearest(image, self.exemplars)[1] < nearest(vectors, self.exemplars)[1]
            vectors = np.where(flipped[:, None], image, vectors)
        if self.body == "whole":
            vectors = np.column_stack([vectors, reclining(vectors)])
        return Placed(vectors, doubts, flipped)


def _facing_alike(plain: Floats, image: Floats) -> Floats:
    """Each pose or its mirror image, whichever leaves it nearer to the choices made for the poses most like it."""
    pull = np.exp(-squared_distances(plain, plain)) - np.exp(-squared_distances(plain, image))
    np.fill_diagonal(pull, 0)
    signs = np.where(np.linalg.eigh(pull).eigenvectors[:, -1] < 0, -1, 1)
    for row in np.tile(np.arange(len(plain)), _FITTING_ROUNDS):
        signs[row] = -1 if pull[row] @ signs < 0 else 1
    return np.where(signs[:, None] < 0, image, plain)
