"""Every format, orientation, colour space and depth, streamed through libvips."""

import io
import logging
import os
import re
import threading
from contextlib import nullcontext
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyvips
from numpy.typing import NDArray

from artpose.errors import PictureError
from artpose.pictures.kinds import require_pixels, shrink_factor

# The cache would keep files and their pixels, and no picture is read twice.
pyvips.cache_set_max(0)
# libvips remarks on every unknown tag and every step it takes; what matters is raised.
logging.getLogger("pyvips").setLevel(logging.ERROR)

_MOST_PAGES = 256
_HUGE = 100_000_000
_one_huge_at_a_time = threading.Lock()


def decode_any(data: bytes | Path, kind: str, longest_side: int) -> tuple[NDArray[np.uint8], int, int]:
    """The upright sRGB pixels, and the upright picture's full width and height."""
    try:
        image, width, height = _open(data, kind, longest_side)
        factor = shrink_factor(width, height, longest_side)
        orientation = image.get("orientation") if image.get_typeof("orientation") else 1
        with _one_huge_at_a_time if width * height > _HUGE else nullcontext():
            small = _shrink(image, round(factor * max(image.width, image.height) / max(width, height)))
        rgb = _srgb(_integers(small)).autorot().numpy().reshape(-1, small.height if orientation > 4 else small.width, 3)
    except pyvips.Error as error:
        raise _explain(error.detail or error.message) from None
    return (rgb, height, width) if orientation > 4 else (rgb, width, height)


def _load(data: bytes | Path, kind: str, **options: Any) -> pyvips.Image:
    # A source, unlike a file name, has no syntax for options, so any name is safe.
    if isinstance(data, bytes):
        source = pyvips.Source.new_from_memory(data)
    else:
        source = pyvips.Source.new_from_file(os.fsencode(data))
    if kind in ("tiff", "png"):
        options["unlimited"] = True  # Scans have long strips and large XMP; `require_pixels` is the limit here.
    return pyvips.Operation.call(f"{kind}load_source", source, access="sequential", fail_on="error", **options)


def _open(data: bytes | Path, kind: str, longest_side: int) -> tuple[pyvips.Image, int, int]:
    """The picture, already smaller where the format has a cheap way, and its full size before turning."""
    if kind in ("jp2", "bmp"):
        return _open_with_pillow(data, kind, longest_side)
    try:
        image = _load(data, kind)
    except pyvips.Error as error:
        if "labq" not in error.detail:
            raise
        return _open_with_pillow(data, kind, longest_side)
    pages = _pages(data, image) if kind == "tiff" else [image]
    image = max(pages, key=lambda page: page.width * page.height)
    width, height = image.width, image.height
    require_pixels(width, height, at_once=bool(image.get_typeof("interlaced")))
    factor = shrink_factor(width, height, longest_side)
    if factor > 1 and kind == "jpeg":
        image = _load(data, kind, shrink=min(factor, 8) if min(width, height) >= 8 else 1)
    elif factor > 1 and kind == "webp":
        image = _load(data, kind, scale=1 / min(factor, width, height))
    elif len(pages) > 1:
        image = _pyramid_level(image, pages, factor)
    return image, width, height


def _pages(data: bytes | Path, first: pyvips.Image) -> list[pyvips.Image]:
    pages = [first]
    for option, field, start in (("page", "n-pages", 1), ("subifd", "n-subifds", 0)):
        for index in range(start, min(first.get(field), _MOST_PAGES) if first.get_typeof(field) else 0):
            try:
                pages.append(_load(data, "tiff", **{option: index}))
            except pyvips.Error:
                continue  # Masks and maker's previews come in layouts that nothing reads.
    return pages


def _pyramid_level(full: pyvips.Image, pages: list[pyvips.Image], factor: int) -> pyvips.Image:
    """The smallest level that is large enough; a page counts as one if all the levels above it are there too."""
    level = full
    for _ in range(factor.bit_length() - 1):
        halves = [
            page
            for page in pages
            if abs(page.width - level.width / 2) < 1 and abs(page.height - level.height / 2) < 1
            if page.get_typeof("tile-width") and page.bands == full.bands
        ]
        if not halves:
            break
        level = halves[0]
    level = level.copy()
    for field in ("orientation", "icc-profile-data"):
        if full.get_typeof(field):
            level.set_type(full.get_typeof(field), field, full.get(field))
    return level


