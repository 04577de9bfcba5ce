"""Load the figures that an analysis is about, from the current results."""

from functools import cache, reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, Connection, Double, Text, cast, exists, false, func, or_, select, true

from artpose.analysis.corpus import TRAITS, Corpus, spans_of_years
from artpose.analysis.groups import Grouping
from artpose.analysis.parameters import Parameters
from artpose.analysis.points import chunks
from artpose.analysis.poses import Flags, Integers
from artpose.skeleton import JOINTS, SEGMENTS, Floats
from artpose.traits.names import VALUES
from db.bulk import Coded, Field, copy_out, load_coded, restrict
from db.columns import FIGURES_OF_COPIES
from db.figures import unpack_hidden
from db.labels import labels_of_kind
from db.selection import ARTWORKS, FIGURES, Columns, Selection
from db.spelling import spelt_like
from db.tables.archive import artworks, collections, models, replaced_pictures
from db.tables.results import figures
from db.traits import load_table
from db.views import current_figures

DEFAULT_BY = ("artist", "style", "period", "gender", "collection")

_ROWS_PER_FETCH = 50_000
_MEASUREMENTS: dict[str, Field] = {
    "model_id": (np.int64, ()),
    "score": (np.float32, ()),
    "box": (np.float32, (4,)),
    "keypoints": (np.float32, (len(JOINTS), 3)),
    "hidden": (np.int32, ()),
    "dimensions": (np.float32, (len(SEGMENTS), 2)),
    "segments": (np.float32, (len(SEGMENTS), 2)),
    "wholeness": (np.float32, (len(SEGMENTS),)),
    "entanglement": (np.float32, ()),
}
# What is kept of a picture that was overwritten bears the catalogue entry of the picture that took its place.
_IS_REPLACED = exists().where(replaced_pictures.c.artwork_id == artworks.c.artwork_id)


class _Members(NamedTuple):
    """n selected figures. Every array is (n,)."""

    figure_ids: Integers
    artwork_ids: Integers
    work_ids: Integers
    """The artwork that this one is a duplicate of, or else itself."""
    natural: Flags
    years: Floats


def load_corpus(connection: Connection, parameters: Parameters) -> Corpus:
    """Return the selected figures in order of id, with those of the other natural collections marked `natural`.

    It takes several queries, so the connection must keep one snapshot (REPEATABLE READ).
    """
    columns = Columns(connection)
    by = list(dict.fromkeys(name.strip().casefold() for name in parameters.by)) or list(DEFAULT_BY)
    members = _load_members(columns, parameters)
    figure_ids, artwork_ids, work_ids, natural, years = members
    by_name = _load_groupings(columns, [*by, "artist", "gender", "drapery", "collection"], members)
    measured = _load_measurements(connection, figure_ids)
    traits = load_table(connection, figure_ids)
    has_segments = np.isfinite(measured["entanglement"])
    # A photograph for comparison is never the second picture of a painting.
    work_keys = 2 * work_ids + natural
    return Corpus(
        figure_ids=figure_ids,
        artwork_ids=artwork_ids,
        boxes=measured["box"],
        scores=measured["score"],
        poses=measured["poses"],
        joint_scores=measured["joint_scores"],
        hidden=unpack_hidden(measured["hidden"])[:, : len(JOINTS)],
        calibrated=np.isin(measured["model_id"], _calibrated_models(connection)),
        dimensions=measured["dimensions"],
        segments=measured["segments"],
        wholeness=measured["wholeness"],
        entanglement=measured["entanglement"],
        natural=natural,
        duplicate=_second_pictures(artwork_ids, work_keys, artwork_ids == work_ids, has_segments),
        artist=by_name["artist"],
        years=spans_of_years(np.where(natural, np.nan, years)),
        gender=by_name["gender"],
        drapery=by_name["drapery"],
        collection=by_name["collection"],
        by=[by_name[name] for name in by if parameters.by or by_name[name].named[~natural].any()],
        gestures=traits.gestures,
        sides_sure=traits.sides_sure,
        **{name: Grouping(name, list(VALUES[name]), traits.codes[name]) for name in TRAITS},
    )


def _load_members(columns: Columns, parameters: Parameters) -> _Members:
    """Return each figure once, by id: under a painting rather than a photograph, then an original before a copy."""
    connection = columns.connection
    selection = Selection.parse(parameters.where)
    is_reference = collections.c.is_natural & ~_is_subject(connection, selection, parameters.with_natural)
    query = select(
        current_figures.c.figure_id,
        artworks.c.artwork_id,
        func.coalesce(artworks.c.duplicate_of, artworks.c.artwork_id),
        is_reference,
        func.coalesce(cast(artworks.c.year, Double), np.nan),
    ).where(is_reference | selection.clause(columns), ~_IS_REPLACED)
    fields: list[Field] = [(kind, ()) for kind in (np.int64, np.int64, np.int64, np.bool_, np.float64)]
    parts = [copy_out(connection, query.select_from(source), fields) for source in (FIGURES, FIGURES_OF_COPIES)]
    rows = _Members(*map(np.concatenate, zip(*parts, strict=True)))
    preferred = np.argsort(rows.natural, kind="stable")
    _, firsts = np.unique(rows.figure_ids[preferred], return_index=True)
    return _Members._make(column[preferred[firsts]] for column in rows)


