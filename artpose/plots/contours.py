"""Builds in the T-pose, over each other and over the Vitruvian outline, as in the paper's Figure 4."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from artpose.analysis import vitruvian
from artpose.analysis.contours import ARTIST, MEASURED, TWIN
from artpose.analysis.poses import Integers
from artpose.plots.chart import Numbers
from artpose.plots.pairs import PAIR, pair_plate
from artpose.plots.palette import BLUE, GREY, RED, RULE, WASH
from artpose.plots.plate import WIDTH, Box, Plate, Rgb, fit_in_box, panel_grid
from artpose.skeleton import SEGMENTS, Floats

_ORIGIN_STYLES: dict[int, dict[str, Any]] = {
    MEASURED: {"fill": (RED, 0.42), "edge": RED},
    TWIN: {"fill": (RED, 0.14), "edge": RED, "dashes": "2.2 1.6"},
    ARTIST: {"edge": RED, "dashes": "0.2 1.4"},
}
_EDGE_WIDTH = 0.55
_COLUMNS = 4
_PANEL_WIDTH = WIDTH / _COLUMNS
_PANEL_HEIGHT = _PANEL_WIDTH + 36
_HEADING_HEIGHT = 28
_PROPORTION_COLUMNS = (
    "grouped_by", "group_name", "age", "drapery", "measure", "figures", "artworks", "value", "low", "high", "note",
)  # fmt: skip


@dataclass(frozen=True, eq=False)
class ContourPanel:
    title: str
    subtitle: str
    sizes: Floats
    """(10, 2) lengths and widths."""
    under: Floats | None = None
    """Another build, with whose segments these share their middles; without one, they lie on the Vitruvian outline."""
    origins: Integers | None = None
    """(10,) indices in `contours.ORIGINS`, for one figure."""
    bones: bool = True
    """False for the paper's rectangles: see `vitruvian.t_pose`."""
    legend: str = ""
    """A line at the panel's foot, to name what is `under`."""

    def corners(self) -> Floats:
        return vitruvian.t_pose(self.sizes, self.under, bones=self.bones)

    def corners_under(self) -> Floats:
        return np.empty((0, 4, 2)) if self.under is None else vitruvian.t_pose(self.under, self.sizes, bones=self.bones)


def proportion_numbers(rows: Iterable[Any]) -> Numbers:
    """Tabulate rows of the view `proportions`."""
    return Numbers(_PROPORTION_COLUMNS, [[getattr(row, name) for name in _PROPORTION_COLUMNS] for row in rows])


def t_pose_plate(names: Sequence[tuple[str, str]], t_poses: Sequence[Floats]) -> Plate:
    """Draw one or two builds, as (10, 4, 2) corners, over the Vitruvian outline. `names` are as in `pair_plate`."""
    plate, box = pair_plate(names)
    outline = vitruvian.outline()
    scale, shift = fit_in_box(np.vstack([outline, *(corners.reshape(-1, 2) for corners in t_poses)]), box)
    plate.shapes([outline * scale + shift], WASH, RULE)
    for corners, (colour, dashes) in zip(t_poses, PAIR, strict=False):
        plate.shapes(corners * scale + shift, (colour, 0.15), colour, 0.7, dashes)
    return plate


def contour_plate(panels: Sequence[ContourPanel]) -> Plate:
    """Draw the panels at one scale."""
    plate, boxes = panel_grid(len(panels), _COLUMNS, _PANEL_HEIGHT, max_width=_PANEL_WIDTH)
    extent = panel_extent(panels)
    for panel, box in zip(panels, boxes, strict=True):
        draw_panel(plate, panel, box, extent)
    return plate


def panel_extent(panels: Sequence[ContourPanel]) -> float:
    """Return how much of the Vitruvian canvas a panel must show to hold any of these, with a margin."""
    shapes = [vitruvian.outline()]
    for panel in panels:
        shapes += [panel.corners(), panel.corners_under()]
    points = np.vstack([shape.reshape(-1, 2) for shape in shapes])
    return 1.06 * float((np.nanmax(points, axis=0) - np.nanmin(points, axis=0)).max())


