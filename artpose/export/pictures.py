"""Crops of figures, and pictures with their figures drawn over them."""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from os import cpu_count
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from simplejpeg import encode_jpeg

from artpose import sources
from artpose.drawing import draw, shrunk
from artpose.errors import PictureError
from artpose.export.spreadsheets import write_csv
from artpose.export.works import Artwork, Corpus, FigureNotes, Folder
from artpose.figures import Figures

MARGIN = 0.05
"""Around a crop's box, as a share of the box's longer side."""

_LARGEST_DECODE = 6000
_INDEX = ("crop", "figure_id", "artwork_id", "collection", "file", "artist", "attribution", "title", "year")

Missing = list[tuple[str, str]]
"""The artworks of which nothing could be made, each with the reason."""

Job = Callable[[sources.Location], None]


def write_overlays(corpus: Corpus, root: Path, size: int) -> Missing:
    folder = Folder(root)

    def prepare(artwork: Artwork, figures: Figures, _: Sequence[FigureNotes]) -> Job:
        path = folder.path(artwork, "_overlay.jpg")
        return lambda location: _save(draw(sources.load(location, size), figures, longest_side=size), path)

    return _each_picture(corpus, prepare, masks=True)


def write_crops(corpus: Corpus, root: Path, size: int) -> Missing:
    """Each crop is named by its figure's id, and `crops.csv` traces it to its picture."""
    rows: list[list[object]] = []

    def prepare(artwork: Artwork, figures: Figures, notes: Sequence[FigureNotes]) -> Job:
        def cut(location: sources.Location) -> None:
            sides = (figures.boxes[:, 2:] - figures.boxes[:, :2]).max(1)
            usable = np.flatnonzero(sides > 0).tolist()
            full = max(artwork.fields["width"] or 0, artwork.fields["height"] or 0) or _LARGEST_DECODE
            needed = size * full / sides[usable].min(initial=full)
            picture = sources.load(location, min(math.ceil(needed), _LARGEST_DECODE))
            scale = np.array([picture.rgb.shape[1] / picture.width, picture.rgb.shape[0] / picture.height])
            for index in usable:
                corners = figures.boxes[index].reshape(2, 2) + np.array([[-MARGIN], [MARGIN]]) * sides[index]
                (x1, y1), (x2, y2) = (corners * scale).round().clip(0).astype(int)
                if (crop := picture.rgb[y1:y2, x1:x2]).size:
                    name = f"figure_{notes[index].figure_id}.jpg"
                    _save(shrunk(crop, size), root / name)
                    rows.append([name, notes[index].figure_id, *(artwork.fields[field] for field in _INDEX[2:])])

        return cut

    missing = _each_picture(corpus, prepare, masks=False)
    with (root / "crops.csv").open("w", encoding="utf-8", newline="") as file:
        write_csv(file, _INDEX, sorted(rows, key=lambda row: int(str(row[1]))))
    return missing


def _each_picture(
    corpus: Corpus, prepare: Callable[[Artwork, Figures, Sequence[FigureNotes]], Job], masks: bool
) -> Missing:
    """Jobs are prepared in order, so that names do not depend on timing, and done in threads."""
    missing: Missing = []
    pool = ThreadPoolExecutor(min(8, cpu_count() or 1))
    try:
        for batch in corpus.batches(masks):
            jobs = []
            for artwork, figures, notes in batch:
                if notes and artwork.location:
                    jobs.append((artwork.name, pool.submit(prepare(artwork, figures, notes), artwork.location)))
                elif notes:
                    missing.append((artwork.name, "it was imported without its picture"))
            for name, job in jobs:
                try:
                    job.result()
                except PictureError as error:
                    missing.append((name, str(error)))
    finally:
        pool.shutdown(cancel_futures=True)
    return missing


def _save(rgb: NDArray[np.uint8], path: Path) -> None:
    path.write_bytes(encode_jpeg(np.ascontiguousarray(rgb), quality=92))
