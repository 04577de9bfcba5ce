"""Tables of the work still to do, and of the workers doing it. Redis only ever carries ids from these tables."""

from sqlalchemy import (
    Boolean,
    CheckConstraint,
    Column,
    DateTime,
    Index,
    Integer,
    Table,
    Text,
    text,
)
from sqlalchemy.dialects.postgresql import JSONB

from db.tables.base import identity, metadata, moment, reference

# One collection going through one model. A collection has at most one unfinished run.
runs = Table(
    "runs",
    metadata,
    identity("run_id"),
    reference("collections.collection_id", ondelete="CASCADE"),
    reference("models.model_id"),
    # Whether it ends with an analysis of the whole corpus.
    Column("analyses", Boolean, nullable=False, server_default="true"),
    moment("started_at"),
    # When the last image reached a final state and the corpus jobs were queued.
    Column("finished_at", DateTime(timezone=True)),
    Index("runs_unfinished_idx", "collection_id", unique=True, postgresql_where=text("finished_at IS NULL")),
)

# One row for each process that runs tasks. It loses its row, and so its work, when its heartbeat stops.
workers = Table(
    "workers",
    metadata,
    Column("worker_id", Text, primary_key=True),
    Column("name", Text, nullable=False),
    # Equal for processes that can see each other, so that one can tell when another has died.
    Column("machine", Text, nullable=False),
    Column("pid", Integer, nullable=False),
    # The model it reads pictures with; NULL for one that runs corpus jobs.
    reference("models.model_id", nullable=True),
    # What its model runs on, such as "cpu" or "cuda:0"; NULL where that is not known.
    Column("device", Text),
    Column("batch_size", Integer, nullable=False),
    # Why it takes no work just now: "model", "source" or "database", and the same in a sentence.
    Column("cause", Text),
    Column("trouble", Text),
    moment("seen_at"),
    # How far it has got with a corpus job that counts its work; both 0 otherwise. They are not in `jobs`, whose row
    # the job's own transaction could then no longer end.
    Column("job_done", Integer, nullable=False, server_default="0"),
    Column("job_total", Integer, nullable=False, server_default="0"),
)

# An image has a row here until its results or its failure are committed.
queue = Table(
    "queue",
    metadata,
    reference("images.image_id", ondelete="CASCADE", primary_key=True),
    reference("runs.run_id", ondelete="CASCADE"),
    # When its id went to Redis; NULL while it waits its turn.
    Column("sent_at", DateTime(timezone=True)),
    # The worker that has claimed it, which alone may store its results.
    Column("worker_id", Text),
    # Claims that ended with no answer. After one, the image travels alone.
    Column("attempts", Integer, nullable=False, server_default="0"),
    Column("error", Text),
    Index("queue_waiting_idx", "run_id", "image_id", postgresql_where=text("sent_at IS NULL")),
    Index("queue_sent_idx", "run_id", postgresql_where=text("sent_at IS NOT NULL")),
)

# Corpus jobs: those of a run go in the order of their ids.
jobs = Table(
    "jobs",
    metadata,
    identity("job_id"),
    reference("runs.run_id", nullable=True, ondelete="CASCADE", index=True),
    Column("task", Text, nullable=False),
    Column("parameters", JSONB, nullable=False),
    Column("status", Text, nullable=False, server_default="pending"),
    Column("sent_at", DateTime(timezone=True)),
    Column("worker_id", Text),
    Column("attempts", Integer, nullable=False, server_default="0"),
    Column("result", JSONB),
    Column("error", Text),
    moment("created_at"),
    Column("finished_at", DateTime(timezone=True)),
    CheckConstraint("status IN ('pending', 'done', 'failed')", name="status"),
)
