"""The dendrogram (the paper's Figure 6), and clusters' shares over time and between two sets of works."""

from collections.abc import Sequence

import numpy as np

from artpose.analysis.clusters import Skeletons
from artpose.analysis.poses import Integers
from artpose.plots.plate import GREY, INK, LEFT, RIGHT, RULE, WIDTH, Plate, cluster_colour, fitted, grid
from artpose.skeleton import Floats


def skeleton_in(plate: Plate, skeletons: Skeletons, index: int, box: Sequence[float], width: float = 1.1) -> None:
    """One of the skeletons in a box of x, y, width, height: at the scale of a usual one, or smaller if it must be."""
    scales = [fitted(pose, box)[0] for pose in skeletons.poses]
    scale, shift = fitted(skeletons.poses[index], box, min(scales[index], float(np.median(scales))))
    plate.skeleton(skeletons.poses[index] * scale + shift, skeletons.seen[index], width)


def dendrogram(splits: Integers, heights: Floats, sizes: Integers, clusters: Integers, skeletons: Skeletons) -> Plate:
    """A tree of a few leaves, left to right, with `splits` and `heights` as in `Tree`.

    `clusters` is (leaves, 2): the first and the last cluster in each leaf.
    """
    count, top, base = len(sizes), 8, 128
    rows = 1 + (count > 12)
    plate = Plate(base + 18 + rows * 66)
    step = min(70, (WIDTH - 50) / count)
    xs = 8 + WIDTH / 2 + step * (np.arange(count) - (count - 1) / 2)
    tallest = max(heights[1:].max(initial=0), 1e-6)
    lines, colours = [], []

    def branch(start: int, end: int, parent_y: float) -> float:
        """Draw the leaves from `start` up to `end`, hung from `parent_y`, and return their x."""
        colour = cluster_colour(clusters[start, 0]) if clusters[start, 0] == clusters[end - 1, 1] else GREY
        x, y = xs[start], float(base)
        if end - start > 1:
            gap = start + 1 + int(splits[start + 1 : end].argmin())
            y = base - (base - top) * heights[gap] / tallest
            left, right = branch(start, gap, y), branch(gap, end, y)
            x = (left + right) / 2
            lines.append([(left, y), (right, y)])
            colours.append(colour)
        lines.append([(x, y), (x, parent_y)])
        colours.append(colour)
        return float(x)

    branch(0, count, top - 3)
    plate.lines(lines, colours, 0.9)
    plate.lines([[(18, top), (16, top), (16, base), (18, base)]], GREY, 0.4)
    for y, words in ((top + 4, f"{tallest:,.0f}" if tallest > 10 else f"{tallest:.1f}"), (base, "0")):
        plate.text(20, y, words, 6.5, "left", GREY)
    plate.text(11, (top + base) / 2 + 12, "distance", 7, colour=GREY, rotation=90, style="italic")
    for (first, last), leaves in zip(*_runs(clusters), strict=True):
        left, right, colour = xs[leaves[0]], xs[leaves[-1]], cluster_colour(first) if first == last else GREY
        plate.lines([[(left - 0.4 * step, base + 2), (right + 0.4 * step, base + 2)]], colour, 1.8)
        plate.text(
            (left + right) / 2, base + 12, f"{first}" + "…" * int(first != last), 8.5, colour=colour, weight="bold"
        )
    for leaf, x in enumerate(xs):
        y, width = base + 19 + 66 * (leaf % rows), rows * step - 7
        if leaf % rows:
            plate.lines([[(x, base + 16), (x, y - 4)]], RULE, 0.3)
        skeleton_in(plate, skeletons, leaf, (x - width / 2, y, width, 49))
        if sizes.max() > 1:
            plate.text(x, y + 59, f"{sizes[leaf]:,}", 6.5, colour=GREY)
    return plate


def _runs(clusters: Integers) -> tuple[Integers, list[Integers]]:
    pairs, starts = np.unique(clusters, axis=0, return_index=True)
    return pairs, np.split(np.arange(len(clusters)), starts[1:])


