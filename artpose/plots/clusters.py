"""The dendrogram (the paper's Figure 6), and clusters' shares over time and between sets of works.

Clusters are numbered from 1 here, as in SQL.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import TypeAlias

import numpy as np

from artpose.analysis.clusters import Skeletons
from artpose.analysis.poses import Integers
from artpose.plots.axes import ticks_around, year_label
from artpose.plots.palette import BLUE, GREY, INK, RED, RULE, cluster_colour
from artpose.plots.plate import WIDTH, Box, Plate, fit_in_box, panel_grid
from artpose.skeleton import Floats

_TREE_TOP = 8
_TREE_BASE = 128
_LEAF_ROW_HEIGHT = 66
_MAX_LEAVES_IN_ONE_ROW = 12
_KEY_ROW_HEIGHT = 10
_TIME_PANEL_HEIGHT = 104
_MAX_YEAR_LABELS = 7

ClusterNames: TypeAlias = Mapping[int, str]
"""By number. A name may be empty."""


def draw_mean_skeleton(plate: Plate, skeletons: Skeletons, index: int, box: Box, width: float = 1.1) -> None:
    """Draw one of the skeletons in a box: at the scale that fits their median, or smaller if it must be."""
    extents = np.fmax.reduce(skeletons.poses, axis=1) - np.fmin.reduce(skeletons.poses, axis=1)
    scales = ((box.width, box.height) / np.fmax(extents, 1e-6)).min(axis=1)
    pose = skeletons.poses[index]
    scale, shift = fit_in_box(pose, box, min(scales[index], float(np.median(scales))))
    plate.skeleton(pose * scale + shift, skeletons.seen[index], width)


def draw_cluster_number(plate: Plate, x: float, y: float, number: int) -> None:
    """Write a cluster's number in its colour, starting at `x`."""
    plate.text(x, y, str(number), size=8.5, align="left", colour=cluster_colour(number), style="bold")


def mean_skeleton_plate(skeletons: Skeletons, index: int, side: float) -> Plate:
    """Draw one of the skeletons on a square."""
    plate = Plate(side, side)
    draw_mean_skeleton(plate, skeletons, index, Box(0.06 * side, 0.06 * side, 0.88 * side, 0.88 * side), side / 60)
    return plate


def _append_key(plate: Plate, clusters: ClusterNames) -> None:
    """Lengthen a plate by a list of the clusters' names, in two columns."""
    named = {number: name for number, name in clusters.items() if name}
    rows = math.ceil(len(named) / 2)
    for index, (number, name) in enumerate(named.items()):
        column, row = divmod(index, rows)
        x = 16 + column * WIDTH / 2
        y = plate.height + (row + 1) * _KEY_ROW_HEIGHT - 2
        plate.text(x - 4, y, str(number), align="right", colour=cluster_colour(number), style="bold")
        plate.text(x, y, name, align="left", room=WIDTH / 2 - 18)
    plate.height += rows * _KEY_ROW_HEIGHT + 1


@dataclass(frozen=True, eq=False)
class Leaves:
    """The few leaves of a truncated tree, left to right. `splits` and `heights` are as in `Tree`."""

    splits: Integers
    heights: Floats
    sizes: Integers
    first_clusters: Integers
    """The first and the last cluster in each leaf, which differ where the cut is finer than the leaves."""
    last_clusters: Integers
    skeletons: Skeletons

    def __len__(self) -> int:
        return len(self.sizes)

    @property
    def tallest(self) -> float:
        """The height of the root, and never 0."""
        return float(max(self.heights[1:].max(initial=0), 1e-6))

    def colour(self, first_leaf: int, last_leaf: int) -> str:
        """Return the colour of the cluster that a run of leaves lies in, or grey if it holds several."""
        cluster = self.first_clusters[first_leaf]
        return cluster_colour(cluster) if cluster == self.last_clusters[last_leaf] else GREY


