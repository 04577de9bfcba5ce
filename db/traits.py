"""Keep stored figures' traits up to date, and load them. No picture is read.

New figures get theirs as they are inserted. The view `store.current_traits` (db/views/traits.sql) lays labels over
them, and every query here follows it.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, SupportsInt

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sqlalchemy import ColumnElement, Connection, Row, delete, func, select, text

from artpose.figures import Figures, pack_mask
from artpose.traits.heads import shipped_heads, shipped_version
from artpose.traits.names import GESTURE, GESTURES, VALUES
from artpose.traits.reading import hidden_joints, settle_joints
from db.bulk import copy_out, load_coded, one_of, with_rows
from db.figures import insert_traits, load_figures, measurement_columns, pack_hidden
from db.makers import MadeBy
from db.spelling import spelt_like
from db.tables.results import appearances, figures, traits
from db.views import current_figures, current_traits

Ids = NDArray[np.int64]

_FIGURES_PER_BATCH = 4096


def update(connection: Connection, figure_ids: Iterable[SupportsInt]) -> None:
    """Read these figures' traits anew, from their corrected joints."""
    for ids, found in _batches(connection, figure_ids):
        connection.execute(delete(traits).where(one_of(traits.c.figure_id, ids)))
        insert_traits(connection, ids, found)


def catch_up(connection: Connection) -> None:
    """Give traits to the figures that have none, or another artpose's, and mark a model's hidden joints.

    No joint is moved, so a figure whose sides contradict its view has `sides_sure` false until `put_sides_right`.
    """
    stale = text("""
        SELECT figure_id, made_by = :imported AS is_imported
        FROM store.current_figures JOIN store.models USING (model_id) LEFT JOIN store.traits USING (figure_id)
        WHERE heads IS DISTINCT FROM :heads ORDER BY figure_id
    """)
    rows = connection.execute(stale, {"imported": MadeBy.IMPORT, "heads": shipped_version()}).all()
    update(connection, [row.figure_id for row in rows if row.is_imported])
    for ids, found in _batches(connection, [row.figure_id for row in rows if not row.is_imported]):
        outputs = shipped_heads()(found)
        connection.execute(delete(traits).where(one_of(traits.c.figure_id, ids)))
        insert_traits(connection, ids, found, outputs)
        hidden = list(zip(ids.tolist(), pack_hidden(hidden_joints(found, outputs)).tolist(), strict=True))
        for table in ("figures", "corrected_figures"):
            mark = f"""
                UPDATE store.{table} f SET hidden = r.hidden FROM {{rows}}
                WHERE f.figure_id = r.figure_id AND f.hidden <> r.hidden
            """
            with_rows(connection, "figure_id bigint, hidden integer", mark, hidden)


def put_sides_right(connection: Connection) -> int:
    """Swap left and right where an earlier model's contradict a sure view, and return the number of figures.

    A pose that a person has corrected, or whose view they gave, is left alone.
    """
    crossed = text("""
        SELECT figure_id FROM store.traits t JOIN store.figures USING (figure_id) JOIN store.models USING (model_id)
        WHERE sides_crossed AND made_by = :made_by
          AND NOT EXISTS (SELECT FROM store.corrected_figures c WHERE c.figure_id = t.figure_id)
          AND NOT EXISTS (SELECT FROM store.labelled_traits l WHERE l.figure_id = t.figure_id AND l.view IS NOT NULL)
        ORDER BY figure_id
    """)
    figure_ids = connection.scalars(crossed, {"made_by": MadeBy.MODEL}).all()
    for ids, found in _batches(connection, figure_ids, masks=True):
        for figure_id, figure in zip(ids.tolist(), settle_joints(found), strict=True):
            numbers = {name: column[0].flatten().tolist() for name, column in measurement_columns(figure).items()}
            changed = {name: numbers[name] for name in ("keypoints", "angles", "segments", "dimensions", "wholeness")}
            connection.execute(
                figures.update().filter_by(figure_id=figure_id).values(**changed, hidden=numbers["hidden"][0])
            )
            connection.execute(
                appearances.update().filter_by(figure_id=figure_id).values(mask=pack_mask(figure.masks[0]))
            )
    update(connection, figure_ids)
    return len(figure_ids)


