"""Search a whole corpus for borrowed groups.

Comparing every artwork with every other would take hours. So each two neighbouring figures become a point of few
dimensions, and only artworks with points near each other are compared in full. That can miss a group which
`groups_like` finds; it cannot invent one.
"""

from typing import NamedTuple

import numpy as np

from artpose.analysis.blocks import in_blocks
from artpose.analysis.features import BonePrior, directions
from artpose.analysis.poses import Flags, Integers, body_size, mirrored
from artpose.ranges import expand_ranges
from artpose.search.distance import Likeness, Moments, pose_moments, squared_distances
from artpose.search.groups import WITHIN, FigurePairs, Group, assemble_groups, has_enough_joints
from artpose.search.index import PoseIndex, sides_exchanged
from artpose.skeleton import JOINT, Floats, Poses

_NEIGHBOURS_PER_FIGURE = 5
_PRINCIPAL_COMPONENTS = 6
_CANDIDATES_PER_POINT = 8
# The gap between two neighbours is squashed to under this length, so that it does not outweigh their poses.
_MAX_GAP = 3
# The tree may answer with a point that is this share farther than the nearest, and is many times faster for it.
_KD_TREE_EPS = 2.0
# The moments of so many pairs stay in the processor's cache.
_CHUNK_SIZE = 2048


class _RowsByArtwork(NamedTuple):
    """An index's rows sorted by artwork. The last three fields have an entry for each artwork."""

    rows: Integers
    artwork_ids: Integers
    starts: Integers
    counts: Integers


class _Comparer:
    """Compares any rows of an index in pairs. Each pose's moments are worked out once, and lie together in memory."""

    def __init__(self, index: PoseIndex, mirror: bool) -> None:
        self.index = index
        poses = np.concatenate([index.poses, mirrored(index.poses)]) if mirror else index.poses
        self._as_given = _moments_by_row(poses)
        self._exchanged = _moments_by_row(sides_exchanged(poses))

    def compare(self, rows: Integers, other_rows: Integers, is_mirrored: Flags) -> FigurePairs:
        query_rows = rows + len(self.index) * is_mirrored
        distances = self._squared_distances(self._as_given, query_rows, other_rows)
        other_way = np.full(len(rows), np.inf, np.float32)
        in_doubt = ~(self.index.sides_sure[rows] & self.index.sides_sure[other_rows])
        other_way[in_doubt] = self._squared_distances(self._exchanged, query_rows[in_doubt], other_rows[in_doubt])
        return FigurePairs(rows, other_rows, is_mirrored, np.minimum(distances, other_way), other_way < distances)

    def _squared_distances(self, moments: Floats, rows: Integers, other_rows: Integers) -> Floats:
        distances = np.empty(len(rows), np.float32)
        for start in range(0, len(rows), _CHUNK_SIZE):
            chunk = slice(start, start + _CHUNK_SIZE)
            queries = _gather(moments, rows[chunk])
            distances[chunk] = squared_distances(queries, _gather(self._as_given, other_rows[chunk]), Likeness())
        return distances


@in_blocks
def _moments_by_row(poses: Poses) -> Floats:
    """Return (n, 4, 13) moments."""
    return np.ascontiguousarray(np.moveaxis(pose_moments(poses), -1, 0))


def _gather(moments_by_row: Floats, rows: Integers) -> Moments:
    return np.ascontiguousarray(np.moveaxis(moments_by_row.take(rows, axis=0), 0, -1))


def recurring_groups(index: PoseIndex, *, mirror: bool = False, within: float = WITHIN) -> list[Group]:
    """Return a group for each two artworks that share one, strongest evidence first.

    `within` is the greatest distance between a figure and its counterpart.
    """
    index = _without_lone_figures(index)
    if not len(index):
        return []
    rows = np.argsort(index.artworks, kind="stable")
    artwork_ids, starts, counts = np.unique(index.artworks[rows], return_index=True, return_counts=True)
    by_artwork = _RowsByArtwork(rows, artwork_ids, starts, counts)
    neighbours = _neighbouring_figures(index, by_artwork)
    comparer = _Comparer(index, mirror)
    candidates = _candidate_artworks(comparer, neighbours, mirror, within)
    pairs = _compare_all_figures(comparer, by_artwork, candidates)
    return assemble_groups(index, pairs[pairs.squared_distances <= within**2], within)


def _without_lone_figures(index: PoseIndex) -> PoseIndex:
    usable = has_enough_joints(index)
    artwork_ids, counts = np.unique(index.artworks[usable], return_counts=True)
    return index.subset(usable & np.isin(index.artworks, artwork_ids[counts > 1]))


def _neighbouring_figures(index: PoseIndex, by_artwork: _RowsByArtwork) -> Integers:
    """Return (m, 2) rows that pair each figure with the nearest others of its artwork, the left one first."""
    rows, _, starts, counts = by_artwork
    first, second = expand_ranges(np.repeat(starts, counts), np.repeat(counts, counts))
    distinct = first != second
    figures = rows[first[distinct]]
    others = rows[second[distinct]]

    anchors = _anchors(index.poses)
    gaps = np.hypot(*(anchors[figures] - anchors[others]).T)
    order = np.lexsort((gaps, figures))
    figures = figures[order]
    others = others[order]
    ranks = np.arange(len(figures)) - np.searchsorted(figures, figures)

    pairs = np.column_stack([figures, others])[ranks < _NEIGHBOURS_PER_FIGURE]
    pairs = np.unique(np.sort(pairs), axis=0)
    anchor_x, _ = anchors.T
    return np.take_along_axis(pairs, np.argsort(anchor_x[pairs]), axis=1)