def _ceiling(shares: Floats) -> float:
    return float(next((top for top in (0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8) if top >= shares.max()), 1))


def shares_over_time(numbers: Sequence[int], skeletons: Skeletons, years: Floats, shares: Floats) -> Plate:
    """A panel for each cluster, from (clusters, years, 3) shares, lows and highs at two or more (years,)."""
    height = 78
    plate, corners = grid(len(numbers), 3, height, widest=WIDTH / 3)
    for index, (number, (x, y, width)) in enumerate(zip(numbers, corners, strict=True)):
        colour, left, right, top, bottom = cluster_colour(number), x + 58, x + width - 8, y + 10, y + height - 16
        plate.text(x + 3, y + 13, str(number), 8.5, "left", colour, weight="bold")
        skeleton_in(plate, skeletons, index, (x + 9, y + 16, 30, height - 32), 0.9)
        ceiling = _ceiling(np.append(1.15 * shares[index, :, 0], np.median(shares[index, :, 2])))
        xs = left + (years - years[0]) / np.ptp(years) * (right - left)
        share, low, high = bottom - np.minimum(shares[index].T / ceiling, 1) * (bottom - top)
        plate.lines([[(left, level), (right, level)] for level in (top, bottom)], RULE, 0.4)
        plate.shapes([np.column_stack([[*xs, *xs[::-1]], [*low, *high[::-1]]])], (colour, 0.16))
        plate.lines([np.column_stack([xs, share])], colour, 0.9)
        plate.dots(np.column_stack([xs, share]), 1.2, colour)
        plate.text(left - 2, top + 2, f"{ceiling:.0%}", 6.5, "right", GREY)
        plate.text(left - 2, bottom + 2, "0", 6.5, "right", GREY)
        plate.text(left, bottom + 9, f"{years[0]:.0f}", 6.5, "left", GREY)
        plate.text(right, bottom + 9, f"{years[-1]:.0f}", 6.5, "right", GREY)
    return plate


def shares_compared(numbers: Sequence[int], skeletons: Skeletons, names: Sequence[str], shares: Floats) -> Plate:
    """Bars for each cluster, from (clusters, sets, 3) shares, lows and highs of up to three sets of works."""
    left, top, base = 26, 22, 122
    plate, colours = Plate(base + 72), (RIGHT, LEFT, GREY)
    step, ceiling = (WIDTH - left) / len(numbers), _ceiling(shares)
    bar = min(14, 0.7 * step / len(names))
    for part in (0, 0.5, 1):
        y = base - part * (base - top)
        plate.lines([[(left, y), (WIDTH, y)]], RULE, 0.4)
        plate.text(left - 3, y + 2, f"{100 * part * ceiling:g}%", 6.5, "right", GREY)
    middles = left + step * (np.arange(len(numbers)) + 0.5)
    for place, (name, colour) in enumerate(zip(names, colours, strict=False)):
        xs = middles + bar * (place - len(names) / 2)
        share, low, high = base - shares[:, place].T / ceiling * (base - top)
        bars = [[(x, base), (x, y), (x + bar - 1, y), (x + bar - 1, base)] for x, y in zip(xs, share, strict=True)]
        plate.shapes(bars, (colour, 0.75))
        plate.lines(np.stack([np.column_stack([xs + (bar - 1) / 2, end]) for end in (low, high)], axis=1), INK, 0.5)
        plate.dots(np.array([[left + 4 + 150 * place, 8.0]]), 3, (colour, 0.75))
        plate.text(left + 11 + 150 * place, 10.5, name, 8, "left")
    for index, (number, x) in enumerate(zip(numbers, middles, strict=True)):
        plate.text(x, base + 11, str(number), 8.5, colour=cluster_colour(number), weight="bold")
        skeleton_in(plate, skeletons, index, (x - 0.4 * step, base + 18, 0.8 * step, 50))
    return plate
