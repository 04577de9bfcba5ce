"""Decode every format, orientation, colour space and depth, streaming through libvips."""

import io
import logging
import math
import os
import re
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyvips
from numpy.typing import NDArray

from artpose.errors import PictureError
from artpose.log_filter import muted_logger
from artpose.pictures import tiff
from artpose.pictures.kinds import require_pixels, shrink_factor
from artpose.pictures.turns import turn

_NEVER_STREAMED = ("webp", "gif", "heif")
_INTERPRETATION_OF_MODE = {
    **dict.fromkeys(("L", "LA", "I", "F"), "b-w"),
    **dict.fromkeys(("I;16", "I;16B"), "grey16"),
    **dict.fromkeys(("RGB", "RGBA"), "srgb"),
    "CMYK": "cmyk",
}


class _CacheSwitch:
    """Turns libvips' cache off while any thread decodes: it would keep files and pixels that are read only once."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._decodes = 0
        self._users_size = 0

    def __enter__(self) -> None:
        with self._lock:
            if self._decodes == 0:
                self._users_size = pyvips.cache_get_max()
                pyvips.cache_set_max(0)
            self._decodes += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._decodes -= 1
            if self._decodes == 0:
                pyvips.cache_set_max(self._users_size)


_cache_off = _CacheSwitch()


@contextmanager
def _vips_settings() -> Iterator[None]:
    # libvips 8.18 remarks on every unknown tag and every step it takes; what matters is raised.
    with _cache_off, muted_logger("pyvips", below=logging.ERROR):
        yield


@_vips_settings()
def decode_any(data: bytes | Path, kind: str, longest_side: int) -> tuple[NDArray[np.uint8], int, int]:
    """Return (h, w, 3) upright sRGB pixels, and the upright picture's full width and height.

    `kind` is what `kinds.kind_of` returns, and `longest_side` is as for `decode`.
    """
    try:
        with ExitStack() as turns:
            image, width, height = _open(data, kind, longest_side, turns)
            factor = shrink_factor(width, height, longest_side)
            remaining_factor = round(factor * max(image.width, image.height) / max(width, height))
            is_on_its_side = _orientation(image) > 4
            small = _shrink(image, remaining_factor)
            del image  # The decoder's memory goes with it, and must go before the turn does.
        upright = _to_srgb(_to_integers(small)).autorot()
        rgb = upright.numpy().reshape(upright.height, upright.width, 3)
    except pyvips.Error as error:
        raise _translate_error(error.detail or error.message) from None
    if is_on_its_side:
        return rgb, height, width
    return rgb, width, height


@_vips_settings()
def is_upright_srgb(jpeg: bytes) -> bool:
    """Return whether a JPEG's EXIF orientation and colour profile leave its pixels as they are."""
    try:
        header = pyvips.Image.jpegload_buffer(jpeg, access="sequential")
    except pyvips.Error:
        return False
    if _orientation(header) != 1:
        return False
    return not header.get_typeof("icc-profile-data") or _is_srgb(bytes(header.get("icc-profile-data")))


@lru_cache(maxsize=64)
def _is_srgb(profile: bytes) -> bool:
    """Return whether a profile leaves a cube of colours unchanged; sRGB goes by too many names to ask for one."""
    cube = (np.indices((6, 6, 6)).reshape(3, 1, -1).T * 51).astype(np.uint8)
    image = pyvips.Image.new_from_array(cube, interpretation="srgb").copy()
    image.set_type(pyvips.GValue.blob_type, "icc-profile-data", profile)
    try:
        converted = image.icc_transform("srgb", embedded=True).numpy()
    except pyvips.Error:
        return False
    return bool(np.abs(converted.astype(int) - cube).max() <= 4)


def _orientation(image: pyvips.Image) -> int:
    """Return the EXIF orientation: 1 is upright, and 5 to 8 swap width and height."""
    return int(image.get("orientation")) if image.get_typeof("orientation") else 1


def _load(data: bytes | Path, kind: str, **options: Any) -> pyvips.Image:
    # A source, unlike a file name, has no syntax for options, so any name is safe.
    if isinstance(data, bytes):
        source = pyvips.Source.new_from_memory(data)
    else:
        source = pyvips.Source.new_from_file(os.fsencode(data))
    if kind in ("tiff", "png"):
        options["unlimited"] = True  # Scans have long strips and large XMP; `require_pixels` is the limit here.
    return pyvips.Operation.call(f"{kind}load_source", source, access="sequential", fail_on="error", **options)


