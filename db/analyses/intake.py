"""What had come in, and what had failed, when an analysis was made."""

from typing import Any

from sqlalchemy import Connection, text

_QUERIES = {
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


def intake(connection: Connection) -> dict[str, list[dict[str, Any]]]:
    return {name: [row._asdict() for row in connection.execute(text(query))] for name, query in _QUERIES.items()}
