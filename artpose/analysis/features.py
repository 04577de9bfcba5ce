"""Poses as vectors between which Euclidean distance means something.

A pose is the direction of each of its bones in the picture, as a cosine and a sine. So 179° lies next to −179°,
a lying figure is far from a standing one, and neither size nor proportions count.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self, TypeAlias

import numpy as np

from artpose.analysis.blocks import in_blocks
from artpose.analysis.points import nearest, pack_flags, sample_rows, split_by_code, squared_distances
from artpose.analysis.poses import Flags, Integers, body_size, bone, mirrored, upper_size
from artpose.skeleton import ANGLES, SIDES, Floats, Poses, joint_angles

Body: TypeAlias = Literal["whole", "upper"]


class _Bone(NamedTuple):
    weight: float
    min_length: float
    """In torsos. A shorter bone points too much at the viewer to have a sure direction, and counts for less."""


# Limbs weigh less towards their ends, so that a coarse cut goes by the trunk and a fine one by the hands.
_UPPER_BONES = {
    ("neck", "nose"): _Bone(0.7, 0.3),
    ("right_shoulder", "left_shoulder"): _Bone(0.6, 0.6),
    **{(f"{side}_shoulder", f"{side}_elbow"): _Bone(1.0, 0.3) for side in SIDES},
    **{(f"{side}_elbow", f"{side}_wrist"): _Bone(0.6, 0.3) for side in SIDES},
}
_LOWER_BONES = {
    ("mid_hip", "neck"): _Bone(1.5, 0.3),
    ("right_hip", "left_hip"): _Bone(0.3, 0.4),
    **{(f"{side}_hip", f"{side}_knee"): _Bone(1.0, 0.4) for side in SIDES},
    **{(f"{side}_knee", f"{side}_ankle"): _Bone(0.5, 0.4) for side in SIDES},
}
_BONES = {"upper": _UPPER_BONES, "whole": _UPPER_BONES | _LOWER_BONES}

_MAX_FITTED_POSES = 20_000
_FITTING_ROUNDS = 5
_INITIAL_VARIANCE = 0.1
_RIDGE = 1e-3
_MAX_EXEMPLARS = 512


def pose_size(poses: Poses, body: Body) -> Floats:
    """Estimate (n,) torso lengths from the joints of this much of the body."""
    return body_size(poses) if body == "whole" else upper_size(poses)


@in_blocks
def directions(poses: Poses, body: Body = "whole") -> Floats:
    """Return each bone's weighted direction, as (n, 2 × bones) float32; NaN for a bone that is not seen."""
    sizes = np.nan_to_num(pose_size(poses, body))
    columns = []
    for ends, (weight, min_length) in _BONES[body].items():
        vectors = bone(poses, *ends)
        shortest = np.maximum(min_length * sizes, 1e-6)
        lengths = np.maximum(np.hypot(*vectors.T), shortest)
        columns.append(vectors * (weight / lengths)[:, None])
    return np.concatenate(columns, axis=1, dtype=np.float32)


def _reclining(vectors: Floats) -> Floats:
    """Score completed whole-body directions from −1 for standing, sitting or stooping to 1 for lying.

    It changes quickly where trunk and thighs together pass the diagonal, which keeps a cluster from straddling both.
    """
    bones = _BONES["whole"]

    def flatness(start: str, end: str) -> Floats:
        column = 2 * list(bones).index((start, end))
        x, y = vectors[:, column : column + 2].T
        flat: Floats = (x**2 - y**2) / bones[start, end].weight ** 2
        return flat

    thighs = flatness("right_hip", "right_knee") + flatness("left_hip", "left_knee")
    return np.tanh(4 * flatness("mid_hip", "neck") + thighs + 0.8)


def paper_angles(poses: Poses) -> Floats:
    """Return (n, 13) radians with 0 for a missing angle, as the paper's authors cluster them."""
    radians = np.radians(joint_angles(poses.astype(float)))
    return np.nan_to_num(radians).reshape(-1, len(ANGLES))


def _missing_patterns(vectors: Floats) -> Iterator[tuple[Integers, Flags]]:
    """Yield the rows that lack the same bones, with flags for the columns that they lack."""
    missing = np.isnan(vectors)
    for rows in split_by_code(np.arange(len(vectors)), pack_flags(missing[:, ::2])):
        columns = missing[rows[0]]
        if columns.any():
            yield rows, columns