def _is_subject(connection: Connection, selection: Selection, with_natural: bool) -> ColumnElement[bool]:
    """Return the condition that a natural collection is itself studied: it was asked for, or there are no paintings."""
    paintings = exists().select_from(ARTWORKS.join(figures)).where(~collections.c.is_natural)
    if with_natural or not connection.scalar(select(paintings)):
        return true()
    return or_(false(), *(spelt_like(collections.c.name, name) for name in selection.values("collection")))


def _load_groupings(columns: Columns, names: list[str], members: _Members) -> dict[str, Grouping]:
    """Group the members by each named column; `artist+gender` is the two together."""
    load = cache(lambda name: _load_column(columns, name, members))
    groupings = {}
    for name in dict.fromkeys(names):
        values, indices = reduce(_combine, (load(part.strip()) for part in name.split("+")))
        texts = [None if None in parts else ", ".join(parts) for parts in values]
        groupings[name] = Grouping.of_indices(name, texts, indices)
    return groupings


def _load_column(columns: Columns, name: str, members: _Members) -> Coded:
    """Return a column as text. One of the artwork is read once for all its figures."""
    kind = columns.label_kind(name)
    if kind:
        return load_coded(columns.connection, labels_of_kind(kind), members.figure_ids)
    text = cast(columns[name], Text)
    if columns.is_of_figure(name):
        return load_coded(columns.connection, select(current_figures.c.figure_id, text), members.figure_ids)
    query = select(artworks.c.artwork_id, text).select_from(ARTWORKS)
    return load_coded(columns.connection, query, members.artwork_ids)


def _combine(first: Coded, second: Coded) -> Coded:
    width = len(second.values)
    pairs, indices = np.unique(first.indices.astype(np.int64) * width + second.indices, return_inverse=True)
    values = [first.values[pair // width] + second.values[pair % width] for pair in pairs.tolist()]
    return Coded(values, indices.astype(np.int32))


def _calibrated_models(connection: Connection) -> list[int]:
    """Return the ids of the default model's versions, and of the folders of weights that were trained from it."""
    is_default = models.c.name.in_(["default", "accurate"]) | models.c.name.startswith("/")
    return list(connection.scalars(select(models.c.model_id).where(is_default)))


def _load_measurements(connection: Connection, figure_ids: Integers) -> dict[str, NDArray[Any]]:
    """Return the `_MEASUREMENTS` by name, given ascending ids. Keypoints come apart, as poses and joint_scores."""
    figure = current_figures.c
    body_joints = figure.keypoints[1 : 3 * len(JOINTS)]
    query = select(figure.figure_id, *(body_joints if name == "keypoints" else figure[name] for name in _MEASUREMENTS))
    arrays = _part_keypoints({name: np.empty((0, *shape), kind) for name, (kind, shape) in _MEASUREMENTS.items()})
    arrays = {name: np.empty((len(figure_ids), *empty.shape[1:]), empty.dtype) for name, empty in arrays.items()}
    for batch in chunks(len(figure_ids), _ROWS_PER_FETCH):
        ids = figure_ids[batch]
        loaded_ids, *columns = copy_out(connection, restrict(query, ids), [(np.int64, ()), *_MEASUREMENTS.values()])
        order = np.argsort(loaded_ids)
        wanted_rows = order[np.searchsorted(loaded_ids[order], ids)]
        for name, column in _part_keypoints(dict(zip(_MEASUREMENTS, columns, strict=True))).items():
            arrays[name][batch] = column.take(wanted_rows, 0)
    return arrays


def _part_keypoints(columns: dict[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
    keypoints = columns.pop("keypoints")
    return {**columns, "poses": keypoints[..., :2], "joint_scores": keypoints[..., 2]}


def _second_pictures(artwork_ids: Integers, works: Integers, is_original: Flags, has_segments: Flags) -> Flags:
    """Return which figures are in a picture that does not count, because another of the same work does.

    The one that counts has segments rather than bare poses, then is the original, then is the earliest.
    """
    order = np.lexsort((artwork_ids, ~is_original, ~has_segments, works))
    distinct_works, firsts = np.unique(works[order], return_index=True)
    counted_artworks = artwork_ids[order[firsts]]
    is_second: Flags = artwork_ids != counted_artworks[np.searchsorted(distinct_works, works)]
    return is_second
