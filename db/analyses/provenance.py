"""Record what an analysis was made from: its options, its models, its artworks, and the state of the archive."""

from dataclasses import asdict
from importlib.metadata import version
from platform import python_version
from typing import Any

import numpy as np
from sqlalchemy import ColumnElement, Connection, Text, cast, func, insert, literal, null, select, text

from artpose.analysis.parameters import Parameters
from artpose.analysis.pipeline import Analysis
from artpose.analysis.poses import Integers
from artpose.analysis.reasons import REASONS, Reason
from artpose.catalogue.credits import credit_columns
from db.analyses.currency import DIGEST_KEY, archive_digest
from db.bulk import id_table
from db.selection import ARTWORKS
from db.tables.analyses import analyses, analysis_artworks
from db.tables.archive import artworks, collections, images, models
from db.views import current_figures

# What had come in, and what had failed.
_INTAKE_QUERIES = {
    "collections": """
        SELECT c.name AS collection, c.is_natural, count(a.artwork_id) AS artworks,
               count(a.artwork_id) FILTER (WHERE coalesce(i.status, 'done') = 'done') AS done,
               count(*) FILTER (WHERE i.status = 'failed') AS failed,
               count(*) FILTER (WHERE i.status = 'pending') AS pending,
               count(a.duplicate_of) AS duplicates,
               count(a.artwork_id) FILTER (WHERE a.image_id IS NULL) AS without_picture,
               (SELECT count(*) FROM store.skipped s WHERE s.collection_id = c.collection_id) AS skipped
        FROM store.collections c
        LEFT JOIN store.artworks a USING (collection_id)
        LEFT JOIN store.images i USING (image_id)
        GROUP BY c.collection_id ORDER BY c.collection_id
    """,
    "causes": """
        SELECT 'failed' AS outcome, coalesce(cause, error) AS cause, count(*) AS files, min(file) AS example
        FROM public.artworks WHERE status = 'failed' GROUP BY 2
        UNION ALL
        SELECT 'skipped', reason, count(*), min(file) FROM store.skipped GROUP BY 2
        ORDER BY outcome, files DESC, cause LIMIT 200
    """,
    "failures": """
        SELECT collection, file, cause, error FROM public.artworks WHERE status = 'failed' ORDER BY 1, 2 LIMIT 10000
    """,
}


def insert_analysis(connection: Connection, analysis: Analysis) -> int:
    """Insert the row of a new analysis, and return its id."""
    painted = ~analysis.corpus.natural
    used = np.any([reasons[painted] == Reason.USED for reasons in analysis.reasons.values()], axis=0)
    makers = _count_by_maker(connection, analysis.corpus.figure_ids[painted])
    intake = {name: _fetch_dicts(connection, query) for name, query in _INTAKE_QUERIES.items()}
    software = {"python": python_version(), **{name: version(name) for name in ("numpy", "scipy")}}
    row = {
        "parameters": asdict(analysis.parameters),
        "model": ", ".join(maker["name"] for maker in makers) or None,
        "model_version": ", ".join(maker["version"] for maker in makers if maker["version"]) or None,
        "version": version("artpose"),
        "figures_used": int(used.sum()),
        "figures_left_out": int((~used).sum()),
        "reasons": list(REASONS),
        "intake": {**intake, "makers": makers, "software": software, DIGEST_KEY: archive_digest(connection)},
    }
    return _insert(connection, row)


def _count_by_maker(connection: Connection, figure_ids: Integers) -> list[dict[str, Any]]:
    """Return each model, import or person behind these figures, with how many it made and how many were corrected."""
    figure = current_figures.c
    wanted = id_table(figure_ids)
    counts = (func.count().label("figures"), func.count().filter(figure.corrected).label("corrected"))
    query = (
        select(models.c.name, models.c.version, models.c.made_by, *counts)
        .join_from(current_figures, models, models.c.model_id == figure.model_id)
        .join(wanted, wanted.c.id == figure.figure_id)
        .group_by(models.c.model_id)
        .order_by(models.c.model_id)
    )
    return [row._asdict() for row in connection.execute(query)]


def insert_recut(connection: Connection, basis_id: int, parameters: Parameters) -> int:
    """Insert the row of an analysis that differs from another only in its clusters, and return its id."""
    row = dict(connection.execute(select(analyses).filter_by(analysis_id=basis_id)).mappings().one())
    del row["analysis_id"]
    del row["created_at"]
    return _insert(connection, row | {"cut_from": basis_id, "parameters": asdict(parameters)})


def copy_artworks(connection: Connection, analysis_id: int, artwork_ids: Integers) -> None:
    """Give an analysis its own copy of what names these distinct artworks and credits their pictures."""
    copied = ("artwork_id", "file", "artist", "attribution", "title", "date_text", "year")
    columns = {
        "analysis_id": literal(analysis_id),
        "collection": collections.c.name,
        "sha256": images.c.sha256,
        **{name: artworks.c[name] for name in copied},
        **picture_facts(connection),
    }
    wanted = id_table(artwork_ids)
    rows = (
        select(*columns.values())
        .select_from(ARTWORKS.outerjoin(images, images.c.image_id == artworks.c.image_id))
        .join(wanted, wanted.c.id == artworks.c.artwork_id)
        # An index fills much more quickly in its own order.
        .order_by(artworks.c.artwork_id)
    )
    connection.execute(insert(analysis_artworks).from_select(list(columns), rows))


def picture_facts(connection: Connection) -> dict[str, ColumnElement[Any]]:
    """Return a picture's size and each of its `CREDITS` as they are now, as expressions over artworks and images."""
    facts: dict[str, ColumnElement[Any]] = {
        side: func.coalesce(images.c[side], artworks.c[side]) for side in ("width", "height")
    }
    keys = connection.scalars(select(func.jsonb_object_keys(artworks.c.metadata)).distinct())
    for credit, own_keys in credit_columns(keys).items():
        cells = [func.nullif(artworks.c.metadata[key].astext, "") for key in own_keys]
        facts[credit] = func.nullif(func.concat_ws("; ", cast(null(), Text), *cells), "")
    return facts


def _insert(connection: Connection, row: dict[str, Any]) -> int:
    return int(connection.scalars(insert(analyses).values(row).returning(analyses.c.analysis_id)).one())


def _fetch_dicts(connection: Connection, query: str) -> list[dict[str, Any]]:
    return [row._asdict() for row in connection.execute(text(query))]
