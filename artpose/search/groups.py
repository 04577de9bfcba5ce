"""Borrowed groups: two or more figures that recur in another artwork, in the same poses and arrangement."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import permutations
from typing import NamedTuple, Self, TypeAlias

import numpy as np

from artpose.analysis.poses import Flags, Integers, mirrored
from artpose.ranges import expand_ranges
from artpose.search.distance import COMPARED_JOINTS, Likeness
from artpose.search.index import PoseIndex, orientations, sides_exchanged
from artpose.skeleton import Floats, Poses

WITHIN = 0.2
"""The default for the greatest distance between a borrowed figure and its source."""
MIN_GROUP_JOINTS = 6
"""A bare head and shoulders are like every other."""

# How far a figure may be out of place, in RMS radii of its joints (a standing figure is about 3 radii high).
# A copyist's error grows with the gap between the figures.
_POSITION_TOLERANCE = 0.5
_POSITION_TOLERANCE_PER_GAP = 0.1
_LOG_SCALE_TOLERANCE = 0.25

# A group at the first distance is no evidence of borrowing, and one under the second is as good as exact.
_CHANCE_DISTANCE = 0.35
_EXACT_DISTANCE = 0.02

_Graph: TypeAlias = dict[int, dict[int, float]]
"""For each pair of figures, the pairs whose arrangement agrees with it, and the error of that arrangement."""


class Group(NamedTuple):
    artwork_id: int
    other_artwork_id: int
    distance: float
    """Of the poses and of their arrangement together."""
    mirrored: bool
    figures: tuple[tuple[int, int], ...]
    """The ids of each figure and of its counterpart."""

    @property
    def evidence(self) -> float:
        """A score for ranking groups: chance seldom repeats many figures, or a few closely."""
        per_figure = np.log(_CHANCE_DISTANCE / max(self.distance, _EXACT_DISTANCE))
        return len(self.figures) * float(per_figure)


@dataclass(frozen=True, eq=False)
class FigurePairs:
    """m pairs of a figure and its counterpart, as rows of a `PoseIndex`. Every field is (m,)."""

    rows: Integers
    other_rows: Integers
    mirrored: Flags
    squared_distances: Floats
    exchanged: Flags
    """Whether the two are nearer with left and right exchanged, which is tried where either's are in doubt."""

    def __getitem__(self, which: Integers | Flags) -> Self:
        return type(self)(*(field[which] for field in vars(self).values()))

    @classmethod
    def concatenate(cls, parts: list[Self]) -> Self:
        return cls(
            np.concatenate([part.rows for part in parts]),
            np.concatenate([part.other_rows for part in parts]),
            np.concatenate([part.mirrored for part in parts]),
            np.concatenate([part.squared_distances for part in parts]),
            np.concatenate([part.exchanged for part in parts]),
        )


def has_enough_joints(index: PoseIndex) -> Flags:
    """Return an (n,) mask of the figures that show enough to be part of a group."""
    present, _, _, _ = index.moments
    enough: Flags = present.sum(axis=0) >= MIN_GROUP_JOINTS
    return enough


def groups_like(index: PoseIndex, artwork_id: int, *, mirror: bool = False, within: float = WITHIN) -> list[Group]:
    """Return a group for every artwork in which figures of this one recur together, strongest evidence first.

    `within` is the greatest distance between a figure and its counterpart. The search is exact.
    """
    in_artwork = index.artworks == artwork_id
    usable = has_enough_joints(index)
    candidates = usable & ~in_artwork
    pairs = []
    for row in np.flatnonzero(usable & in_artwork):
        queries = orientations(index.poses[row], Likeness(mirror))
        distances = index.squared_distances(queries, Likeness())
        other_way = index.squared_distances(sides_exchanged(queries), Likeness())
        exchanged = (other_way < distances) & ~(index.sides_sure[row] & index.sides_sure)
        distances[exchanged] = other_way[exchanged]
        is_near = (distances <= within**2) & candidates
        orientation, other_rows = np.nonzero(is_near)
        rows = np.full(len(other_rows), row)
        pairs.append(FigurePairs(rows, other_rows, orientation > 0, distances[is_near], exchanged[is_near]))
    if not pairs:
        return []
    return assemble_groups(index, FigurePairs.concatenate(pairs), within)


