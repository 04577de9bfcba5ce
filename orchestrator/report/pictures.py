"""Figures in their pictures. A picture that cannot be loaded leaves its figure a skeleton, and nothing worse."""

import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass
from queue import Empty, SimpleQueue
from typing import Any

import numpy as np
from sqlalchemy import Row

from artpose import sources
from artpose.analysis.features import Body
from artpose.drawing import draw
from artpose.errors import ArtposeError, SourceUnavailableError
from artpose.pictures import Picture
from artpose.plots.sheets import Tile, Window, with_skeleton
from artpose.skeleton import JOINT, Floats
from db.analyses.results import Results
from db.archive.locations import optional_location_of
from db.figures import load_figures

_LONGEST_SIDE = 800
_THREADS = 4
_MAX_KEPT = 64
_TOTAL_SECONDS = 30.0


def _join_present(separator: str, *parts: str | None) -> str:
    return separator.join(part for part in parts if part)


@dataclass(frozen=True, eq=False)
class PicturedFigure:
    """A figure as its analysis saw it, with its picture if that could be loaded."""

    row: Row[Any]
    """From `Results.figures`."""
    picture: Picture | None

    @property
    def pose(self) -> Floats:
        """(15, 2), a new array each time."""
        return np.reshape(self.row.pose, (-1, 2))

    @property
    def title(self) -> str:
        """The artist, or else the file."""
        if not self.row.artist:
            return str(self.row.file)
        return _join_present(" ", self.row.attribution, self.row.artist)

    @property
    def work(self) -> str:
        """The artwork's title and date, as far as they are known."""
        return _join_present(", ", self.row.title, self.row.date)

    @property
    def file(self) -> str:
        return f"{self.row.collection}: {self.row.file}"

    def detail(self, prefix: str | None = None) -> str:
        """Return a second line of caption: the figure's number, or `prefix`, and then the work."""
        return _join_present(" · ", prefix or f"no. {self.row.figure_id}", self.work)

    def window(self, side: int, room: float = 1.2) -> Window:
        """Return a window around the figure's box and joints."""
        corners = np.reshape(self.row.box, (2, 2))
        return Window.around(np.vstack([corners, self.pose]), side, room)

    def tile(self, side: int = 240, body: Body = "whole") -> Tile:
        """Crop the figure, or its upper body, and draw its skeleton on it."""
        pose = self.pose
        window = self.window(side)
        if body == "upper":
            pose[JOINT["mid_hip"] :] = np.nan
            window = Window.around(pose, side, room=1.9)
        rgb = with_skeleton(window.crop(self.picture), window.project(pose))
        source = f"Figure {self.row.figure_id}: {_join_present(', ', self.title, self.work)} ({self.file})"
        return Tile(rgb, self.title, self.detail(), source)


class PictureLoader:
    """Loads the pictures of one report, and spends no more than half a minute on them in all."""

    def __init__(self, results: Results) -> None:
        self._results = results
        self._seconds_left = _TOTAL_SECONDS
        self._unavailable_sources: set[str] = set()
        self._kept: dict[sources.Location, Picture] = {}
        self.failed: set[sources.Location] = set()

    def load(self, figure_ids: Sequence[int]) -> list[PicturedFigure]:
        """Return figures of the analysis with their pictures, in the order asked."""
        rows = self._results.figures(figure_ids)
        locations = {figure_id: optional_location_of(row) for figure_id, row in rows.items()}
        wanted = {location for location in locations.values() if location}
        pictures = self._kept | self._load_all(wanted - self.failed - self._kept.keys())
        # In a small archive, every section shows the same few pictures.
        self._kept = dict(list(pictures.items())[-_MAX_KEPT:])
        figures = []
        for figure_id in figure_ids:
            location = locations[figure_id]
            figures.append(PicturedFigure(rows[figure_id], pictures.get(location) if location else None))
        return figures

    def overlay(self, picture: Picture, figure_ids: Sequence[int], longest_side: int) -> Picture:
        """Draw on a picture the masks and skeletons that these figures have now, if they still exist."""
        figures = load_figures(self._results.connection, figure_ids)
        rgb = np.asarray(draw(picture, figures, ("masks", "skeletons"), longest_side=longest_side))
        return Picture(rgb=rgb, width=picture.width, height=picture.height)

    def _load_all(self, locations: set[sources.Location]) -> dict[sources.Location, Picture]:
        waiting: SimpleQueue[sources.Location] = SimpleQueue()
        for location in locations:
            waiting.put(location)
        loaded: dict[sources.Location, Picture] = {}
        deadline = time.monotonic() + self._seconds_left

        def work() -> None:
            while time.monotonic() < deadline:
                try:
                    location = waiting.get_nowait()
                except Empty:
                    return
                picture = self._load_one(location)
                if picture is not None:
                    loaded[location] = picture

        # Not a pool: a thread that a silent server holds must not keep the command from ending.
        threads = [threading.Thread(target=work, daemon=True) for _ in range(min(_THREADS, len(locations)))]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join(max(0, deadline - time.monotonic()))
        self._seconds_left = max(0, deadline - time.monotonic())
        # A copy, since a late thread may still add to it.
        in_time = dict(loaded)
        self.failed |= locations - in_time.keys()
        return in_time

    def _load_one(self, location: sources.Location) -> Picture | None:
        if location.address in self._unavailable_sources:
            return None
        try:
            return sources.load(location, longest_side=_LONGEST_SIDE)
        except SourceUnavailableError:
            self._unavailable_sources.add(location.address)
            return None
        except (ArtposeError, OSError, MemoryError):
            return None
