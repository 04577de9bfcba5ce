"""The four sets of pictures, all made from one folder of labelled paintings."""

import json
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path

import cv2

from artpose.models.interface import allowed_cores


@dataclass(frozen=True)
class Corpus:
    on_cpu: int
    """How many pictures to run."""
    on_gpu: int
    megapixels: float | None = None
    fewest_figures: int = 0
    most_distinct: int | None = None


CORPORA = {
    "paintings": Corpus(on_cpu=781, on_gpu=40_000),
    "2mp": Corpus(on_cpu=781, on_gpu=40_000, megapixels=2),
    "crowded": Corpus(on_cpu=200, on_gpu=8_000, fewest_figures=4),
    "scans": Corpus(on_cpu=240, on_gpu=1_500, megapixels=50, most_distinct=12),
}


def spread(items: list[bytes] | list[Path], count: int) -> list[int]:
    """The places of at most `count` items, evenly spaced."""
    count = min(count, len(items))
    return [index * len(items) // count for index in range(count)]


def jpegs(corpus: Corpus, paintings: Path, count: int) -> list[bytes]:
    """At most `count` different pictures."""
    labels = json.loads((paintings / "labels.json").read_text())
    figures = Counter(annotation["image_id"] for annotation in labels["annotations"])
    images = [image for image in labels["images"] if figures[image["id"]] >= corpus.fewest_figures]
    files = [paintings / "images" / image["file_name"] for image in images]
    chosen = [files[index] for index in spread(files, min(count, corpus.most_distinct or count))]
    with ThreadPoolExecutor(allowed_cores()) as threads:
        return list(threads.map(lambda file: _at_size(file, corpus.megapixels), chosen))


def _at_size(file: Path, megapixels: float | None) -> bytes:
    if megapixels is None:
        return file.read_bytes()
    bgr = cv2.imread(str(file))
    scale = (megapixels * 1e6 / (bgr.shape[0] * bgr.shape[1])) ** 0.5
    enlarged = cv2.resize(bgr, None, fx=scale, fy=scale, interpolation=cv2.INTER_CUBIC)
    return cv2.imencode(".jpg", enlarged, [cv2.IMWRITE_JPEG_QUALITY, 90])[1].tobytes()


def write(pictures: list[bytes], count: int, folder: Path) -> None:
    """Repeat the pictures to `count` files. A comment makes each file's bytes its own, or artpose would skip it."""

    def write_one(number: int, jpeg: bytes) -> None:
        comment = b"\xff\xfe\x00\x0a" + b"%08d" % number
        (folder / f"{number:06d}.jpg").write_bytes(b"".join([jpeg[:2], comment, jpeg[2:]]))

    folder.mkdir()
    with ThreadPoolExecutor(allowed_cores()) as threads:
        list(threads.map(write_one, range(count), islice(cycle(pictures), count)))
