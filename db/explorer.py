"""Queries that only the explorer makes: to keep its search index current, and to filter a search's results.

Every `condition` here is on `selection.FIGURES`.
"""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, Connection, Engine, Row, Select, and_, event, select, text

from artpose.search import PoseIndex
from db import search
from db.browse import holders_of_figures
from db.bulk import copy_out
from db.columns import here_or_in_a_copy
from db.selection import FIGURES, current_figures
from db.tables.characters import classifiers

Condition: TypeAlias = ColumnElement[bool]


def tune_for_pages(engine: Engine) -> None:
    """Set up all of the engine's connections for short, interactive queries."""
    engine.dispose()  # Connections that are already open would miss the settings.
    event.listen(engine, "connect", _tune_connection)


def all_of(conditions: Sequence[Condition]) -> Condition | None:
    """Combine conditions with AND. Return None if there are none."""
    return and_(*conditions) if conditions else None


def apply_corrections(connection: Connection, index: PoseIndex) -> PoseIndex:
    """Return the index with every figure that was ever corrected as it stands now, or without it if it is deleted."""
    query = text("SELECT DISTINCT figure_id FROM store.corrections WHERE change ->> 'action' <> 'label'")
    ids = connection.scalars(query).all()
    if not ids:
        return index
    corrected = search.load_index(connection, search.one_of(current_figures.c.figure_id, ids))
    return index.replace(ids, corrected)


def filter_figure_ids(connection: Connection, figure_ids: Iterable[int], condition: Condition | None) -> set[int]:
    """Return those of the given figures that exist, and meet any condition."""
    query = _select_figure_ids(condition).where(search.one_of(current_figures.c.figure_id, figure_ids))
    return set(connection.scalars(query))


def matching_figure_ids(connection: Connection, condition: Condition | None) -> NDArray[np.int64]:
    """Return the ids of all figures that meet any condition."""
    return _read_ids(connection, _select_figure_ids(condition))


def matching_artwork_ids(connection: Connection, condition: Condition) -> NDArray[np.int64]:
    """Return the ids of the artworks that hold the figures of those which meet a condition on `ARTWORKS`."""
    return _read_ids(connection, holders_of_figures(condition))


def next_figure(connection: Connection, artwork_id: int, figure_id: int | None) -> Row[Any] | None:
    """Return the `artwork_id` and `figure_id` that follow a figure, even a deleted one; with None, the artwork."""
    query = text("""
        SELECT artwork_id, figure_id FROM store.current_figures
        WHERE artwork_id >= :artwork AND (
            artwork_id > :artwork
            OR (position, figure_id) > (SELECT position, figure_id FROM store.figures WHERE figure_id = :figure)
        )
        ORDER BY artwork_id, position, figure_id LIMIT 1
    """)
    return connection.execute(query, {"artwork": artwork_id, "figure": figure_id}).one_or_none()


def classifier_trained_at(connection: Connection, name: str) -> datetime | None:
    """Return when a classifier was last trained, without loading it."""
    trained_at: datetime | None = connection.scalar(select(classifiers.c.trained_at).filter_by(name=name))
    return trained_at


def _tune_connection(dbapi_connection: Any, _record: object) -> None:
    # Compiling a query takes longer than any page may, and so does sorting on disk.
    with dbapi_connection.cursor() as cursor:
        cursor.execute("SET jit = off; SET work_mem = '64MB'")
    dbapi_connection.commit()


def _select_figure_ids(condition: Condition | None) -> Select[Any]:
    query = select(current_figures.c.figure_id)
    return query if condition is None else query.select_from(FIGURES).where(here_or_in_a_copy(condition))


def _read_ids(connection: Connection, query: Select[Any]) -> NDArray[np.int64]:
    (ids,) = copy_out(connection, query, [(np.int64, ())])
    return ids
