"""A plate: a drawing as wide as a journal's page, made in points from its top left corner and kept as SVG."""

import math
from base64 import b64encode
from collections.abc import Iterable, Sequence
from html import escape
from typing import Literal, NamedTuple, TypeAlias

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from artpose.pictures.encoding import encode_jpeg
from artpose.plots.lettering import one_line, shorten, text_width, wrap
from artpose.plots.palette import GREY, INK, side_colour
from artpose.skeleton import BONES, JOINT, Floats

Rgb: TypeAlias = NDArray[np.uint8]
Paint: TypeAlias = str | tuple[str, float]
"""A colour, alone or with its opacity."""
Align: TypeAlias = Literal["left", "center", "right"]

WIDTH = 480
LINE_HEIGHT = 1.25

_ANCHORS = {"left": "start", "center": "middle", "right": "end"}
_LEAST_SHRINK = 0.8
# STIX is the PNG's font, and has the widths of Times. font-size-adjust brings any other font near to them.
_DEFAULTS = (
    """font-family="STIXGeneral, 'Times New Roman', Times, 'Liberation Serif', serif" font-size-adjust="0.45" """
    'stroke-linecap="round" stroke-linejoin="round"'
)


class Box(NamedTuple):
    """A rectangle on a plate, from its top left corner."""

    x: float
    y: float
    width: float
    height: float

    @property
    def corners(self) -> list[tuple[float, float]]:
        right = self.x + self.width
        bottom = self.y + self.height
        return [(self.x, self.y), (right, self.y), (right, bottom), (self.x, bottom)]


class PlacedPicture(NamedTuple):
    rgb: Rgb
    box: Box


def jpeg_data_url(rgb: Rgb) -> str:
    return f"data:image/jpeg;base64,{b64encode(encode_jpeg(rgb)).decode()}"


def resize(rgb: Rgb, width: int, height: int) -> Rgb:
    interpolation = cv2.INTER_AREA if rgb.shape[1] > width else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(rgb, (width, height), interpolation=interpolation))


def fit_in_box(points: Floats, box: Box, scale: float | None = None) -> tuple[float, Floats]:
    """Return the scale and shift that centre (..., 2) points in a box, as large as fits or at the given scale."""
    flat = points.reshape(-1, 2)
    low = np.fmin.reduce(flat)
    high = np.fmax.reduce(flat)
    size = np.array([box.width, box.height])
    scale = scale or float(np.min(size / np.fmax(high - low, 1e-6)))
    middle = np.array([box.x, box.y]) + size / 2
    return scale, middle - scale * (low + high) / 2


def _paint(attribute: str, paint: Paint) -> str:
    if isinstance(paint, str):
        return f'{attribute}="{paint}"'
    colour, opacity = paint
    return f'{attribute}="{colour}" {attribute}-opacity="{opacity:.2f}"'


def _paths(lines: Iterable[ArrayLike]) -> Iterable[str]:
    """Yield the path data of each line of (k, 2) points that has no NaN."""
    for line in lines:
        points = np.asarray(line, float)
        if np.isfinite(points).all():
            yield "M" + "L".join(f"{x:.2f} {y:.2f}" for x, y in points.tolist())


