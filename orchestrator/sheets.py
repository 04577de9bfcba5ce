"""Make a contact sheet of stored figures. One whose picture cannot be read is drawn as a skeleton."""

from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
from numpy.typing import ArrayLike
from sqlalchemy import Connection

from artpose.errors import ArtposeError, SourceUnavailableError
from artpose.export.contact_sheets import TILE_PIXELS, Sheet, Tile
from artpose.pictures import Picture
from artpose.pictures.encoding import encode_jpeg
from artpose.plots.sheets import Window, with_skeleton
from artpose.skeleton import Floats
from artpose.sources import redact
from db import browse
from orchestrator import crops
from orchestrator.captions import artist_name, artwork_date, artwork_title
from orchestrator.terminal import counted

_READERS = 4
_ROOM = 1.16
_SURROUNDINGS_BRIGHTNESS = 0.6
_OUTLINE = (235, 235, 235)


class SheetMaker:
    def __init__(self, *, skeletons: bool) -> None:
        self._skeletons = skeletons
        self._unavailable_sources: dict[str, str] = {}
        self.problems: dict[int, str] = {}
        """Why a figure has no picture, by its id."""

    def sheet(self, connection: Connection, figure_ids: Sequence[int], title: str, subtitle: str) -> Sheet:
        tiles = self.tiles(connection, figure_ids)
        if not tiles:
            raise ArtposeError("No figure fits, so there is nothing to put on a sheet. Widen the selection.")
        if self.problems:
            subtitle += f" · no picture could be read for {counted(len(self.problems), 'figure')}"
        return Sheet(title, subtitle, list(tiles.values()))

    def tiles(self, connection: Connection, figure_ids: Sequence[int]) -> dict[int, Tile]:
        """Return the tiles of those figures that exist, by id and in the order given."""
        figures = browse.figures_by_id(connection, figure_ids)
        by_artwork = defaultdict(list)
        for figure in figures.values():
            by_artwork[figure.artwork.artwork_id].append(figure)
        pictures = {artwork_id: browse.stored_picture(connection, artwork_id) for artwork_id in by_artwork}
        # One picture's figures follow each other, so that a large one is decoded once.
        in_turn = [figure for own in by_artwork.values() for figure in own]
        with ThreadPoolExecutor(_READERS) as threads:
            jpegs = threads.map(lambda figure: self._draw(figure, pictures[figure.artwork.artwork_id]), in_turn)
            drawn = dict(zip(in_turn, jpegs, strict=True))
        return {figure_id: Tile(drawn[figure], _caption(figure)) for figure_id, figure in figures.items()}

    def _draw(self, figure: browse.FigureDetails, stored: browse.StoredPicture | None) -> bytes:
        corners = figure.box.reshape(2, 2)
        window = Window.around(np.vstack([corners, figure.pose]), TILE_PIXELS, _ROOM)
        rgb = None
        if stored:
            try:
                rgb = self._crop(stored, window)
            except ArtposeError as error:
                self.problems[figure.figure_id] = redact(str(error))
        if rgb is None:
            return encode_jpeg(with_skeleton(window.crop(None), window.project(figure.pose)))
        if self._skeletons:
            rgb = with_skeleton(rgb, window.project(figure.pose))
        if stored and np.isfinite(corners).all():
            rgb = _highlight(rgb, window, corners, stored)
        return encode_jpeg(rgb)

    def _crop(self, stored: browse.StoredPicture, window: Window) -> crops.Rgb | None:
        """Return what a window shows, or None if it lies beside the picture."""
        size = (stored.width, stored.height)
        start = np.floor(window.corner).clip(0, size)
        width, height = (np.ceil(window.corner + window.side / window.scale).clip(0, size) - start).astype(int).tolist()
        if not width or not height:
            return None
        address = stored.location.address
        if address in self._unavailable_sources:
            raise ArtposeError(self._unavailable_sources[address])
        try:
            rgb = crops.crop(stored, (int(start[0]), int(start[1]), width, height), window.side)
        except SourceUnavailableError as error:
            self._unavailable_sources[address] = str(error)
            raise
        return Window(window.corner - start, window.scale, window.side).crop(Picture(rgb, width, height))


def describe_count(shown: int, total: int | None) -> str:
    """Say how much of a selection a sheet holds. `total` is None for a ranking, which has no end."""
    if total is None:
        return f"The best {counted(shown, 'figure')}"
    return counted(total, "figure") if shown >= total else f"The first {shown:,} of {total:,} figures"


def _highlight(rgb: crops.Rgb, window: Window, corners: Floats, picture: browse.StoredPicture) -> crops.Rgb:
    """Outline a box, given by its (2, 2) corners, and dim the picture around it. In a crowd, that says who is meant."""

    def in_tile(points: ArrayLike) -> list[list[int]]:
        pixels: list[list[int]] = window.project(np.asarray(points)).round().clip(0, window.side).astype(int).tolist()
        return pixels

    (left, top), (right, bottom) = in_tile([(0, 0), (picture.width, picture.height)])
    (x1, y1), (x2, y2) = in_tile(corners)
    tile = rgb.copy()
    tile[top:bottom, left:right] = rgb[top:bottom, left:right] * _SURROUNDINGS_BRIGHTNESS
    tile[y1:y2, x1:x2] = rgb[y1:y2, x1:x2]
    cv2.rectangle(tile, (x1, y1), (x2, y2), _OUTLINE)
    return tile


def _caption(figure: browse.FigureDetails) -> tuple[str, str, str]:
    artwork = figure.artwork
    heading = " · ".join(filter(None, [f"Figure {figure.figure_id}", artwork_date(artwork)]))
    return heading, artist_name(artwork), artwork_title(artwork)
