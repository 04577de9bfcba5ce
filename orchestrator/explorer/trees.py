"""Walking an analysis's tree of poses. Clusters count from 1, as in SQL."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from sqlalchemy import Engine

from artpose.analysis.clusters import Hierarchy, Skeletons
from artpose.analysis.features import Body
from artpose.analysis.poses import Integers
from artpose.skeleton import Floats
from db.analyses.snapshots import find_analysis, load_snapshot, load_tree

# A limb that few members show would be drawn from too little.
_SEEN_ENOUGH = 0.15


class Node(NamedTuple):
    """A cluster: its number in the cut into `k`, and its run of places in the tree's order."""

    k: int
    number: int
    start: int
    stop: int

    @property
    def size(self) -> int:
        return self.stop - self.start


class Fork(NamedTuple):
    """Where two branches of a dendrogram meet. x goes from 0 at the root to 1 at the leaves; y is in rows."""

    x: float
    y: float
    ends: tuple[tuple[float, float], tuple[float, float]]
    node: Node


@dataclass(frozen=True, eq=False)
class Walk:
    """One tree, whose members are the `figure_ids`."""

    figure_ids: Integers
    hierarchy: Hierarchy

    @cached_property
    def _splits(self) -> Integers:
        """As the tree's, but equal poses are never parted."""
        tree = self.hierarchy.tree
        return np.where(tree.heights > 0, tree.splits, len(tree) + 1)

    @cached_property
    def finest(self) -> int:
        """The most clusters that there can be."""
        return int((self._splits <= len(self._splits)).sum())

    def cut(self, k: int, numbers: slice) -> list[Node]:
        """A slice of the k clusters."""
        starts = np.flatnonzero(self._splits <= k)
        stops, chosen = np.append(starts[1:], len(self._splits)), range(len(starts))[numbers]
        return [Node(k, place + 1, int(starts[place]), int(stops[place])) for place in chosen]

    def _node_at(self, k: int, place: int) -> Node:
        number = int((self._splits[: place + 1] <= k).sum())
        return self.cut(k, slice(number - 1, number))[0]

    def parent(self, node: Node) -> Node | None:
        made_at = int(max([self._splits[node.start], *self._splits[node.stop : node.stop + 1]]))
        return self._node_at(made_at - 1, node.start) if made_at > 1 else None

    def halves(self, node: Node) -> list[Node]:
        k = int(self._splits[node.start + 1 : node.stop].min(initial=len(self._splits) + 1))
        return [self._node_at(k, place) for place in (node.start, node.stop - 1)] if k <= len(self._splits) else []

    def forks(self, nodes: list[Node]) -> list[Fork]:
        """The dendrogram over neighbouring clusters, each fork with the cluster that it joins its branches into."""
        heights = self.hierarchy.tree.heights[[node.start for node in nodes[1:]]]
        splits, forks = self._splits[[node.start for node in nodes[1:]]], list[Fork]()

        def draw(first: int, last: int) -> tuple[float, float]:
            if first == last:
                return 1, first + 0.5
            gap = first + int(splits[first:last].argmin())
            ends = draw(first, gap), draw(gap + 1, last)
            x, y = float(1 - heights[gap] / heights.max()), (ends[0][1] + ends[1][1]) / 2
            forks.append(Fork(x, y, ends, self._node_at(int(splits[gap]) - 1, nodes[gap].start)))
            return x, y

        if nodes:
            draw(0, len(nodes) - 1)
        return forks

    def skeleton(self, node: Node) -> Floats:
        skeletons = _described(self, node.k)[0]
        return mean_pose(skeletons.poses[node.number - 1], skeletons.seen[node.number - 1])

    def members(self, node: Node, most: int | None = None, *, rare: bool = False) -> Integers:
        """Their ids, those nearest to the cluster's middle first, or else those farthest from it."""
        rows = self.hierarchy.tree.order[node.start : node.stop]
        distances = _described(self, node.k)[1][rows]
        if rare:  # What is not seen makes a member less typical, but cannot make it rare.
            distances = self.hierarchy.placed.doubts[rows] - distances**2
        some = np.arange(len(rows)) if most is None or most >= len(rows) else np.argpartition(distances, most)[:most]
        return self.figure_ids[rows[some[np.argsort(distances[some], kind="stable")]]]


def mean_pose(skeleton: Floats, seen: Floats) -> Floats:
    return np.where(np.reshape(seen, (-1, 1)) >= _SEEN_ENOUGH, np.reshape(skeleton, (-1, 2)), np.nan)


@lru_cache(maxsize=8)
def _described(walk: Walk, k: int) -> tuple[Skeletons, Floats]:
    clusters = walk.hierarchy.tree.cut(k)
    return walk.hierarchy.skeletons(clusters), walk.hierarchy.distances(clusters)


def walker(engine: Engine) -> Callable[[int, Body], Walk | None]:
    """A function from an analysis's id to its tree. An analysis never changes, so the last few are kept."""
    loading = threading.Lock()

    @lru_cache(maxsize=2)
    def load(analysis_id: int) -> dict[Body, Walk]:
        walks = {}
        with engine.connect() as connection:
            analysis = find_analysis(connection, analysis_id)
            kept, parameters = load_snapshot(connection, analysis), analysis.parameters
            for body, used in kept.used.items():
                ids, tree = load_tree(connection, analysis, body)
                if len(ids):
                    rows = used & ~kept.natural
                    hierarchy = Hierarchy(kept.poses[rows], body, parameters.method, parameters.mirror, tree)
                    walks[body] = Walk(ids, hierarchy)
                    _described(walks[body], min(parameters.clusters, walks[body].finest))
        return walks

    def walk(analysis_id: int, body: Body) -> Walk | None:
        with loading:
            return load(analysis_id).get(body)

    return walk
