"""Read an analysis's tables for a deposit."""

import io
from collections.abc import Sequence
from typing import Any, BinaryIO

from sqlalchemy import Connection, Select, case, column, func, or_, select, table

from artpose.analysis.corpus import ALL, NATURAL, PUBLISHED
from artpose.deposit.resources import Resource
from db.analyses.provenance import picture_facts
from db.analyses.snapshots import StoredAnalysis
from db.engine import raw_cursor
from db.tables.analyses import analysis_artworks
from db.tables.archive import artworks, images


def copy_relation(connection: Connection, analysis: StoredAnalysis, name: str, fields: Sequence[str]) -> BinaryIO:
    """Return columns of an analysis's rows of a public relation, as CSV."""
    query: Select[*tuple[Any, ...]] = select(*map(column, fields)).select_from(table(name, schema="public"))
    if name == "proportion_differences":
        # Every pair of groups would be millions of rows.
        others = [column("other_grouped_by") == name for name in (ALL, NATURAL, PUBLISHED)]
        query = query.where(or_(*others), column("note").is_(None))
    return _copy(connection, query.where(column("analysis_id") == analysis.analysis_id))


def copy_artworks(connection: Connection, analysis: StoredAnalysis, resource: Resource, *, has_facts: bool) -> BinaryIO:
    """Return an analysis's artworks as CSV.

    One that does not have its pictures' sizes and credits gets today's, where the picture is still the same.
    """
    kept = analysis_artworks.c
    columns: dict[str, Any] = {**kept, "sha256": func.encode(kept.sha256, "hex")}
    source: Any = analysis_artworks
    if not has_facts:
        source = source.outerjoin(artworks, artworks.c.artwork_id == kept.artwork_id)
        source = source.outerjoin(images, images.c.image_id == artworks.c.image_id)
        is_same = images.c.sha256.is_not_distinct_from(kept.sha256)
        columns |= {name: case((is_same, fact)) for name, fact in picture_facts(connection).items()}
    query = select(*(columns[field.name].label(field.name) for field in resource.fields)).select_from(source)
    return _copy(connection, query.where(kept.analysis_id == analysis.basis_id))


def _copy(connection: Connection, query: Select[*tuple[Any, ...]]) -> BinaryIO:
    compiled = query.compile(connection)
    file = io.BytesIO()
    with raw_cursor(connection) as cursor:
        cursor.copy_expert(cursor.mogrify(f"COPY ({compiled}) TO STDOUT (FORMAT csv, HEADER)", compiled.params), file)
    file.seek(0)
    return file
