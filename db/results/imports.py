"""Store artworks and figures that were made elsewhere."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, islice, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, MetaData, Table, select, text
from threadpoolctl import threadpool_limits

from artpose.figures import Figures
from artpose.formats.annotated import Annotated
from artpose.formats.body_parts import with_body_parts
from artpose.formats.labels import from_fields
from artpose.skeleton import Floats
from artpose.sources.merging import Signature
from artpose.traits.heads import shipped_heads
from db import corrections, labels
from db.archive import near_duplicates, replaced_pictures
from db.bulk import id_array, with_rows
from db.figures import flatten, insert_figures, stage_figures
from db.makers import MadeBy
from db.results.replace import replace_figures
from db.tables.archive import artworks, collections
from db.views import FIGURES_UNDER, IS_COPY, copies, current_figures

_PICTURES_PER_BATCH = 1000
_IMPORTED_FIGURES = Table("imported_figures", MetaData())


def artwork_ids_by_file(connection: Connection, collection_id: int) -> dict[str, int]:
    query = text("SELECT file, artwork_id FROM store.artworks WHERE collection_id = :collection")
    return dict(connection.execute(query, {"collection": collection_id}).all())


def has_runs(connection: Connection, collection_id: int) -> bool:
    """Return whether a model has been run on a collection."""
    query = text("SELECT EXISTS (SELECT FROM store.runs WHERE collection_id = :id)")
    return bool(connection.scalar(query, {"id": collection_id}))


def _set_aside_other_works(connection: Connection, collection_id: int, pictures: Sequence[Annotated]) -> None:
    """Keep an earlier import's figures off the pictures that now show another work."""
    query = text("""
        SELECT file, image_id, i.fingerprint, i.width, i.height
        FROM store.artworks JOIN store.images i USING (image_id)
        WHERE collection_id = :id AND i.fingerprint IS NOT NULL AND i.sha256 IS NULL
    """)
    by_file = {picture.file: picture for picture in pictures}
    image_ids = []
    for old in connection.execute(query, {"id": collection_id}):
        new = by_file.get(old.file)
        if new and new.fingerprint and new.width and new.height:
            signature = Signature(b"", new.fingerprint, new.width, new.height)
            if not signature.shows(None, old.fingerprint, old.width, old.height):
                image_ids.append(old.image_id)
    replaced_pictures.set_aside(connection, image_ids)


def add_artworks(connection: Connection, collection_id: int, pictures: Sequence[Annotated], model_id: int) -> None:
    """Make sure of an artwork for each picture, and mark the images that were found for them as done."""
    _set_aside_other_works(connection, collection_id, pictures)
    upsert = """
        INSERT INTO store.artworks AS a (collection_id, file, width, height) SELECT %(id)s, r.* FROM {rows}
        ON CONFLICT (collection_id, file) DO UPDATE
        SET width = coalesce(excluded.width, a.width), height = coalesce(excluded.height, a.height)
    """
    sizes = [(picture.file, picture.width, picture.height) for picture in pictures]
    with_rows(connection, "file text, width integer, height integer", upsert, sizes, id=collection_id)
    # They get no hash: the same bytes in a later run must be read by its model, not taken for a copy of these.
    finish = """
        UPDATE store.images i
        SET status = 'done', width = a.width, height = a.height, model_id = %(model)s, finished_at = now(),
            fingerprint = decode(r.fingerprint, 'hex')
        FROM {rows} JOIN store.artworks a ON a.collection_id = %(id)s AND a.file = r.file
        WHERE a.image_id = i.image_id AND i.sha256 IS NULL
    """
    found = ((picture.file, picture.fingerprint.hex()) for picture in pictures if picture.fingerprint)
    finished = with_rows(connection, "file text, fingerprint text", finish, found, id=collection_id, model=model_id)
    if finished:
        near_duplicates.mark(connection)


def store_figures(connection: Connection, collection_id: int, pictures: Sequence[Annotated], model_id: int) -> int:
    """Store the pictures' figures in place of an earlier import's, and return how many labels came with them."""
    artwork_ids = artwork_ids_by_file(connection, collection_id)
    batches = [
        {artwork_ids[picture.file]: picture for picture in pictures[start : start + _PICTURES_PER_BATCH]}
        for start in range(0, len(pictures), _PICTURES_PER_BATCH)
    ]
    has_figures = text("SELECT EXISTS (SELECT FROM store.figures WHERE artwork_id = ANY(:ids))")
    are_new = [not connection.scalar(has_figures, {"ids": id_array(batch)}) for batch in batches]
    label_count = 0
    # The heads read one batch while Postgres stores the last. More threads of BLAS would only take its core.
    with threadpool_limits(1, "blas"), ThreadPoolExecutor(1) as thread:
        upcoming = (thread.submit(_prepare, batch, is_new) for batch, is_new in zip(batches, are_new, strict=True))
        for batch, (prepared, _) in zip(batches, pairwise(chain(upcoming, [None])), strict=True):
            assert prepared is not None
            figure_ids = _store_batch(connection, list(batch), prepared.result(), model_id)
            label_count += _store_extras(connection, list(batch.values()), figure_ids)
    corrections.reapply_to_collection(connection, collection_id)
    return label_count


