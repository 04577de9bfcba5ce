"""Ward's hierarchy over any number of points, in time and memory that grow little faster than their number.

Few points get the exact hierarchy. Many are divided by k-means into cells of neighbours; each cell gets its
exact hierarchy, and the top branches of those, weighted by their sizes, are joined by Ward's rule again.

SciPy's `linkage` takes no weights, and holds every distance twice over: 540 MB at `EXACT_UP_TO` points.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from threadpoolctl import threadpool_limits

from artpose.analysis.points import centres, nearest, sample_rows, split_by_code
from artpose.analysis.poses import Integers
from artpose.analysis.tree import Tree
from artpose.skeleton import Floats

EXACT_UP_TO = 8192

_MAX_CELLS = 512
_MIN_MEAN_CELL_SIZE = 384
_MAX_CELL_SIZE = 2048
_TOP_BRANCHES = 2048
_K_MEANS_ROUNDS = 8
_SAMPLE_PER_CELL = 8
# This many costs of merging are computed at once, so that they stay in the processor's cache.
_COSTS_AT_ONCE = 2**16
# Cells go through their rounds of merging together, or most of the time would be NumPy's cost of a call.
_CELLS_AT_ONCE = 16


def ward(points: Floats, exact_up_to: int = EXACT_UP_TO, top_branches: int = _TOP_BRANCHES) -> Tree:
    """Grow the tree of (n, d) points, n being 1 or more. The same points give the same tree."""
    # The matrix products are many and small. On a busy machine, BLAS's threads spend their time waiting for each other.
    with threadpool_limits(1):
        if len(points) <= exact_up_to:
            return _exact_wards([points])[0]
        cells = list(_split_into_cells(points, np.arange(len(points))))
        trees = []
        for start in range(0, len(cells), _CELLS_AT_ONCE):
            trees += _exact_wards([points[rows] for rows in cells[start : start + _CELLS_AT_ONCE]])
        return _regrow_top(join_side_by_side(cells, trees), points, max(top_branches, len(cells)))


def weighted_ward(points: Floats, sizes: Floats) -> Tree:
    """Grow the exact tree of (n, d) points that each stand for (n,) `sizes` equal points."""
    (linkage,) = _ward_linkages(points, sizes, [len(points)])
    return Tree.from_linkage(linkage)


def _exact_wards(cells: Sequence[Floats]) -> list[Tree]:
    """Grow the exact tree of each cell's points, with its branches in the order that SciPy gives them."""
    # Equal points become one heavy point. Left apart, they would all tie, and merge only one pair in a round.
    firsts, distinct_ofs, counts = zip(*map(_find_distinct, cells), strict=True)
    distinct = [points[rows] for points, rows in zip(cells, firsts, strict=True)]
    linkages = _ward_linkages(np.concatenate(distinct), np.concatenate(counts), list(map(len, distinct)))
    trees = []
    for linkage, distinct_of in zip(linkages, distinct_ofs, strict=True):
        linkage[:, :2].sort(axis=1)
        trees.append(_with_copies(Tree.from_linkage(linkage), distinct_of))
    return trees


def _with_copies(distinct: Tree, distinct_of: Integers) -> Tree:
    """Put the copies of a tree's points back, each behind its first and at no distance from it."""
    count = len(distinct_of)
    order = np.argsort(distinct.places[distinct_of], kind="stable")
    is_first = np.diff(distinct_of[order], prepend=-1) != 0
    splits = np.empty(count, int)
    splits[is_first] = distinct.splits
    splits[~is_first] = np.arange(len(distinct), count) + 1
    heights = np.zeros(count)
    heights[is_first] = distinct.heights
    return Tree(order, splits, heights)


def _find_distinct(points: Floats) -> tuple[Integers, Integers, Integers]:
    """Return the first row of each distinct point, each row's index among those, and how often each occurs.

    Those that occur once come first, as SciPy numbers single points before merged ones.
    """
    # Rows are compared as bytes, which is much quicker than column by column. Adding 0 turns −0.0 into 0.0.
    rows = np.ascontiguousarray(points + 0.0).view(f"V{points.itemsize * points.shape[1]}").ravel()
    _, firsts, distinct_of, counts = np.unique(rows, return_index=True, return_inverse=True, return_counts=True)
    order = np.lexsort((firsts, counts > 1))
    return firsts[order], np.argsort(order)[distinct_of], counts[order]


