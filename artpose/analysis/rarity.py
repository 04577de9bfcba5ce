"""How unusual each pose is."""

import numpy as np

from artpose.analysis.features import BonePrior, directions
from artpose.analysis.points import chunks, sample_rows
from artpose.analysis.poses import SHOULDERS, TORSO, Flags, Integers, has, mirrored, sided_by_picture
from artpose.skeleton import Floats, Poses

_MAX_REFERENCES = 1024
_NEIGHBOURS = 5
_MAX_UNSURE_RARITY = 0.5


def rank_rarity(poses: Poses, artworks: Integers, mirror: bool = False, sure: Flags | None = None) -> Floats:
    """Return for each figure the share of figures, from 0 to 1, that lie nearer to their neighbours than it does.

    Neighbours are the nearest five of up to 1,024 figures, never from the same artwork, and only the bones that a
    figure shows count for it. Figures with a whole torso, with shoulders, and with less are each ranked among
    their own kind. A figure that shows no bone at all is NaN.

    Misreadings are rarer than any pose. So where `sure` is given, the other figures rank no higher than the middle,
    and limbs go by their sides in the picture. Without it, as in the paper's method, poses are taken as they are.
    """
    if sure is not None:
        ranks = rank_rarity(sided_by_picture(poses), artworks, mirror)
        return np.where(sure, ranks, np.minimum(ranks, _MAX_UNSURE_RARITY))

    ranks = np.full(len(poses), np.nan)
    vectors = directions(poses)
    has_bone = np.isfinite(vectors).any(1)
    if not has_bone.any():
        return ranks

    sample = np.flatnonzero(has_bone)[sample_rows(int(has_bone.sum()), _MAX_REFERENCES)]
    reference_poses = poses[sample]
    reference_artworks = artworks[sample]
    if mirror:
        reference_poses = np.concatenate([reference_poses, mirrored(reference_poses)])
        reference_artworks = np.tile(reference_artworks, 2)
    references, _ = BonePrior.fit(poses[has_bone], "whole").complete(directions(reference_poses))
    distances = _neighbour_distances(vectors, artworks, references, reference_artworks)

    has_shoulders = has(poses, *SHOULDERS)
    has_torso = has(poses, *TORSO)
    for kind in (has_torso, has_shoulders & ~has_torso, ~has_shoulders):
        rows = kind & has_bone
        ranks[rows] = _percentile_ranks(distances[rows])
    return ranks


def _percentile_ranks(values: Floats) -> Floats:
    """Rank values from 0 to 1. Equal values share the middle of their ranks."""
    ordered = np.sort(values)
    below = np.searchsorted(ordered, values, "left")
    not_above = np.searchsorted(ordered, values, "right")
    return (below + not_above) / (2 * len(values))


def _neighbour_distances(
    vectors: Floats, artworks: Integers, references: Floats, reference_artworks: Integers
) -> Floats:
    """Return each vector's mean squared distance, over its seen columns, to the nearest references of other works."""
    # Summed over the seen columns, (v − r)² is v² + (v, 1) · (−2r, r²): one matrix product.
    factors = np.concatenate([-2 * references, references**2], axis=1).T
    count = min(_NEIGHBOURS, len(references))
    is_sampled = np.isin(artworks, reference_artworks)
    distances = np.empty(len(vectors))
    for rows in chunks(len(vectors)):
        seen = np.isfinite(vectors[rows])
        filled = np.where(seen, vectors[rows], 0)
        table = np.concatenate([filled, seen], axis=1) @ factors

        sampled = np.flatnonzero(is_sampled[rows])
        same_artwork = artworks[rows][sampled, None] == reference_artworks
        table[sampled] = np.where(same_artwork, np.inf, table[sampled])

        table.partition(count - 1, axis=1)
        squares = table[:, :count] + (filled**2).sum(1, keepdims=True)
        found = np.isfinite(squares)
        distances[rows] = np.where(found, squares, 0).sum(1) / np.maximum(found.sum(1), 1)
    return distances
