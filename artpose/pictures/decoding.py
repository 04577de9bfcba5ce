"""Decode a picture, known by its content, to upright sRGB."""

import math
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from artpose.errors import PictureError
from artpose.pictures.content import IN_MEMORY, Content
from artpose.pictures.jpeg import decode_plain, plain_jpeg, whole_jpeg
from artpose.pictures.kinds import HEAD, require_kind, shrink_factor

LONGEST_SIDE = 2048
MOST_PIXELS = 128_000_000
"""The most pixels that a picture is decoded again at, for a closer look. They take 384 MB."""


@dataclass(frozen=True)
class Reduced:
    """The file of a picture that was decoded smaller than the file has it."""

    data: bytes | Path = field(repr=False)
    content: Content | None = field(repr=False)
    """Keeps a temporary file alive."""
    width: int
    """Of the upright picture in the file, like `height`."""
    height: int
    factor: int
    """The power of two by which it was reduced."""


@dataclass(frozen=True, eq=False)
class Picture:
    rgb: NDArray[np.uint8]
    """(h, w, 3): upright sRGB, laid on white, and perhaps smaller than the picture."""
    width: int
    """Of the upright, full-size picture, like `height`."""
    height: int
    reduced: Reduced | None = None

    @property
    def enlargement(self) -> NDArray[np.float32]:
        """(4,): what takes x1, y1, x2, y2 from `rgb` to the full-size picture."""
        rows, columns = self.rgb.shape[:2]
        return np.array([self.width / columns, self.height / rows] * 2, np.float32)

    @property
    def most_doublings(self) -> int:
        """How often the resolution of `rgb` can be doubled, within the file's own and `MOST_PIXELS`."""
        if self.reduced is None:
            return 0
        within_the_bound = int(math.log(MOST_PIXELS / self.rgb[..., 0].size, 4))
        return max(min(self.reduced.factor.bit_length() - 1, within_the_bound), 0)

    @property
    def least_reduction(self) -> float:
        """How many times smaller than full size the sharpest copy that `sharper` gives is."""
        return max(float(self.enlargement.max()) / 2**self.most_doublings, 1)

    def sharper(self, doublings: int) -> "Picture":
        """Decode the picture again, with its resolution doubled up to `most_doublings` times."""
        assert self.reduced is not None
        factor = self.reduced.factor >> doublings
        longest_side = max(self.reduced.width, self.reduced.height) // factor
        return Picture(decode(self.reduced.data, longest_side).rgb, self.width, self.height)


def decode(content: Content | bytes | str | Path, longest_side: int = LONGEST_SIDE) -> Picture:
    """Decode at the smallest of full, half, quarter... size whose longer side still reaches `longest_side`."""
    if isinstance(content, str):
        content = Path(content)
    data = content.data if isinstance(content, Content) else content
    try:
        if isinstance(data, Path) and data.stat().st_size <= IN_MEMORY:
            data = data.read_bytes()
        picture = _decode(data, longest_side)
    except OSError as error:
        raise PictureError("unreadable", f"{error.filename}: {error.strerror}") from None
    factor = shrink_factor(picture.width, picture.height, longest_side)
    if factor > 1:
        owner = content if isinstance(content, Content) else None
        picture = replace(picture, reduced=Reduced(data, owner, picture.width, picture.height, factor))
    if isinstance(content, Content) and content.full_size:
        # A server may report the size before turning.
        width, height = sorted(content.full_size, reverse=picture.width > picture.height)
        return replace(picture, width=width, height=height)
    return picture


def _decode(data: bytes | Path, longest_side: int) -> Picture:
    if isinstance(data, bytes):
        head = data[:HEAD]
        jpeg = plain_jpeg(data)
        if jpeg:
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
