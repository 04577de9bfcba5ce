"""Read one analysis's proportions, and find the figures behind them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import ColumnElement, Row, Select, func, select

from artpose.analysis.contours import DRAPERIES, TWIN
from artpose.analysis.corpus import PUBLISHED
from artpose.analysis.measures import AGES, MEASURES, SIZES
from artpose.analysis.photographs import PHOTOGRAPHS_GROUP
from artpose.analysis.poses import Integers
from artpose.skeleton import Floats
from db.analyses.results import Results
from db.tables.analyses import analysis_artworks, analysis_figures, analysis_groups, figure_builds

_NAN = float("nan")
_BUILT_FIGURES = figure_builds.join(
    analysis_figures,
    (analysis_figures.c.analysis_id == figure_builds.c.analysis_id)
    & (analysis_figures.c.figure_id == figure_builds.c.figure_id),
)


class Cell(NamedTuple):
    """The figures of one group, age and drapery, under the names that the views give them."""

    grouped_by: str
    group_name: str | None
    age: str
    drapery: str


class FigureValues(NamedTuple):
    """One measure of n figures."""

    figure_ids: Integers
    artwork_ids: Integers
    artists: list[str | None]
    values: Floats


def is_scaled_by_torso(results: Results) -> bool:
    """Return whether an analysis has the default method's proportions, and not the paper's contours."""
    return PHOTOGRAPHS_GROUP in published_groups(results)


def published_groups(results: Results) -> list[str]:
    """Return the names of the built-in groups that an analysis can be compared with."""
    query = select(analysis_groups.c.group_name).filter_by(analysis_id=results.analysis.basis_id, grouped_by=PUBLISHED)
    return list(results.connection.scalars(query.order_by(analysis_groups.c.group_id)))


def estimates(results: Results, grouped_by: str, group_name: str | None) -> dict[Cell, dict[str, Row[Any]]]:
    """Return a group's rows of `proportions` by cell and measure: adults before children, the undraped first."""
    cells: dict[Cell, dict[str, Row[Any]]] = {}
    for row in results.rows("proportions", "age, drapery DESC", grouped_by=grouped_by, group_name=group_name):
        cells.setdefault(Cell(grouped_by, group_name, row.age, row.drapery), {})[row.measure] = row
    return cells


def differences(results: Results, cell: Cell, other: Cell) -> dict[str, Row[Any]]:
    """Return the rows of `proportion_differences` for one cell less another, by measure."""
    others = {"other_grouped_by": other.grouped_by, "other_name": other.group_name, "other_drapery": other.drapery}
    return {row.measure: row for row in results.rows("proportion_differences", "measure", **cell._asdict(), **others)}


def largest_cells(results: Results, grouped_by: str, min_artworks: int) -> Sequence[Row[Any]]:
    """Return a row of `proportions` for each cell of a column's named groups, those with the most artworks first."""
    rows = results.rows("proportions", "artworks DESC, group_name", grouped_by=grouped_by, measure="torso_length")
    return [row for row in rows if row.group_name is not None and row.artworks >= min_artworks]


def count_without_dimensions(results: Results) -> int:
    """Return how many of the figures in the proportions have only their joints to go by."""
    query = select(func.count()).select_from(figure_builds)
    conditions = {"analysis_id": results.analysis.basis_id, "has_dimensions": False}
    return int(results.connection.scalar(query.filter_by(**conditions)) or 0)


def best_measured(results: Results, cell: Cell, limit: int) -> list[int]:
    """Return the ids of the cell's figures that have the most lengths and widths, one from an artwork."""
    missing = func.cardinality(func.array_positions(figure_builds.c.sizes, func.float4(_NAN)))
    query = _in_cell(results, cell, figure_builds.c.figure_id, analysis_figures.c.artwork_id)
    query = query.order_by(missing, func.hashint8(figure_builds.c.figure_id)).limit(10 * limit)
    by_artwork: dict[int, int] = {}
    for row in results.connection.execute(query):
        by_artwork.setdefault(row.artwork_id, row.figure_id)
    return list(by_artwork.values())[:limit]


def figure_values(results: Results, cell: Cell, measure: str) -> FigureValues:
    """Return a measure of each figure in a cell that has it."""
    columns = (figure_builds.c.figure_id, analysis_figures.c.artwork_id, analysis_artworks.c.artist, _value(measure))
    is_its_work = (analysis_artworks.c.analysis_id == analysis_figures.c.analysis_id) & (
        analysis_artworks.c.artwork_id == analysis_figures.c.artwork_id
    )
    query = _in_cell(results, cell, *columns).join(analysis_artworks, is_its_work).where(has_measure(measure))
    rows = results.connection.execute(query).all()
    figure_ids, artwork_ids, artists, values = ([row[index] for row in rows] for index in range(len(columns)))
    return FigureValues(np.array(figure_ids, int), np.array(artwork_ids, int), artists, np.array(values, float))


def is_of(age: str, drapery: str) -> ColumnElement[bool]:
    """Return the condition that a row of `figure_builds` has this age and drapery. The age "any" is stored as 0."""
    return (figure_builds.c.drapery == DRAPERIES.index(drapery)) & (
        figure_builds.c.age == (AGES.index(age) if age in AGES else 0)
    )


def has_measure(measure: str) -> ColumnElement[bool]:
    """Return the condition that a row of `figure_builds` has a measure from the figure's own pixels."""
    # Postgres takes NaN to equal itself.
    is_known = _value(measure) != _NAN
    if measure in SIZES:
        return is_known & (figure_builds.c.origins[SIZES.index(measure) // 2 + 1] <= TWIN)
    return is_known


def _value(measure: str) -> ColumnElement[float]:
    place = MEASURES.index(measure) + 1
    value: ColumnElement[float] = (
        figure_builds.c.sizes[place] if measure in SIZES else figure_builds.c.ratios[place - len(SIZES)]
    )
    return value


def _in_cell(results: Results, cell: Cell, *columns: ColumnElement[Any]) -> Select[Any]:
    basis_id = results.analysis.basis_id
    keys = {"analysis_id": basis_id, "grouped_by": cell.grouped_by, "group_name": cell.group_name}
    slot, group_id = results.connection.execute(
        select(analysis_groups.c.slot, analysis_groups.c.group_id).filter_by(**keys)
    ).one()
    return (
        select(*columns)
        .select_from(_BUILT_FIGURES)
        .where(
            figure_builds.c.analysis_id == basis_id,
            # Postgres takes a bare comparison to match few figures, and would look them up one by one.
            func.coalesce(analysis_figures.c.group_ids[slot] == group_id, False),
            is_of(cell.age, cell.drapery),
        )
    )
