"""Two groups of an analysis, with their ellipses, their proportions and the charts of both."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self, TypeAlias

import numpy as np
from sqlalchemy import Row

from artpose.analysis import vitruvian
from artpose.analysis.contours import DRAPERIES
from artpose.analysis.corpus import PUBLISHED
from artpose.analysis.measures import AGES, RATIOS, SIZES, kind_of_figures
from artpose.analysis.proportions import segment_sizes
from artpose.plots.chart import Chart, Numbers, file_stem
from artpose.plots.contours import proportion_numbers, t_pose_plate
from artpose.plots.ellipses import EllipsePanel, ellipse_numbers, ellipse_pair_plate
from artpose.skeleton import Floats
from db.analyses import drilldown, proportions
from db.analyses.proportions import Cell
from db.analyses.results import Results
from orchestrator.captions import analysis_source, group_name
from orchestrator.terminal import counted

_Estimates: TypeAlias = dict[str, Row[Any]]
"""Rows of `proportions`, by measure."""

# Every measured figure has a torso.
_COUNTED_MEASURE = "torso_length"
_DIFFERENCE_COLUMNS = ("other_name", "difference", "difference_low", "difference_high")


@dataclass(frozen=True, eq=False)
class Side:
    """One of the two groups, with its rows of the public views."""

    group: Row[Any]
    ellipses: dict[str, Row[Any]]
    """By joint."""
    cells: dict[Cell, _Estimates]
    counts: drilldown.Rows

    @classmethod
    def load(cls, results: Results, group: Row[Any]) -> Self:
        return cls(
            group=group,
            ellipses={row.joint: row for row in results.ellipses(group.grouped_by, group.group_name)},
            cells=proportions.estimates(results, group.grouped_by, group.group_name),
            counts=results.counts(grouped_by=group.grouped_by, group_name=group.group_name),
        )

    @property
    def name(self) -> str:
        return group_name(self.group)

    @property
    def kinds(self) -> dict[Cell, Row[Any]]:
        """For each age and drapery that it has, a row with the numbers of `figures` and `artworks`."""
        return {cell: rows[_COUNTED_MEASURE] for cell, rows in self.cells.items()}

    def cell(self, age: str, drapery: str) -> Cell | None:
        """Return its figures of an age and drapery, if it has any."""
        return next((cell for cell in self.cells if cell.age == age and cell.drapery in (drapery, "any")), None)


class Comparison:
    """Two sides, in one age and drapery. An `age` or `drapery` that is not known gives the one with most to compare."""

    def __init__(self, results: Results, groups: tuple[Row[Any], Row[Any]], age: str, drapery: str) -> None:
        self._results = results
        self.sides = [Side.load(results, group) for group in groups]
        self.by_torso = proportions.is_scaled_by_torso(results)
        self.age = (age if age in AGES else AGES[0]) if self.by_torso else "any"
        if results.analysis.parameters.mix_drapery:
            self.drapery = "any"
        else:
            offered = [each for each in DRAPERIES if each != "any"]
            self.drapery = drapery if drapery in offered else max(offered, key=self._fewer_works_first)
        self.cells = [side.cell(self.age, self.drapery) for side in self.sides]
        self.estimates = [side.cells[cell] if cell else {} for side, cell in zip(self.sides, self.cells, strict=True)]

    def _fewer_works_first(self, drapery: str) -> list[int]:
        works = []
        for side in self.sides:
            cell = side.cell(self.age, drapery)
            works.append(side.kinds[cell].artworks if cell else 0)
        return sorted(works)

    @property
    def kind(self) -> str:
        return kind_of_figures(self.age, self.drapery)

    @property
    def measures(self) -> list[str]:
        """All but the one that gives the scale."""
        scale = "torso_length" if self.by_torso else "head_length"
        return [measure for measure in ((*RATIOS, *SIZES) if self.by_torso else SIZES) if measure != scale]

    @cached_property
    def differences(self) -> dict[str, Row[Any]]:
        """The first side less the second, by measure."""
        first, second = self.cells
        return proportions.differences(self._results, first, second) if first and second else {}

    def ellipse_chart(self) -> Chart | None:
        rows = [row for side in self.sides for row in side.ellipses.values()]
        if not rows:
            return None
        panels = [EllipsePanel.of(side.name, _ellipse_basis(side), side.ellipses.values()) for side in self.sides]
        scale = "head" if self._results.analysis.parameters.method == "paper" else "torso"
        caption = (
            f"Half a standard deviation, with every figure upright and scaled by its {scale}. "
            "The larger an ellipse’s area, the more that joint varies."
        )
        title = f"Joint ellipses: {self._names}"
        name = file_stem(f"ellipses {self._names}")
        return Chart(name, title, ellipse_pair_plate(panels), ellipse_numbers(rows), caption, self._source)

    def contour_chart(self) -> Chart | None:
        if not any(self.cells):
            return None
        first, second = map(_sizes, self.estimates)
        t_poses = [vitruvian.t_pose(*sizes, bones=self.by_torso) for sizes in ((first, second), (second, first))]
        names = [(side.name, self._contour_basis(side)) for side in self.sides]
        caption = (
            f"Scaled by the {'torso' if self.by_torso else 'head'} and centred on each other, "
            "over Vitruvius’s proportions."
        )
        if self.by_torso:
            caption += " A bare line is a length without a width."
        title = f"Contours of {self.kind}: {self._names}"
        name = file_stem(f"contours {self._names}")
        return Chart(name, title, t_pose_plate(names, t_poses), self._contour_numbers(), caption, self._source)

    @property
    def _names(self) -> str:
        return " against ".join(side.name for side in self.sides)

    @property
    def _source(self) -> str:
        return analysis_source(self._results.analysis)

    def _contour_basis(self, side: Side) -> str:
        cell = side.cell(self.age, self.drapery)
        if cell is None:
            return f"no {self.kind}"
        row = side.kinds[cell]
        return f"{kind_of_figures(cell.age, cell.drapery)}: {_count(row)}" + (f", {row.note}" if row.note else "")

    def _contour_numbers(self) -> Numbers:
        """Tabulate both sides. The first one's rows have its differences from the second too."""
        rows = []
        for estimates, differences in zip(self.estimates, (self.differences, {}), strict=True):
            header, own = proportion_numbers(estimates.values())
            for measure, cells in zip(estimates, own, strict=True):
                row = differences.get(measure)
                less = (row.other_name, row.difference, row.low, row.high) if row else [None] * len(_DIFFERENCE_COLUMNS)
                rows.append([*cells, *less])
        return Numbers([*header, *_DIFFERENCE_COLUMNS], rows)


def _count(row: Row[Any]) -> str:
    return f"{counted(row.figures, 'figure')} in {counted(row.artworks, 'work')}"


def _ellipse_basis(side: Side) -> str:
    if side.group.grouped_by == PUBLISHED:
        return "proportions only, with no joints"
    used = (f"{_count(row)}, of every age and drapery" for row in side.counts if row.part == "ellipses" and row.used)
    return next(used, "no figure with neck and mid-hip")


def _sizes(estimates: _Estimates) -> Floats:
    """Return the (10, 2) lengths and widths of the segments, NaN where there is none."""
    values = [estimates[measure].value if measure in estimates else None for measure in SIZES]
    return segment_sizes(np.array(values, float))