def dendrogram(leaves: Leaves, clusters: ClusterNames) -> Plate:
    """Draw a tree over its clusters' numbers, its leaves' mean skeletons and a key."""
    count = len(leaves)
    rows = 1 if count <= _MAX_LEAVES_IN_ONE_ROW else 2
    plate = Plate(_TREE_BASE + 18 + rows * _LEAF_ROW_HEIGHT)
    step = min(70, (WIDTH - 50) / count)
    xs = 8 + WIDTH / 2 + step * (np.arange(count) - (count - 1) / 2)
    _draw_branches(plate, leaves, xs)
    _draw_height_axis(plate, leaves.tallest)
    _draw_cluster_bars(plate, leaves, xs, step)

    width = rows * step - 7
    for leaf, x in enumerate(xs):
        row = leaf % rows
        y = _TREE_BASE + 19 + _LEAF_ROW_HEIGHT * row
        if row > 0:
            plate.lines([[(x, _TREE_BASE + 16), (x, y - 4)]], RULE, 0.3)
        draw_mean_skeleton(plate, leaves.skeletons, leaf, Box(x - width / 2, y, width, 49))
        if leaves.sizes.max() > 1:
            plate.tick_label(x, y + 59, f"{leaves.sizes[leaf]:,}", "center")
    _append_key(plate, clusters)
    return plate


def _draw_branches(plate: Plate, leaves: Leaves, xs: Floats) -> None:
    def branch(start: int, end: int, parent_y: float) -> float:
        """Draw the leaves from `start` up to `end`, hung from `parent_y`, and return their x."""
        colour = leaves.colour(start, end - 1)
        x = float(xs[start])
        y = float(_TREE_BASE)
        if end - start > 1:
            gap = start + 1 + int(leaves.splits[start + 1 : end].argmin())
            y = _TREE_BASE - (_TREE_BASE - _TREE_TOP) * leaves.heights[gap] / leaves.tallest
            left = branch(start, gap, y)
            right = branch(gap, end, y)
            x = (left + right) / 2
            plate.lines([[(left, y), (right, y)]], colour, 0.9)
        plate.lines([[(x, y), (x, parent_y)]], colour, 0.9)
        return x

    branch(0, len(leaves), _TREE_TOP - 3)


def _draw_height_axis(plate: Plate, tallest: float) -> None:
    plate.lines([[(18, _TREE_TOP), (16, _TREE_TOP), (16, _TREE_BASE), (18, _TREE_BASE)]], GREY, 0.4)
    plate.tick_label(20, _TREE_TOP + 4, f"{tallest:,.0f}" if tallest > 10 else f"{tallest:.1f}", "left")
    plate.tick_label(20, _TREE_BASE, "0", "left")
    plate.text(11, (_TREE_TOP + _TREE_BASE) / 2, "distance", size=7, colour=GREY, style="italic", upright=True)


def _draw_cluster_bars(plate: Plate, leaves: Leaves, xs: Floats, step: float) -> None:
    for cluster, grouped in groupby(range(len(leaves)), lambda leaf: leaves.first_clusters[leaf]):
        run = list(grouped)
        left = xs[run[0]]
        right = xs[run[-1]]
        colour = leaves.colour(run[0], run[-1])
        label = f"{cluster}" if cluster == leaves.last_clusters[run[-1]] else f"{cluster}…"
        plate.lines([[(left - 0.4 * step, _TREE_BASE + 2), (right + 0.4 * step, _TREE_BASE + 2)]], colour, 1.8)
        plate.text((left + right) / 2, _TREE_BASE + 12, label, size=8.5, colour=colour, style="bold")


def _draw_share_axis(plate: Plate, box: Box, shares: Floats) -> float:
    """Rule a box at round shares from 0 to the largest of these or above, and return the share at its top."""
    ticks = ticks_around(0, min(1, shares.max()), 5, least_step=0.01)
    for tick in ticks:
        y = box.y + box.height * (1 - tick / ticks[-1])
        plate.lines([[(box.x, y), (box.x + box.width, y)]], RULE if tick else GREY, 0.4)
        plate.tick_label(box.x - 2.5, y + 2, f"{tick:.0%}", "right")
    return float(ticks[-1])


