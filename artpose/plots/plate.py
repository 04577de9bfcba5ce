"""A figure as wide as a journal's page, drawn in points from its top left corner."""

import io
import warnings
from base64 import b64encode
from collections.abc import Iterable, Sequence
from typing import Any, Literal, TypeAlias

import cv2
import matplotlib as mpl
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.transforms import Affine2D
from numpy.typing import ArrayLike, NDArray

from artpose.skeleton import BONES, JOINT, Floats

Rgb: TypeAlias = NDArray[np.uint8]

WIDTH = 504
DPI = 300

INK, GREY, RULE, WASH = "#26221e", "#756d63", "#d5cec3", "#efeae1"
RIGHT, LEFT = "#b4532a", "#2f6690"
CLUSTER_COLOURS = (
    "#b4532a", "#2f6690", "#b98b1d", "#4f7d4a", "#8a3f6b", "#2c8484", "#7a5a3a", "#5a55a0", "#c06a78", "#6d7422",
)  # fmt: skip

# STIX comes with matplotlib and has the widths of Times, which is what a reader of the SVG is likelier to have.
_FONTS = ["STIXGeneral", "DejaVu Serif", "serif"]
_SVG_FONTS = ("'STIXGeneral', 'DejaVu Serif'", "'STIXGeneral', 'Times New Roman', 'Liberation Serif'")
_ENDS = np.array([[JOINT[start], JOINT[end]] for start, end in BONES])


def side_colour(name: str) -> str:
    """The figure's right is warm and its left cool."""
    return {"right": RIGHT, "left": LEFT}.get(name.partition("_")[0], INK)


def cluster_colour(cluster: int) -> str:
    return CLUSTER_COLOURS[(cluster - 1) % len(CLUSTER_COLOURS)]


def shortened(text: str, most: int) -> str:
    text = "".join(filter(str.isprintable, " ".join(text.split())))
    return text if len(text) <= most else text[: most - 1].rstrip() + "…"


def jpeg_address(rgb: Rgb) -> str:
    """A data: URL that holds the picture."""
    packed = cv2.imencode(".jpg", rgb[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 88])[1]
    return f"data:image/jpeg;base64,{b64encode(packed.tobytes()).decode()}"


def fitted(points: Floats, box: Sequence[float], scale: float | None = None) -> tuple[float, Floats]:
    """The scale and shift that centre (..., 2) points in a box of x, y, width, height, as large as fits or as given."""
    flat = points.reshape(-1, 2)
    low, high = np.fmin.reduce(flat), np.fmax.reduce(flat)
    scale = scale or float(np.min(np.array(box[2:]) / np.fmax(high - low, 1e-6)))
    return scale, np.array(box[:2]) + np.array(box[2:]) / 2 - scale * (low + high) / 2


