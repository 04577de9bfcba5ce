"""The sets of pictures, all made from one folder of labelled paintings."""

import json
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path
from typing import TypeVar

import cv2

from artpose.models.interface import allowed_cores

T = TypeVar("T")

_JPEG_START = b"\xff\xd8"
# The comment marker, and a length of 10: these two bytes and eight digits.
_JPEG_COMMENT = b"\xff\xfe\x00\x0a"


@dataclass(frozen=True)
class PictureSet:
    count_on_cpu: int
    count_on_gpu: int
    megapixels: float | None = None
    """The size to enlarge the paintings to; None leaves them as they are."""
    enlarged_every: int = 1
    """One picture in this many is enlarged."""
    min_figures: int = 0
    max_distinct: int | None = None
    """Limits the different pictures, where they are slow to make."""


PICTURE_SETS = {
    "figurative": PictureSet(count_on_cpu=750, count_on_gpu=40_000, megapixels=2, enlarged_every=3, min_figures=1),
    "paintings": PictureSet(count_on_cpu=781, count_on_gpu=40_000),
    "2mp": PictureSet(count_on_cpu=781, count_on_gpu=40_000, megapixels=2),
    "crowded": PictureSet(count_on_cpu=200, count_on_gpu=8_000, min_figures=4),
    "scans": PictureSet(count_on_cpu=240, count_on_gpu=1_500, megapixels=50, max_distinct=12),
}


def sample_evenly(items: list[T], count: int) -> list[T]:
    """Return at most `count` items, evenly spaced."""
    count = min(count, len(items))
    return [items[index * len(items) // count] for index in range(count)]


def load_jpegs(picture_set: PictureSet, paintings: Path, count: int) -> list[bytes]:
    """Return at most `count` different pictures of the set."""
    labels = json.loads((paintings / "labels.json").read_text())
    figure_counts = Counter(annotation["image_id"] for annotation in labels["annotations"])
    images = [image for image in labels["images"] if figure_counts[image["id"]] >= picture_set.min_figures]
    files = [paintings / "images" / image["file_name"] for image in images]
    chosen = sample_evenly(files, min(count, picture_set.max_distinct or count))
    sizes = cycle([picture_set.megapixels] + [None] * (picture_set.enlarged_every - 1))
    with ThreadPoolExecutor(allowed_cores()) as threads:
        return list(threads.map(_load_jpeg, chosen, sizes))


def _load_jpeg(file: Path, megapixels: float | None) -> bytes:
    if megapixels is None:
        return file.read_bytes()
    bgr = cv2.imread(str(file))
    height, width, _ = bgr.shape
    scale = (megapixels * 1e6 / (height * width)) ** 0.5
    enlarged = cv2.resize(bgr, None, fx=scale, fy=scale, interpolation=cv2.INTER_CUBIC)
    _, jpeg = cv2.imencode(".jpg", enlarged, [cv2.IMWRITE_JPEG_QUALITY, 90])
    return jpeg.tobytes()


def write_files(jpegs: list[bytes], count: int, folder: Path) -> None:
    """Repeat the pictures to `count` files. Each gets its own JPEG comment, since artpose skips identical files."""

    def write_file(number: int, jpeg: bytes) -> None:
        comment = _JPEG_COMMENT + b"%08d" % number
        (folder / f"{number:06d}.jpg").write_bytes(_JPEG_START + comment + jpeg.removeprefix(_JPEG_START))

    folder.mkdir()
    with ThreadPoolExecutor(allowed_cores()) as threads:
        list(threads.map(write_file, range(count), cycle(jpegs)))
