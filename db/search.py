"""Search the database's current figures by pose."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sqlalchemy import ColumnElement, Connection, Row, func, or_, select

from artpose.analysis.poses import Integers
from artpose.errors import ArtposeError
from artpose.search import Group, Likeness, Match, PoseIndex, groups_like, recurring_groups
from artpose.search.distance import require_searchable
from artpose.search.groups import WITHIN
from artpose.skeleton import JOINTS, Floats, Poses
from db.bulk import copy_out
from db.bulk import one_of as one_of
from db.columns import here_or_in_a_copy
from db.selection import FIGURES, Columns, Selection
from db.tables.archive import artworks
from db.views import current_figures, current_traits

_DEFAULT_LIKENESS = Likeness()
_BIGINT_LIMIT = 2**63
_FEW_FIGURES = 10_000


def load_index(connection: Connection, *conditions: ColumnElement[bool]) -> PoseIndex:
    """Return an index of the figures that meet conditions on `selection.FIGURES`. Keep it to search many times."""
    ids, artwork_ids, poses = _load_poses(connection, conditions)
    # Joined to the traits, the poses would all go through a hash table, which spills to disk.
    unsure = select(current_traits.c.figure_id).where(~current_traits.c.sides_sure)
    if len(ids) <= _FEW_FIGURES:
        unsure = unsure.where(one_of(current_traits.c.figure_id, ids))
    (unsure_ids,) = copy_out(connection, unsure, [(np.int64, ())])
    return PoseIndex.of(poses, ids, artwork_ids, ~np.isin(ids, unsure_ids))


def _load_poses(connection: Connection, conditions: Sequence[ColumnElement[bool]]) -> tuple[Integers, Integers, Poses]:
    """Return the ids of the figures that meet conditions, their artworks' ids, and their poses."""
    own = current_figures.c
    query = select(own.figure_id, own.artwork_id, own.keypoints[1 : 3 * len(JOINTS)])
    query = query.select_from(FIGURES if conditions else current_figures).where(*conditions)
    fields = [(np.int64, ()), (np.int64, ()), (np.float32, (len(JOINTS), 3))]
    ids, artwork_ids, keypoints = copy_out(connection, query, fields)
    return ids, artwork_ids, np.ascontiguousarray(keypoints[..., :2])


def figure_pose(connection: Connection, figure_id: int) -> tuple[Floats, int]:
    """Return a figure's (15, 2) pose, and its artwork's id."""
    if abs(figure_id) < _BIGINT_LIMIT:
        _, artwork_ids, poses = _load_poses(connection, [current_figures.c.figure_id == figure_id])
        if len(poses):
            return poses[0], int(artwork_ids[0])
    raise ArtposeError(f"There is no figure {figure_id}. The relation `figures` lists them.")


def likeness_for(connection: Connection, figure_id: int, likeness: Likeness) -> Likeness:
    """Return `likeness` for a search from a stored figure, whose left and right may be in doubt."""
    sides_sure = connection.scalar(select(current_traits.c.sides_sure).filter_by(figure_id=figure_id))
    return replace(likeness, either_side=likeness.either_side or sides_sure is False)


def same_work(connection: Connection, artwork_id: int) -> list[int]:
    """Return the ids of an artwork and of the other pictures of the same work."""
    first_id = None
    if abs(artwork_id) < _BIGINT_LIMIT:
        query = select(func.coalesce(artworks.c.duplicate_of, artworks.c.artwork_id)).filter_by(artwork_id=artwork_id)
        first_id = connection.scalar(query)
    if first_id is None:
        raise ArtposeError(f"There is no artwork {artwork_id}. The relation `artworks` lists them.")
    is_same_work = or_(artworks.c.artwork_id == first_id, artworks.c.duplicate_of == first_id)
    return list(connection.scalars(select(artworks.c.artwork_id).where(is_same_work)))


def similar(
    connection: Connection,
    to: int | ArrayLike,
    likeness: Likeness = _DEFAULT_LIKENESS,
    *,
    limit: int = 20,
    where: Iterable[str] = (),
    other_works: bool = False,
) -> list[Match]:
    """Return the figures most like a figure, given its id, or like a (15, 2) pose.

    `where` holds conditions as `Selection` takes them. `other_works` leaves out the figure's own picture and its
    duplicates; the figure itself is always left out.
    """
    conditions = [here_or_in_a_copy(Selection.parse(where).clause(Columns(connection)))]
    if isinstance(to, int | np.integer):
        figure_id = int(to)
        conditions.append(current_figures.c.figure_id != figure_id)
        to, artwork_id = figure_pose(connection, figure_id)
        likeness = likeness_for(connection, figure_id, likeness)
        require_searchable(to, likeness)
        if other_works:
            conditions.append(~one_of(artworks.c.artwork_id, same_work(connection, artwork_id)))
    return load_index(connection, *conditions).nearest(to, likeness, limit)


def borrowed(
    connection: Connection,
    artwork_id: int | None = None,
    *,
    mirror: bool = False,
    within: float = WITHIN,
    where: Iterable[str] = (),
) -> list[Group]:
    """Return the groups that one artwork shares with others, or that any two share. Duplicates do not count."""
    selected = Selection.parse(where).clause(Columns(connection))
    if artwork_id is None:
        index = load_index(connection, selected, artworks.c.duplicate_of.is_(None))
        return recurring_groups(index, mirror=mirror, within=within)
    others = selected & ~one_of(artworks.c.artwork_id, same_work(connection, artwork_id))
    index = load_index(connection, others | (artworks.c.artwork_id == artwork_id))
    return groups_like(index, artwork_id, mirror=mirror, within=within)


def described(connection: Connection, figure_ids: Sequence[int]) -> dict[int, Row[Any]]:
    """Return each figure's artwork, by figure id. One that has been deleted meanwhile is absent."""
    columns = Columns(connection)
    names = ("figure_id", "artwork_id", "collection", "file", "artist", "title", "year")
    query = select(*(columns[name].label(name) for name in names)).select_from(FIGURES)
    rows = connection.execute(query.where(one_of(current_figures.c.figure_id, figure_ids)))
    return {row.figure_id: row for row in rows}
