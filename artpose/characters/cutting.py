"""The crops that classifiers look at."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from artpose import crops, sources
from artpose.assembly import enlargements
from artpose.errors import PictureError
from artpose.pictures import Content, Picture, decode
from artpose.skeleton import Floats

# Enough for a face a tenth of the picture's height to be cut without much enlarging.
LONGEST_SIDE = 1400


def content_of(place: Path | sources.Location | None) -> Content | Path:
    if place is None:
        raise PictureError("no picture", "its figures were imported without one")
    return place if isinstance(place, Path) else sources.read(place)


def picture_at(place: Path | sources.Location | None) -> Picture:
    return decode(content_of(place), LONGEST_SIDE)


def cut(picture: Picture, boxes: Floats) -> NDArray[np.uint8]:
    """(n, 224, 224, 3): exactly each of the (n, 4) full-size boxes, stretched; blank for one that is NaN."""
    regions = np.where(np.isfinite(boxes).all(1, keepdims=True), boxes / enlargements([picture]), [-9, -9, -8, -8])
    pixels = crops.cut(crops.on_device([picture.rgb]), np.zeros(len(boxes), int), regions)
    return np.asarray((pixels * 255).round().clamp(0, 255).byte().permute(0, 2, 3, 1).contiguous())
