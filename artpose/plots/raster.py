"""Turn a plate into a PNG, with the SVG renderer that libvips brings."""

import os
import threading
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import pyvips

from artpose.fonts import font_path
from artpose.plots.plate import Plate, Rgb, resize

DPI = 300

_SCALE = DPI / 72
_MILLIMETRES_PER_INCH = 25.4
_FONTS = ("STIXGeneral.ttf", "STIXGeneralItalic.ttf", "STIXGeneralBol.ttf", "DejaVuSans.ttf")
_SYSTEM_FONT_CONFIG = Path("/etc/fonts/fonts.conf")
_font_lock = threading.Lock()


@cache
def _add_fonts() -> None:
    """Make the fonts known to libvips, for a machine that has none. Letters that they lack come from the system's."""
    if not _SYSTEM_FONT_CONFIG.exists() and "FONTCONFIG_PATH" not in os.environ:
        # fontconfig would print an error.
        os.environ.setdefault("FONTCONFIG_FILE", str(Path(__file__).with_name("fonts.conf")))
    for name in _FONTS:
        pyvips.Image.text("a", fontfile=str(font_path(name)))


def load_fonts() -> None:
    """Do now what the first PNG would otherwise have to."""
    with _font_lock:
        _add_fonts()


def _pixels(points: float) -> int:
    return round(points * _SCALE)


def encode_png(plate: Plate, margin: float) -> bytes:
    """Render a plate at `DPI`, on white, with a margin of so many points."""
    # libvips renders the whole SVG again for each 2,000 pixels of width, so the margin is added afterwards.
    border = _pixels(margin)
    rgb = _render_drawing(plate)
    for picture, box in plate.pictures:
        top = _pixels(box.y)
        left = _pixels(box.x)
        place = rgb[top : top + _pixels(box.height), left : left + _pixels(box.width)]
        height, width, _ = place.shape
        # Multiplying lays a picture under what is drawn, in a tenth of the time that the renderer takes for it.
        place[:] = cv2.multiply(place, resize(picture, width, height), scale=1 / 255)
    rgb = cv2.copyMakeBorder(rgb, border, border, border, border, cv2.BORDER_CONSTANT, value=(255, 255, 255))
    resolution = DPI / _MILLIMETRES_PER_INCH
    height, width, bands = rgb.shape
    image = pyvips.Image.new_from_memory(rgb.data, width, height, bands, "uchar")
    image = image.copy(interpretation="srgb", xres=resolution, yres=resolution)
    return bytes(image.pngsave_buffer(compression=1, filter="up", keep="none"))


def _render_drawing(plate: Plate) -> Rgb:
    load_fonts()
    width = _pixels(plate.width)
    height = _pixels(plate.height)
    svg = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}">'
        '<rect width="100%" height="100%" fill="#fff"/>'
        f'<g transform="scale({_SCALE})">{plate.markup(pictures=False)}</g></svg>'
    )
    rgba = pyvips.Image.svgload_buffer(svg.encode(), access="sequential").numpy()
    return np.asarray(cv2.cvtColor(rgba, cv2.COLOR_RGBA2RGB))
