"""Send many ids, rows or arrays to Postgres in one statement, and read arrays back.

Arrays travel by binary COPY (https://www.postgresql.org/docs/current/sql-copy.html). Rows without NULLs and
bytes all have one width, so NumPy packs and unpacks them with no loop.
"""

import io
import json
import math
import struct
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple, SupportsInt

import numpy as np
from numpy.typing import DTypeLike, NDArray
from sqlalchemy import BigInteger, ColumnElement, Connection, Select, Table, Text, any_, cast, func, literal, select
from sqlalchemy.dialects.postgresql import ARRAY
from sqlalchemy.sql.selectable import TableValuedAlias

from db.engine import raw_cursor

_ROWS_PER_STATEMENT = 10_000
_COPY_HEADER = b"PGCOPY\n\xff\r\n\0" + bytes(8)
_COPY_TRAILER = b"\xff\xff"
_NULL = struct.pack(">i", -1)
_SIZE_BYTES = 4
_REAL_BYTES = 4
_REAL_OID = 700

Field = tuple[DTypeLike, tuple[int, ...]]
"""A column's NumPy type and the shape of one row's value.

int64, int32, float32, float64 and bool stand for bigint, integer, real, double precision and boolean.
float32 with a shape is real[]; float16 with a shape is an embedding, a bytea.
"""


def id_array(ids: Iterable[SupportsInt]) -> str:
    """Return ids as one array literal, which is far quicker to send and to parse than a list.

    Bind it in SQL text as `= ANY(:ids)` or `unnest(CAST(:ids AS bigint[]))`. For expressions, there are `one_of`
    and `id_table`.
    """
    if isinstance(ids, np.ndarray):
        ids = ids.tolist()
    return "{" + ",".join(map(str, map(int, ids))) + "}"


def one_of(column: ColumnElement[int], ids: Iterable[SupportsInt]) -> ColumnElement[bool]:
    """Return the condition `column IN ids`, with one parameter however many ids there are."""
    return column == any_(_bound_ids(ids))


def id_table(ids: Iterable[SupportsInt]) -> TableValuedAlias:
    """Return ids as a relation to join, with the columns `id` and `place`, which counts from 1."""
    return func.unnest(_bound_ids(ids)).table_valued("id", with_ordinality="place").render_derived()


def _bound_ids(ids: Iterable[SupportsInt]) -> ColumnElement[Any]:
    return cast(literal(id_array(ids), Text), ARRAY(BigInteger))


def with_rows(
    connection: Connection, columns: str, statement: str, rows: Iterable[Sequence[Any]], **values: Any
) -> int:
    """Run a statement over many rows, in batches, and return the number of rows that it touched.

    In `statement`, `{rows}` is a relation `r` with the `columns`, such as "id bigint, name text", and each of
    `values` stands as %(name)s.
    """
    names = [column.split()[0] for column in columns.split(",")]
    statement = statement.format(rows=f"jsonb_to_recordset(%(rows)s) AS r ({columns})")
    remaining = iter(rows)
    touched = 0
    with raw_cursor(connection) as cursor:
        while True:
            batch = [dict(zip(names, row, strict=True)) for row in islice(remaining, _ROWS_PER_STATEMENT)]
            if not batch:
                return touched
            document = json.dumps(batch, ensure_ascii=False, check_circular=False, separators=(",", ":"))
            valid_utf8 = document.encode(errors="replace").decode()
            cursor.execute(statement, {"rows": valid_utf8, **values})
            touched += cursor.rowcount


def copy_in(connection: Connection, table: Table, columns: Mapping[str, NDArray[Any] | Sequence[bytes | None]]) -> None:
    """Insert rows, given by column. Arrays have the types of `Field`; a list holds byteas or UTF-8 text, and NULLs."""
    arrays = {name: column for name, column in columns.items() if isinstance(column, np.ndarray)}
    blobs = {name: column for name, column in columns.items() if name not in arrays}
    packed = [_pack(array) for array in arrays.values()]
    field_count = np.frombuffer(struct.pack(">h", len(columns)), np.uint8)
    rows = np.hstack([np.tile(field_count, (len(packed[0]), 1)), *packed])

    pieces: list[Any] = [_COPY_HEADER]
    if blobs:
        for row, *values in zip(rows, *blobs.values(), strict=True):
            pieces.append(row)
            pieces.extend(_NULL if value is None else struct.pack(">i", len(value)) + value for value in values)
    else:
        pieces.append(rows)
    pieces.append(_COPY_TRAILER)

    names = ", ".join(f'"{name}"' for name in (*arrays, *blobs))
    statement = f"COPY {table.fullname} ({names}) FROM STDIN (FORMAT binary)"
    with raw_cursor(connection) as cursor:
        cursor.copy_expert(statement, io.BytesIO(b"".join(pieces)), size=1 << 20)