def assemble_groups(index: PoseIndex, pairs: FigurePairs, within: float) -> list[Group]:
    """Return the best group that similar figures form between each two artworks, strongest evidence first."""
    artworks = index.artworks
    order = np.lexsort((pairs.squared_distances, pairs.mirrored, artworks[pairs.other_rows], artworks[pairs.rows]))
    pairs = pairs[order]
    keys = np.column_stack([artworks[pairs.rows], artworks[pairs.other_rows], pairs.mirrored])
    graph = _agreement_graph(index, pairs, keys)
    cliques = {_greedy_clique(seed, graph) for seed in graph}

    best: dict[tuple[int, int], Group] = {}
    for clique in cliques:
        pose_errors = [float(pairs.squared_distances[pair]) for pair in clique]
        layout_errors = [graph[first][second] ** 2 for first, second in permutations(clique, 2)]
        pose_error = sum(pose_errors) / len(pose_errors)
        layout_error = sum(layout_errors) / len(layout_errors)
        distance = (pose_error + layout_error * within**2 / 2) ** 0.5

        figures = [(int(index.ids[pairs.rows[pair]]), int(index.ids[pairs.other_rows[pair]])) for pair in clique]
        artwork, other_artwork, is_mirrored = keys[clique[0]].tolist()
        group = Group(artwork, other_artwork, distance, bool(is_mirrored), tuple(sorted(figures)))
        best_so_far = best.get((artwork, other_artwork), group)
        best[artwork, other_artwork] = min(group, best_so_far, key=_by_evidence)
    return sorted(best.values(), key=_by_evidence)


def _by_evidence(group: Group) -> tuple[float, Group]:
    return -group.evidence, group


def _agreement_graph(index: PoseIndex, pairs: FigurePairs, keys: Integers) -> _Graph:
    """Link each two pairs that have the same key, no figure in common, and the same arrangement."""
    first, second = _rows_with_equal_keys(keys)
    distinct = (pairs.rows[first] != pairs.rows[second]) & (pairs.other_rows[first] != pairs.other_rows[second])
    first = first[distinct]
    second = second[distinct]
    errors = _layout_errors(index, pairs, first, second)
    agree = errors <= 1
    graph: _Graph = defaultdict(dict)
    for one, other, error in zip(first[agree].tolist(), second[agree].tolist(), errors[agree].tolist(), strict=True):
        graph[one][other] = error
        graph[other][one] = error
    return graph


def _greedy_clique(seed: int, graph: _Graph) -> tuple[int, ...]:
    """Grow a set of pairs that all agree with each other. Pairs are sorted by distance, so the closer join first."""
    members = [seed]
    for candidate in sorted(graph[seed]):
        if all(candidate in graph[member] for member in members):
            members.append(candidate)
    return tuple(sorted(members))


def _rows_with_equal_keys(keys: Integers) -> tuple[Integers, Integers]:
    """Return every two rows of sorted (m, k) keys that are equal, the earlier first."""
    starts_run = (np.diff(keys, axis=0, prepend=keys[:1]) != 0).any(axis=1)
    runs = np.cumsum(starts_run)
    run_ends = np.searchsorted(runs, runs, side="right")
    next_rows = np.arange(len(keys)) + 1
    return expand_ranges(next_rows, run_ends - next_rows)


def _layout_errors(index: PoseIndex, pairs: FigurePairs, first: Integers, second: Integers) -> Floats:
    """Measure how badly one scaling and shift fits both of two pairs. Up to 1 counts as the same arrangement."""
    used, (first, second) = np.unique(np.stack([first, second]), return_inverse=True)
    pairs = pairs[used]
    poses = sides_exchanged(mirrored(index.poses[pairs.rows], pairs.mirrored), pairs.exchanged)
    other_poses = index.poses[pairs.other_rows]
    shared = np.isfinite((poses + other_poses)[:, COMPARED_JOINTS, :1])
    centres, radii = _centres_and_radii(poses, shared)
    other_centres, other_radii = _centres_and_radii(other_poses, shared)

    def gaps_in_radii(centres: Floats, radii: Floats) -> Floats:
        mean_radii = (radii[first] + radii[second]) / 2
        gaps: Floats = (centres[second] - centres[first]) / mean_radii[:, None]
        return gaps

    gaps = gaps_in_radii(centres, radii)
    other_gaps = gaps_in_radii(other_centres, other_radii)
    tolerances = _POSITION_TOLERANCE + _POSITION_TOLERANCE_PER_GAP * np.hypot(*gaps.T)
    position_errors = np.hypot(*(other_gaps - gaps).T) / tolerances
    log_scales = np.log(other_radii / radii)
    scale_errors = (log_scales[second] - log_scales[first]) / _LOG_SCALE_TOLERANCE
    errors: Floats = np.hypot(position_errors, scale_errors)
    return errors


def _centres_and_radii(poses: Poses, shared: Flags) -> tuple[Floats, Floats]:
    """Return the (m, 2) centres of the joints that (m, 13, 1) `shared` marks, and their (m,) RMS radii."""
    points = np.where(shared, poses[:, COMPARED_JOINTS], 0)
    counts = shared.sum(axis=1)
    centres = points.sum(axis=1) / counts
    offsets = (points - centres[:, None]) * shared
    return centres, np.sqrt((offsets**2).sum(axis=(1, 2)) / counts.ravel())
