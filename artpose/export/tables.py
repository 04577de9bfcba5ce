"""Write one wide table with a row for each figure, as CSV or Parquet."""

import io
import json
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv, parquet

from artpose.export.spreadsheets import as_text
from artpose.export.works import ArtworkStream, Batch, Label
from artpose.figures import NUMBER_COLUMNS
from artpose.skeleton import ALL_JOINTS

ARTWORK_FIELDS = {
    "artwork_id": pa.int64(),
    **dict.fromkeys(
        ("collection", "file", "artist", "attribution", "title", "style", "genre", "date_text"), pa.string()
    ),
    **dict.fromkeys(("year", "year_from", "year_to", "width", "height"), pa.int32()),
    "duplicate_of": pa.int64(),
}

_FIGURE_FIELDS = {"figure_id": pa.int64(), "position": pa.int32(), "model": pa.string(), "corrected": pa.bool_()}


def write_parquet(stream: ArtworkStream, path: Path) -> None:
    """Write the table as Parquet, with text exactly as it is stored."""
    schema = _schema(stream)
    convert = partial(_record_batch, schema, stream.label_kinds, stream.catalogue_columns)
    with path.open("wb") as file, parquet.ParquetWriter(file, schema, compression="zstd") as writer:
        for records in stream.convert(convert, False):
            writer.write_batch(records)


def write_csv(stream: ArtworkStream, path: Path) -> None:
    """Write the table as CSV, with text that a spreadsheet cannot take for a formula."""
    schema = pa.schema([field.with_name(as_text(field.name)) for field in _schema(stream)])
    with path.open("wb") as file:
        csv.write_csv(schema.empty_table(), file)
        file.writelines(stream.convert(partial(_csv_rows, schema, stream.label_kinds, stream.catalogue_columns), False))


def _record_batch(
    schema: pa.Schema, label_kinds: Sequence[str], catalogue_columns: Sequence[str], batch: Batch
) -> pa.RecordBatch:
    return pa.record_batch(list(_columns(batch, label_kinds, catalogue_columns, spreadsheet=False)), schema)


def _csv_rows(schema: pa.Schema, label_kinds: Sequence[str], catalogue_columns: Sequence[str], batch: Batch) -> bytes:
    records = pa.record_batch(list(_columns(batch, label_kinds, catalogue_columns, spreadsheet=True)), schema)
    rows = io.BytesIO()
    csv.write_csv(records, rows, csv.WriteOptions(include_header=False))
    return rows.getvalue()


def _schema(stream: ArtworkStream) -> pa.Schema:
    fields = {**_FIGURE_FIELDS, **ARTWORK_FIELDS, **dict.fromkeys(NUMBER_COLUMNS, pa.float32())}
    for kind in stream.label_kinds:
        own = {kind: pa.string(), f"{kind}_probability": pa.float32(), f"{kind}_source": pa.string()}
        prefix = "label." if own.keys() & fields.keys() else ""
        fields |= {prefix + name: dtype for name, dtype in own.items()}
    fields |= dict.fromkeys(("sides_sure", *(f"{joint}_visible" for joint in ALL_JOINTS)), pa.bool_())
    metadata = [(f"metadata.{column}", pa.string()) for column in stream.catalogue_columns]
    return pa.schema([*fields.items(), *metadata])


def _columns(
    batch: Batch, label_kinds: Sequence[str], catalogue_columns: Sequence[str], spreadsheet: bool
) -> Iterator[pa.Array]:
    """Yield a batch's columns in the order of `_schema`."""

    def array(values: list[Any], dtype: pa.DataType) -> pa.Array:
        if spreadsheet and dtype == pa.string():
            safe = {value: as_text(value) for value in set(values)}
            values = [safe[value] for value in values]
        return pa.array(values, dtype)

    artworks = batch.artworks
    figures = batch.figures
    artwork_of_figure = batch.owners
    for name, dtype in _FIGURE_FIELDS.items():
        yield array([getattr(notes, name) for notes in batch.notes], dtype)
    for name, dtype in ARTWORK_FIELDS.items():
        yield array([artwork.fields[name] for artwork in artworks], dtype).take(artwork_of_figure)

    for column in np.ascontiguousarray(figures.numbers().T):
        yield pa.array(column, mask=np.isnan(column))

    for kind in label_kinds:
        found = [notes.labels.get(kind) for notes in batch.notes]
        yield array([_joined(labels) if labels else None for labels in found], pa.string())
        yield array([labels[0].probability if labels else None for labels in found], pa.float32())
        yield array([labels[0].source if labels else None for labels in found], pa.string())
    yield array([notes.sides_sure for notes in batch.notes], pa.bool_())
    for hidden, x in zip(figures.hidden.T, figures.keypoints[..., 0].T, strict=True):
        yield pa.array(~hidden, mask=np.isnan(x))
    for column in catalogue_columns:
        yield array([_text(artwork.metadata.get(column)) for artwork in artworks], pa.string()).take(artwork_of_figure)


def _joined(labels: list[Label]) -> str:
    return "|".join(each.label for each in labels)


def _text(value: object) -> str | None:
    return value if value is None or isinstance(value, str) else json.dumps(value, ensure_ascii=False)
