import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.hierarchy import fcluster, linkage

from artpose.analysis.points import centres
from artpose.analysis.tree import Tree
from artpose.analysis.ward import EXACT_UP_TO, _exact_wards, ward, weighted_ward


def same_partition(a, b):
    return len(set(zip(a, b, strict=True))) == len(set(a)) == len(set(b))


def sum_of_squares(points, clusters):
    means, _ = centres(points, clusters, clusters.max() + 1)
    return ((points - means[clusters]) ** 2).sum()


@given(st.integers(2, 40), st.integers(0, 1000))
def test_every_cut_is_scipys(count, seed):
    merges = linkage(np.random.default_rng(seed).normal(size=(count, 3)), "complete")
    tree = Tree.from_linkage(merges)
    assert all(same_partition(tree.cut(k), fcluster(merges, k, "maxclust")) for k in range(1, count))
    assert len(set(tree.cut(count + 5))) == count


@given(st.integers(2, 30), st.integers(0, 1000))
def test_a_weighted_point_is_that_many_equal_points(count, seed):
    random = np.random.default_rng(seed)
    points = random.normal(size=(count, 3))
    sizes = random.integers(1, 5, count)
    ours = weighted_ward(points, sizes)
    merges = linkage(np.repeat(points, sizes, axis=0), "ward")
    assert np.sort(ours.heights[1:]) == pytest.approx(merges[1 - count :, 2], abs=1e-6)
    assert same_partition(np.repeat(ours.cut(2), sizes), fcluster(merges, 2, "maxclust"))


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 2)), min_size=1, max_size=30))
def test_ties_and_equal_points_still_give_a_tree(points):
    tree = weighted_ward(np.array(points, float), np.ones(len(points)))
    assert sorted(tree.order) == list(range(len(points)))
    assert same_partition(tree.cut(99), points)


@given(st.integers(2, 200), st.integers(0, 1000))
def test_the_exact_tree_is_scipys_with_its_leaves_in_the_same_order(count, seed):
    points = np.random.default_rng(seed).normal(size=(count, 5)).astype(np.float32)
    tree = ward(points)
    expected = Tree.from_linkage(linkage(points, "ward"))
    assert tree.order.tolist() == expected.order.tolist()
    assert tree.splits.tolist() == expected.splits.tolist()
    assert tree.heights == pytest.approx(expected.heights)


@given(st.integers(2, 60), st.integers(0, 1000))
def test_copies_of_a_point_merge_at_no_height_and_are_never_parted(count, seed):
    random = np.random.default_rng(seed)
    originals = random.integers(12, size=count)
    points = random.normal(size=(12, 25))[originals]
    tree = ward(points)
    merges = linkage(points, "ward")
    assert sorted(tree.splits) == list(range(1, count + 1))
    assert np.sort(tree.heights[1:]) == pytest.approx(merges[:, 2])
    assert same_partition(tree.cut(count), originals)
    assert same_partition(tree.cut(2), fcluster(merges, 0.999 * merges[-1, 2], "distance"))


def test_the_exact_tree_holds_no_table_of_all_distances():
    points = np.random.default_rng(0).normal(size=(EXACT_UP_TO, 25))
    tracemalloc.start()
    ward(points)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 20 * points.nbytes


@pytest.fixture
def small_cells(monkeypatch):
    for name, value in {"EXACT_UP_TO": 100, "_MAX_CELL_SIZE": 400, "_TOP_BRANCHES": 100}.items():
        monkeypatch.setattr(f"artpose.analysis.ward.{name}", value)


def test_many_points_get_a_whole_hierarchy_as_good_as_the_exact_one(small_cells):
    random = np.random.default_rng(0)
    points = random.normal(size=(3000, 6)) + 4 * random.normal(size=(12, 6))[random.integers(12, size=3000)]
    tree = ward(points)
    exact = Tree.from_linkage(linkage(points, "ward"))
    assert sorted(tree.splits) == list(range(1, 3001))
    assert (np.diff(tree.heights[np.argsort(tree.splits)][1:]) <= 0).all()
    assert [len(set(tree.cut(k))) for k in (1, 10, 101, 3000)] == [1, 10, 101, 3000]
    assert sum_of_squares(points, tree.cut(10)) < 1.02 * sum_of_squares(points, exact.cut(10))


def test_thousands_of_equal_points_are_one_cluster(small_cells):
    points = np.repeat([[0.0, 1], [5, 5]], [2000, 10], axis=0)
    assert sorted(np.bincount(ward(points).cut(10))) == [10, 2000]


@given(st.lists(st.integers(1, 25), min_size=1, max_size=6), st.integers(0, 1000))
def test_cells_that_grow_together_get_the_trees_that_they_would_alone(counts, seed):
    random = np.random.default_rng(seed)
    cells = [random.normal(size=(count, 4))[random.integers(count, size=count)] for count in counts]
    for together, points in zip(_exact_wards(cells), cells, strict=True):
        alone = ward(points)
        assert together.order.tolist() == alone.order.tolist()
        assert together.splits.tolist() == alone.splits.tolist()
        assert together.heights == pytest.approx(alone.heights)
