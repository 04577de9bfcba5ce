"""Encode figures' masks as COCO's run lengths, many at once, without ever laying out a picture's pixels.

A picture is read column by column, so the pixel at x, y has the place x * height + y.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray
from pycocotools import mask as coco_masks

from artpose.figures import MASK_SIZE, unpack_masks
from artpose.ranges import expand_ranges
from artpose.skeleton import Floats

Integers: TypeAlias = NDArray[np.int64]

_CELL_BORDERS = np.linspace(0, 1, MASK_SIZE + 1)
# So many masks, with their runs, stay in the processor's cache.
_FIGURES_PER_CHUNK = 64
# pycocotools counts a run's pixels in 32 bits.
_MOST_PIXELS = 2**32 - 1


class EncodedMask(NamedTuple):
    segmentation: dict[str, Any]
    """COCO's compressed run lengths."""
    area: int


class _Runs(NamedTuple):
    """Stretches of places that figures cover, in the order of the figures and then of the places."""

    figures: Integers
    starts: Integers
    stops: Integers

    def take(self, rows: Integers) -> Self:
        return type(self)(*(column[rows] for column in self))


def encode_masks(
    packed_masks: Sequence[bytes | None], windows: Floats, sizes: Integers, pictures: Integers
) -> list[EncodedMask | None]:
    """Return each figure's mask, or None where it has none. The pixels are those of `masks.part_map`.

    `pictures` is (n,) and ascending: each figure's index of `sizes`, which are widths and heights, 0 where unknown.
    """
    pixels = sizes.prod(axis=1)[pictures]
    rows = np.flatnonzero(np.isfinite(windows).all(axis=1) & (pixels > 0) & (pixels <= _MOST_PIXELS))
    encoded: list[EncodedMask | None] = [None] * len(windows)
    for chunk in _whole_pictures(rows, pictures[rows]):
        masks = unpack_masks([packed_masks[row] for row in chunk.tolist()])
        own_sizes = sizes[pictures[chunk]]
        runs = _covered_runs(masks, windows[chunk], own_sizes)
        runs = _joined(_without_overlaps(runs, pictures[chunk]))
        for row, mask in zip(chunk.tolist(), _encode(runs, own_sizes), strict=True):
            encoded[row] = mask
    return encoded


def _whole_pictures(rows: Integers, pictures: Integers) -> list[Integers]:
    """Split rows into chunks of about `_FIGURES_PER_CHUNK`, never within a picture."""
    firsts = np.unique(np.searchsorted(pictures, pictures[::_FIGURES_PER_CHUNK]))
    return np.split(rows, firsts)[1:]


