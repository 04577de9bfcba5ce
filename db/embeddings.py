"""Load figures' embeddings for an export."""

from collections.abc import Iterator, Sequence

from sqlalchemy import Connection, func, select

from artpose.export.embeddings import EmbeddingRow
from db.bulk import id_table
from db.tables.archive import models
from db.tables.results import appearances, figures

_FIGURES_PER_BATCH = 4000


def load_embeddings(connection: Connection, pairs: Sequence[tuple[int, int]]) -> Iterator[list[EmbeddingRow]]:
    """Yield batches of rows, for those of some pairs of a figure's and an artwork's id that have an embedding."""
    for start in range(0, len(pairs), _FIGURES_PER_BATCH):
        artwork_ids = dict(pairs[start : start + _FIGURES_PER_BATCH])
        wanted = id_table(artwork_ids)
        query = (
            select(figures.c.figure_id, models.c.name, appearances.c.embedding)
            .select_from(figures.join(appearances).join(models).join(wanted, wanted.c.id == figures.c.figure_id))
            .where(func.length(appearances.c.embedding) > 0)
        )
        rows = [(id_, artwork_ids[id_], model, packed) for id_, model, packed in connection.execute(query)]
        if rows:
            yield sorted(rows)
