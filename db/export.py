"""Load the selected artworks and figures, in batches for the writers of `artpose.export`."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import accumulate, chain
from typing import Any, NamedTuple, TypeAlias

from sqlalchemy import Connection, func, select, text
from sqlalchemy.dialects.postgresql import aggregate_order_by

from artpose.export.tables import ARTWORK_FIELDS
from artpose.export.works import Artwork, ArtworkStream, Batch, FigureNotes, Label
from artpose.skeleton import Keypoints
from artpose.sources import redact
from artpose.traits.names import VALUES
from db.archive.locations import optional_location_of
from db.bulk import id_array
from db.figures import load_figures, load_keypoints, load_with_packed_masks
from db.labels import GENDER, load_winning_labels
from db.selection import ARTWORKS, Columns, Selection
from db.tables.archive import artworks, collections, images
from db.views import FIGURES_UNDER, IS_COPY, copies, current_figures

_FIGURES_PER_BATCH = 4000
_HEADS = "traits"
"""The source of a trait that no label gives."""
_WANTED = "unnest(CAST(:ids AS bigint[])) WITH ORDINALITY AS wanted"

RunJobs: TypeAlias = Callable[[Sequence[Callable[[Connection], Any]]], Iterator[Any]]
"""Calls each job with a connection that sees the same snapshot, perhaps in another process, and yields the results."""


class SelectedArtwork(NamedTuple):
    artwork_id: int
    collection: str
    figure_ids: list[int]


def select_artworks(connection: Connection, selection: Selection) -> list[SelectedArtwork]:
    """Return the finished artworks that a selection takes in, those with nobody in them too.

    A byte-identical copy is left out where its original is taken, and otherwise stands in for it.
    """
    figure = current_figures.c
    ordered_ids = func.array_agg(aggregate_order_by(figure.figure_id, figure.position, figure.figure_id))
    is_done = func.coalesce(images.c.status, "done") == "done"
    query = (
        select(FIGURES_UNDER, artworks.c.artwork_id, collections.c.name, func.array_remove(ordered_ids, None))
        .select_from(
            ARTWORKS.outerjoin(images, images.c.image_id == artworks.c.image_id)
            .outerjoin(copies, IS_COPY)
            .outerjoin(current_figures, figure.artwork_id == FIGURES_UNDER)
        )
        .where(selection.clause(Columns(connection)), is_done | figure.figure_id.is_not(None))
        .group_by(copies.c.original_id, artworks.c.artwork_id, collections.c.name)
        .order_by(copies.c.original_id.is_not(None), artworks.c.artwork_id)
    )
    by_original: dict[int, SelectedArtwork] = {}
    for original_id, artwork_id, collection, figure_ids in connection.execute(query):
        by_original.setdefault(original_id, SelectedArtwork(artwork_id, collection, figure_ids))
    return sorted(by_original.values())


def load_for_export(
    connection: Connection,
    selected: Sequence[SelectedArtwork],
    progress: Callable[[int], None],
    run_jobs: RunJobs | None = None,
) -> ArtworkStream:
    """Return what the writers read. After each batch, `progress` is told how many artworks are through."""
    prefix_names = len({each.collection for each in selected}) > 1
    parts = list(_split(selected))

    def run_here(jobs: Sequence[Callable[[Connection], Any]]) -> Iterator[Any]:
        return (job(connection) for job in jobs)

    run = run_jobs or run_here

    def counted(results: Iterator[Any]) -> Iterator[Any]:
        for done, result in zip(accumulate(map(len, parts)), results, strict=True):
            yield result
            progress(done)

    def batches(masks: bool) -> Iterator[Batch]:
        return counted(_load_batch(connection, part, prefix_names, masks) for part in parts)

    def convert(function: Callable[[Batch], Any], masks: bool) -> Iterator[Any]:
        return counted(run([partial(_convert_batch, function, part, prefix_names, masks) for part in parts]))

    def convert_keypoints(function: Callable[[Keypoints], Any]) -> Iterator[Any]:
        return run([partial(_convert_keypoints, function, _figure_ids(part)) for part in parts])

    columns_query = text(f"""
        SELECT DISTINCT jsonb_object_keys(metadata) FROM {_WANTED} (artwork_id) JOIN store.artworks USING (artwork_id)
    """)
    columns = connection.scalars(columns_query, {"ids": id_array(each.artwork_id for each in selected)}).all()
    kinds_query = text(f"SELECT DISTINCT kind FROM {_WANTED} (figure_id) JOIN store.labels USING (figure_id)")
    kinds = set(connection.scalars(kinds_query, {"ids": id_array(_figure_ids(selected))}))
    return ArtworkStream(
        batches=batches,
        convert=convert,
        convert_keypoints=convert_keypoints,
        other_joints=lambda: _other_joint_names(connection, _figure_ids(selected)),
        catalogue_columns=sorted(columns),
        label_kinds=list(dict.fromkeys([GENDER, *VALUES, "gestures", *sorted(kinds)])),
    )


def _load_batch(connection: Connection, part: Sequence[SelectedArtwork], prefix_names: bool, masks: bool) -> Batch:
    figure_ids = _figure_ids(part)
    loaded = _artworks(connection, part, prefix_names)
    notes = _notes(connection, figure_ids)
    if not masks:
        return Batch(loaded, load_figures(connection, figure_ids, masks=False), notes)
    figures, packed_masks = load_with_packed_masks(connection, figure_ids)
    return Batch(loaded, figures, notes, packed_masks)


def _convert_batch(
    function: Callable[[Batch], Any],
    part: list[SelectedArtwork],
    prefix_names: bool,
    masks: bool,
    connection: Connection,
) -> Any:
    return function(_load_batch(connection, part, prefix_names, masks))


def _convert_keypoints(function: Callable[[Keypoints], Any], figure_ids: list[int], connection: Connection) -> Any:
    return function(load_keypoints(connection, figure_ids))


def _other_joint_names(connection: Connection, figure_ids: Sequence[int]) -> list[str]:
    """Return the names of the joints beyond `ALL_JOINTS`, in the order in which the figures bring them."""
    query = text(f"""
        SELECT name FROM {_WANTED} (figure_id, place) JOIN store.figures USING (figure_id),
                         jsonb_object_keys(other_joints) WITH ORDINALITY AS joint (name, number)
        WHERE other_joints IS NOT NULL GROUP BY name ORDER BY min(ARRAY[place, number])
    """)
    return list(connection.scalars(query, {"ids": id_array(figure_ids)}))


def _split(selected: Sequence[SelectedArtwork]) -> Iterator[list[SelectedArtwork]]:
    """Yield batches of about `_FIGURES_PER_BATCH` figures. An artwork with none counts as one."""
    batch = []
    size = 0
    for artwork in selected:
        batch.append(artwork)
        size += max(1, len(artwork.figure_ids))
        if size >= _FIGURES_PER_BATCH:
            yield batch
            batch = []
            size = 0
    if batch:
        yield batch


def _figure_ids(selected: Sequence[SelectedArtwork]) -> list[int]:
    return list(chain.from_iterable(each.figure_ids for each in selected))


def _artworks(connection: Connection, selected: Sequence[SelectedArtwork], prefix_names: bool) -> list[Artwork]:
    columns = ", ".join(f"v.{field}" for field in ARTWORK_FIELDS)
    query = text(f"""
        SELECT {columns}, v.metadata, s.kind, s.address, i.member
        FROM {_WANTED} (artwork_id, place)
        JOIN public.artworks v USING (artwork_id) JOIN store.artworks a USING (artwork_id)
        LEFT JOIN store.images i USING (image_id) LEFT JOIN store.sources s USING (source_id)
        ORDER BY place
    """)
    rows = connection.execute(query, {"ids": id_array(each.artwork_id for each in selected)})
    loaded = []
    for each, row in zip(selected, rows, strict=True):
        fields = _redacted(dict(zip(ARTWORK_FIELDS, row, strict=False)))
        name = f"{each.collection}/{fields['file']}" if prefix_names else fields["file"]
        loaded.append(Artwork(name, fields, _redacted(row.metadata), optional_location_of(row), len(each.figure_ids)))
    return loaded


def _redacted(value: Any) -> Any:
    """Return a JSON value without credentials, since a catalogue's cells may hold signed links."""
    if isinstance(value, str):
        return redact(value) if "://" in value else value
    if isinstance(value, dict):
        return {key: item and _redacted(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_redacted(item) for item in value]
    return value


def _notes(connection: Connection, figure_ids: Sequence[int]) -> list[FigureNotes]:
    labels: dict[int, dict[str, list[Label]]] = defaultdict(dict)
    for row in load_winning_labels(connection, figure_ids):
        labels[row.figure_id].setdefault(row.kind, []).append(Label(row.label, row.probability, row.source))
    # OFFSET 0 has the view look up each figure's labels. Joined whole, it would read all labels for every batch.
    query = text(f"""
        SELECT figure_id, position, m.name, corrected, other_joints, sides_sure IS NOT FALSE, t.traits
        FROM {_WANTED} (figure_id, place)
        JOIN store.current_figures f USING (figure_id) JOIN store.models m USING (model_id)
        LEFT JOIN LATERAL (
            SELECT sides_sure, CAST(ARRAY[{", ".join(VALUES)}] || gestures AS text[]) AS traits
            FROM store.current_traits WHERE figure_id = f.figure_id OFFSET 0
        ) t ON true
        ORDER BY place
    """)
    rows = connection.execute(query, {"ids": id_array(figure_ids)})
    notes = []
    for figure_id, position, model, corrected, other_joints, sides_sure, traits in rows:
        own = _trait_labels(*traits or ()) | labels.get(figure_id, {})
        notes.append(FigureNotes(figure_id, position, model, corrected, other_joints or {}, own, sides_sure))
    return notes


@lru_cache(maxsize=4096)
def _trait_labels(*traits: str | None) -> dict[str, list[Label]]:
    """Return as labels a value or None for each trait of `VALUES`, followed by any gestures."""
    by_kind = {kind: [value] for kind, value in zip(VALUES, traits, strict=False) if value}
    gestures = [gesture for gesture in traits[len(VALUES) :] if gesture]
    if gestures:
        by_kind["gestures"] = gestures
    return {kind: [Label(value, None, _HEADS) for value in values] for kind, values in by_kind.items()}
