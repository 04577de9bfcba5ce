"""The short way for ordinary JPEGs, which nearly all of an archive's files are."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
import simplejpeg
from numpy.typing import NDArray

from artpose.errors import PictureError
from artpose.pictures.content import Content

# Larger ones go through libvips, which streams them.
_MOST_PIXELS = 64_000_000
_END = b"\xff\xd9"

# libjpeg's warnings that mean pixels are missing. The others concern stray bytes and odd headers.
_DAMAGE = {
    "Premature end of JPEG file": "truncated",
    "premature end of data segment": "damaged",
    "bad Huffman code": "damaged",
    "instead of RST": "damaged",
}


class PlainJpeg(NamedTuple):
    """A JPEG that needs neither turning nor a change of colours, so that any decoder gives the right pixels."""

    data: bytes
    width: int
    height: int


def plain_jpeg(content: Content | bytes) -> PlainJpeg | None:
    """The file as a `PlainJpeg`, if it is one and ends as a whole JPEG does. Only the header is read."""
    if isinstance(content, Content) and content.full_size:
        return None
    data = content.data if isinstance(content, Content) else content
    if not isinstance(data, bytes) or not data.startswith(b"\xff\xd8\xff") or not data.endswith(_END):
        return None
    try:
        height, width, colours, _ = simplejpeg.decode_jpeg_header(data)
    except (ValueError, KeyError):
        return None
    if colours not in ("YCbCr", "Gray") or width * height > _MOST_PIXELS:
        return None
    if _has_exif_or_profile(data) and not _is_upright_srgb(data):
        return None
    return PlainJpeg(data, width, height)


def decode_plain(jpeg: PlainJpeg, factor: int) -> NDArray[np.uint8] | None:
    """The pixels, `factor` (1, 2, 4 or 8) times smaller; None for an oddity that a more patient decoder may bear."""
    try:
        rgb: NDArray[np.uint8] = simplejpeg.decode_jpeg(
            jpeg.data, min_width=-(-jpeg.width // factor), min_height=-(-jpeg.height // factor)
        )
    except ValueError as error:
        for words, cause in _DAMAGE.items():
            if words in str(error):
                raise PictureError(cause, str(error)) from None
        return None
    return rgb


def whole_jpeg(data: bytes) -> bytes:
    """Raise where pixels are missing, which libvips would fill in; add the end marker where only that is."""
    closed = data if data.endswith(_END) else data.rstrip(b"\0") + _END
    try:
        height, width, _, _ = simplejpeg.decode_jpeg_header(data)
        sound = width * height <= _MOST_PIXELS and decode_plain(PlainJpeg(closed, width, height), 8) is not None
    except (ValueError, KeyError):
        return data
    except PictureError:
        if closed is data:
            raise
        raise PictureError("truncated", "the file ends before its last pixels") from None
    return closed if sound else data


def _has_exif_or_profile(data: bytes) -> bool:
    """Whether an APP1 or APP2 segment may come before the pixels."""
    at = 2
    while at + 4 <= len(data) and data[at] == 0xFF and data[at + 1] not in (0xE1, 0xE2, 0xFF):
        if data[at + 1] == 0xDA:
            return False
        at += 2 + int.from_bytes(data[at + 2 : at + 4])
    return True


def _is_upright_srgb(data: bytes) -> bool:
    import pyvips

    try:
        header = pyvips.Image.jpegload_buffer(data, access="sequential")
    except pyvips.Error:
        return False
    if header.get_typeof("orientation") and header.get("orientation") != 1:
        return False
    return not header.get_typeof("icc-profile-data") or _is_srgb(bytes(header.get("icc-profile-data")))


@lru_cache(maxsize=64)
def _is_srgb(profile: bytes) -> bool:
    """sRGB goes by many names and profiles, so this asks what the profile does to a cube of colours."""
    import pyvips

    cube = (np.indices((6, 6, 6)).reshape(3, 1, -1).T * 51).astype(np.uint8)
    image = pyvips.Image.new_from_array(cube, interpretation="srgb").copy()
    image.set_type(pyvips.GValue.blob_type, "icc-profile-data", profile)
    try:
        return bool(np.abs(image.icc_transform("srgb", embedded=True).numpy().astype(int) - cube).max() <= 4)
    except pyvips.Error:
        return False