def _open(data: bytes | Path, kind: str, longest_side: int, turns: ExitStack) -> tuple[pyvips.Image, int, int]:
    """Return the picture, already smaller where the format has a cheap way, and its full size before turning.

    Once the size is known, this waits for the picture's `turn`, and leaves it on `turns`.
    """
    tiff_page = tiff.Page(0, {})
    if kind == "tiff":
        with _as_file(data) as file:
            tiff_page = tiff.largest_page(file)
        tiff.require_supported(tiff_page)
    if kind in ("jp2", "bmp", "avif") or tiff_page.needs_pillow:
        return _open_with_pillow(data, kind, longest_side, tiff_page.index, turns)
    try:
        image = _load(data, kind)
    except pyvips.Error as error:
        if "labq" not in error.detail:
            raise
        return _open_with_pillow(data, kind, longest_side, tiff_page.index, turns)
    pages = _pages(data, image) if kind == "tiff" else [image]
    image = max(pages, key=lambda page: page.width * page.height)
    width = image.width
    height = image.height
    is_interlaced = bool(image.get_typeof("interlaced"))
    require_pixels(width, height, at_once=is_interlaced)
    turns.enter_context(turn(width, height, at_once=is_interlaced or kind in _NEVER_STREAMED))
    factor = shrink_factor(width, height, longest_side)
    if factor > 1 and kind == "jpeg":
        image = _load(data, kind, shrink=min(factor, 8) if min(width, height) >= 8 else 1)
    elif factor > 1 and kind == "webp":
        image = _load(data, kind, scale=1 / min(factor, width, height))
    elif len(pages) > 1:
        image = _pyramid_level(image, pages, factor)
    return tiff.interpret(image, tiff_page), width, height


def _as_file(data: bytes | Path) -> BinaryIO:
    return io.BytesIO(data) if isinstance(data, bytes) else data.open("rb")


def _pages(data: bytes | Path, first: pyvips.Image) -> list[pyvips.Image]:
    """Return a TIFF's pages and sub-images."""
    pages = [first]
    for option, field, start in (("page", "n-pages", 1), ("subifd", "n-subifds", 0)):
        count = first.get(field) if first.get_typeof(field) else 0
        for index in range(start, min(count, tiff.MAX_PAGES)):
            try:
                pages.append(_load(data, "tiff", **{option: index}))
            except pyvips.Error:
                continue  # Masks and maker's previews come in layouts that nothing reads.
    return pages


def _pyramid_level(full: pyvips.Image, pages: list[pyvips.Image], factor: int) -> pyvips.Image:
    """Return the smallest level that is large enough. A page is a level only if all larger ones are there too."""
    level = full
    tiled = [page for page in pages if page.get_typeof("tile-width") and page.bands == full.bands]
    for _ in range(factor.bit_length() - 1):
        halves = [
            page for page in tiled if abs(page.width - level.width / 2) < 1 and abs(page.height - level.height / 2) < 1
        ]
        if not halves:
            break
        level = halves[0]
    level = level.copy()
    for field in ("orientation", "icc-profile-data"):
        if full.get_typeof(field):
            level.set_type(full.get_typeof(field), field, full.get(field))
    return level


