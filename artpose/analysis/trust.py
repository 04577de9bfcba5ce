"""Which poses, and which of their joints, are read surely enough to show as examples and to rest claims on."""

import numpy as np

from artpose.analysis.blocks import in_blocks
from artpose.analysis.corpus import Corpus
from artpose.analysis.poses import SHOULDERS, TORSO, Flags, body_size, bone_length, has
from artpose.skeleton import JOINTS, SIDES, Poses

# Chosen by eye, on the rarest poses of paintings.
_MIN_MEAN_CHANCE = 0.94
_MIN_CHANCE = 0.75
_MIN_FIGURE_SCORE = 0.65
_MIN_OTHER_MODELS_SCORE = 0.5
_MAX_ENTANGLEMENT = 0.15
_MIN_RARE_CHANCE = 0.9
# In torsos, and about twice the usual. A longer bone ends on somebody else, or on a wing.
_LONGEST_BONES = {("elbow", "wrist"): 1.0, ("hip", "knee"): 1.7, ("knee", "ankle"): 1.7}

# Hidden hips and legs stay: under a gown they are all that tells sitting from standing.
_COUNTS_ONLY_IF_VISIBLE = np.array([name.endswith(("nose", "elbow", "wrist")) for name in JOINTS])


@in_blocks
def visible_poses(corpus: Corpus) -> Poses:
    """Return the poses without what is only inferred of face and arms: a back's nose, or a profile's far wrist."""
    poses = corpus.poses.copy()
    poses[corpus.hidden & _COUNTS_ONLY_IF_VISIBLE] = np.nan
    return poses


@in_blocks
def surely_read(corpus: Corpus) -> Flags:
    """Return (n,) flags for the figures that are surely people, stand clear of others, and have no doubtful joint."""
    poses = visible_poses(corpus)
    counted = np.isfinite(poses[..., 0])
    chances = corpus.joint_chances
    mean = np.where(counted, chances, 0).sum(1) / np.maximum(counted.sum(1), 1)
    sure: Flags = (
        has(corpus.poses, *SHOULDERS)
        & (mean >= _MIN_MEAN_CHANCE)
        & ~(counted & (chances < _MIN_CHANCE)).any(1)
        & ~(corpus.scores < np.where(corpus.calibrated, _MIN_FIGURE_SCORE, _MIN_OTHER_MODELS_SCORE))
        & ~(corpus.entanglement > _MAX_ENTANGLEMENT)
        & ~_has_impossible_bone(poses)
    )
    return sure


@in_blocks
def surest_poses(corpus: Corpus) -> Poses:
    """Return the visible poses with only those limbs that are sure enough to call a pose rare by."""
    is_doubtful = (corpus.joint_chances < _MIN_RARE_CHANCE) & ~np.isin(JOINTS, TORSO)
    poses = visible_poses(corpus)
    poses[is_doubtful] = np.nan
    return poses


def _has_impossible_bone(poses: Poses) -> Flags:
    size = body_size(poses)
    too_long = [
        bone_length(poses, f"{side}_{start}", f"{side}_{end}") > longest * size
        for (start, end), longest in _LONGEST_BONES.items()
        for side in SIDES
    ]
    impossible: Flags = np.any(too_long, axis=0)
    return impossible
