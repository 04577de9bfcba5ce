"""Decode a picture, known by its content, to upright sRGB."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from artpose.errors import PictureError
from artpose.pictures.content import IN_MEMORY, Content
from artpose.pictures.jpeg import decode_plain, plain_jpeg, whole_jpeg
from artpose.pictures.kinds import HEAD, require_kind, shrink_factor

LONGEST_SIDE = 2048


@dataclass(frozen=True, eq=False)
class Picture:
    rgb: NDArray[np.uint8]
    """(h, w, 3): upright sRGB, laid on white, and perhaps smaller than the picture."""
    width: int
    """Of the upright, full-size picture, like `height`."""
    height: int


def decode(content: Content | bytes | Path, longest_side: int = LONGEST_SIDE) -> Picture:
    """Decode at the smallest of full, half, quarter... size whose longer side still reaches `longest_side`."""
    data = content.data if isinstance(content, Content) else content
    try:
        if isinstance(data, Path) and data.stat().st_size <= IN_MEMORY:
            data = data.read_bytes()
        picture = _decode(data, longest_side)
    except OSError as error:
        raise PictureError("unreadable", f"{error.filename}: {error.strerror}") from None
    if isinstance(content, Content) and content.full_size:
        # A server may report the size before turning.
        sides = sorted(content.full_size, reverse=picture.width > picture.height)
        return Picture(picture.rgb, *sides)
    return picture


def _decode(data: bytes | Path, longest_side: int) -> Picture:
    if isinstance(data, bytes):
        head = data[:HEAD]
        if jpeg := plain_jpeg(data):
            factor = shrink_factor(jpeg.width, jpeg.height, longest_side)
            rgb = decode_plain(jpeg, min(factor, 8))
            if rgb is not None and factor <= 8:
                return Picture(rgb, jpeg.width, jpeg.height)
        elif require_kind(head) == "jpeg":
            data = whole_jpeg(data)
    else:
        with data.open("rb") as file:
            head = file.read(HEAD)

    # An archive of ordinary JPEGs never pays for loading these libraries.
    from artpose.pictures.loaders import decode_any

    return Picture(*decode_any(data, require_kind(head), longest_side))