def _covered_runs(masks: NDArray[np.uint8], windows: Floats, sizes: Integers) -> _Runs:
    """Return the runs that masks cover in their pictures, none of which goes beyond its column of pixels."""
    widths, heights = sizes.T
    lefts = _cell_starts(windows[:, 0], windows[:, 2], widths)
    tops = _cell_starts(windows[:, 1], windows[:, 3], heights)
    columns, first_rows, end_rows = _cell_runs(masks)
    figures = columns // MASK_SIZE
    y_starts = tops[figures, first_rows]
    y_stops = tops[figures, end_rows]

    # Each run in a column of cells is a run in every column of pixels that this column covers.
    run_counts = np.bincount(columns, minlength=len(masks) * MASK_SIZE)
    first_runs = np.cumsum(run_counts) - run_counts
    column_widths = np.diff(lefts).ravel().clip(0) * (run_counts > 0)
    column_of_x, x = expand_ranges(lefts[:, :-1].ravel(), column_widths)
    x_of_run, runs = expand_ranges(first_runs[column_of_x], run_counts[column_of_x])
    column_tops = (x * heights[column_of_x // MASK_SIZE])[x_of_run]
    covered = _Runs(figures[runs], column_tops + y_starts[runs], column_tops + y_stops[runs])
    return covered.take(np.flatnonzero(covered.stops > covered.starts))


def _cell_runs(masks: NDArray[np.uint8]) -> tuple[Integers, Integers, Integers]:
    """Return each vertical run of cells: its column, counted through all masks, its first row, and the row behind."""
    bits = np.zeros((len(masks), MASK_SIZE + 2, MASK_SIZE // 8), np.uint8)
    bits[:, 1:-1] = np.packbits(masks.ravel() > 0).reshape(len(masks), MASK_SIZE, -1)
    changes = (bits[:, 1:] ^ bits[:, :-1]).ravel()
    octets = np.flatnonzero(changes > 0)
    figures, rows, octet_columns = np.unravel_index(octets, (len(masks), MASK_SIZE + 1, MASK_SIZE // 8))
    first_columns = figures * MASK_SIZE + octet_columns * 8
    cells = np.flatnonzero(np.unpackbits(changes[octets]).view(bool))
    # Sorting the few changes by column costs less than transposing all the cells.
    keys = np.sort(((first_columns[cells >> 3] + (cells & 7)) << 8 | rows[cells >> 3]).astype(np.int32)).astype(
        np.int64
    )
    return keys[::2] >> 8, keys[::2] & 255, keys[1::2] & 255


def _cell_starts(starts: Floats, ends: Floats, pixels: Integers) -> Integers:
    """Return (n, MASK_SIZE + 1): the first pixel whose centre lies in each cell, and the first behind the last."""
    borders = starts[:, None] + (ends.astype(float) - starts)[:, None] * _CELL_BORDERS
    return np.asarray(np.ceil(borders - 0.5).clip(0, pixels[:, None]), np.int64)


def _without_overlaps(runs: _Runs, pictures: Integers) -> _Runs:
    """Cut the runs wherever another begins or ends, and give each piece to the first figure that covers it."""
    offsets = (pictures * (_MOST_PIXELS + 1))[runs.figures]
    places = np.column_stack([runs.starts + offsets, runs.stops + offsets]).ravel()
    order = np.argsort(places, kind="stable")
    borders = places[order] & _MOST_PIXELS
    ranks = np.empty_like(order)
    ranks[order] = np.arange(len(order))

    run_of_piece, pieces = expand_ranges(ranks[::2], ranks[1::2] - ranks[::2])
    figures = runs.figures[run_of_piece]
    owners = np.full(len(borders), len(pictures))
    np.minimum.at(owners, pieces, figures)
    owners[np.flatnonzero(borders[1:] == borders[:-1])] = -1
    kept = np.flatnonzero(owners[pieces] == figures)
    pieces = pieces[kept]
    return _Runs(figures[kept], borders[pieces], borders[pieces + 1])


def _joined(runs: _Runs) -> _Runs:
    """Make one run of a figure's runs that touch."""
    is_gap = np.ones(len(runs.figures) + 1, bool)
    is_gap[1:-1] = (runs.starts[1:] != runs.stops[:-1]) | (runs.figures[1:] != runs.figures[:-1])
    gaps = np.flatnonzero(is_gap)
    firsts = gaps[:-1]
    return _Runs(runs.figures[firsts], runs.starts[firsts], runs.stops[gaps[1:] - 1])


def _encode(runs: _Runs, sizes: Integers) -> Iterator[EncodedMask]:
    """Write each figure's lengths of background and of figure, which take turns, beginning with background."""
    pixels = sizes.prod(axis=1)
    picture_ends = np.cumsum(pixels)
    offsets = (picture_ends - pixels)[runs.figures]
    edges = np.column_stack([runs.starts + offsets, runs.stops + offsets]).ravel()
    edge_ends = 2 * np.searchsorted(runs.figures, np.arange(len(sizes)), "right")
    lengths = np.diff(np.insert(edges, edge_ends, picture_ends), prepend=0).astype(np.uint32)
    bounds = [0, *(edge_ends + np.arange(1, len(sizes) + 1)).tolist()]
    uncompressed = [
        # A figure that reaches the picture's last pixel has no background behind it.
        {"size": [height, width], "counts": lengths[start : end if lengths[end - 1] else end - 1]}
        for (width, height), (start, end) in zip(sizes.tolist(), pairwise(bounds), strict=True)
    ]
    # Each item's own size counts, and not the two arguments.
    codes = coco_masks.frPyObjects(uncompressed, 0, 0)
    areas = np.bincount(runs.figures, runs.stops - runs.starts, len(sizes)).astype(np.int64)
    for code, area in zip(codes, areas.tolist(), strict=True):
        yield EncodedMask({"size": code["size"], "counts": code["counts"].decode()}, area)
