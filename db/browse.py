"""Load artworks and figures for the explorer, a page at a time."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import ColumnElement, Connection, Row, Select, exists, func, select, text
from sqlalchemy.sql import visitors

from artpose.skeleton import JOINTS, Floats
from artpose.sources import Location
from artpose.spelling import fold
from artpose.traits.names import NONE
from db.archive.locations import location_of
from db.bulk import id_array
from db.columns import FIGURES_OF_COPIES, here_or_in_a_copy
from db.labels import DRAPERY, HUMAN_SOURCES, REJECTED, load_all_labels
from db.selection import ARTWORKS, FIGURES
from db.spelling import folded
from db.tables.archive import artworks, images
from db.traits import load_rows
from db.views import FIGURES_UNDER, IS_COPY, copies, current_figures

PAGE_SIZE = 48

# Two subqueries, because Postgres can hash each, and would run one over both for every artwork.
_HAS_FIGURES = exists().where(current_figures.c.artwork_id == artworks.c.artwork_id) | exists().where(
    IS_COPY, current_figures.c.artwork_id == copies.c.original_id
)


def _has_image(*conditions: ColumnElement[bool]) -> ColumnElement[bool]:
    return exists().where(images.c.image_id == artworks.c.image_id, *conditions)


SHOWN: dict[str, ColumnElement[bool] | None] = {
    "all": None,
    "with figures": _HAS_FIGURES,
    "without figures": ~_HAS_FIGURES & ~_has_image(images.c.status != "done"),
    "done": ~_has_image(images.c.status != "done"),
    "pending": _has_image(images.c.status == "pending"),
    "failed": _has_image(images.c.status == "failed"),
}
ORDERS: dict[str, tuple[ColumnElement[Any], ...]] = {
    "ingestion": (),
    "year": (artworks.c.year,),
    "artist": (folded(artworks.c.artist),),
    "title": (folded(artworks.c.title),),
}


class Page(NamedTuple):
    """A page of a list. Whoever asks for one past the end gets the last."""

    ids: list[int]
    total: int
    number: int
    size: int = PAGE_SIZE

    @property
    def last(self) -> int:
        """The number of the last page; the first is 1."""
        return max(1, math.ceil(self.total / self.size))

    @property
    def rows(self) -> slice:
        return slice((self.number - 1) * self.size, self.number * self.size)

    @classmethod
    def within(cls, total: int, number: int, size: int = PAGE_SIZE) -> "Page":
        """Return a page without ids, for a list that is loaded by its `rows`."""
        page = cls([], total, number, size)
        return page._replace(number=min(number, page.last))

    @classmethod
    def of(cls, ids: Any, number: int) -> "Page":
        """Return one page of an array of all the ids."""
        page = cls.within(len(ids), number)
        return page._replace(ids=ids[page.rows].tolist())


class StoredPicture(NamedTuple):
    location: Location
    sha256: bytes | None
    """None for the picture of an import, which no worker has read."""
    width: int
    height: int


@dataclass(frozen=True, eq=False)
class FigureDetails:
    """What a page shows of one figure."""

    figure_id: int
    artwork: Row[Any]
    """A row of the public view `artworks`, and `has_picture`."""
    position: int
    score: float
    box: Floats
    pose: Floats
    hidden: list[bool]
    """For each of `JOINTS`."""
    traits: Row[Any] | None
    """A row of `current_traits`."""
    corrected: bool
    model: str
    made_by: str
    """A value of `db.makers.MadeBy`."""
    labels: list[Row[Any]] = field(default_factory=list)
    """All its labels, overruled ones too, as `db.labels.load_all_labels` gives them."""

    def label(self, kind: str) -> Row[Any] | None:
        """Return the first winning label of a kind."""
        return next((row for row in self.labels if row.kind == kind and row.wins), None)

    @property
    def names(self) -> list[str]:
        """The winning labels. A classifier's, drapery apart, comes with its probability and its source."""
        return [
            _cite(row) for row in self.labels if row.wins and row.label != NONE and not row.kind.startswith(REJECTED)
        ]


def _cite(row: Row[Any]) -> str:
    if row.source in HUMAN_SOURCES or row.kind == DRAPERY or row.probability is None:
        return str(row.label)
    taught = ", training work" if row.taught else ""
    return f"{row.label} ({row.probability:.0%} by {row.source}{taught})"


