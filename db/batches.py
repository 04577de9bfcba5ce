"""Many rows of text into one statement, a bounded number at a time."""

import json
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

from sqlalchemy import Connection

from db.engine import raw_cursor

_ROWS = 10_000


def with_rows(
    connection: Connection, columns: str, statement: str, rows: Iterable[Sequence[Any]], **values: Any
) -> int:
    """Run a statement in which `{rows}` is a relation `r` of these columns, such as "id bigint, name text".

    `values` stand in it as %(name)s. Returns the number of rows that it touched.
    """
    names = [column.split()[0] for column in columns.split(",")]
    statement = statement.format(rows=f"jsonb_to_recordset(%(rows)s) AS r ({columns})")
    rest, touched = iter(rows), 0
    with raw_cursor(connection) as cursor:
        while batch := [dict(zip(names, row, strict=True)) for row in islice(rest, _ROWS)]:
            document = json.dumps(batch, ensure_ascii=False, check_circular=False, separators=(",", ":"))
            cursor.execute(statement, {"rows": document.encode(errors="replace").decode(), **values})
            touched += cursor.rowcount
    return touched