def copy_out(connection: Connection, query: Select[*tuple[Any, ...]], fields: Sequence[Field]) -> list[NDArray[Any]]:
    """Return one array for each column of a query, which must give no NULL."""
    compiled = query.compile(connection, compile_kwargs={"render_postcompile": True})
    buffer = io.BytesIO()
    with raw_cursor(connection) as cursor:
        statement = cursor.mogrify(f"COPY ({compiled}) TO STDOUT (FORMAT binary)", compiled.params)
        cursor.copy_expert(statement, buffer)

    column_types = [(str(index), _wire_type(*field)) for index, field in enumerate(fields)]
    body = buffer.getbuffer()[len(_COPY_HEADER) : -len(_COPY_TRAILER)]
    rows = np.frombuffer(body, np.dtype([("field_count", ">i2"), *column_types]))
    columns = []
    for index, (dtype, _) in enumerate(fields):
        wire = rows[str(index)]
        if (wire["size"] != wire.itemsize - _SIZE_BYTES).any():
            raise ValueError(f"Column {index} holds a NULL, or is not of the type {fields[index]}.")
        values = wire["items"]["value"] if _is_real_array(wire) else wire["value"]
        columns.append(values.astype(dtype))
    return columns


class Coded(NamedTuple):
    """What some columns hold for n ids."""

    values: list[tuple[Any, ...]]
    """The distinct rows. The last is all None, for the ids that have no row."""
    indices: NDArray[np.int32]
    """(n,): each id's place in `values`."""


def load_coded(connection: Connection, query: Select[*tuple[Any, ...]], ids: NDArray[np.integer]) -> Coded:
    """Return what a query gives for each of `ids`. Its first column is the id, and its others have few values.

    Postgres groups the ids by those values, so that no row for each id passes through Python.
    """
    key, *columns = restrict(query, ids).subquery().c
    grouped = select(func.string_agg(func.int8send(key), literal(b"")), *columns).group_by(*columns)
    rows = connection.execute(grouped).all()
    values = [*(row[1:] for row in rows), (None,) * len(columns)]
    found = np.frombuffer(b"".join(packed for packed, *_ in rows), ">i8").astype(np.int64)
    indices = np.full(len(ids), len(rows), np.int32)
    if len(found):
        value_of_found = np.repeat(np.arange(len(rows)), [len(packed) // found.itemsize for packed, *_ in rows])
        order = np.argsort(found)
        nearest = order[np.searchsorted(found[order], ids).clip(max=len(found) - 1)]
        has_row = found[nearest] == ids
        indices[has_row] = value_of_found[nearest[has_row]]
    return Coded(values, indices)


def restrict(query: Select[*tuple[Any, ...]], ids: NDArray[np.integer]) -> Select[*tuple[Any, ...]]:
    """Narrow a query to the rows whose first column is among `ids`, and perhaps some between them."""
    key = query.selected_columns[0]
    rising = np.sort(ids)
    distinct = rising[np.diff(rising, prepend=-1) > 0]
    # Reading a whole range is quicker than looking ids up, unless most of it is unwanted.
    if len(distinct) and distinct[-1] - distinct[0] <= 2 * len(distinct):
        return query.where(key.between(int(distinct[0]), int(distinct[-1])))
    return query.where(key.in_(select(id_table(distinct).c.id)))


def _wire_type(dtype: DTypeLike, shape: tuple[int, ...]) -> np.dtype[Any]:
    """Return the layout of one value in a COPY stream: its size in bytes, then its contents."""
    if not shape:
        return np.dtype([("size", ">i4"), ("value", np.dtype(dtype).newbyteorder(">"))])
    if np.dtype(dtype) == np.float16:
        return np.dtype([("size", ">i4"), ("value", "<f2", shape)])
    items = [("size", ">i4"), ("value", ">f4")]
    return np.dtype([("size", ">i4"), ("header", ">i4", (5,)), ("items", items, shape)])


def _is_real_array(wire: NDArray[Any]) -> bool:
    return "items" in (wire.dtype.names or ())


def _pack(column: NDArray[Any]) -> NDArray[np.uint8]:
    """Return (n, bytes): each row's value as a COPY stream holds it."""
    shape = column.shape[1:]
    wire = np.empty(len(column), _wire_type(column.dtype, shape))
    wire["size"] = wire.itemsize - _SIZE_BYTES
    if _is_real_array(wire):
        # One dimension, no NULLs, the type of the items, their number, and the first index.
        wire["header"] = (1, 0, _REAL_OID, math.prod(shape), 1)
        wire["items"]["size"] = _REAL_BYTES
        wire["items"]["value"] = column
    else:
        wire["value"] = column
    return wire.view(np.uint8).reshape(len(column), wire.itemsize)