def mentioning(words: Iterable[str]) -> list[ColumnElement[bool]]:
    """Return conditions that each word is in the title, the artist, the style, the genre or the file's name."""
    columns = (artworks.c[name] for name in ("title", "artist", "attribution", "style", "genre", "file"))
    names = folded(func.concat_ws(" ", *columns))
    return [func.strpos(names, fold(word)) > 0 for word in words]


def failed_by(cause: str) -> ColumnElement[bool]:
    """Return the condition that an artwork's picture failed with this cause."""
    return _has_image(images.c.cause == cause)


def artwork_page(connection: Connection, conditions: Sequence[ColumnElement[bool]], order: str, number: int) -> Page:
    """Return a page of the artworks that meet conditions on `ARTWORKS`, in one of `ORDERS`."""
    with _joining_whole_tables(connection, conditions):
        return _page(connection, select(artworks.c.artwork_id).select_from(ARTWORKS).where(*conditions), order, number)


def count_undated(connection: Connection, conditions: Sequence[ColumnElement[bool]]) -> int:
    """Count the artworks with no year that meet conditions on `FIGURES`."""
    query = select(func.count()).select_from(ARTWORKS).where(artworks.c.year.is_(None), *map(of_artworks, conditions))
    with _joining_whole_tables(connection, conditions):
        return connection.execute(query).scalar_one()


@contextmanager
def _joining_whole_tables(connection: Connection, conditions: Sequence[ColumnElement[bool]]) -> Iterator[None]:
    """Have Postgres join by hashing, if the conditions ask about figures.

    It expects 1 figure in 200 to have any label or trait, and would look up each of what may be a third of them.
    """
    if any(map(speaks_of_figures, conditions)):
        connection.execute(text("SET LOCAL enable_nestloop = off"))
        yield
        connection.execute(text("SET LOCAL enable_nestloop TO DEFAULT"))
    else:
        yield


def speaks_of_figures(condition: ColumnElement[bool]) -> bool:
    """Return whether a condition uses a column of the figure, and not only those of its artwork."""
    return any(getattr(part, "table", None) is current_figures for part in visitors.iterate(condition))


def of_artworks(condition: ColumnElement[bool]) -> ColumnElement[bool]:
    """Turn a condition on `FIGURES` into one on `ARTWORKS`: that the artwork has such a figure."""
    if not speaks_of_figures(condition):
        return condition
    ids = select(artworks.c.artwork_id).where(condition).correlate(None)
    return artworks.c.artwork_id.in_(ids.select_from(FIGURES).union_all(ids.select_from(FIGURES_OF_COPIES)))


def figure_page(connection: Connection, conditions: Sequence[ColumnElement[bool]], order: str, number: int) -> Page:
    """Return a page of the figures that meet conditions on `FIGURES`, in one of `ORDERS`."""
    ids = select(current_figures.c.figure_id)
    if any(map(speaks_of_figures, conditions)):
        return _page(connection, ids.select_from(FIGURES).where(here_or_in_a_copy(*conditions)), order, number)
    if conditions:
        ids = ids.where(current_figures.c.artwork_id.in_(holders_of_figures(*conditions)))
    return _page(connection, ids.select_from(FIGURES) if ORDERS[order] else ids, order, number)


def holders_of_figures(*conditions: ColumnElement[bool]) -> Select[Any]:
    """Return a query for the artworks that hold the figures of those which meet conditions on `ARTWORKS`."""
    return select(FIGURES_UNDER).select_from(ARTWORKS.outerjoin(copies, IS_COPY)).where(*conditions).correlate(None)


def _page(connection: Connection, ids: Select[Any], order: str, number: int) -> Page:
    query = ids.add_columns(func.count().over().label("total")).order_by(*ORDERS[order], *ids.selected_columns)
    rows = connection.execute(query.limit(PAGE_SIZE).offset((number - 1) * PAGE_SIZE)).all()
    if rows:
        return Page([row_id for row_id, _ in rows], rows[0].total, number)
    if number == 1:
        return Page([], 0, 1)
    # A page past the end has no row to carry the total.
    return _page(connection, ids, order, _page(connection, ids, order, 1).last)