class _Prepared(NamedTuple):
    """A batch's figures, with the arguments of `insert_figures`."""

    figures: Figures
    artwork_ids: NDArray[np.int64]
    positions: NDArray[np.int32]
    masks: dict[int, bytes]
    outputs: Floats | None
    """None where the figures replace others: their traits are read once corrections have been laid over them."""


def _prepare(pictures: Mapping[int, Annotated], is_new: bool) -> _Prepared:
    figures, artwork_ids, positions = flatten({artwork_id: each.figures for artwork_id, each in pictures.items()})
    figures, masks = with_body_parts(figures, [fields for each in pictures.values() for fields in each.fields])
    return _Prepared(figures, artwork_ids, positions, masks, shipped_heads()(figures) if is_new else None)


def _store_batch(connection: Connection, picture_ids: list[int], prepared: _Prepared, model_id: int) -> list[int]:
    """Store the figures of pictures, given by artwork id, and return their ids in order."""
    figures, artwork_ids, positions, masks, outputs = prepared
    if outputs is not None:
        return [*insert_figures(connection, figures, artwork_ids, positions, model_id, masks, outputs).tolist()]

    parameters = {"ids": id_array(picture_ids), "model_id": model_id}
    create = text("""
        CREATE TEMP TABLE imported_figures (LIKE store.staged_figures INCLUDING INDEXES);
        ALTER TABLE imported_figures RENAME image_id TO artwork_id;
        CREATE TEMP TABLE targets AS
        SELECT artwork_id, place, :model_id AS model_id, 1 AS x_scale, 1 AS y_scale
        FROM unnest(CAST(:ids AS bigint[])) WITH ORDINALITY AS given (artwork_id, place)
    """)
    connection.execute(create, parameters)
    stage_figures(connection, _IMPORTED_FIGURES, figures, {"artwork_id": artwork_ids, "position": positions}, masks)
    connection.execute(text("ANALYZE imported_figures (artwork_id, position)"))
    replace_figures(connection, MadeBy.IMPORT, incoming="imported_figures", key="artwork_id")
    in_order = text("SELECT figure_id FROM new_ids JOIN targets USING (artwork_id) ORDER BY place, position")
    figure_ids = list(connection.scalars(in_order))
    connection.execute(text("DROP TABLE imported_figures, targets, new_ids"))
    return figure_ids


def _store_extras(connection: Connection, pictures: Sequence[Annotated], figure_ids: Sequence[int]) -> int:
    """Store the figures' labels and their joints beyond `ALL_JOINTS`, and return the number of labels."""
    remaining_ids = iter(figure_ids)
    other_joints = []
    figure_labels = []
    for picture in pictures:
        own_ids = islice(remaining_ids, len(picture.figures))
        for figure_id, joints, fields in zip(own_ids, picture.other_joints, picture.fields, strict=True):
            if joints:
                other_joints.append((figure_id, joints))
            figure_labels += [(figure_id, label) for label in from_fields(fields)]
    update = "UPDATE store.figures f SET other_joints = r.joints FROM {rows} WHERE f.figure_id = r.figure_id"
    with_rows(connection, "figure_id bigint, joints jsonb", update, other_joints)
    return labels.add_labels(connection, figure_labels, labels.IMPORT)


def update_statistics(connection: Connection) -> None:
    """Tell the planner about a large import now, rather than when autovacuum comes round."""
    connection.execute(text("ANALYZE store.artworks, store.figures (figure_id, artwork_id), store.labels"))


def figures_by_file(connection: Connection, collection_id: int | None) -> dict[tuple[str, str], dict[int, int]]:
    """Return, for each collection's name and file, the ids of the figures that it shows, by position."""
    shown = (
        artworks.join(collections)
        .outerjoin(copies, IS_COPY)
        .outerjoin(current_figures, current_figures.c.artwork_id == FIGURES_UNDER)
    )
    query = select(collections.c.name, artworks.c.file, current_figures.c.position, current_figures.c.figure_id)
    if collection_id is not None:
        query = query.where(artworks.c.collection_id == collection_id)
    by_file: dict[tuple[str, str], dict[int, int]] = {}
    for collection, file, position, figure_id in connection.execute(query.select_from(shown)):
        by_position = by_file.setdefault((collection, file), {})
        if figure_id is not None:
            by_position[position] = figure_id
    return by_file