def _ward_linkages(points: Floats, sizes: Floats, cell_counts: Sequence[int]) -> list[Floats]:
    """Return each cell's (n − 1, 4) merges of weighted points, in SciPy's format. The cells' points lie end to end.

    A merge never brings a third cluster closer. So all pairs of mutual nearest neighbours can merge in one round,
    and only a cluster whose neighbour has merged needs to look for a new one.
    """
    count = len(points)
    merges = np.empty((count - len(cell_counts), 4))
    merge_cells = np.empty(len(merges), int)
    merge_count = 0

    # A cluster keeps the row of one of its points. `live` has the rows of those that are left.
    means = points.astype(float)
    sizes = sizes.astype(float)
    cells = np.repeat(np.arange(len(cell_counts)), cell_counts)
    whole_counts = np.array(cell_counts)[cells]
    nodes = np.arange(count)
    leaf_counts = np.ones(count)
    heights = np.zeros(count)
    neighbours = np.zeros(count, int)
    live = np.flatnonzero(whole_counts > 1)
    stale = np.arange(len(live))

    while len(live):
        cheapest = _cheapest_neighbours(means.take(live, 0), sizes[live], cells[live], stale)
        neighbours[live[stale]] = live[cheapest]
        own = neighbours[live]
        left = live[(neighbours[own] == live) & (live < own)]
        if not len(left):
            # Ties can make a ring of neighbours; the cheapest of them is as good as any.
            left = live[_ward_distances(means[own] - means[live], sizes[live], sizes[own]).argmin(0, keepdims=True)]
        right = neighbours[left]
        offsets = means.take(right, 0) - means.take(left, 0)

        # Rounding must not put a merge below those that it contains.
        floor = np.maximum(heights[left], heights[right])
        heights[left] = np.maximum(_ward_distances(offsets, sizes[left], sizes[right]), floor)
        leaf_counts[left] += leaf_counts[right]
        new_merges = merge_count + np.arange(len(left))
        merge_count += len(left)
        merges[new_merges] = np.column_stack([nodes[left], nodes[right], heights[left], leaf_counts[left]])
        merge_cells[new_merges] = cells[left]

        # The merged cluster takes the left one's row. The right one is dropped, and so is one that is a whole cell.
        nodes[left] = count + new_merges
        sizes[left] += sizes[right]
        means[left] += offsets * (sizes[right] / sizes[left])[:, None]
        is_dropped = leaf_counts == whole_counts
        is_dropped[right] = True
        live = live[~is_dropped[live]]
        has_merged = is_dropped
        has_merged[left] = True
        stale = np.flatnonzero(has_merged[neighbours[live]])
    return _sort_by_height(merges, merge_cells, cell_counts)


def _ward_distances(offsets: Floats, left_sizes: Floats, right_sizes: Floats) -> Floats:
    """Return the heights at which pairs of clusters merge, given the (n, d) offsets between their means."""
    distances: Floats = np.sqrt(np.einsum("ij,ij->i", offsets, offsets) / (0.5 / left_sizes + 0.5 / right_sizes))
    return distances


