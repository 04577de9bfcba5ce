"""Read an analysis's tables for a deposit."""

import io
from collections.abc import Sequence
from typing import Any, BinaryIO

from sqlalchemy import CompoundSelect, Connection, Select, case, column, func, select, table, text, union_all

from artpose.analysis.corpus import ALL, NATURAL, PUBLISHED
from artpose.deposit.resources import MOST_PAIRED_GROUPS, Resource
from db.analyses.provenance import picture_facts
from db.analyses.snapshots import StoredAnalysis
from db.engine import raw_cursor
from db.tables.analyses import analysis_artworks
from db.tables.archive import artworks, images

_YARDSTICKS = (ALL, NATURAL, PUBLISHED)


def copy_relation(connection: Connection, analysis: StoredAnalysis, name: str, fields: Sequence[str]) -> BinaryIO:
    """Return columns of an analysis's rows of a public relation, as CSV."""
    query: Select[*tuple[Any, ...]] = select(*map(column, fields)).select_from(table(name, schema="public"))
    query = query.where(column("analysis_id") == analysis.analysis_id)
    if name != "proportion_differences":
        return _copy(connection, query)
    # Every pair of groups would be millions of rows.
    known = query.where(column("note").is_(None))
    parts = [known.where(column("other_grouped_by") == yardstick) for yardstick in _YARDSTICKS]
    for grouped_by in _columns_of_few_groups(connection, analysis):
        parts.append(known.where(column("grouped_by") == grouped_by, column("other_grouped_by") == grouped_by))
    return _copy(connection, union_all(*parts))


def _columns_of_few_groups(connection: Connection, analysis: StoredAnalysis) -> list[str]:
    query = text("""
        SELECT grouped_by FROM public.proportions
        WHERE analysis_id = :id AND measure = 'torso_length' AND note IS NULL
        GROUP BY 1 HAVING count(DISTINCT group_name) <= :most
    """)
    columns = connection.scalars(query, {"id": analysis.analysis_id, "most": MOST_PAIRED_GROUPS})
    return [name for name in columns if name not in _YARDSTICKS]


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


def _copy(connection: Connection, query: Select[*tuple[Any, ...]] | CompoundSelect[*tuple[Any, ...]]) -> BinaryIO:
    compiled = query.compile(connection)
    file = io.BytesIO()
    with raw_cursor(connection) as cursor:
        cursor.copy_expert(cursor.mogrify(f"COPY ({compiled}) TO STDOUT (FORMAT csv, HEADER)", compiled.params), file)
    file.seek(0)
    return file