def _batches(
    connection: Connection, figure_ids: Iterable[SupportsInt], *, masks: bool = False
) -> Iterator[tuple[Ids, Figures]]:
    """Yield current figures with their ids and embeddings, those without the heads' embedding apart."""
    width = len(shipped_heads().appearance.mean)
    all_ids = np.fromiter(map(int, figure_ids), np.int64)
    for start in range(0, len(all_ids), _FIGURES_PER_BATCH):
        wanted = all_ids[start : start + _FIGURES_PER_BATCH]
        present = select(current_figures.c.figure_id).where(one_of(current_figures.c.figure_id, wanted))
        (ids,) = copy_out(connection, present, [(np.int64, ())])
        embedded = select(appearances.c.figure_id, appearances.c.embedding).where(
            one_of(appearances.c.figure_id, ids), func.length(appearances.c.embedding) == 2 * width
        )
        embedded_ids, embeddings = copy_out(connection, embedded, [(np.int64, ()), (np.float16, (width,))])
        if len(embedded_ids):
            yield embedded_ids, replace(load_figures(connection, embedded_ids, masks=masks), embeddings=embeddings)
        other_ids = np.setdiff1d(ids, embedded_ids)
        if len(other_ids):
            yield other_ids, load_figures(connection, other_ids, masks=masks)


def trait_of(name: str) -> ColumnElement[Any]:
    """Return a column of `current_traits` as one of `current_figures`."""
    return _of_figure(current_traits.c[name])


def first_gesture() -> ColumnElement[str]:
    """Return one gesture of `current_figures`, to group them by: a label's before the heads'."""
    return _of_figure(current_traits.c.gestures[1])


def every_gesture() -> ColumnElement[str]:
    """Return the gestures of `current_figures` as one text, which is NULL for none."""
    return func.nullif(func.array_to_string(trait_of("gestures"), ", "), "")


def _of_figure(column: ColumnElement[Any]) -> ColumnElement[Any]:
    own = select(column).where(current_traits.c.figure_id == current_figures.c.figure_id)
    return own.correlate_except(current_traits).scalar_subquery()


def has_trait(name: str, value: str) -> ColumnElement[bool]:
    """Return the condition that `current_figures` has a value of a trait, or among others a `GESTURE`."""
    if name == GESTURE:
        gesture = func.unnest(current_traits.c.gestures).column_valued()
        matches: ColumnElement[bool] = select(gesture).where(spelt_like(gesture, value)).exists()
    else:
        matches = spelt_like(current_traits.c[name], value)
    return current_figures.c.figure_id.in_(select(current_traits.c.figure_id).where(matches).correlate(None))


def load_rows(connection: Connection, figure_ids: Iterable[SupportsInt]) -> dict[int, Row[Any]]:
    """Return figures' rows of `current_traits`, by id."""
    rows = connection.execute(select(current_traits).where(one_of(current_traits.c.figure_id, figure_ids)))
    return {row.figure_id: row for row in rows}


@dataclass(frozen=True, eq=False)
class TraitTable:
    """The traits of n figures as they stand, people's labels included, in whole arrays."""

    codes: dict[str, NDArray[np.int32]]
    """For each trait of `names.VALUES`, (n,) indices of its values; -1 for none, and for a label in other words."""
    gestures: NDArray[np.bool_]
    """(n, len(GESTURES))."""
    sides_sure: NDArray[np.bool_]
    """(n,)."""

    def has(self, trait: str, *values: str) -> NDArray[np.bool_]:
        """Return whether each figure has one of these values, as in `has("view", "front", "back")`."""
        return np.isin(self.codes[trait], [VALUES[trait].index(value) for value in values])


def load_table(connection: Connection, figure_ids: ArrayLike) -> TraitTable:
    """Return the traits of any number of figures, in the order of their ids. An unknown figure has none."""
    own = current_traits.c
    query = select(own.figure_id, own.gestures, own.sides_sure, *(own[name] for name in VALUES))
    kinds, indices = load_coded(connection, query, np.asarray(figure_ids, np.int64))
    gestures, sides_sure, *answers = zip(*kinds, strict=True)
    codes = {}
    for (name, values), given in zip(VALUES.items(), answers, strict=True):
        codes[name] = np.array([values.index(each) if each in values else -1 for each in given], np.int32)[indices]
    has_gestures = np.array([[name in (names or ()) for name in GESTURES] for names in gestures], bool)
    return TraitTable(codes, has_gestures[indices], np.array(sides_sure, bool)[indices])
