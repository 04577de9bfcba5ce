"""Store `Figures` as rows, and load rows as `Figures`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, SupportsInt

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sqlalchemy import Connection, Table, select, text

from artpose.figures import Figures, pack_mask, unpack_mask, unpack_masks
from artpose.masks.sides import sided_as_joints
from artpose.skeleton import ALL_JOINTS, SEGMENTS, Floats, Keypoints
from artpose.traits.heads import shipped_heads, shipped_version
from artpose.traits.names import VALUES
from artpose.traits.reading import decide
from artpose.traits.sides import spread
from db.bulk import Field, copy_in, copy_out, id_table, one_of
from db.tables import results
from db.views import current_figures

_SHAPES: dict[str, tuple[int, ...]] = {
    "box": (4,),
    "score": (),
    "keypoints": (len(ALL_JOINTS), 3),
    "segments": (len(SEGMENTS), 2),
    "dimensions": (len(SEGMENTS), 2),
    "wholeness": (len(SEGMENTS),),
    "entanglement": (),
}
FIGURE_COLUMNS = (*_SHAPES, "hidden")
"""The columns that `figures_from_rows` reads."""
_NO_WINDOW = [np.nan] * 4
_JOINT_BITS = 1 << np.arange(len(ALL_JOINTS), dtype=np.int32)


def pack_hidden(hidden: NDArray[np.bool_]) -> NDArray[np.int32]:
    """Return `Figures.hidden` as it is stored."""
    return np.asarray(hidden @ _JOINT_BITS, np.int32)


def unpack_hidden(packed: NDArray[np.int32]) -> NDArray[np.bool_]:
    """Return the `Figures.hidden` that `pack_hidden` packed."""
    return np.asarray((packed[:, None] & _JOINT_BITS) != 0)


def measurement_columns(figures: Figures) -> dict[str, NDArray[Any]]:
    """Return the numbers of `store.figures`, by column."""
    columns = {
        "score": figures.scores,
        "entanglement": figures.entanglement,
        "box": figures.boxes,
        "keypoints": figures.keypoints,
        "angles": figures.angles,
        "segments": figures.segments,
        "dimensions": figures.dimensions,
        "wholeness": figures.wholeness,
    }
    reals = {name: column.astype(np.float32, copy=False) for name, column in columns.items()}
    return {**reals, "hidden": pack_hidden(figures.hidden)}


def _appearance_columns(
    figures: Figures, rows: list[int], packed_masks: Mapping[int, bytes]
) -> dict[str, NDArray[Any] | list[bytes]]:
    """Return the masks and embeddings of `store.appearances` for some of the figures, by column."""
    return {
        "mask_window": figures.windows[rows].astype(np.float32, copy=False),
        "embedding": figures.embeddings[rows].astype(np.float16, copy=False),
        "mask": [packed_masks.get(row) or pack_mask(figures.masks[row]) for row in rows],
    }


def flatten(groups: Mapping[int, Figures]) -> tuple[Figures, NDArray[np.int64], NDArray[np.int32]]:
    """Return the figures of one or more groups, each with its group's key and its position in the group."""
    counts = [len(figures) for figures in groups.values()]
    keys = np.repeat(np.array(list(groups), np.int64), counts)
    positions = np.concatenate([np.arange(count, dtype=np.int32) for count in counts])
    # An empty group's embeddings may have another width, which NumPy would not concatenate.
    filled = [figures for figures in groups.values() if len(figures)]
    return Figures.concatenate(filled or list(groups.values())), keys, positions


def stage_figures(
    connection: Connection,
    table: Table,
    figures: Figures,
    keys: Mapping[str, NDArray[Any]],
    packed_masks: Mapping[int, bytes] | None = None,
) -> None:
    """Store figures that are to replace others, in a table shaped like `store.staged_figures`."""
    if len(figures):
        appearances = _appearance_columns(figures, list(range(len(figures))), packed_masks or {})
        copy_in(connection, table, {**keys, **measurement_columns(figures), **appearances})


def insert_figures(
    connection: Connection,
    figures: Figures,
    artwork_ids: ArrayLike,
    positions: ArrayLike,
    model_id: int,
    packed_masks: Mapping[int, bytes] | None = None,
    outputs: Floats | None = None,
) -> NDArray[np.int64]:
    """Store figures, each with its artwork and its position there, and return their ids.

    `packed_masks` take the place of these rows of `figures.masks`. `outputs` are as for `insert_traits`.
    """
    figure_ids = new_figure_ids(connection, len(figures))
    keys: dict[str, NDArray[Any]] = {
        "figure_id": figure_ids,
        "artwork_id": np.asarray(artwork_ids, np.int64),
        "model_id": np.full(len(figures), model_id, np.int64),
        "position": np.asarray(positions, np.int32),
    }
    copy_in(connection, results.figures, {**keys, **measurement_columns(figures)})
    has_mask = np.isfinite(figures.windows[:, 0])
    if has_mask.any():
        appearances = _appearance_columns(figures, np.flatnonzero(has_mask).tolist(), packed_masks or {})
        copy_in(connection, results.appearances, {"figure_id": figure_ids[has_mask], **appearances})
    insert_traits(connection, figure_ids, figures, outputs)
    return figure_ids


