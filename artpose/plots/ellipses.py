"""Joint ellipses of groups side by side, as in the paper's Figure 5."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from artpose.plots.plate import GREY, Plate, circle, fitted, grid, heading, side_colour
from artpose.skeleton import JOINTS, Floats


@dataclass(frozen=True, eq=False)
class EllipsePanel:
    title: str
    subtitle: str
    ellipses: Floats
    """(15, 5): x, y, semi-major axis, semi-minor axis and tilt of each joint, NaN where there is none."""

    def outlines(self) -> Floats:
        """(15, k, 2)."""
        x, y, major, minor, tilt = self.ellipses.T[..., None]
        along, across = major * circle()[:, 0], minor * circle()[:, 1]
        cos, sin = np.cos(np.radians(tilt)), np.sin(np.radians(tilt))
        return np.stack([x + along * cos - across * sin, y + along * sin + across * cos], axis=-1)


def ellipse_plate(panels: Sequence[EllipsePanel]) -> Plate:
    """All panels have one scale, shown by a bar of 60 px."""
    height = 200
    plate, corners = grid(len(panels), 5, height, widest=150)
    everything = np.concatenate([np.vstack([panel.ellipses[:, :2], *panel.outlines()]) for panel in panels])
    everything = np.concatenate([everything, everything * [-1, 1]])
    colours = [side_colour(joint) for joint in JOINTS]
    for panel, (x, y, width) in zip(panels, corners, strict=True):
        scale, shift = fitted(everything, (x + 4, y + 30, width - 8, height - 42))
        heading(plate, x, y, width, panel.title, panel.subtitle)
        fills, edges = ([(colour, alpha) for colour in colours] for alpha in (0.2, 0.7))
        plate.shapes(panel.outlines() * scale + shift, fills, edges, 0.4)
        centres = panel.ellipses[:, :2] * scale + shift
        plate.skeleton(centres, width=0.6)
        plate.dots(centres, 0.9, colours)
    x, y = corners[0][0] + 4, corners[-1][1] + height - 4
    plate.lines([[(x, y), (x + 60 * scale, y)]], GREY, 0.7)
    plate.text(x + 60 * scale + 3, y + 2, "60 px", 6.5, "left", GREY)
    return plate
