"""Builds in the T-pose, over each other and over the Vitruvian outline, as in the paper's Figure 4."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from artpose.analysis import vitruvian
from artpose.analysis.contours import ARTIST, MEASURED, TWIN
from artpose.analysis.poses import Integers
from artpose.plots.plate import GREY, INK, LEFT, RIGHT, RULE, WASH, WIDTH, Plate, Rgb, circle, grid, heading, shortened
from artpose.skeleton import SEGMENTS, Floats

_STYLES = {
    MEASURED: {"fill": (RIGHT, 0.42), "edge": RIGHT},
    TWIN: {"fill": (RIGHT, 0.14), "edge": RIGHT, "linestyles": [(0, (4, 2))]},
    ARTIST: {"edge": RIGHT, "linestyles": [(0, (1, 2))]},
}


@dataclass(frozen=True, eq=False)
class ContourPanel:
    title: str
    subtitle: str
    sizes: Floats
    """(10, 2) lengths and widths."""
    under: Floats | None = None
    """Another build, with whose segments these share their middles; without one, they lie on the Vitruvian outline."""
    origins: Integers | None = None
    """(10,) places in `contours.ORIGINS`, for one figure."""


def _rectangles(plate: Plate, corners: Floats, origins: Integers | None) -> None:
    for origin, style in _STYLES.items():
        if (own := (np.zeros(len(SEGMENTS)) if origins is None else origins) == origin).any():
            plate.shapes(corners[own], width=0.55, **style)  # type: ignore[arg-type]


def _panel(plate: Plate, panel: ContourPanel, x: float, y: float, width: float, reach: float) -> None:
    """`reach` is how much of the canvas, or more, the panel's width stands for."""
    scale = width / reach
    shift = np.array(
        [x + (width - vitruvian.CANVAS * scale) / 2, y + 28 - (vitruvian.outline()[:, 1].min() - 4) * scale]
    )
    heading(plate, x, y, width, panel.title, panel.subtitle)
    outline = vitruvian.outline() * scale + shift
    if panel.under is None:
        (left, top), (right, bottom) = outline.min(0), outline.max(0)
        plate.shapes([[(left, top), (right, top), (right, bottom), (left, bottom)]], edge=RULE, width=0.4)
        plate.shapes([outline], WASH, GREY, 0.35)
    _rectangles(plate, vitruvian.t_pose(panel.sizes, panel.under) * scale + shift, panel.origins)
    if panel.under is not None:
        plate.shapes(vitruvian.t_pose(panel.under, panel.sizes) * scale + shift, edge=LEFT, width=0.55)


def _reach(panels: Sequence[ContourPanel]) -> float:
    builds = [(panel.sizes, panel.under) for panel in panels]
    builds += [(under, sizes) for sizes, under in builds if under is not None]
    points = np.vstack([vitruvian.outline(), *(vitruvian.t_pose(*pair).reshape(-1, 2) for pair in builds)])
    return 1.06 * float((np.nanmax(points, axis=0) - np.nanmin(points, axis=0)).max())


def contour_plate(panels: Sequence[ContourPanel]) -> Plate:
    """All panels have one scale."""
    plate, corners = grid(len(panels), 4, 126 + 30, widest=126)
    reach = _reach(panels)
    for panel, (x, y, width) in zip(panels, corners, strict=True):
        _panel(plate, panel, x, y, width, reach)
    return plate


@dataclass(frozen=True, eq=False)
class FigureRow:
    """One figure: as it was read, in two T-poses, and with its rectangles back on the painting."""

    title: str
    subtitle: str
    overlay: Rgb
    crop: Rgb
    """Square, as `overlay` is, and of the same place."""
    pose: Floats
    """(15, 2), in pixels of `crop`."""
    pixels: float
    """Of `crop`, to one unit of size."""
    panels: tuple[ContourPanel, ContourPanel]


def figure_plate(rows: Sequence[FigureRow]) -> Plate:
    width = WIDTH / 4
    plate, side = Plate(len(rows) * (width + 30)), width - 8
    for place, row in enumerate(rows):
        y = place * (width + 30)
        heading(plate, 0, y, width, row.title, row.subtitle)
        plate.picture(row.overlay, 4, y + 28, side, side)
        for column, panel in enumerate(row.panels, start=1):
            _panel(plate, panel, column * width, y, width, _reach(row.panels))
        heading(plate, 3 * width, y, width, "Back on the painting", "both contours, along its bones")
        plate.picture(row.crop // 2 + 127, 3 * width + 4, y + 28, side, side)
        scale, shift, panel = side / len(row.crop), np.array([3 * width + 4, y + 28]), row.panels[1]
        _rectangles(plate, vitruvian.on_pose(panel.sizes, row.pose, row.pixels) * scale + shift, panel.origins)
        if panel.under is not None:
            plate.shapes(vitruvian.on_pose(panel.under, row.pose, row.pixels) * scale + shift, edge=LEFT, width=0.55)
    return plate


def interval_plate(names: Sequence[str], values: Floats, titles: Sequence[str]) -> Plate:
    """A column for each title and a row for each name, from (rows, columns, 3) values, lows and highs.

    The first row's value is ruled down its column. An interval that runs off its column ends in no tick.
    """
    left, top, step = 118, 24, 11.5
    bottom, width = top + len(names) * step, (WIDTH - left) / len(titles)
    plate, ys = Plate(bottom + 12), top + step * np.arange(len(names))
    for name, y in zip(names, ys, strict=True):
        plate.text(left - 6, y + 2.4, shortened(name, 34), align="right")
    plate.lines([[(left, y), (WIDTH, y)] for y in ys], WASH)
    for column, title in enumerate(titles):
        x, own = left + column * width + 7, values[:, column]
        plate.text(x + width / 2 - 7, 11, title, 8)
        if np.isnan(own[:, 0]).all():
            continue
        middle, half = (np.nanmax(own[:, 0]) + np.nanmin(own[:, 0])) / 2, np.ptp(own[np.isfinite(own[:, 0]), 0]) / 2
        half = half + np.nanmedian(np.append(own[:, 2] - own[:, 0], 1))
        low, high = max(0, np.floor(middle - half)), np.ceil(middle + half)
        xs = x + (np.clip(own, low, high) - low) / (high - low) * (width - 14)
        plate.lines([[(xs[0, 0], top - 6), (xs[0, 0], bottom - 4)]], LEFT, 0.4)
        plate.lines([[(a, y), (b, y)] for (_, a, b), y in zip(xs, ys, strict=True)], RIGHT, 0.8)
        ends = np.argwhere((own[:, 1:] >= low) & (own[:, 1:] <= high))
        plate.lines([[(xs[r, c + 1], ys[r] - 1.5), (xs[r, c + 1], ys[r] + 1.5)] for r, c in ends], RIGHT)
        plate.shapes(np.column_stack([xs[:, 0], ys])[:, None] + 1.6 * circle(16), INK)
        plate.lines([[(x, bottom - 2), (x + width - 14, bottom - 2)]], GREY, 0.4)
        plate.text(x, bottom + 6, f"{low:.0f}", 6.5, "left", GREY)
        plate.text(x + width - 14, bottom + 6, f"{high:.0f}", 6.5, "right", GREY)
    return plate
