"""An analysis's numbers as CSV files."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from sqlalchemy import Engine

from artpose.export.spreadsheets import write_csv
from db.analyses.results import Results
from db.engine import raw_cursor

_WITH_USERS_TEXT = ("analysis_counts", "ellipses", "contours", "cluster_groups")
_FIGURES = "figure_id, artwork_id, is_natural, x1, y1, x2, y2, rarity, ellipses, contours, clusters, upper_clusters"
# These hold nobody's text, so Postgres may write them itself, which is many times quicker.
_PLAIN = {
    "analysis_figures": _FIGURES,
    **dict.fromkeys(
        ("clusters", "upper_clusters", "cluster_members", "upper_cluster_members", "cluster_skeletons"), "*"
    ),
}
_ARTWORKS = """
    SELECT artwork_id, collection, file, artist, attribution, title, year, encode(sha256, 'hex') AS sha256
    FROM store.analysis_artworks WHERE analysis_id = %s ORDER BY 1
"""


def write(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    # The mark at its start tells Excel that it is UTF-8.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        write_csv(file, header, rows)


def write_all(engine: Engine, analysis_id: int, folder: Path) -> None:
    with engine.connect() as connection, raw_cursor(connection) as cursor:
        queries = {name: (f"SELECT * FROM {name} WHERE analysis_id = %s", analysis_id) for name in _WITH_USERS_TEXT}
        queries["artworks"] = (_ARTWORKS, Results(connection, analysis_id).analysis.basis_id)
        for name, (query, which) in queries.items():
            cursor.execute(query, [which])
            write(folder / f"{name}.csv", [column.name for column in cursor.description or ()], cursor)
        for name, columns in _PLAIN.items():
            with (folder / f"{name}.csv").open("wb") as file:
                rows = f"SELECT {columns} FROM {name} WHERE analysis_id = {analysis_id:d}"
                cursor.copy_expert(f"COPY ({rows}) TO STDOUT (FORMAT csv, HEADER)", file)
