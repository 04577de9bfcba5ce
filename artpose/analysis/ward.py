"""Ward's hierarchy over any number of points, in time and memory that grow little faster than their number.

Few points get the exact hierarchy. Many are parted by k-means into cells of neighbours; each cell gets its
exact hierarchy, and the tops of those, weighed by their sizes, are joined by Ward's rule again.
"""

from collections.abc import Iterator

import fastcluster
import numpy as np

from artpose.analysis.points import centres, chunks, nearest, spread_over, squared_distances
from artpose.analysis.poses import Integers
from artpose.analysis.tree import Tree
from artpose.skeleton import Floats

EXACT_UP_TO = 8192

_CELLS = 512
_LARGEST_CELL = 2048
_TWIGS = 2048
_K_MEANS_ROUNDS = 8


def ward(points: Floats) -> Tree:
    """The hierarchy of (n, d) points, n being 1 or more. The same points give the same tree."""
    if len(points) <= EXACT_UP_TO:
        return _exact(points)
    cells = [(rows, _exact(points[rows])) for rows in _cells(points, np.arange(len(points)))]
    order = np.concatenate([rows[tree.order] for rows, tree in cells])
    heights = np.concatenate([tree.heights for _, tree in cells])
    splits = np.empty(len(points), int)
    splits[np.lexsort((np.concatenate([tree.splits for _, tree in cells]), -heights))] = np.arange(1, len(points) + 1)
    return _regrow_top(Tree(order, splits, heights), points, max(_TWIGS, len(cells)))


def weighted_ward(points: Floats, sizes: Floats) -> Tree:
    """The exact hierarchy of points that each stand for `sizes` points, which no library offers.

    A merge never brings a third cluster closer, so all pairs of mutual nearest neighbours can merge at once.
    """
    n = len(points)
    points, sizes = points.astype(float), sizes.astype(float)
    nodes, leaves, levels = np.arange(n), np.ones(n), np.zeros(n)
    partners, costs, stale = np.zeros(n, int), np.zeros(n), np.ones(n, bool)
    merges = np.empty((n - 1, 4))
    while (alive := len(points)) > 1:
        outdated = np.flatnonzero(stale)
        for rows in (outdated[some] for some in chunks(len(outdated))):
            table = squared_distances(points[rows], points)
            table /= 0.5 / sizes[rows, None] + 0.5 / sizes
            table[np.arange(len(rows)), rows] = np.inf
            partners[rows] = table.argmin(1)
            costs[rows] = table[np.arange(len(rows)), partners[rows]]

        places = np.arange(alive)
        left = np.flatnonzero((partners[partners] == places) & (places < partners))
        if not len(left):  # Ties can make a ring of neighbours; the cheapest of them is as good as any.
            left = costs.argmin(0, keepdims=True)
        right = partners[left]
        levels[left] = np.maximum(np.sqrt(costs[left]), np.maximum(levels[left], levels[right]))
        leaves[left] += leaves[right]
        made = n - alive + np.arange(len(left))
        merges[made] = np.stack([nodes[left], nodes[right], levels[left], leaves[left]], axis=1)
        nodes[left] = n + made
        sizes[left] += sizes[right]
        points[left] += (points[right] - points[left]) * (sizes[right] / sizes[left])[:, None]

        stale = np.isin(partners, [left, right])
        kept = ~np.isin(places, right)
        partners, costs, stale = (np.cumsum(kept) - 1)[partners[kept]], costs[kept], stale[kept]
        points, sizes, nodes, leaves, levels = points[kept], sizes[kept], nodes[kept], leaves[kept], levels[kept]
    rising = np.argsort(merges[:, 2], kind="stable")
    merges = merges[rising]
    merges[:, :2] = np.concatenate([np.arange(n), n + np.argsort(rising)])[merges[:, :2].astype(int)]
    return Tree.from_linkage(merges)


def _exact(points: Floats) -> Tree:
    return Tree.from_linkage(fastcluster.linkage_vector(points, "ward") if len(points) > 1 else np.empty((0, 4)))


def _cells(points: Floats, rows: Integers) -> Iterator[Integers]:
    if len(rows) <= _LARGEST_CELL:
        yield rows
        return
    cells = _k_means(points[rows], min(_CELLS, len(rows) // 128))
    if np.ptp(cells) == 0:  # They are all, or nearly all, one point.
        yield from np.array_split(rows, len(rows) // 256)
        return
    order = np.argsort(cells, kind="stable")
    for cell in np.split(rows[order], np.flatnonzero(np.diff(cells[order])) + 1):
        yield from _cells(points, cell)


def _k_means(points: Floats, count: int) -> Integers:
    """Lloyd's rounds from Ward's clusters of a sample. Importing scikit-learn's would take longer than this runs."""
    sample = points[spread_over(len(points), 8 * count)]
    middles, sizes = centres(sample, _exact(sample).cut(count), count)
    for _ in range(_K_MEANS_ROUNDS):
        cells = nearest(points, middles[sizes > 0])[0]
        middles, sizes = centres(points, cells, count)
    return cells


def _regrow_top(forest: Tree, points: Floats, count: int) -> Tree:
    """Cut cells' trees that stand side by side into `count` twigs, and join those by Ward's rule."""
    twigs = forest.cut(count)
    top = weighted_ward(*centres(points, twigs, twigs.max() + 1))
    twig_places = np.argsort(top.order)[twigs[forest.order]]
    moved = np.argsort(twig_places, kind="stable")
    order, splits, heights = forest.order[moved], forest.splits[moved], forest.heights[moved]
    firsts = np.flatnonzero(np.diff(twig_places[moved], prepend=-1))
    splits[firsts], heights[firsts] = top.splits, 0
    heights[firsts] = np.maximum(top.heights, heights.max())
    return Tree(order, splits, heights)
