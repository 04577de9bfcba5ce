"""Tell whether an analysis still describes the archive as it stands."""

from dataclasses import asdict
from importlib.metadata import version

from sqlalchemy import Connection, func, select, text

from artpose.analysis.parameters import Parameters
from db.tables.analyses import analyses
from db.tables.archive import artworks

DIGEST_KEY = "digest"
"""Where an analysis's `intake` keeps the archive's digest."""

IS_WHOLE_ARCHIVE = (analyses.c.parameters == asdict(Parameters())) & analyses.c.cut_from.is_(None)
"""The condition that an analysis is such as a run ends with."""

# All that an analysis reads. Contents count, and not times, so that a change which is undone is none.
_INPUTS = (
    "SELECT * FROM store.collections",
    "SELECT * FROM store.artworks",
    "SELECT image_id, status, cause, sha256, copy_of FROM store.images",
    "SELECT * FROM store.skipped",
    "SELECT * FROM store.current_figures",
    "SELECT * FROM store.labels",
    "SELECT figure_id, heads FROM store.traits",
)


def archive_digest(connection: Connection) -> str:
    """Return a value that changes with anything that an analysis depends on."""
    sums = ", ".join(f"(SELECT sum(hash_record_extended(r, 0)) FROM ({query}) r)" for query in _INPUTS)
    return str(connection.scalar(text(f"SELECT ARRAY[{sums}]::text")))


def current_analysis(connection: Connection) -> int | None:
    """Return the id of an analysis of the whole archive that this release would make the same again, if any."""
    query = select(analyses.c.analysis_id, analyses.c.intake[DIGEST_KEY].astext, analyses.c.intake["collections"])
    query = query.where(IS_WHOLE_ARCHIVE, analyses.c.version == version("artpose")).order_by(analyses.c.analysis_id)
    # The digest reads the whole archive. After most runs, the number of artworks has already told.
    count = connection.scalar(select(func.count()).select_from(artworks))
    by_digest: dict[str, int] = {
        digest: analysis_id
        for analysis_id, digest, collections in connection.execute(query)
        if sum(collection["artworks"] for collection in collections) == count
    }
    return by_digest.get(archive_digest(connection)) if by_digest else None
