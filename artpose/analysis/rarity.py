"""How unusual each pose is."""

import numpy as np

from artpose.analysis.features import Habits, directions
from artpose.analysis.points import chunks, spread_over
from artpose.analysis.poses import SHOULDERS, TORSO, Integers, has, mirrored
from artpose.skeleton import Floats, Poses

_WITNESSES = 1024
_NEIGHBOURS = 5


def rarity(poses: Poses, artworks: Integers, mirror: bool = False) -> Floats:
    """(n,) from 0 to 1: the share of figures that lie nearer to their neighbours than this one does.

    Neighbours are the nearest five of up to 1,024 figures, never from the same artwork, and only the bones that a
    figure shows count for it. Figures with a whole torso, with shoulders, and with less are each ranked among
    their own kind. A figure that shows no bone at all is NaN.
    """
    vectors = directions(poses)
    shown = np.isfinite(vectors).any(1)
    kinds = np.where(shown, has(poses, *SHOULDERS).astype(int) + has(poses, *TORSO), -1)
    ranks = np.full(len(poses), np.nan)
    if not shown.any():
        return ranks
    witnesses = np.flatnonzero(shown)[spread_over(int(shown.sum()), _WITNESSES)]
    views = [poses[witnesses], mirrored(poses[witnesses])][: 1 + mirror]
    others = Habits.fit(poses[shown], "whole").complete(directions(np.concatenate(views)))[0]
    loneliness = _loneliness(vectors, artworks, others, np.tile(artworks[witnesses], len(views)))
    for kind in np.unique(kinds[shown]):
        own = loneliness[kinds == kind]
        below, through = (np.searchsorted(np.sort(own), own, side) for side in ("left", "right"))
        ranks[kinds == kind] = (below + through) / (2 * len(own))
    return ranks


def _loneliness(vectors: Floats, artworks: Integers, others: Floats, their_artworks: Integers) -> Floats:
    # Summed over the seen columns, (v − o)² is v² + (v, 1) · (−2o, o²): one matrix product.
    against = np.concatenate([-2 * others, others**2], axis=1).T
    count = min(_NEIGHBOURS, len(others))
    loneliness = np.empty(len(vectors))
    for rows in chunks(len(vectors)):
        seen, own = np.isfinite(vectors[rows]), np.nan_to_num(vectors[rows])
        table = np.concatenate([own, seen], axis=1) @ against
        at_home = np.flatnonzero(np.isin(artworks[rows], their_artworks))
        table[at_home] = np.where(artworks[rows][at_home, None] == their_artworks, np.inf, table[at_home])
        table.partition(count - 1, axis=1)
        squares = table[:, :count] + (own**2).sum(1, keepdims=True)
        found = np.isfinite(squares)
        loneliness[rows] = np.where(found, squares, 0).sum(1) / np.maximum(found.sum(1), 1)
    return loneliness
