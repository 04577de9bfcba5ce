"""Square tiles of single figures, and sheets of them."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from matplotlib.colors import to_rgb

from artpose.analysis.clusters import Skeletons
from artpose.drawing import FRACTION_BITS, fixed_point
from artpose.pictures import Picture
from artpose.plots.clusters import skeleton_in
from artpose.plots.plate import GREY, WASH, WIDTH, Plate, Rgb, cluster_colour, shortened, side_colour
from artpose.skeleton import BONES, JOINT, Floats


def _bytes_of(colour: str) -> tuple[int, ...]:
    return tuple(round(255 * channel) for channel in to_rgb(colour))


@dataclass(frozen=True, eq=False)
class Window:
    """A square of a full-size picture, seen at `side` pixels."""

    corner: Floats
    scale: float
    side: int

    @classmethod
    def around(cls, box: Floats, pose: Floats, side: int, room: float = 1.2) -> "Window":
        points = np.vstack([box.reshape(2, 2), pose])
        low, high = np.nan_to_num(np.fmin.reduce(points)), np.nan_to_num(np.fmax.reduce(points))
        extent = room * max(float((high - low).max()), 1e-3)
        return cls((low + high - extent) / 2, side / extent, side)

    def inside(self, points: Floats) -> Floats:
        return (points - self.corner) * self.scale

    def of(self, picture: Picture | None) -> Rgb:
        """What the window shows; plain paper where there is no picture."""
        tile = np.full((self.side, self.side, 3), _bytes_of(WASH), np.uint8)
        if picture is None:
            return tile
        decoded = np.array(picture.rgb.shape[1::-1])
        shrink = decoded / (picture.width, picture.height)
        low = np.clip(np.floor(self.corner * shrink), 0, decoded).astype(int)
        high = np.clip(np.ceil((self.corner + self.side / self.scale) * shrink), 0, decoded).astype(int)
        (left, top), (right, bottom) = np.clip(
            self.inside(np.array([low, high]) / shrink).round(), 0, self.side
        ).astype(int)
        if right > left and bottom > top:
            part = picture.rgb[low[1] : high[1], low[0] : high[0]]
            how = cv2.INTER_AREA if part.shape[1] > right - left else cv2.INTER_CUBIC
            tile[top:bottom, left:right] = cv2.resize(part, (right - left, bottom - top), interpolation=how)
        return tile


def with_skeleton(tile: Rgb, pose: Floats) -> Rgb:
    """A copy of a tile with a (15, 2) pose, in its pixels, in the plates' colours."""
    tile, thickness = tile.copy(), max(1, round(len(tile) / 130))
    bones = [(start, end) for start, end in BONES if np.isfinite(pose[[JOINT[start], JOINT[end]]]).all()]
    for halo in (2, 0):
        for start, end in bones:
            colour = _bytes_of(WASH if halo else side_colour(end))
            ends = (fixed_point(pose[JOINT[joint]]) for joint in (start, end))
            cv2.line(tile, *ends, colour, thickness + halo, cv2.LINE_AA, FRACTION_BITS)
            if end == "nose":
                radius = (2 * thickness + halo // 2) << FRACTION_BITS
                cv2.circle(tile, fixed_point(pose[0]), radius, colour, -1, cv2.LINE_AA, FRACTION_BITS)
    return tile


def _strip(plate: Plate, tiles: Sequence[tuple[Rgb, str]], x: float, y: float, step: float) -> None:
    """Tiles in a row, over their captions. They go in as one picture, which is much quicker."""
    if not tiles:
        return
    gap = len(tiles[0][0]) // 20
    strip = np.hstack([np.pad(rgb, ((0, 0), (0, gap), (0, 0)), constant_values=255) for rgb, _ in tiles])
    side = step * len(strip) / (len(strip) + gap)
    plate.picture(strip, x, y, step * len(tiles), side)
    for place, (_, caption) in enumerate(tiles):
        plate.text(x + place * step, y + side + 6, shortened(caption, int(side / 2.8)), 5.5, "left", GREY)


def tile_plate(tiles: Sequence[tuple[Rgb, str]], across: int) -> Plate:
    step = WIDTH / across
    plate = Plate(-(-len(tiles) // across) * (step + 8))
    for start in range(0, len(tiles), across):
        _strip(plate, tiles[start : start + across], 0, start // across * (step + 8), step)
    return plate


def cluster_plate(
    numbers: Sequence[int],
    skeletons: Skeletons,
    typical: Sequence[Sequence[tuple[Rgb, str]]],
    rare: Sequence[Sequence[tuple[Rgb, str]]],
) -> Plate:
    """A row for each cluster: its mean skeleton, up to five typical members and up to three rare ones."""
    step, top = WIDTH / 9.2, 13
    plate = Plate(top + len(numbers) * (step + 8))
    for x, words in ((0, "mean"), (step, "typical"), (6.2 * step, "rare")):
        plate.text(x, 8, words, 7.5, "left", GREY, style="italic")
    for index, number in enumerate(numbers):
        y = top + index * (step + 8)
        plate.text(0, y + 7, str(number), 8.5, "left", cluster_colour(number), weight="bold")
        skeleton_in(plate, skeletons, index, (11, y + 3, step - 18, step - 8))
        _strip(plate, typical[index][:5], step, y, step)
        _strip(plate, rare[index][:3], 6.2 * step, y, step)
    return plate
