"""A sample of pictures with what was found in them, so that a reader can judge the rest."""

import numpy as np

from artpose.drawing import draw
from artpose.pictures import Picture
from artpose.plots.plate import Rgb
from artpose.plots.sheets import Window, tile_plate
from db.figures import load_figures
from orchestrator.report.context import Report
from orchestrator.report.page import Section, Tile
from orchestrator.report.pictures import Shown
from orchestrator.terminal import counted

PLACE = 20

_COUNT, _ACROSS, _SIDE = 8, 4, 480

# In an order that looks random and is always the same.
_SAMPLE = """
    WITH chosen AS (
        SELECT artwork_id FROM store.analysis_artworks a
        JOIN store.artworks now USING (artwork_id) JOIN store.collections c USING (collection_id)
        WHERE analysis_id = :basis AND now.image_id IS NOT NULL
        ORDER BY c.is_natural, hashint8(artwork_id) LIMIT :count
    )
    SELECT array_agg(f.figure_id ORDER BY f.figure_id) AS figure_ids
    FROM store.analysis_figures f JOIN chosen USING (artwork_id)
    WHERE f.analysis_id = :basis AND NOT f.is_natural GROUP BY artwork_id ORDER BY artwork_id
"""


def overlaid(report: Report, picture: Picture, figure_ids: list[int], longest_side: int) -> Picture:
    """The picture with those of the figures that still exist drawn on it."""
    figures = load_figures(report.results.connection, figure_ids)
    rgb: Rgb = np.asarray(draw(picture, figures, ("masks", "skeletons"), longest_side=longest_side))
    return Picture(rgb=rgb, width=picture.width, height=picture.height)


def _tile(report: Report, shown: Shown, picture: Picture, figure_ids: list[int]) -> Tile:
    whole = Window.around(np.array([0.0, 0, picture.width, picture.height]), np.empty((0, 2)), _SIDE, room=1)
    detail = " · ".join(filter(None, [counted(len(figure_ids), "figure"), shown.work]))
    trace = f"{shown.row.collection}: {shown.row.file}"
    return Tile(whole.of(overlaid(report, picture, figure_ids, _SIDE)), shown.title, detail, trace)


def section(report: Report) -> Section | None:
    works = [row.figure_ids for row in report.results.ask(_SAMPLE, count=_COUNT)]
    firsts = report.pictures.show([ids[0] for ids in works])
    tiles = [_tile(report, own, own.picture, ids) for own, ids in zip(firsts, works, strict=True) if own.picture]
    if not tiles:
        return None
    plate = tile_plate([tile.captioned for tile in tiles], _ACROSS)
    caption = "Joints and body parts. A figure's own right side is in warm colours, and its left in cool ones."
    return Section(
        "What was found",
        [
            "These works were drawn by lot from those with a figure and a picture, and not chosen for looking right. "
            "All that follows rests on readings like them.",
            report.figure("overlays", plate, caption, tiles=tiles, across=_ACROSS),
        ],
    )
