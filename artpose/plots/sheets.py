"""Square tiles of single figures, and sheets of them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from artpose.analysis import vitruvian
from artpose.analysis.clusters import Skeletons
from artpose.analysis.contours import MEASURED
from artpose.analysis.poses import Integers
from artpose.drawing import FRACTION_BITS, fixed_point
from artpose.pictures import Picture
from artpose.plots.clusters import ClusterNames, draw_cluster_number, draw_mean_skeleton
from artpose.plots.contours import ContourPanel, draw_panel, panel_extent
from artpose.plots.palette import GREY, RED, WASH, rgb_bytes, side_colour
from artpose.plots.plate import WIDTH, Box, Plate, Rgb, panel_grid, resize
from artpose.skeleton import BONES, JOINT, Floats

TYPICAL_TILES = 5
RARE_TILES = 3
CONTOUR_TILES = 4

_CAPTION_HEIGHT = 8


@dataclass(frozen=True, eq=False)
class Tile:
    """A square picture with its captions. A plate prints only the title; the report's page shows all three."""

    rgb: Rgb
    title: str
    detail: str = ""
    source: str = ""
    """What leads to the picture: the figure's id, the collection and the file."""


@dataclass(frozen=True, eq=False)
class Window:
    """A square of a full-size picture, seen at `side` pixels."""

    corner: Floats
    """(2,): its top left corner, in the picture's pixels."""
    scale: float
    """The window's pixels to one of the picture's."""
    side: int

    @classmethod
    def around(cls, points: Floats, side: int, room: float = 1.2) -> Self:
        """Centre a window on (k, 2) points, which may be NaN. It is `room` times as large as they need."""
        low = np.nan_to_num(np.fmin.reduce(points))
        high = np.nan_to_num(np.fmax.reduce(points))
        extent = room * max(float((high - low).max()), 1e-3)
        return cls((low + high - extent) / 2, side / extent, side)

    def project(self, points: Floats) -> Floats:
        """Convert (..., 2) points from the picture's pixels to the window's."""
        return (points - self.corner) * self.scale

    def crop(self, picture: Picture | None) -> Rgb:
        """Return what the window shows; plain paper where there is no picture."""
        paper_row = np.full((1, self.side, 3), rgb_bytes(WASH), np.uint8)
        tile = paper_row.repeat(self.side, axis=0)
        if picture is None:
            return tile
        height, width, _ = picture.rgb.shape
        decoded_size = np.array([width, height])
        decoded_scale = decoded_size / (picture.width, picture.height)
        far_corner = self.corner + self.side / self.scale
        source = np.array([np.floor(self.corner * decoded_scale), np.ceil(far_corner * decoded_scale)])
        source = np.clip(source, 0, decoded_size).astype(int)
        target = np.clip(self.project(source / decoded_scale).round(), 0, self.side).astype(int)

        left, top, right, bottom = target.ravel()
        if right > left and bottom > top:
            x1, y1, x2, y2 = source.ravel()
            tile[top:bottom, left:right] = resize(picture.rgb[y1:y2, x1:x2], right - left, bottom - top)
        return tile