def _open_with_pillow(data: bytes | Path, kind: str, longest_side: int) -> tuple[pyvips.Image, int, int]:
    """libvips' wheel reads neither JPEG 2000 nor BMP, and libvips 8.18 no 8-bit Lab TIFF."""
    from PIL.BmpImagePlugin import BmpImageFile
    from PIL.Image import DecompressionBombError
    from PIL.Jpeg2KImagePlugin import Jpeg2KImageFile
    from PIL.TiffImagePlugin import TiffImageFile

    with io.BytesIO(data) if isinstance(data, bytes) else data.open("rb") as file:
        head = file.read(1 << 20)
        file.seek(0)
        try:
            opened = (Jpeg2KImageFile if kind == "jp2" else BmpImageFile if kind == "bmp" else TiffImageFile)(file)
            width, height = opened.size
            halvings = shrink_factor(width, height, longest_side).bit_length() - 1
            halvings = min(halvings, _wavelet_levels(file)) if kind == "jp2" else 0
            require_pixels(width, height, at_once=not halvings)
            if isinstance(opened, Jpeg2KImageFile) and halvings:
                opened.reduce = halvings
                # Pillow rounds the reduced size to the nearest, OpenJPEG upwards, and they must agree.
                step = 1 << halvings
                opened._size = (-(-width // step) * step, -(-height // step) * step)
            with _one_huge_at_a_time if width * height > _HUGE else nullcontext():
                opened.load()
        except (OSError, SyntaxError, ValueError, AssertionError, DecompressionBombError) as error:
            raise _explain(str(error)) from None
    spaces = {"L": "b-w", "LA": "b-w", "I;16": "grey16", "RGB": "srgb", "RGBA": "srgb", "CMYK": "cmyk"}
    pixels = opened if opened.mode in spaces else opened.convert("RGB" if opened.mode == "LAB" else "RGBA")
    image = pyvips.Image.new_from_array(np.asarray(pixels), interpretation=spaces[pixels.mode]).copy()
    # Pillow does not hand over a JP2's profile, which fills the rest of its colour box.
    if kind == "jp2" and (box := re.search(rb"(....)colr[\x02\x03]..", head, re.DOTALL)):
        profile = head[box.end() : box.start() + int.from_bytes(box[1])]
        image.set_type(pyvips.GValue.blob_type, "icc-profile-data", profile)
    return image, width, height


def _wavelet_levels(file: BinaryIO) -> int:
    """How often a JPEG 2000 can be halved while decoding, from its coding style segment."""
    file.seek(0)
    coding_style = re.search(rb"\xff\x4f\xff\x51.{38,400}?\xff\x52\x00.{6}(.)", file.read(16 << 20), re.DOTALL)
    return coding_style[1][0] if coding_style else 0


def _integers(image: pyvips.Image) -> pyvips.Image:
    """Bring signed, 32-bit and floating-point samples to 8 bits. Such files do not say what white is."""
    if image.format in ("uchar", "ushort"):
        return image
    brightest = image.max()
    if image.interpretation == "scrgb" and brightest <= 4:
        return image.colourspace("srgb")
    white = next((white for white in (1, 255, 65535) if brightest <= 1.5 * white), brightest)
    return (image * (255 / white) + 0.5).cast("uchar").copy(interpretation="b-w" if image.bands < 3 else "srgb")


def _shrink(image: pyvips.Image, factor: int) -> pyvips.Image:
    """Lay on white, average down by `factor`, and read the file in doing so."""
    if image.coding != "none" or image.interpretation in ("lab", "labs", "xyz"):
        image = image.colourspace("srgb")
    colours = 4 if image.interpretation == "cmyk" else 3 if image.bands >= 3 else 1
    if image.bands > colours and image.format not in ("uchar", "ushort"):
        image = image[:colours]
    elif image.bands > colours:
        white = 65535 if image.format == "ushort" else 255
        image = image[: colours + 1].flatten(background=0 if colours == 4 else white, max_alpha=white)
    if factor > 1:
        image = image.shrink(factor, factor, ceil=True)
    return image.copy_memory()


def _srgb(image: pyvips.Image) -> pyvips.Image:
    if image.get_typeof("icc-profile-data"):
        try:
            return image.icc_transform("srgb", embedded=True, depth=8).copy_memory()
        except pyvips.Error:
            # A profile that is broken, or made for another colour space, says nothing about these pixels.
            image = image.copy()
            image.remove("icc-profile-data")
    if image.interpretation == "cmyk":
        return image.icc_transform("srgb", input_profile="cmyk", depth=8)
    return image.colourspace("srgb")


def _explain(message: str) -> Exception:
    detail = "; ".join(dict.fromkeys(line.strip() for line in message.splitlines() if line.strip()))[:300]
    if re.search(r"out of memory|insufficient memory", detail, re.IGNORECASE):
        return MemoryError(detail)
    if re.search(
        r"premature end|unexpected end|bad seek|truncat|end of stream|read error|not enough data", detail, re.IGNORECASE
    ):
        return PictureError("truncated", detail)
    return PictureError("damaged", detail or "the decoder gave up")