@dataclass(frozen=True, eq=False)
class BonePrior:
    """One Gaussian over the bone directions of a corpus, from which missing bones are imputed."""

    mean: Floats
    covariance: Floats

    @classmethod
    def fit(cls, poses: Poses, body: Body) -> Self:
        """Fit by expectation-maximisation, to a sample of the poses and their mirror images alike."""
        sample = poses[sample_rows(len(poses), _MAX_FITTED_POSES)]
        vectors = directions(np.concatenate([sample, mirrored(sample)]), body).astype(float)
        identity = np.eye(vectors.shape[1])
        mean = np.nansum(vectors, axis=0) / np.maximum(np.isfinite(vectors).sum(0), 1)
        gaussian = cls(mean, _INITIAL_VARIANCE * identity)
        patterns = list(_missing_patterns(vectors))
        for _ in range(_FITTING_ROUNDS):
            scatter = np.zeros_like(identity)
            for rows, missing in patterns:
                imputed, covariance = gaussian._conditional(vectors[rows], missing)
                vectors[np.ix_(rows, missing)] = imputed
                scatter[np.ix_(missing, missing)] += len(rows) * covariance
            mean = vectors.mean(0)
            scatter += (vectors - mean).T @ (vectors - mean)
            gaussian = cls(mean, scatter / len(vectors) + _RIDGE * identity)
        return gaussian

    def complete(self, vectors: Floats) -> tuple[Floats, Floats]:
        """Return (n, d) directions with their missing bones imputed, and the (n,) squared errors to expect."""
        completed = vectors.copy()
        errors = np.zeros(len(vectors))
        for rows, missing in _missing_patterns(vectors):
            imputed, covariance = self._conditional(vectors[rows], missing)
            completed[np.ix_(rows, missing)] = imputed
            errors[rows] = covariance.trace()
        return completed, errors

    def _conditional(self, vectors: Floats, missing: Flags) -> tuple[Floats, Floats]:
        """Return the means and the covariance of the missing columns, given the others."""
        seen = ~missing
        with_missing = self.covariance[:, missing]
        slopes = np.linalg.solve(self.covariance[seen][:, seen], with_missing[seen])
        means = self.mean[missing] + (vectors[:, seen] - self.mean[seen]) @ slopes
        return means, with_missing[missing] - with_missing[seen].T @ slopes


@dataclass(frozen=True, eq=False)
class PoseVectors:
    """n poses as points of a `PoseSpace`."""

    vectors: Floats
    """(n, d), with no NaN."""
    doubts: Floats
    """(n,): the squared error to expect of the bones that were imputed; 0 for a pose that lacks none."""
    flipped: Flags
    """(n,): whether the vector is that of the pose's mirror image."""


@dataclass(frozen=True, eq=False)
class PoseSpace:
    """The space in which one corpus is clustered. Poses from elsewhere can be placed in it too."""

    body: Body
    gaussian: BonePrior
    exemplars: Floats | None
    """With mirror invariance: vectors flipped so that like ones face alike. Each pose is made to face as they do."""

    @classmethod
    def fit(cls, poses: Poses, body: Body = "whole", mirror: bool = False) -> Self:
        """Fit the space to a corpus. With `mirror`, a pose and its mirror image get the same vector."""
        gaussian = BonePrior.fit(poses, body)
        if not mirror:
            return cls(body, gaussian, None)
        sample = poses[sample_rows(len(poses), _MAX_EXEMPLARS)]
        originals, _ = gaussian.complete(directions(sample, body))
        reflections, _ = gaussian.complete(directions(mirrored(sample), body))
        return cls(body, gaussian, _face_alike(originals, reflections))

    def place(self, poses: Poses) -> PoseVectors:
        """Turn poses into vectors."""
        vectors, errors = self.gaussian.complete(directions(poses, self.body))
        flipped = np.zeros(len(poses), bool)
        if self.exemplars is not None:
            reflections, _ = self.gaussian.complete(directions(mirrored(poses), self.body))
            _, original_distances = nearest(vectors, self.exemplars)
            _, reflected_distances = nearest(reflections, self.exemplars)
            flipped = reflected_distances < original_distances
            vectors = np.where(flipped[:, None], reflections, vectors)
        if self.body == "whole":
            vectors = np.column_stack([vectors, _reclining(vectors)])
        return PoseVectors(vectors, errors, flipped)


def _face_alike(originals: Floats, reflections: Floats) -> Floats:
    """Choose each vector or its reflection, whichever is nearer to the choices made for the poses most like it."""
    # Positive where two poses are more alike as they are, and negative where one had better be flipped.
    agreement = np.exp(-squared_distances(originals, originals)) - np.exp(-squared_distances(originals, reflections))
    np.fill_diagonal(agreement, 0)
    leading_eigenvector = np.linalg.eigh(agreement).eigenvectors[:, -1]
    signs = np.where(leading_eigenvector < 0, -1, 1)
    for _ in range(_FITTING_ROUNDS):
        for row in range(len(signs)):
            signs[row] = -1 if agreement[row] @ signs < 0 else 1
    return np.where(signs[:, None] < 0, reflections, originals)
