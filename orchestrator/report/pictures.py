"""Figures in their pictures. A picture that cannot be had leaves its figure a skeleton, and nothing worse."""

import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from queue import Empty, SimpleQueue
from typing import Any

import numpy as np
from sqlalchemy import Row

from artpose import sources
from artpose.analysis.features import Body
from artpose.errors import ArtposeError, SourceUnavailableError
from artpose.pictures import Picture
from artpose.plots.sheets import Window, with_skeleton
from artpose.skeleton import JOINT, Floats
from db.analyses.results import Results
from orchestrator.report.page import Tile

_LONGEST_SIDE = 800
_READERS = 4
_PATIENCE = 30.0


@dataclass(frozen=True, eq=False)
class Shown:
    """A figure as its analysis saw it, a row of `Results.figures`."""

    row: Row[Any]
    picture: Picture | None

    @property
    def pose(self) -> Floats:
        return np.reshape(self.row.pose, (-1, 2))

    @property
    def title(self) -> str:
        artist = self.row.artist and " ".join(filter(None, [self.row.attribution, self.row.artist]))
        return str(artist or self.row.file)

    @property
    def work(self) -> str:
        return ", ".join(filter(None, [self.row.title, self.row.date]))

    def window(self, side: int, room: float = 1.2) -> Window:
        return Window.around(np.array(self.row.box), self.pose, side, room)

    def tile(self, side: int = 240, body: Body = "whole") -> Tile:
        row, pose = self.row, self.pose
        if body == "upper":
            pose[JOINT["mid_hip"] :] = np.nan
        window = self.window(side) if body == "whole" else Window.around(np.full(4, np.nan), pose, side, room=1.9)
        trace = (
            f"Figure {row.figure_id}: {', '.join(filter(None, [self.title, self.work]))} ({row.collection}: {row.file})"
        )
        rgb = with_skeleton(window.of(self.picture), window.inside(pose))
        return Tile(rgb, self.title, " · ".join(filter(None, [f"no. {row.figure_id}", self.work])), trace)


class Pictures:
    """Reads pictures for one report, and spends no more than half a minute on them in all."""

    def __init__(self, results: Results) -> None:
        self._results = results
        self._patience = _PATIENCE
        self._away: set[str] = set()
        self.unread: set[sources.Location] = set()

    def show(self, figure_ids: Sequence[int]) -> list[Shown]:
        rows = self._results.figures(figure_ids)
        places = {key: sources.Location(row.kind, row.address, row.member) for key, row in rows.items() if row.address}
        pictures = self._load(set(places.values()) - self.unread)
        return [Shown(rows[key], pictures.get(places[key]) if key in places else None) for key in figure_ids]

    def _load(self, locations: set[sources.Location]) -> dict[sources.Location, Picture]:
        waiting, loaded = SimpleQueue[sources.Location](), dict[sources.Location, Picture]()
        for location in locations:
            waiting.put(location)
        deadline = time.monotonic() + self._patience

        def read() -> None:
            with suppress(Empty):
                while time.monotonic() < deadline:
                    location = waiting.get_nowait()
                    try:
                        if location.address not in self._away:
                            loaded[location] = sources.load(location, longest_side=_LONGEST_SIDE)
                    except SourceUnavailableError:
                        self._away.add(location.address)
                    except (ArtposeError, OSError, MemoryError):
                        continue

        # Not a pool: a thread that a silent server holds must not keep the command from ending.
        readers = [threading.Thread(target=read, daemon=True) for _ in range(min(_READERS, len(locations)))]
        for reader in readers:
            reader.start()
        for reader in readers:
            reader.join(max(0, deadline - time.monotonic()))
        self._patience = max(0, deadline - time.monotonic())
        self.unread |= locations - set(loaded)
        return dict(loaded)
