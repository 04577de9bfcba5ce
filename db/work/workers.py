"""The register of worker processes, kept current by their heartbeats."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from typing import Literal, TypeAlias

from sqlalchemy import Connection, Engine, func, text
from sqlalchemy.dialects.postgresql import insert

from db.engine import connect, plain_url
from db.tables.work import workers

HEARTBEAT_SECONDS = 2

START_SECONDS = 60
"""How long a worker may take from its command's start to its first heartbeat before it is reported as missing."""

_STARTING = "artpose starts workers for "

# Corpus workers get longer: a job may sit in one library call that keeps the heartbeat's thread from running.
_IS_STALLED = "w.seen_at < now() - interval '1 second' * CASE WHEN w.model_id IS NULL THEN 45 ELSE 20 END"

Cause: TypeAlias = Literal["model", "source", "database", "refusal", "broker"]
"""What keeps a worker from working. A "refusal" is a database error that has proved to last."""


@dataclass(frozen=True)
class Worker:
    """One pool process: a row of `store.workers`."""

    worker_id: str
    name: str
    """That of its Celery worker, which the pool's processes share."""
    machine: str
    pid: int
    model_id: int | None
    """None for a corpus worker."""
    batch_size: int
    cause: Cause | None = None
    """What keeps it from taking work."""
    trouble: str | None = None
    """The error behind `cause`, in a sentence for the user."""
    device: str | None = None
    """What it runs the model on: "CPU", or "GPU" with the card's name. None for a corpus worker."""
    job_done: int = 0
    job_total: int = 0
    """The things that its corpus job has to do; 0 where it has none, or one that does not count."""


def connection_name(worker_id: str) -> str:
    """Return the application name by which a worker's connections are found in pg_stat_activity."""
    return f"artpose worker {worker_id}"


@contextmanager
def announce_start(engine: Engine, model_ids: Sequence[int | None]) -> Iterator[None]:
    """Let `get_starting` tell that this command starts workers for these models, None standing for corpus jobs.

    The announcement is the name of an idle connection, so it ends with the command however that ends.
    """
    announcer = connect(plain_url(engine), _STARTING + " ".join(str(model_id or 0) for model_id in model_ids))
    try:
        announcer.connect().close()  # The pool keeps it open.
        yield
    finally:
        announcer.dispose()


def get_starting(connection: Connection) -> set[int | None]:
    """Return the models whose workers a live command has just begun to start, None standing for corpus jobs."""
    names = connection.scalars(
        text("""
            SELECT application_name FROM pg_stat_activity
            WHERE datname = current_database() AND starts_with(application_name, :prefix)
            AND coalesce(backend_start > now() - interval '1 second' * :seconds, true)
        """),
        {"prefix": _STARTING, "seconds": START_SECONDS},
    )
    return {int(word) or None for name in names for word in name.removeprefix(_STARTING).split() if word.isdecimal()}


def update_heartbeat(connection: Connection, worker: Worker) -> None:
    """Insert or update a worker's row, and mark it as seen now."""
    values = {**asdict(worker), "seen_at": func.now()}
    connection.execute(insert(workers).values(values).on_conflict_do_update(index_elements=["worker_id"], set_=values))


def get_live_workers(connection: Connection) -> list[Worker]:
    """Return the workers with a recent heartbeat. One that has only just died is still among them."""
    rows = connection.execute(
        text(f"""
            SELECT worker_id, name, machine, pid, model_id, batch_size, cause, trouble, device, job_done, job_total
            FROM store.workers w WHERE NOT {_IS_STALLED} ORDER BY name, pid
        """)
    )
    return [Worker(*row) for row in rows]


def get_stalled_worker_ids(connection: Connection) -> list[str]:
    """Return the workers whose heartbeat has stopped. After a restart of Postgres, all get time to reconnect."""
    query = f"""
        SELECT worker_id FROM store.workers w
        WHERE {_IS_STALLED} AND pg_postmaster_start_time() < now() - interval '20 seconds'
    """
    return list(connection.scalars(text(query)))


def prune(connection: Connection, worker_ids: Sequence[str]) -> None:
    """Delete workers' rows, and end their transactions: a frozen worker would hold its locks for ever."""
    if not worker_ids:
        return
    connection.execute(
        text("""
            SELECT pg_terminate_backend(pid) FROM pg_stat_activity
            WHERE application_name = ANY(:names) AND usename = current_user
        """),
        {"names": [connection_name(worker_id) for worker_id in worker_ids]},
    )
    connection.execute(workers.delete().where(workers.c.worker_id.in_(worker_ids)))
