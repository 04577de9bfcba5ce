"""A hierarchy of n points, kept so that cutting it is a running sum."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from artpose.analysis.poses import Integers
from artpose.skeleton import Floats


@dataclass(frozen=True, eq=False)
class Tree:
    """The points in the order of a dendrogram's leaves, and the gap that lies before each.

    Every cluster of every cut is a run of neighbours in `order`.
    """

    order: Integers
    """(n,): the point at each place."""
    splits: Integers
    """(n,): the smallest number of clusters at which a new cluster starts at this place; 1 for the first."""
    heights: Floats
    """(n,): the distance at which the two sides of the gap before this place merge; infinite for the first."""

    @classmethod
    def from_linkage(cls, linkage: Floats) -> Self:
        """From SciPy's (n − 1, 4) merges, which rise in height."""
        n = len(linkage) + 1
        sizes = [1] * n + linkage[:, 3].astype(int).tolist()
        starts = [0] * (2 * n - 1)
        children = linkage[:, :2].astype(int)
        for node, (left, right) in zip(range(2 * n - 2, n - 1, -1), children[::-1].tolist(), strict=True):
            starts[left], starts[right] = starts[node], starts[node] + sizes[left]
        gaps = np.array(starts)[children[:, 1]]
        splits, heights = np.ones(n, int), np.full(n, np.inf)
        splits[gaps], heights[gaps] = np.arange(n, 1, -1), linkage[:, 2]
        return cls(np.argsort(starts[:n]), splits, heights)

    def __len__(self) -> int:
        return len(self.order)

    def cut(self, count: int) -> Integers:
        """(n,): each point's cluster, from 0, left to right. Equal points stay together, so there may be fewer."""
        clusters = np.empty(len(self), int)
        clusters[self.order] = np.cumsum((self.splits <= count) & (self.heights > 0)) - 1
        return clusters