def draw_panel(plate: Plate, panel: ContourPanel, box: Box, extent: float) -> None:
    """Draw a panel so that `extent` of the Vitruvian canvas fills the width of its box."""
    plate.heading(box, panel.title, panel.subtitle)
    outline = vitruvian.outline()
    _, crown = outline.min(0)
    scale = box.width / extent
    shift = np.array(
        [box.x + (box.width - vitruvian.CANVAS * scale) / 2, box.y + _HEADING_HEIGHT - (crown - 4) * scale]
    )
    if panel.under is None:
        _draw_vitruvian_man(plate, outline * scale + shift)
    _draw_build(plate, panel.corners() * scale + shift, panel.origins)
    plate.shapes(panel.corners_under() * scale + shift, edge=BLUE, width=_EDGE_WIDTH)
    if panel.legend:
        y = box.y + _HEADING_HEIGHT + box.width + 3
        plate.text(box.x + box.width / 2, y, panel.legend, size=6.5, colour=BLUE, room=box.width - 2)


def _draw_vitruvian_man(plate: Plate, outline: Floats) -> None:
    left, top = outline.min(0)
    right, bottom = outline.max(0)
    plate.shapes([[(left, top), (right, top), (right, bottom), (left, bottom)]], edge=RULE, width=0.4)
    plate.shapes([outline], WASH, GREY, width=0.35)


def _draw_build(plate: Plate, corners: Floats, origins: Integers | None) -> None:
    if origins is None:
        origins = np.full(len(SEGMENTS), MEASURED)
    for origin, style in _ORIGIN_STYLES.items():
        if origin in origins:
            plate.shapes(corners[origins == origin], width=_EDGE_WIDTH, **style)


@dataclass(frozen=True, eq=False)
class ContourExample:
    """One figure: as the model saw it, in two T-poses, and with its rectangles back on the painting."""

    title: str
    subtitle: str
    overlay: Rgb
    crop: Rgb
    """Square, as `overlay` is, and of the same place."""
    pose: Floats
    """(15, 2), in pixels of `crop`."""
    pixels: float
    """Of `crop`, to one unit of size."""
    over_outline: ContourPanel
    over_average: ContourPanel


def example_plate(examples: Sequence[ContourExample]) -> Plate:
    """Draw a row of four panels for each figure."""
    plate = Plate(len(examples) * _PANEL_HEIGHT)
    for row, example in enumerate(examples):
        first, second, third, fourth = (
            Box(column * _PANEL_WIDTH, row * _PANEL_HEIGHT, _PANEL_WIDTH, _PANEL_HEIGHT) for column in range(_COLUMNS)
        )
        plate.panels += [first, second, third, fourth]
        plate.heading(first, example.title, example.subtitle)
        plate.picture(example.overlay, _picture_box(first))
        extent = panel_extent([example.over_outline, example.over_average])
        draw_panel(plate, example.over_outline, second, extent)
        draw_panel(plate, example.over_average, third, extent)
        plate.heading(fourth, "Back on the painting", "both contours, along its bones")
        _draw_on_painting(plate, example, _picture_box(fourth))
    return plate


def _picture_box(panel: Box) -> Box:
    side = panel.width - 8
    return Box(panel.x + 4, panel.y + _HEADING_HEIGHT, side, side)


def _draw_on_painting(plate: Plate, example: ContourExample, box: Box) -> None:
    faded = example.crop // 2 + 127
    plate.picture(faded, box)
    scale = box.width / len(example.crop)

    def rectangles(sizes: Floats) -> Floats:
        corners: Floats = vitruvian.rectangles_on_pose(sizes, example.pose, example.pixels) * scale
        return corners

    panel = example.over_average
    overlay = Plate(box.height, box.width)
    _draw_build(overlay, rectangles(panel.sizes), panel.origins)
    if panel.under is not None:
        overlay.shapes(rectangles(panel.under), edge=BLUE, width=_EDGE_WIDTH)
    plate.paste(overlay, box.x, box.y, themed=False)