class Plate:
    """It draws without axes, which are most of what matplotlib spends its time on. `figure` is matplotlib's own."""

    def __init__(self, height: float, width: float = WIDTH) -> None:
        self.figure = Figure(figsize=(width / 72, height / 72), dpi=DPI, facecolor="white")
        self.figure.suppressComposite = True
        self._height, self._svg_pictures = height, list[str]()
        self._points = Affine2D().scale(1 / width, -1 / height).translate(0, 1) + self.figure.transFigure

    def text(
        self,
        x: float,
        y: float,
        words: str,
        size: float = 7.5,
        align: Literal["left", "center", "right"] = "center",
        colour: str = INK,
        **style: Any,
    ) -> None:
        """`y` is the baseline."""
        font = {"fontfamily": _FONTS, "fontsize": size, "parse_math": False, **style}
        self.figure.text(x, y, words, transform=self._points, ha=align, color=colour, **font)

    def lines(self, lines: Iterable[ArrayLike], colour: Any = INK, width: Any = 0.5, **style: Any) -> None:
        own = LineCollection(list(lines), colors=colour, linewidths=width, capstyle="round", joinstyle="round", **style)
        self._add(own)

    def shapes(
        self, shapes: Iterable[ArrayLike], fill: Any = "none", edge: Any = "none", width: float = 0.5, **style: Any
    ) -> None:
        """Polygons; one with a NaN is left out."""
        shapes = [np.asarray(shape, float) for shape in shapes]
        shapes = [shape if np.isfinite(shape).all() else np.empty((0, 2)) for shape in shapes]
        self._add(PolyCollection(shapes, facecolors=fill, edgecolors=edge, linewidths=width, **style))

    def dots(self, places: Floats, radius: float, fill: Any = INK) -> None:
        self.shapes(np.asarray(places)[:, None] + radius * circle(12), fill)

    def skeleton(self, pose: Floats, seen: Floats | None = None, width: float = 1.2) -> None:
        """A (15, 2) pose in points. A bone is fainter the smaller its share in (15,) `seen`."""
        drawn = np.flatnonzero(np.isfinite(pose[_ENDS]).all((1, 2)))
        strength = np.ones(len(pose)) if seen is None else np.clip(0.15 + 1.4 * seen, 0, 1)
        colours = [(side_colour(BONES[bone][1]), strength[_ENDS[bone, 1]]) for bone in drawn]
        self.lines(pose[_ENDS[drawn]], colours, width)
        self.dots(pose[:1], 1.6 * width, (INK, strength[0]))

    def picture(self, rgb: Rgb, x: float, y: float, width: float, height: float) -> None:
        """It lies under everything that is drawn."""
        left, bottom, across, down = (
            round(points * DPI / 72) for points in (x, self._height - y - height, width, height)
        )
        how = cv2.INTER_AREA if rgb.shape[1] > across else cv2.INTER_CUBIC
        rgba = cv2.cvtColor(cv2.resize(rgb, (across, down), interpolation=how), cv2.COLOR_RGB2RGBA)
        self.figure.figimage(rgba, left, bottom, zorder=0)
        place = f'x="{x:.2f}" y="{y:.2f}" width="{width:.2f}" height="{height:.2f}" preserveAspectRatio="none"'
        self._svg_pictures.append(f'<image {place} xlink:href="{jpeg_address(rgb)}"/>')

    def _add(self, collection: LineCollection | PolyCollection) -> None:
        collection.set(transform=self._points, zorder=1)
        self.figure.add_artist(collection)

    def svg(self) -> bytes:
        """Its text stays text. Its pictures go in as JPEG: matplotlib's PNG would be ten times as large and slow."""
        buffer = io.StringIO()
        for picture in self.figure.images:
            picture.set_visible(False)
        with mpl.rc_context({"svg.fonttype": "none", "svg.hashsalt": "artpose"}), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph")
            self.figure.savefig(buffer, format="svg", facecolor="none", metadata={"Date": None, "Creator": "artpose"})
        for picture in self.figure.images:
            picture.set_visible(True)
        under = "".join(['<rect width="100%" height="100%" fill="#fff"/>', *self._svg_pictures])
        return buffer.getvalue().replace(*_SVG_FONTS).replace("</defs>", f"</defs>{under}", 1).encode()

    def png(self) -> bytes:
        canvas = FigureCanvasAgg(self.figure)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph")
            canvas.draw()
        # OpenCV packs it in a quarter of the time that Pillow takes.
        return bytes(cv2.imencode(".png", cv2.cvtColor(np.asarray(canvas.buffer_rgba()), cv2.COLOR_RGBA2BGR))[1])

    def _repr_svg_(self) -> str:
        return self.svg().decode()


def circle(corners: int = 40) -> Floats:
    turns = np.linspace(0, 2 * np.pi, corners, endpoint=False)
    return np.column_stack([np.cos(turns), np.sin(turns)])


def grid(
    count: int, across: int, height: float, widest: float = WIDTH
) -> tuple[Plate, list[tuple[float, float, float]]]:
    """A plate of panels in even rows of at most `across`, and each panel's x, y and width."""
    rows = -(-count // across)
    across = -(-count // rows)
    width = min(widest, WIDTH / across)
    margin = (WIDTH - across * width) / 2
    corners = [(margin + place % across * width, place // across * height, width) for place in range(count)]
    return Plate(rows * height), corners


def heading(plate: Plate, x: float, y: float, width: float, title: str, subtitle: str) -> None:
    plate.text(x + width / 2, y + 11, shortened(title, int(width / 3.9)), 8.5)
    plate.text(x + width / 2, y + 20.5, shortened(subtitle, int(width / 2.9)), 6.8, colour=GREY, style="italic")