def _anchors(poses: Poses) -> Floats:
    """Return (n, 2) positions: the neck, which does not move when a leg is hidden, or else the mean joint."""
    necks = poses[:, JOINT["neck"]]
    return np.where(np.isnan(necks), np.nanmean(poses, axis=1), necks)


def _candidate_artworks(comparer: _Comparer, neighbours: Integers, mirror: bool, within: float) -> Integers:
    """Return (k, 3) rows: two artworks in which two neighbours have similar poses, and 1 if they are mirrored."""
    index = comparer.index
    prior = BonePrior.fit(index.poses, "whole")
    principal_axes = np.linalg.eigh(prior.covariance).eigenvectors[:, -_PRINCIPAL_COMPONENTS:]
    log_sizes = np.log(np.nan_to_num(body_size(index.poses), nan=1))

    def embed(poses: Poses, pairs: Integers) -> Floats:
        """Describe each two neighbours by both poses, the gap between them and the ratio of their sizes."""
        left, right = pairs.T
        features, _ = prior.complete(directions(poses))
        components = features @ principal_axes
        anchors = _anchors(poses)
        mean_sizes = np.exp(log_sizes[pairs].mean(axis=1, keepdims=True))
        gaps = (anchors[right] - anchors[left]) / mean_sizes
        gaps *= _MAX_GAP / (1 + np.hypot(*gaps.T))[:, None]
        return np.column_stack([components[left], components[right], gaps, log_sizes[right] - log_sizes[left]])

    # SciPy is slow to import, and only this search needs it.
    from scipy.spatial import KDTree

    # With points and queries both in the order of a tree's leaves, a search stays in the cache: three times as fast.
    points = embed(index.poses, neighbours)
    by_leaf = KDTree(points).indices
    neighbours = neighbours[by_leaf]
    tree = KDTree(points[by_leaf])
    count = min(_CANDIDATES_PER_POINT, len(neighbours))

    def search(queries: Integers, points: Floats, is_mirrored: bool) -> Integers:
        order = KDTree(points).indices
        _, nearest = tree.query(points[order], range(1, count + 1), eps=_KD_TREE_EPS, workers=-1)
        matches = neighbours[nearest.ravel()]
        return _verify(comparer, np.repeat(queries[order], count, axis=0), matches, is_mirrored, within)

    candidates = [search(neighbours, tree.data, is_mirrored=False)]
    if mirror:
        swapped = np.fliplr(neighbours)
        candidates.append(search(swapped, embed(mirrored(index.poses), swapped), is_mirrored=True))
    doubtful = neighbours[~index.sides_sure[neighbours].all(axis=1)]
    if len(doubtful):
        other_way = sides_exchanged(index.poses, ~index.sides_sure)
        candidates.append(search(doubtful, embed(other_way, doubtful), is_mirrored=False))
        if mirror:
            swapped = np.fliplr(doubtful)
            candidates.append(search(swapped, embed(mirrored(other_way), swapped), is_mirrored=True))
    return np.unique(np.concatenate(candidates), axis=0)


def _verify(comparer: _Comparer, queries: Integers, matches: Integers, is_mirrored: bool, within: float) -> Integers:
    """Keep the (m, 2) neighbours whose two poses both match in another artwork, as rows of `_candidate_artworks`."""
    artwork_of = comparer.index.artworks
    kept = np.flatnonzero(artwork_of[queries[:, 0]] != artwork_of[matches[:, 0]])
    for member in range(2):
        pairs = comparer.compare(queries[kept, member], matches[kept, member], np.full(len(kept), is_mirrored))
        kept = kept[pairs.squared_distances <= within**2]
    left_figures = np.column_stack([queries[kept, 0], matches[kept, 0]])
    artworks = np.sort(artwork_of[left_figures])
    return np.column_stack([artworks, np.full(len(artworks), is_mirrored)])


def _compare_all_figures(comparer: _Comparer, by_artwork: _RowsByArtwork, candidates: Integers) -> FigurePairs:
    """Compare every figure of each candidate's first artwork with every figure of its second."""
    rows, artwork_ids, starts, counts = by_artwork
    first_ids, second_ids, is_mirrored = candidates.T
    first = np.searchsorted(artwork_ids, first_ids)
    second = np.searchsorted(artwork_ids, second_ids)
    candidate_of_figure, figures = expand_ranges(starts[first], counts[first])
    second = second[candidate_of_figure]
    figure_of_pair, others = expand_ranges(starts[second], counts[second])
    candidate_of_pair = candidate_of_figure[figure_of_pair]
    return comparer.compare(rows[figures[figure_of_pair]], rows[others], is_mirrored[candidate_of_pair] == 1)