class Plate:
    """A canvas to draw on. `Chart` gives it a title and saves it."""

    def __init__(self, height: float, width: float = WIDTH) -> None:
        self.width = width
        self.height = height
        self.pictures: list[PlacedPicture] = []
        self.panels: list[Box] = []
        """Parts that can be read on their own, so that a narrow page may put them under each other."""
        self._elements: list[str] = []

    def text(
        self,
        x: float,
        y: float,
        words: str,
        size: float = 7.5,
        align: Align = "center",
        colour: str = INK,
        *,
        style: Literal["normal", "italic", "bold"] = "normal",
        upright: bool = False,
        room: float | None = None,
    ) -> None:
        """Write on the baseline `y`. To fit the width `room`, the words are made a little smaller, and then cut."""
        line = one_line(words)
        if room is not None and text_width(line, size) > room:
            size *= max(_LEAST_SHRINK, 0.99 * room / text_width(line, size))
            line = shorten(line, size, room)
        if not line:
            return
        attributes = f'x="{x:.2f}" y="{y:.2f}" font-size="{size:.2f}" text-anchor="{_ANCHORS[align]}" fill="{colour}"'
        if style != "normal":
            attributes += ' font-weight="bold"' if style == "bold" else ' font-style="italic"'
        if upright:
            attributes += f' transform="rotate(-90 {x:.2f} {y:.2f})"'
        self._elements.append(f"<text {attributes}>{escape(line)}</text>")

    def paragraph(self, box: Box, words: str, size: float, colour: str = INK, align: Align = "left") -> float:
        """Write as many lines as a box holds, and return the height that they take."""
        step = LINE_HEIGHT * size
        x = box.x + box.width * {"left": 0, "center": 0.5, "right": 1}[align]
        lines = list(wrap(words, size, box.width, int(box.height / step)))
        for index, line in enumerate(lines):
            self.text(x, box.y + size + index * step, line, size, align, colour)
        return len(lines) * step

    def heading(self, box: Box, title: str, subtitle: str) -> None:
        """Write two centred lines at the top of a box."""
        middle = box.x + box.width / 2
        self.text(middle, box.y + 11, title, size=8.5, room=box.width - 4)
        self.text(middle, box.y + 20.5, subtitle, size=6.8, colour=GREY, style="italic", room=0.92 * box.width)

    def tick_label(self, x: float, y: float, words: str, align: Align) -> None:
        """Write small and grey, as along an axis."""
        self.text(x, y, words, size=6.5, align=align, colour=GREY)

    def lines(self, lines: Iterable[ArrayLike], colour: Paint = INK, width: float = 0.5) -> None:
        """Draw lines of (k, 2) points each. One with a NaN is left out."""
        data = "".join(_paths(lines))
        if data:
            self._elements.append(f'<path d="{data}" fill="none" {_paint("stroke", colour)} stroke-width="{width:g}"/>')

    def shapes(
        self,
        shapes: Iterable[ArrayLike],
        fill: Paint = "none",
        edge: Paint = "none",
        width: float = 0.5,
        dashes: str = "none",
    ) -> None:
        """Draw polygons of (k, 2) points each. One with a NaN is left out. `dashes` is such as "2 1"."""
        style = f'{_paint("fill", fill)} {_paint("stroke", edge)} stroke-width="{width:g}" stroke-dasharray="{dashes}"'
        self._elements += [f'<path d="{data}Z" {style}/>' for data in _paths(shapes)]

    def dots(self, centres: ArrayLike, radius: float, fill: Paint = INK) -> None:
        """Draw a dot at each of (k, 2) points that is not NaN."""
        for x, y in np.reshape(centres, (-1, 2)).tolist():
            if math.isfinite(x + y):
                self._elements.append(f'<circle cx="{x:.2f}" cy="{y:.2f}" r="{radius:g}" {_paint("fill", fill)}/>')

    def skeleton(self, pose: Floats, seen: Floats | None = None, width: float = 1.2, colour: str | None = None) -> None:
        """Draw a (15, 2) pose in points, by default in its sides' colours. A bone is fainter the less it is `seen`."""
        opacity = np.ones(len(pose)) if seen is None else np.clip(0.15 + 1.4 * seen, 0, 1)
        for start, end in BONES:
            self.lines([pose[[JOINT[start], JOINT[end]]]], (colour or side_colour(end), opacity[JOINT[end]]), width)
        nose = JOINT["nose"]
        self.dots(pose[nose], 1.6 * width, (colour or INK, opacity[nose]))

    def picture(self, rgb: Rgb, box: Box) -> None:
        """Stretch a picture over a box, under everything that is drawn."""
        self.pictures.append(PlacedPicture(rgb, box))

    def paste(self, other: "Plate", x: float, y: float, *, themed: bool = True) -> None:
        """Copy another plate onto this one at `x`, `y`. Unless it is `themed`, it keeps its colours in a dark page."""
        marker = "" if themed else ' class="unthemed"'
        self._elements += [f'<g transform="translate({x:.2f} {y:.2f})"{marker}>', *other._elements, "</g>"]
        for rgb, box in other.pictures:
            self.picture(rgb, box._replace(x=box.x + x, y=box.y + y))

    def markup(self, *, pictures: bool = True) -> str:
        """Return the drawing as an SVG group, with text as text and pictures as JPEG."""
        images = [
            f'<image x="{x:.2f}" y="{y:.2f}" width="{width:.2f}" height="{height:.2f}" preserveAspectRatio="none" '
            f'xlink:href="{jpeg_data_url(rgb)}"/>'
            for rgb, (x, y, width, height) in (self.pictures if pictures else ())
        ]
        return "\n".join([f'<g class="plate" {_DEFAULTS}>', *images, *self._elements, "</g>"])


def panel_grid(count: int, max_columns: int, height: float, max_width: float = WIDTH) -> tuple[Plate, Sequence[Box]]:
    """Return a plate for `count` panels in even, centred rows, and the box of each."""
    rows = math.ceil(count / max_columns)
    columns = math.ceil(count / rows)
    width = min(max_width, WIDTH / columns)
    margin = (WIDTH - columns * width) / 2
    plate = Plate(rows * height)
    for index in range(count):
        row, column = divmod(index, columns)
        plate.panels.append(Box(margin + column * width, row * height, width, height))
    return plate, plate.panels