def with_skeleton(rgb: Rgb, pose: Floats) -> Rgb:
    """Return a copy of a picture with a (15, 2) pose, in its pixels, drawn in the plates' colours."""
    rgb = rgb.copy()
    thickness = max(1, round(len(rgb) / 130))
    bones = [(start, end) for start, end in BONES if np.isfinite(pose[[JOINT[start], JOINT[end]]]).all()]
    # First a pale halo, which sets the lines off from a dark painting.
    for halo in (2, 0):
        for start, end in bones:
            colour = rgb_bytes(WASH if halo else side_colour(end))
            start_point = fixed_point(pose[JOINT[start]])
            end_point = fixed_point(pose[JOINT[end]])
            cv2.line(rgb, start_point, end_point, colour, thickness + halo, cv2.LINE_AA, FRACTION_BITS)
            if end == "nose":
                radius = (2 * thickness + halo // 2) << FRACTION_BITS
                cv2.circle(rgb, end_point, radius, colour, cv2.FILLED, cv2.LINE_AA, FRACTION_BITS)
    return rgb


def with_build(rgb: Rgb, pose: Floats, sizes: Floats, origins: Integers, pixels: float) -> Rgb:
    """Return a copy of a picture with a figure's measured segments drawn on it, at `pixels` to one unit of size."""
    rgb = rgb.copy()
    rectangles = vitruvian.rectangles_on_pose(sizes, pose, pixels)[origins == MEASURED]
    outlines = [np.array([fixed_point(corner) for corner in own]) for own in rectangles if np.isfinite(own).all()]
    for colour, thickness in ((WASH, 3), (RED, 2)):
        cv2.polylines(rgb, outlines, True, rgb_bytes(colour), thickness, cv2.LINE_AA, FRACTION_BITS)
    return rgb


def _draw_strip(plate: Plate, tiles: Sequence[Tile], x: float, y: float, step: float) -> None:
    """Draw tiles in a row, over their titles."""
    side = 0.95 * step
    for index, tile in enumerate(tiles):
        left = x + index * step
        plate.picture(tile.rgb, Box(left, y, side, side))
        plate.text(left, y + side + 7, tile.title, size=6.5, align="left", colour=GREY, room=side - 3)


def tile_plate(tiles: Sequence[Tile], columns: int) -> Plate:
    """Draw tiles of one size in rows."""
    step = WIDTH / columns
    rows = math.ceil(len(tiles) / columns)
    row_height = step + _CAPTION_HEIGHT
    plate = Plate(rows * row_height)
    for row in range(rows):
        _draw_strip(plate, tiles[row * columns : (row + 1) * columns], 0, row * row_height, step)
    return plate


def cluster_plate(
    clusters: ClusterNames, skeletons: Skeletons, typical: Sequence[Sequence[Tile]], rare: Sequence[Sequence[Tile]]
) -> Plate:
    """Draw a row for each cluster: its mean skeleton, up to five typical members and up to three rare ones."""
    rare_column = 1 + TYPICAL_TILES + 0.2
    step = WIDTH / (rare_column + RARE_TILES)
    top = 10
    name_height = 14
    row_height = name_height + step + _CAPTION_HEIGHT
    plate = Plate(top + len(clusters) * row_height)
    for column, title in ((0, "mean"), (1, "typical"), (rare_column, "rare")):
        plate.text(column * step, 8, title, align="left", colour=GREY, style="italic")
    for index, (number, name) in enumerate(clusters.items()):
        y = top + index * row_height + name_height
        draw_cluster_number(plate, 0, y - 4, number)
        plate.text(13, y - 4, name, align="left", room=WIDTH - 13)
        draw_mean_skeleton(plate, skeletons, index, Box(4, y + 3, step - 12, step - 8))
        _draw_strip(plate, typical[index][:TYPICAL_TILES], step, y, step)
        _draw_strip(plate, rare[index][:RARE_TILES], rare_column * step, y, step)
    return plate


def contour_sheet(panels: Sequence[ContourPanel], tiles: Sequence[Sequence[Tile]]) -> Plate:
    """Draw each contour beside a square of up to `CONTOUR_TILES` of its figures, two contours to a row."""
    side = WIDTH / 4
    step = side / 2 - 2
    plate, boxes = panel_grid(len(panels), 2, side + 36, max_width=WIDTH / 2)
    extent = panel_extent(panels)
    for panel, own, box in zip(panels, tiles, boxes, strict=True):
        draw_panel(plate, panel, box._replace(width=side), extent)
        for row, pair in enumerate((own[:2], own[2:CONTOUR_TILES])):
            _draw_strip(plate, pair, box.x + side + 2, box.y + 8 + row * (step + _CAPTION_HEIGHT + 2), step)
    return plate
