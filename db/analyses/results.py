"""Reading one analysis's results, mostly through the views that users query too."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, Row, Select, column, literal_column, select, table, text

from db.analyses.snapshots import find_analysis

PART_NAMES = {
    "ellipses": "Joint ellipses",
    "contours": "Vitruvian contours",
    "clusters": "Whole-body clusters",
    "upper_clusters": "Upper-body clusters",
}

_FIGURES = text("""
    SELECT f.figure_id, f.artwork_id, f.box, f.pose, f.rarity, a.collection, a.file, a.artist, a.attribution, a.title,
           coalesce(a.date_text, a.year::text) AS date, b.drapery, b.pixels, b.sizes, b.origins,
           s.kind, s.address, i.member
    FROM store.analysis_figures f
    JOIN store.analysis_artworks a USING (analysis_id, artwork_id)
    LEFT JOIN store.figure_builds b USING (analysis_id, figure_id)
    LEFT JOIN store.artworks now USING (artwork_id)
    LEFT JOIN store.images i ON i.image_id = now.image_id AND i.sha256 IS NOT DISTINCT FROM a.sha256
    LEFT JOIN store.sources s USING (source_id)
    WHERE f.analysis_id = :basis AND f.figure_id = ANY(CAST(:ids AS bigint[]))
""")


class Results:
    def __init__(self, connection: Connection, analysis_id: int | None = None) -> None:
        """Of the latest analysis, unless an id is given."""
        self.connection = connection
        self.analysis = find_analysis(connection, analysis_id)

    def query(self, relation: str, **wanted: object) -> Select[Any]:
        """This analysis's rows of a relation, where each named column has that value, or one of that list."""
        schema, _, name = relation.rpartition(".")
        conditions = (
            column(key).in_(value) if isinstance(value, list) else column(key) == value
            for key, value in {"analysis_id": self.analysis.analysis_id, **wanted}.items()
        )
        return select(literal_column("*")).select_from(table(name, schema=schema or "public")).where(*conditions)

    def rows(self, relation: str, order_by: str = "1", **wanted: object) -> Sequence[Row[Any]]:
        return self.connection.execute(self.query(relation, **wanted).order_by(text(order_by))).all()

    def ask(self, query: str, **values: object) -> Sequence[Row[Any]]:
        """SQL in which :analysis and :basis stand for the ids of `Analysis`."""
        ids = {"analysis": self.analysis.analysis_id, "basis": self.analysis.basis_id}
        return self.connection.execute(text(query), {**ids, **values}).all()

    def figures(self, figure_ids: Sequence[int]) -> dict[int, Row[Any]]:
        """Figures as the analysis saw them. `address` is None where their picture is gone or has other bytes now."""
        rows = self.connection.execute(_FIGURES, {"basis": self.analysis.basis_id, "ids": list(figure_ids)})
        return {row.figure_id: row for row in rows}