def _open_with_pillow(
    data: bytes | Path, kind: str, longest_side: int, page: int, turns: ExitStack
) -> tuple[pyvips.Image, int, int]:
    """Do as `_open` for what the wheel of libvips 8.18 cannot read.

    That is JPEG 2000, BMP, animated AVIF, and TIFF in 8-bit Lab, LZMA or Zstandard.
    """
    from PIL.AvifImagePlugin import AvifImageFile
    from PIL.BmpImagePlugin import BmpImageFile
    from PIL.Image import DecompressionBombError
    from PIL.ImageOps import exif_transpose
    from PIL.Jpeg2KImagePlugin import Jpeg2KImageFile
    from PIL.TiffImagePlugin import TiffImageFile

    file_classes: dict[str, Any] = {"jp2": Jpeg2KImageFile, "bmp": BmpImageFile, "avif": AvifImageFile}
    with _as_file(data) as file:
        head = file.read(1 << 20)
        file.seek(0)
        try:
            opened: Any = file_classes.get(kind, TiffImageFile)(file)
            opened.seek(page)
            width, height = opened.size
            halvings = shrink_factor(width, height, longest_side).bit_length() - 1
            halvings = min(halvings, _wavelet_levels(file)) if kind == "jp2" else 0
            require_pixels(width, height, at_once=not halvings)
            if isinstance(opened, Jpeg2KImageFile) and halvings:
                opened.reduce = halvings
                # Pillow 13 rounds the reduced size to the nearest, OpenJPEG upwards, and they must agree.
                step = 1 << halvings
                opened._size = (math.ceil(width / step) * step, math.ceil(height / step) * step)
            turns.enter_context(turn(width, height, at_once=not halvings))
            opened.load()
        except (OSError, SyntaxError, ValueError, AssertionError, RuntimeError, DecompressionBombError) as error:
            raise _translate_error(str(error)) from None
    if kind == "avif":
        opened = exif_transpose(opened)
        width, height = opened.size
    profile = _jp2_profile(head) if kind == "jp2" else opened.info.get("icc_profile")
    if opened.mode not in _INTERPRETATION_OF_MODE:
        opened = opened.convert("RGB" if opened.mode == "LAB" else "RGBA")
    pixels = np.asarray(opened)
    pixels = pixels.astype(pixels.dtype.newbyteorder("="), copy=False)
    image = pyvips.Image.new_from_array(pixels, interpretation=_INTERPRETATION_OF_MODE[opened.mode]).copy()
    if profile:
        image.set_type(pyvips.GValue.blob_type, "icc-profile-data", profile)
    return image, width, height


def _jp2_profile(head: bytes) -> bytes | None:
    """Return the ICC profile that fills the rest of a JP2's colour box, which Pillow 13 does not hand over."""
    box = re.search(rb"(?P<length>....)colr[\x02\x03]..", head, re.DOTALL)
    if not box:
        return None
    return head[box.end() : box.start() + int.from_bytes(box["length"])]


def _wavelet_levels(file: BinaryIO) -> int:
    """Return how often a JPEG 2000 can be halved while decoding, from its coding style segment."""
    file.seek(0)
    coding_style = re.search(
        rb"\xff\x4f\xff\x51.{38,400}?\xff\x52\x00.{6}(?P<levels>.)", file.read(16 << 20), re.DOTALL
    )
    return ord(coding_style["levels"]) if coding_style else 0


def _to_integers(image: pyvips.Image) -> pyvips.Image:
    """Bring signed, 32-bit and floating-point samples to 8 bits. Such files do not say what white is."""
    if image.format in ("uchar", "ushort"):
        return image
    brightest = image.max()
    if image.interpretation == "scrgb" and brightest <= 4:
        return image.colourspace("srgb")
    white = next((white for white in (1, 255, 65535) if brightest <= 1.5 * white), brightest)
    scaled = image * (255 / white) + 0.5
    return scaled.cast("uchar").copy(interpretation="b-w" if image.bands < 3 else "srgb")


def _shrink(image: pyvips.Image, factor: int) -> pyvips.Image:
    """Lay on white, average down by `factor`, and read the file in doing so."""
    if image.coding != "none" or image.interpretation in ("lab", "labs", "xyz"):
        image = image.colourspace("srgb")
    colours = 3 if image.bands >= 3 else 1
    if image.interpretation == "cmyk":
        colours = 4
    if image.bands > colours and image.format not in ("uchar", "ushort"):
        image = image[:colours]
    elif image.bands > colours:
        white = 65535 if image.format == "ushort" else 255
        image = image[: colours + 1].flatten(background=0 if colours == 4 else white, max_alpha=white)
    if factor > 1:
        image = image.shrink(factor, factor, ceil=True)
    return image.copy_memory()


def _to_srgb(image: pyvips.Image) -> pyvips.Image:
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


def _translate_error(message: str) -> Exception:
    """Return the error to raise for a decoder's message. Neither libvips nor Pillow gives its errors a type."""
    lines = dict.fromkeys(line.strip() for line in message.splitlines() if line.strip())
    detail = "; ".join(lines)[:300]
    if re.search(r"out of memory|insufficient memory", detail, re.IGNORECASE):
        return MemoryError(detail)
    if re.search(
        r"premature end|unexpected end|bad seek|truncat|end of stream|read error|not enough data", detail, re.IGNORECASE
    ):
        return PictureError("truncated", detail)
    return PictureError("damaged", detail or "the decoder gave up")