def year_ticks(first: float, last: float) -> Floats:
    """Return three to seven round years, from `first` or before to `last` or after."""
    candidates = (ticks_around(first, max(last, first + 2), steps, least_step=1) for steps in (6, 5, 4))
    return next(ticks for ticks in candidates if len(ticks) <= _MAX_YEAR_LABELS)


def shares_over_time(clusters: ClusterNames, skeletons: Skeletons, years: Floats, shares: Floats) -> Plate:
    """Draw a panel for each cluster, from (clusters, years, 3) shares, lows and highs at two or more (years,)."""
    plate, boxes = panel_grid(len(clusters), 2, _TIME_PANEL_HEIGHT, max_width=WIDTH / 2)
    for index, ((number, name), box) in enumerate(zip(clusters.items(), boxes, strict=True)):
        draw_cluster_number(plate, box.x + 3, box.y + 13, number)
        plate.text(box.x + 16, box.y + 13, name, align="left", room=box.width - 20)
        draw_mean_skeleton(plate, skeletons, index, Box(box.x + 4, box.y + 24, 34, box.height - 42), width=0.9)
        graph = Box(box.x + 62, box.y + 24, box.width - 76, box.height - 42)
        _draw_time_series(plate, graph, years, shares[index], cluster_colour(number))
    return plate


def _draw_time_series(plate: Plate, box: Box, years: Floats, shares: Floats, colour: str) -> None:
    bottom = box.y + box.height
    limit = _draw_share_axis(plate, box, shares)
    ticks = year_ticks(years[0], years[-1])
    tick_xs = np.linspace(box.x, box.x + box.width, len(ticks))
    plate.lines([[(x, bottom), (x, bottom + 2)] for x in tick_xs], GREY, 0.4)
    for x, year in zip(tick_xs, ticks, strict=True):
        plate.tick_label(x, bottom + 9.5, year_label(year), "center")

    xs = np.interp(years, ticks, tick_xs)
    ys, low_ys, high_ys = bottom - shares.T / limit * box.height
    band = np.vstack([np.column_stack([xs, low_ys]), np.column_stack([xs, high_ys])[::-1]])
    plate.shapes([band], (colour, 0.16))
    line = np.column_stack([xs, ys])
    plate.lines([line], colour, 0.9)
    plate.dots(line, 1.2, colour)


def shares_compared(clusters: ClusterNames, skeletons: Skeletons, names: Sequence[str], shares: Floats) -> Plate:
    """Draw bars for each cluster, from (clusters, sets, 3) shares, lows and highs of up to three sets of works."""
    box = Box(26, 22, WIDTH - 27, 100)
    base = box.y + box.height
    plate = Plate(base + 72)
    limit = _draw_share_axis(plate, box, shares)

    step = box.width / len(clusters)
    middles = box.x + step * (np.arange(len(clusters)) + 0.5)
    bar = min(14, 0.7 * step / len(names))
    legend_width = box.width / len(names)
    for index, (name, colour) in enumerate(zip(names, (RED, BLUE, GREY), strict=False)):
        xs = middles + bar * (index - len(names) / 2)
        ys, low_ys, high_ys = base - shares[:, index].T / limit * box.height
        plate.shapes([Box(x, y, bar - 1, base - y).corners for x, y in zip(xs, ys, strict=True)], (colour, 0.75))
        whiskers = zip(xs + (bar - 1) / 2, low_ys, high_ys, strict=True)
        plate.lines([[(x, low), (x, high)] for x, low, high in whiskers], INK, 0.5)
        legend_x = box.x + legend_width * index
        plate.dots((legend_x + 4, 8), 3, (colour, 0.75))
        plate.text(legend_x + 11, 10.5, name, size=8, align="left", room=legend_width - 14)

    for index, (number, x) in enumerate(zip(clusters, middles, strict=True)):
        plate.text(x, base + 11, str(number), size=8.5, colour=cluster_colour(number), style="bold")
        draw_mean_skeleton(plate, skeletons, index, Box(x - 0.4 * step, base + 18, 0.8 * step, 50))
    _append_key(plate, clusters)
    return plate
