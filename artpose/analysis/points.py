"""Means of, and distances between, many points at once."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from artpose.analysis.poses import Integers
from artpose.skeleton import Floats


def sums(values: Floats, codes: Integers, count: int, weights: Floats | None = None) -> Floats:
    """(count, d): the sums of (n, d) values by their (n,) codes, which count from 0."""
    weights = np.ones(len(values), values.dtype) if weights is None else weights
    total: Floats = sparse.csc_array((weights, codes, np.arange(len(values) + 1)), shape=(count, len(values))) @ values
    return total


def centres(points: Floats, clusters: Integers, count: int, weights: Floats | None = None) -> tuple[Floats, Floats]:
    """The (count, d) means of clusters numbered from 0, and their (count,) weights; 0 for both where one is empty."""
    sizes = np.bincount(clusters, weights, count).astype(float)
    return sums(points, clusters, count, weights) / np.where(sizes > 0, sizes, 1)[:, None], sizes


def squared_distances(points: Floats, others: Floats) -> Floats:
    """(n, m), by one matrix product."""
    squares: Floats = points @ (-2 * others.T)
    squares += (points**2).sum(1)[:, None]
    squares += (others**2).sum(1)
    return np.maximum(squares, 0, out=squares)


def chunks(count: int) -> Iterator[slice]:
    """Slices of rows whose distances to a thousand or so points stay in the processor's cache."""
    return (slice(start, start + 512) for start in range(0, count, 512))


def nearest(points: Floats, others: Floats) -> tuple[Integers, Floats]:
    """For each point, the nearest of `others` and its squared distance."""
    which, squares = np.empty(len(points), int), np.empty(len(points))
    towards, lengths = (-2 * others.T).astype(points.dtype), (others**2).sum(1).astype(points.dtype)
    for rows in chunks(len(points)):
        table = points[rows] @ towards
        table += lengths
        which[rows] = table.argmin(1)
        squares[rows] = table[np.arange(len(table)), which[rows]]
    return which, squares + np.einsum("ij,ij->i", points, points)


def spread_over(count: int, most: int) -> Integers:
    """Up to `most` of `count` rows, drawn at random but always the same."""
    return np.sort(np.random.default_rng(0).permutation(count)[:most])