def artworks_by_id(connection: Connection, ids: Iterable[int]) -> dict[int, Row[Any]]:
    """Return rows of the public view `artworks`, by id and in the order of `ids`.

    They also have `has_picture`, and `figures_under`, the id of the artwork that holds the figures.
    """
    rows = connection.execute(
        text("""
            SELECT p.*, coalesce(i.status = 'done', false) AS has_picture,
                   coalesce(c.original_id, artwork_id) AS figures_under
            FROM unnest(CAST(:ids AS bigint[])) WITH ORDINALITY AS wanted (artwork_id, place)
            JOIN public.artworks p USING (artwork_id) JOIN store.artworks a USING (artwork_id)
            LEFT JOIN store.images i USING (image_id) LEFT JOIN store.copies c USING (artwork_id)
            ORDER BY place
        """),
        {"ids": id_array(ids)},
    )
    return {row.artwork_id: row for row in rows}


def figures_by_id(connection: Connection, ids: Iterable[int]) -> dict[int, FigureDetails]:
    """Return figures by id and in the order of `ids`, without those that are gone."""
    ids = [int(each) for each in ids]
    found = {figure.figure_id: figure for figure in _figures(connection, "figure_id", ids)}
    return {each: found[each] for each in ids if each in found}


def figures_in(connection: Connection, artwork_ids: Iterable[int]) -> dict[int, list[FigureDetails]]:
    """Return each artwork's figures, by position."""
    found = defaultdict(list)
    for figure in _figures(connection, "artwork_id", list(artwork_ids)):
        found[figure.artwork.artwork_id].append(figure)
    return found


def _figures(connection: Connection, id_column: str, ids: list[int]) -> list[FigureDetails]:
    query = text(f"""
        SELECT figure_id, artwork_id, position, score, box, keypoints[1:{3 * len(JOINTS)}], corrected, name, made_by,
               hidden
        FROM store.current_figures JOIN store.models USING (model_id)
        WHERE {id_column} = ANY(:ids) ORDER BY position
    """)
    rows = connection.execute(query, {"ids": id_array(ids)}).all()
    artwork_rows = artworks_by_id(connection, {row.artwork_id for row in rows})
    labels = load_all_labels(connection, [row.figure_id for row in rows])
    traits = load_rows(connection, [row.figure_id for row in rows])
    return [
        FigureDetails(
            figure_id=row.figure_id,
            artwork=artwork_rows[row.artwork_id],
            position=row.position,
            score=row.score,
            box=np.array(row.box),
            pose=np.reshape(row.keypoints, (-1, 3))[:, :2],
            hidden=[bool(row.hidden >> place & 1) for place in range(len(JOINTS))],
            traits=traits.get(row.figure_id),
            corrected=row.corrected,
            model=row.name,
            made_by=row.made_by,
            labels=labels[row.figure_id],
        )
        for row in rows
        if row.artwork_id in artwork_rows
    ]


def stored_picture(connection: Connection, artwork_id: int) -> StoredPicture | None:
    """Return an artwork's picture, or None unless it has one and is done."""
    query = text("""
        SELECT kind, address, member, sha256, i.width, i.height
        FROM store.artworks JOIN store.images i USING (image_id) JOIN store.sources USING (source_id)
        WHERE artwork_id = :id AND status = 'done'
    """)
    row = connection.execute(query, {"id": artwork_id}).one_or_none()
    if row is None:
        return None
    return StoredPicture(location_of(row), row.sha256 and bytes(row.sha256), row.width, row.height)


def skipped_page(connection: Connection, collection: str, number: int) -> tuple[Page, Sequence[Row[Any]]]:
    """Return a page of a collection's skipped files, and its rows."""
    count = text("SELECT count(*) FROM public.skipped WHERE collection = :collection")
    page = Page.within(connection.execute(count, {"collection": collection}).scalar_one(), number)
    query = text("""
        SELECT file, reason FROM public.skipped WHERE collection = :collection ORDER BY file LIMIT :size OFFSET :offset
    """)
    values = {"collection": collection, "size": page.size, "offset": page.rows.start}
    return page, connection.execute(query, values).all()
