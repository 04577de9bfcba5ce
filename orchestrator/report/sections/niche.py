"""The rarest poses."""

from typing import Any

from sqlalchemy import Row

from artpose.plots.sheets import tile_plate
from orchestrator.report.context import Report
from orchestrator.report.page import Figure, Section

PLACE = 70

_ACROSS = 6
_FEWEST_FIGURES = 12

_RAREST = """
    SELECT figure_id, artwork_id, rarity FROM store.analysis_figures
    WHERE analysis_id = :basis AND rarity <> 'NaN' AND rarity > 0.8
      AND CASE WHEN :whole THEN clusters_reason = 0 ELSE clusters_reason > 0 AND upper_clusters_reason = 0 END
    ORDER BY rarity DESC, figure_id LIMIT 200
"""


def _rarest(report: Report, name: str, whole: bool, count: int, caption: str) -> Figure | None:
    by_artwork: dict[int, Row[Any]] = {}
    for row in report.results.ask(_RAREST, whole=whole):
        by_artwork.setdefault(row.artwork_id, row)
    if not (rows := list(by_artwork.values())[:count]):
        return None
    tiles = [shown.tile(320) for shown in report.pictures.show([row.figure_id for row in rows])]
    table = report.table(name.replace("-", "_"), ["figure_id", "artwork_id", "rarity"], rows)
    plate = tile_plate([tile.captioned for tile in tiles], _ACROSS)
    return report.figure(name, plate, caption, tables=[table], tiles=tiles, across=_ACROSS)


def section(report: Report) -> Section | None:
    if report.about.figures_used < _FEWEST_FIGURES:
        return None
    return Section(
        "Niche poses",
        [
            "A pose is rare when even its nearest neighbours in other works are far from it. A limb that is not seen "
            "cannot make it so. A misread figure is rare too, so look at each before you cite it.",
            _rarest(report, "niche-poses", True, 12, "The rarest whole poses, one from each work."),
            _rarest(report, "niche-gestures", False, 6, "The rarest among the figures that show no whole torso."),
        ],
    )
