"""Joint ellipses of groups, side by side as in the paper's Figure 5, or over each other."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from artpose.plots.chart import Numbers
from artpose.plots.pairs import PAIR, pair_plate
from artpose.plots.palette import GREY, side_colour
from artpose.plots.plate import Box, Plate, fit_in_box, panel_grid
from artpose.skeleton import JOINT, JOINTS, Floats

_PANEL_HEIGHT = 200
_SCALE_BAR_PIXELS = 60
_CORNERS = 36
_SHAPE = ("x", "y", "semi_major", "semi_minor", "tilt")
_COLUMNS = ("grouped_by", "group_name", "joint", "figures", "artworks", *_SHAPE, "area", "area_low", "area_high")


@dataclass(frozen=True, eq=False)
class EllipsePanel:
    title: str
    subtitle: str
    ellipses: Floats
    """(15, 5): x, y, semi-major axis, semi-minor axis and tilt of each joint, NaN where there is none."""

    @classmethod
    def of(cls, title: str, subtitle: str, rows: Iterable[Any]) -> Self:
        """Make a panel from a group's rows of the view `ellipses`."""
        ellipses = np.full((len(JOINTS), len(_SHAPE)), np.nan)
        for row in rows:
            ellipses[JOINT[row.joint]] = np.array([getattr(row, name) for name in _SHAPE], float)
        return cls(title, subtitle, ellipses)

    @property
    def centres(self) -> Floats:
        """(15, 2)."""
        return self.ellipses[:, :2]

    def outlines(self) -> Floats:
        """Return the ellipses as (15, k, 2) polygons."""
        x, y, semi_major, semi_minor, tilt = self.ellipses.T[..., None]
        angles = np.linspace(0, 2 * np.pi, _CORNERS, endpoint=False)
        along = semi_major * np.cos(angles)
        across = semi_minor * np.sin(angles)
        cos = np.cos(np.radians(tilt))
        sin = np.sin(np.radians(tilt))
        return np.stack([x + along * cos - across * sin, y + along * sin + across * cos], axis=-1)


def ellipse_numbers(rows: Iterable[Any]) -> Numbers:
    """Tabulate rows of the view `ellipses`."""
    return Numbers(_COLUMNS, [[getattr(row, name) for name in _COLUMNS] for row in rows])


def _extent(panels: Sequence[EllipsePanel]) -> Floats:
    """Return the panels' points with their mirror images, so that the spine is in the middle of what holds them."""
    points = np.concatenate([np.vstack([panel.centres, *panel.outlines()]) for panel in panels])
    return np.concatenate([points, points * [-1, 1]])


def _draw_scale_bar(plate: Plate, left: float, y: float, scale: float) -> None:
    right = left + _SCALE_BAR_PIXELS * scale
    plate.lines([[(left, y), (right, y)]], GREY, 0.7)
    plate.tick_label(right + 3, y + 2, f"{_SCALE_BAR_PIXELS} px", "left")


def ellipse_plate(panels: Sequence[EllipsePanel]) -> Plate:
    """Draw the panels at one scale, which a bar shows."""
    plate, boxes = panel_grid(len(panels), 5, _PANEL_HEIGHT, max_width=150)
    points = _extent(panels)
    for panel, box in zip(panels, boxes, strict=True):
        scale, shift = fit_in_box(points, Box(box.x + 4, box.y + 28, box.width - 8, box.height - 42))
        plate.heading(box, panel.title, panel.subtitle)
        centres = panel.centres * scale + shift
        for joint, outline, centre in zip(JOINTS, panel.outlines() * scale + shift, centres, strict=True):
            colour = side_colour(joint)
            plate.shapes([outline], (colour, 0.2), (colour, 0.7), width=0.4)
            plate.dots(centre, 0.9, colour)
        plate.skeleton(centres, width=0.6)
    _draw_scale_bar(plate, boxes[-1].x + 4, boxes[-1].y + _PANEL_HEIGHT - 5, scale)
    return plate


def ellipse_pair_plate(panels: Sequence[EllipsePanel]) -> Plate:
    """Draw two groups over each other. One of them may have no ellipses."""
    plate, box = pair_plate([(panel.title, panel.subtitle) for panel in panels])
    scale, shift = fit_in_box(_extent(panels), box)
    for panel, (colour, dashes) in zip(panels, PAIR, strict=True):
        plate.shapes(panel.outlines() * scale + shift, (colour, 0.15), colour, 0.6, dashes)
        plate.skeleton(panel.centres * scale + shift, width=0.9, colour=colour)
    _draw_scale_bar(plate, box.x, box.y + box.height, scale)
    return plate
