"""Write whole relations of one analysis as CSV. Postgres writes them, which is many times quicker than Python."""

import codecs
import json
from typing import BinaryIO, NamedTuple

from psycopg2.extensions import BOOLEAN, FLOAT, UNICODE, Column, cursor
from sqlalchemy import Connection

from artpose.export.spreadsheets import as_text
from db.analyses.snapshots import StoredAnalysis
from db.engine import raw_cursor


class _Table(NamedTuple):
    query: str
    users_text: str | None = None
    """A query for all of users' text that the table may hold. A spreadsheet must not take it for a formula."""


_GROUP_NAMES = "SELECT unnest(ARRAY[grouped_by, group_name]) FROM store.analysis_groups WHERE analysis_id = %(basis)s"


def _whole(view: str, users_text: str | None = None) -> _Table:
    return _Table(f"SELECT * FROM {view} WHERE analysis_id = %(analysis)s", users_text)


# The slowest come first, so that connections which share them out end together.
_TABLES = {
    # Every pair of groups would be millions of rows.
    "proportion_differences": _Table(
        """
        SELECT * FROM proportion_differences
        WHERE analysis_id = %(analysis)s AND other_grouped_by IN ('all', 'natural', 'published') AND note IS NULL
        """,
        _GROUP_NAMES,
    ),
    "analysis_figures": _Table("""
        SELECT figure_id, artwork_id, is_natural, x1, y1, x2, y2, rarity, ellipses, contours, clusters, upper_clusters,
               is_sure
        FROM analysis_figures WHERE analysis_id = %(analysis)s
    """),
    "upper_cluster_members": _whole("upper_cluster_members"),
    "cluster_members": _whole("cluster_members"),
    "artworks": _Table(
        """
        SELECT artwork_id, collection, file, artist, attribution, title, year, encode(sha256, 'hex') AS sha256
        FROM store.analysis_artworks WHERE analysis_id = %(basis)s ORDER BY 1
        """,
        """
        SELECT DISTINCT unnest(ARRAY[collection, file, artist, attribution, title])
        FROM store.analysis_artworks WHERE analysis_id = %(basis)s
        """,
    ),
    **{
        view: _whole(view, _GROUP_NAMES)
        for view in ("contours", "proportions", "ellipses", "cluster_groups", "analysis_counts")
    },
    **{view: _whole(view) for view in ("clusters", "upper_clusters", "cluster_skeletons")},
}
TABLES = tuple(_TABLES)


def copy_table(connection: Connection, analysis: StoredAnalysis, name: str, file: BinaryIO) -> None:
    """Write one of `TABLES` to a file. One with users' text comes out as `spreadsheets.write_csv` would write it."""
    query, users_text = _TABLES[name]
    values: dict[str, object] = {"analysis": analysis.analysis_id, "basis": analysis.basis_id}
    with raw_cursor(connection) as reader:
        if users_text:
            escapes = _escapes(reader, reader.mogrify(users_text, values))
            values["escapes"] = json.dumps(escapes)
            reader.execute(f"{query} LIMIT 0", values)
            cells = [f"{_cell(column, bool(escapes))} AS {column.name}" for column in reader.description or ()]
            query = f"SELECT {', '.join(cells)} FROM ({query}) own"
            # The byte order mark tells Excel that it is UTF-8.
            file.write(codecs.BOM_UTF8)
        reader.copy_expert(reader.mogrify(f"COPY ({query}) TO STDOUT (FORMAT csv, HEADER)", values), file)


def _escapes(reader: cursor, query: bytes) -> dict[str, object]:
    """Return those of a query's texts that must be escaped, each with what to write for it."""
    reader.execute(query)
    return {text: as_text(text) for (text,) in reader if as_text(text) != text}


def _cell(column: Column, has_escapes: bool) -> str:
    if column.type_code in UNICODE.values and has_escapes:
        return f"coalesce(CAST(%(escapes)s AS jsonb) ->> {column.name}, {column.name})"
    if column.type_code in FLOAT.values:
        return f"nullif({column.name}, 'NaN')"
    if column.type_code in BOOLEAN.values:
        return f"CASE {column.name} WHEN true THEN 'True' WHEN false THEN 'False' END"
    return str(column.name)