def insert_traits(
    connection: Connection, figure_ids: NDArray[np.int64], figures: Figures, outputs: Floats | None = None
) -> None:
    """Read and store the traits of figures that have none. `outputs` are the heads', if they have been run."""
    heads = shipped_heads()
    found = decide(figures, heads(figures) if outputs is None else outputs, has_appearance=heads.sees(figures))
    columns: dict[str, NDArray[Any] | list[bytes | None]] = {
        "figure_id": figure_ids,
        "heads": [shipped_version().encode()] * len(figures),
        "gestures": [",".join(gestures).encode() for gestures in found.gestures],
        "sides_sure": found.sides_sure,
        "sides_crossed": found.sides_crossed,
        "shoulder_spread": spread(figures.keypoints, "shoulder").astype(np.float32),
        "probabilities": found.probabilities,
    }
    for name in VALUES:
        columns[name] = [value and value.encode() for value in getattr(found, name)]
    copy_in(connection, results.traits, columns)


def new_figure_ids(connection: Connection, count: int) -> NDArray[np.int64]:
    """Reserve ids that no figure has had."""
    query = text("SELECT array_agg(nextval('store.figures_figure_id_seq')) FROM generate_series(1, :count)")
    return np.array(connection.scalar(query, {"count": count}) or [], np.int64)


def load_figures(connection: Connection, figure_ids: Iterable[SupportsInt], *, masks: bool = True) -> Figures:
    """Return current figures in the order of `figure_ids`, without their embeddings. Those that are gone are absent."""
    if not masks:
        return _load_numbers(connection, figure_ids)[0]
    figures, packed_masks = load_with_packed_masks(connection, figure_ids)
    return replace(figures, masks=unpack_masks(packed_masks))


def load_with_packed_masks(
    connection: Connection, figure_ids: Iterable[SupportsInt]
) -> tuple[Figures, list[bytes | None]]:
    """Like `load_figures`, but leave the masks blank, and return each apart, as `pack_mask` packs it."""
    figures, found_ids, is_corrected = _load_numbers(connection, figure_ids)
    own = results.appearances.c
    query = select(own.figure_id, own.mask_window, own.mask).where(one_of(own.figure_id, found_ids))
    stored = {figure_id: (window, mask) for figure_id, window, mask in connection.execute(query)}
    appearances = [stored.get(figure_id, (_NO_WINDOW, None)) for figure_id in found_ids.tolist()]
    windows = np.array([window for window, _ in appearances], np.float32).reshape(-1, 4)
    packed_masks = [mask for _, mask in appearances]
    for row in np.flatnonzero(is_corrected & np.isfinite(windows[:, 0])).tolist():
        mask = sided_as_joints(unpack_mask(packed_masks[row]), windows[row], figures.keypoints[row])
        packed_masks[row] = pack_mask(mask)
    return replace(figures, windows=windows), packed_masks


def load_keypoints(connection: Connection, figure_ids: Iterable[SupportsInt]) -> Keypoints:
    """Return the keypoints of current figures, in no order."""
    query = select(current_figures.c.keypoints).where(one_of(current_figures.c.figure_id, figure_ids))
    return copy_out(connection, query, [(np.float32, _SHAPES["keypoints"])])[0]


def _load_numbers(
    connection: Connection, figure_ids: Iterable[SupportsInt]
) -> tuple[Figures, NDArray[np.int64], NDArray[np.bool_]]:
    """Return current figures without masks or embeddings, their ids, and whether each was corrected."""
    wanted = id_table(figure_ids)
    current = wanted.join(current_figures, current_figures.c.figure_id == wanted.c.id)
    query = select(*current_figures.c["figure_id", "corrected", *FIGURE_COLUMNS]).select_from(current)
    reals = [(np.float32, shape) for shape in _SHAPES.values()]
    fields: list[Field] = [(np.int64, ()), (np.bool_, ()), *reals, (np.int32, ())]
    found_ids, is_corrected, *arrays = copy_out(connection, query.order_by(wanted.c.place), fields)
    return _from_columns(dict(zip(FIGURE_COLUMNS, arrays, strict=True))), found_ids, is_corrected


def figures_from_rows(rows: Sequence[Any]) -> Figures:
    """Return the figures in rows that have the `FIGURE_COLUMNS`, without masks or embeddings."""
    columns: dict[str, NDArray[Any]] = {"hidden": np.array([row.hidden for row in rows], np.int32)}
    for name, shape in _SHAPES.items():
        values = [getattr(row, name) for row in rows]
        columns[name] = np.array(values, np.float32).reshape(len(rows), *shape)
    return _from_columns(columns)


def with_masks(figures: Figures, rows: Sequence[Any]) -> Figures:
    """Return the figures with their masks, from a row each of `mask_window` and `mask`, which may be NULL."""
    windows = np.array([row.mask_window or _NO_WINDOW for row in rows], np.float32).reshape(-1, 4)
    return replace(figures, windows=windows, masks=unpack_masks([row.mask for row in rows]))


def _from_columns(columns: dict[str, NDArray[Any]]) -> Figures:
    return replace(
        Figures.from_keypoints(columns["box"], columns["score"], columns["keypoints"]),
        segments=columns["segments"],
        dimensions=columns["dimensions"],
        wholeness=columns["wholeness"],
        entanglement=columns["entanglement"],
        hidden=unpack_hidden(columns["hidden"]),
    )
