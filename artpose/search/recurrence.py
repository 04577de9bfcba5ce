"""Borrowed groups anywhere in a corpus.

Comparing every picture with every other would take hours. So each two neighbouring figures become a point of
few dimensions, and only pictures with points near each other are compared, in full. That can miss a group which
`groups_like` finds; it cannot invent one.
"""

import numpy as np
from scipy.spatial import KDTree

from artpose.analysis.features import Habits, directions
from artpose.analysis.poses import Flags, Integers, body_size, mirrored
from artpose.search.distance import Likeness, squared_distances, terms
from artpose.search.groups import WITHIN, Echoes, Group, able, arranged, spans
from artpose.search.index import PoseIndex
from artpose.skeleton import JOINT, Floats

_NEIGHBOURS = 5
_COMPONENTS = 6
_CANDIDATES = 8
# The tree may answer with a point that is this share farther than the nearest, and is many times faster for it.
_SLACK = 2.0
_CHUNK = 65_536


def recurring_groups(index: PoseIndex, *, mirror: bool = False, within: float = WITHIN) -> list[Group]:
    """Pairs of pictures that share a group, each pair once, the surest first."""
    enough = able(index)
    pictures, counts = np.unique(index.artworks[enough], return_counts=True)
    index = index.only(enough & np.isin(index.artworks, pictures[counts > 1]))
    if not len(index):
        return []
    rows = np.argsort(index.artworks, kind="stable")
    pictures, starts, counts = np.unique(index.artworks[rows], return_index=True, return_counts=True)
    hints = _hints(index, _neighbours(index, rows, starts, counts), mirror, within)
    own, other = np.searchsorted(pictures, hints[:, :2].T)
    hint, places = spans(starts[own], counts[own])
    each, other_places = spans(starts[other[hint]], counts[other[hint]])
    echoes = _compared(index, rows[places[each]], rows[other_places], hints[hint[each], 2] == 1)
    return arranged(index, echoes[echoes.squares <= within**2], within)


def _neighbours(index: PoseIndex, rows: Integers, starts: Integers, counts: Integers) -> Integers:
    """(m, 2) rows: each figure with the nearest others of its picture, the one to the left first."""
    places, other_places = spans(np.repeat(starts, counts), np.repeat(counts, counts))
    pairs = rows[np.column_stack([places, other_places])[places != other_places]]
    centres = _anchors(index.poses)
    pairs = pairs[np.lexsort((np.hypot(*(centres[pairs[:, 0]] - centres[pairs[:, 1]]).T), pairs[:, 0]))]
    pairs = pairs[np.arange(len(pairs)) - np.searchsorted(pairs[:, 0], pairs[:, 0]) < _NEIGHBOURS]
    pairs = np.unique(np.sort(pairs), axis=0)
    return np.take_along_axis(pairs, np.argsort(centres[pairs, 0]), 1)


def _anchors(poses: Floats) -> Floats:
    """(n, 2): the neck, which does not move when a leg is hidden; without one, the middle of the joints."""
    necks = poses[:, JOINT["neck"]]
    return np.where(np.isnan(necks), np.nanmean(poses, 1), necks)


def _hints(index: PoseIndex, pairs: Integers, mirror: bool, within: float) -> Integers:
    """(k, 3): two pictures in which two neighbours have like poses, and 1 if that is in mirror image."""
    habits = Habits.fit(index.poses, "whole")
    axes = np.linalg.eigh(habits.covariance).eigenvectors[:, -_COMPONENTS:]
    sizes = np.log(np.nan_to_num(body_size(index.poses), nan=1))

    def points(poses: Floats, pairs: Integers) -> Floats:
        vectors, centres = habits.complete(directions(poses))[0] @ axes, _anchors(poses)
        gaps = (centres[pairs[:, 1]] - centres[pairs[:, 0]]) / np.exp(sizes[pairs].mean(1, keepdims=True))
        gaps *= 3 / (1 + np.hypot(*gaps.T))[:, None]
        return np.column_stack([vectors[pairs[:, 0]], vectors[pairs[:, 1]], gaps, np.diff(sizes[pairs])])

    tree = KDTree(points(index.poses, pairs))
    hints = []
    for flipped in range(1 + mirror):
        asked = pairs[:, ::-1] if flipped else pairs
        own = points(mirrored(index.poses), asked) if flipped else tree.data
        _, near = tree.query(own, range(1, min(_CANDIDATES, len(pairs)) + 1), eps=_SLACK, workers=-1)
        these, those = np.repeat(asked, near.shape[1], axis=0), pairs[near.ravel()]
        for member in range(2):
            echoes = _compared(index, these[:, member], those[:, member], np.full(len(these), flipped == 1))
            alike = (echoes.squares <= within**2) & (index.artworks[echoes.rows] != index.artworks[echoes.others])
            these, those = these[alike], those[alike]
        pictures = np.sort(index.artworks[np.column_stack([these[:, 0], those[:, 0]])])
        hints.append(np.column_stack([pictures, np.full(len(pictures), flipped)]))
    return np.unique(np.concatenate(hints), axis=0)


def _compared(index: PoseIndex, rows: Integers, others: Integers, flipped: Flags) -> Echoes:
    squares = np.empty(len(rows), np.float32)
    for start in range(0, len(rows), _CHUNK):
        some = slice(start, start + _CHUNK)
        asked = terms(mirrored(index.poses[rows[some]], flipped[some]))
        squares[some] = squared_distances(asked, terms(index.poses[others[some]]), Likeness())
    return Echoes(rows, others, flipped, squares)
