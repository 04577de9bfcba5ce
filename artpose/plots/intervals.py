"""A table of values with their confidence intervals, as a forest plot for each column."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from artpose.plots.axes import ticks_around
from artpose.plots.palette import BLUE, GREY, INK, RED, WASH
from artpose.plots.plate import WIDTH, Plate
from artpose.skeleton import Floats

_NAMES_WIDTH = 128
_TOP = 24
_ROW_HEIGHT = 11.5
_PADDING = 9
_COUNT_WIDTH = 14
_ARROWHEAD = np.array([(0, 0), (-3.2, -1.7), (-3.2, 1.7)])
_MAX_LABELS = 4
_MAX_REACH = 3
"""The axis holds every interval that is at most this many times as long as the usual one."""


class IntervalRow(NamedTuple):
    name: str
    intervals: Floats
    """(columns, 3): values, lows and highs."""
    is_reference: bool = False
    """Its values are ruled down through the rows below it, as far as the next such row."""
    counts: Sequence[int] = ()
    """What each column's value rests on, if that is to be shown."""


def interval_plate(rows: Sequence[IntervalRow], titles: Sequence[str], missing: str, *, cuts: bool = True) -> Plate:
    """Draw a column for each title. NaN reads `missing`. With `cuts`, an unusually long interval ends in an arrow."""
    bottom = _TOP + len(rows) * _ROW_HEIGHT
    plate = Plate(bottom + 10)
    ys = _TOP + _ROW_HEIGHT * np.arange(len(rows))
    for row, y in zip(rows, ys, strict=True):
        colour = BLUE if row.is_reference else INK
        plate.text(_NAMES_WIDTH - 4, y + 2.4, row.name, align="right", colour=colour, room=_NAMES_WIDTH - 4)
    plate.lines([[(_NAMES_WIDTH, y), (WIDTH, y)] for y in ys], WASH)

    width = (WIDTH - _NAMES_WIDTH) / len(titles)
    references = [index for index, row in enumerate(rows) if row.is_reference]
    axis_width = width - 2 * _PADDING - _COUNT_WIDTH * any(row.counts for row in rows)
    for column, title in enumerate(titles):
        left = _NAMES_WIDTH + column * width + _PADDING
        middle = left + axis_width / 2
        plate.text(middle, 11, title, size=8, room=width)
        for row, y in zip(rows, ys, strict=True):
            if row.counts:
                plate.text(left + axis_width + 3, y + 2, f"{row.counts[column]:,}", 6, "left", GREY)
        intervals = np.array([row.intervals[column] for row in rows])
        is_known = np.isfinite(intervals[:, 0])
        for y in ys[~is_known]:
            plate.text(middle, y + 2, missing, size=6, colour=GREY, style="italic")
        if is_known.any():
            ticks = axis_ticks(intervals) if cuts else ticks_around(np.nanmin(intervals), np.nanmax(intervals), 4)
            _draw_column(plate, intervals, ticks, references, ys, left, axis_width)
    return plate


def axis_ticks(intervals: Floats) -> Floats:
    """Return round ticks whose ends hold all of (n, 3) values, and their intervals unless those are unusually long."""
    values, lows, highs = intervals[np.isfinite(intervals[:, 0])].T
    lengths = np.nan_to_num(highs - lows)
    reach = _MAX_REACH * np.median(lengths) / 2
    start = np.fmax(np.fmin(lows, values), values - reach).min()
    end = np.fmin(np.fmax(highs, values), values + reach).max()
    return ticks_around(max(start, 0), end, 4)


def _draw_column(
    plate: Plate, intervals: Floats, ticks: Floats, references: list[int], ys: Floats, left: float, width: float
) -> None:
    start, *_, end = ticks

    def x_of(value: Floats) -> Floats:
        x: Floats = left + (np.clip(value, start, end) - start) / (end - start) * width
        return x

    xs, low_xs, high_xs = x_of(intervals).T
    for first, after in zip(references, [*references[1:], len(ys)], strict=False):
        # A row without a value has words there.
        crossed = ys[first:after][np.isfinite(xs[first:after])]
        plate.lines([[(xs[first], y - _ROW_HEIGHT / 2), (xs[first], y + _ROW_HEIGHT / 2)] for y in crossed], BLUE, 0.4)
    plate.lines([[(low, y), (high, y)] for low, high, y in zip(low_xs, high_xs, ys, strict=True)], RED, 0.8)
    _, lows, highs = intervals.T
    for ends, is_cut, direction in ((low_xs, lows < start, -1), (high_xs, highs > end, 1)):
        points = np.column_stack([ends, ys])
        plate.lines([[(x, y - 1.5), (x, y + 1.5)] for x, y in points[~is_cut]], RED)
        plate.shapes(points[is_cut, None] + direction * _ARROWHEAD, RED)
    plate.dots(np.column_stack([xs, ys]), 1.6)

    bottom = ys[-1] + _ROW_HEIGHT - 2
    marks = [[(x, bottom), (x, bottom + 1.5)] for x in x_of(ticks)]
    plate.lines([[(left, bottom), (left + width, bottom)], *marks], GREY, 0.4)
    for tick in ticks if len(ticks) <= _MAX_LABELS else ticks[::2]:
        plate.tick_label(float(x_of(tick)), bottom + 8, f"{tick:,g}", "center")
