"""Turn the options of `run` and `ingest` into a queued run."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from sqlalchemy import Connection, Engine

from artpose.models import identify
from db.makers import model_id
from db.work import runs
from db.work.runs import Run
from orchestrator import session
from orchestrator.importing.dry_run import rehearse_ingest
from orchestrator.importing.first_inputs import require_inputs
from orchestrator.importing.ingestion import ingest
from orchestrator.terminal import printable

DEFAULT_MODEL = "default"


@dataclass(frozen=True)
class RunRequest:
    """The options that `artpose run` and `artpose ingest` share."""

    sources: list[str]
    catalogue: Path | None = None
    columns: list[str] = field(default_factory=list)
    encoding: str | None = None
    key: str | None = None
    collection: str | None = None
    models: str | None = None
    natural: bool | None = None
    analyses: bool = True

    def rehearse(self) -> None:
        """Print what would be registered, and store nothing."""
        rehearse_ingest(self.sources, self.collection, self.catalogue, self.columns, self.encoding, self.key)

    @contextmanager
    def queued(self) -> Iterator[tuple[Engine, Run]]:
        """Open the database, making a home if need be, and yield it with the queued run."""
        require_inputs(self.sources, self.catalogue, self.models)
        with session.database(create=True) as engine:
            yield engine, self.queue(engine)

    def queue(self, engine: Engine) -> Run:
        """Register the sources' pictures and queue the new ones."""
        if self.models:
            identify(self.models)  # A misspelt name should not cost the listing of an archive.
        ingested = ingest(engine, self.sources, self.collection, self.catalogue, self.columns, self.encoding, self.key)
        for note in ingested.notes:
            print(printable(note), flush=True)
        with engine.begin() as connection:
            if self.natural is not None:
                runs.mark_natural(connection, ingested.collection_id, self.natural)
            return queue_run(
                connection, ingested.collection_id, self.models, changed=ingested.recatalogued, analyses=self.analyses
            )


def queue_run(
    connection: Connection,
    collection_id: int,
    models: str | None = None,
    *,
    changed: bool = False,
    analyses: bool | None = None,
) -> Run:
    """Queue a collection's unfinished images. Where `models` or `analyses` is None, its last run's is kept."""
    last = runs.latest(connection, collection_id)
    if not models:
        models = last.model if last else DEFAULT_MODEL
    if analyses is None:
        analyses = last.analyses if last else True
    model = identify(models)
    stored_id = model_id(connection, model.name, model.version)
    return runs.start(connection, collection_id, stored_id, changed=changed, analyses=analyses)