def _cheapest_neighbours(means: Floats, sizes: Floats, cells: Integers, rows: Integers) -> Integers:
    """Return for each of the rising `rows` the other cluster of its cell that it would merge with at the least cost."""
    # |a − b|² is (−2a, 1, |a|²) · (b, |b|², 1): one matrix product.
    squared_norms = np.einsum("ij,ij->i", means, means)
    seekers = np.column_stack([-2 * means.take(rows, 0), np.ones(len(rows)), squared_norms[rows]])
    candidates = np.column_stack([means, squared_norms, np.ones(len(means))])
    inverse_sizes = 1 / sizes
    seeker_inverses = inverse_sizes[rows, None]
    # In the first round, which is the dearest, sizes seldom have a say.
    sizes_differ = bool(np.ptp(sizes))

    bounds = np.searchsorted(cells, np.arange(cells[-1] + 2))
    starts = bounds[cells[rows]]
    selves = rows - starts
    counting = np.arange(len(rows))
    neighbours = np.empty(len(rows), int)
    spans = zip(pairwise(bounds.tolist()), pairwise(np.searchsorted(rows, bounds).tolist()), strict=True)
    for (start, end), (first, last) in spans:
        step = max(_COSTS_AT_ONCE // max(end - start, 1), 32)
        for top in range(first, last, step):
            chunk = slice(top, min(top + step, last))
            costs = seekers[chunk] @ candidates[start:end].T
            if sizes_differ:
                costs /= seeker_inverses[chunk] + inverse_sizes[start:end]
            costs[counting[: len(costs)], selves[chunk]] = np.inf
            costs.argmin(1, out=neighbours[chunk])
    return starts + neighbours


def _sort_by_height(merges: Floats, merge_cells: Integers, cell_counts: Sequence[int]) -> list[Floats]:
    """Part merges by cell, sort each cell's as SciPy does, and number its nodes from 0."""
    _, _, heights, _ = merges.T
    rising = np.lexsort((heights, merge_cells))
    merge_numbers = np.empty(len(merges), int)
    merge_numbers[rising] = np.concatenate([np.arange(count, 2 * count - 1) for count in cell_counts])
    new_numbers = np.concatenate([*map(np.arange, cell_counts), merge_numbers])
    merges = merges[rising]
    children = merges[:, :2]
    children[:] = new_numbers[children.astype(int)]
    return np.split(merges, np.cumsum(np.array(cell_counts) - 1)[:-1])


def _split_into_cells(points: Floats, rows: Integers) -> Iterator[Integers]:
    """Yield the rows of cells of neighbouring points, none larger than `_MAX_CELL_SIZE`."""
    if len(rows) <= _MAX_CELL_SIZE:
        yield rows
        return
    cells = _k_means(points[rows], min(_MAX_CELLS, len(rows) // _MIN_MEAN_CELL_SIZE))
    if np.ptp(cells) == 0:
        # They are all, or nearly all, one point, so any division will do.
        yield from np.array_split(rows, len(rows) // (2 * _MIN_MEAN_CELL_SIZE))
        return
    for cell in split_by_code(rows, cells):
        yield from _split_into_cells(points, cell)


def _k_means(points: Floats, count: int) -> Integers:
    """Return each point's cell, by Lloyd's rounds from Ward's clusters of a sample.

    Importing scikit-learn's k-means would take longer than this runs.
    """
    sample = points[sample_rows(len(points), _SAMPLE_PER_CELL * count)]
    means, sizes = centres(sample, _exact_wards([sample])[0].cut(count), count)
    for _round in range(_K_MEANS_ROUNDS):
        cells, _ = nearest(points, means[sizes > 0])
        means, sizes = centres(points, cells, count)
    return cells


def join_side_by_side(cells: list[Integers], trees: list[Tree]) -> Tree:
    """Put the cells' trees in one row, with infinite gaps between them, and rank all gaps together by height."""
    order = np.concatenate([rows[tree.order] for rows, tree in zip(cells, trees, strict=True)])
    heights = np.concatenate([tree.heights for tree in trees])
    splits_in_cells = np.concatenate([tree.splits for tree in trees])
    splits = np.empty(len(order), int)
    splits[np.lexsort((splits_in_cells, -heights))] = np.arange(1, len(order) + 1)
    return Tree(order, splits, heights)


def _regrow_top(forest: Tree, points: Floats, count: int) -> Tree:
    """Cut trees that stand side by side into `count` branches, and join those by Ward's rule."""
    branches = forest.cut(count)
    top = weighted_ward(*centres(points, branches, branches.max() + 1))

    # Move each branch, whole, to its place in the new top.
    branch_places = top.places[branches[forest.order]]
    moved = np.argsort(branch_places, kind="stable")
    is_first = np.diff(branch_places[moved], prepend=-1) != 0
    splits = forest.splits[moved]
    splits[is_first] = top.splits
    heights = forest.heights[moved]
    heights[is_first] = np.maximum(top.heights, heights[~is_first].max(initial=0))
    return Tree(forest.order[moved], splits, heights)
