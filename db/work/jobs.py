"""The queue of corpus jobs.

A job's writes and its end commit together, so it takes effect once however often it is sent.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, func, select, text

from db.tables.work import jobs
from db.work.image_queue import MAX_ATTEMPTS


@dataclass(frozen=True)
class Job:
    """A row of `store.jobs`. Its status is "pending", "done" or "failed"."""

    job_id: int
    task: str
    status: str
    result: dict[str, Any] | None
    error: str | None
    finished_at: datetime | None
    worker_id: str | None = None


_SELECT_JOBS = select(*(jobs.c[field.name] for field in fields(Job)))


def add(connection: Connection, task: str, parameters: Mapping[str, Any], run_id: int | None = None) -> int:
    """Queue a job, and return its id. The jobs of one run are done in the order of their ids."""
    insert = jobs.insert().values(task=task, parameters=dict(parameters), run_id=run_id)
    return int(connection.scalars(insert.returning(jobs.c.job_id)).one())


def find(connection: Connection, **column_values: int | str) -> list[Job]:
    """Return the jobs that have these values, oldest first."""
    query = _SELECT_JOBS.filter_by(**column_values).order_by(jobs.c.job_id)
    return [Job(*row) for row in connection.execute(query)]


def last_of_a_run(connection: Connection, task: str) -> Job | None:
    """Return the latest job of this task that was done at the end of a run."""
    done = _SELECT_JOBS.filter_by(task=task, status="done").where(jobs.c.run_id.is_not(None))
    row = connection.execute(done.order_by(jobs.c.finished_at.desc()).limit(1)).first()
    return Job(*row) if row else None


def remove(connection: Connection, job_id: int) -> None:
    connection.execute(jobs.delete().filter_by(job_id=job_id))


def resend(connection: Connection, run_id: int) -> None:
    """Have a run's waiting jobs sent again: the broker that they went to may be gone."""
    waiting = jobs.update().filter_by(run_id=run_id, status="pending", worker_id=None)
    connection.execute(waiting.values(attempts=0, sent_at=None))


def take(connection: Connection, run_id: int | None, job_id: int | None, *, broker_is_empty: bool) -> list[Job]:
    """Mark as sent, and return, the jobs whose turn it is or whose message was lost.

    Give `run_id` for one run's jobs, `job_id` for one job, or neither for all.
    """
    everything = run_id is None and job_id is None
    rows = connection.execute(
        text("""
            UPDATE store.jobs SET sent_at = now() WHERE job_id IN (
                SELECT job_id FROM store.jobs j
                WHERE status = 'pending' AND worker_id IS NULL
                AND (sent_at IS NULL OR :empty AND sent_at < now() - interval '5 seconds')
                AND (:everything OR run_id = :run_id OR job_id = :job_id)
                AND NOT EXISTS (
                    SELECT FROM store.jobs e WHERE e.run_id = j.run_id AND e.job_id < j.job_id AND e.status <> 'done'
                )
                FOR UPDATE SKIP LOCKED
            )
            RETURNING job_id, task, status, result, error, finished_at, worker_id
        """),
        {"run_id": run_id, "job_id": job_id, "everything": everything, "empty": broker_is_empty},
    )
    return [Job(*row) for row in rows]


def claim(connection: Connection, job_id: int, worker_id: str) -> dict[str, Any] | None:
    """Claim a job and return its parameters, or None if it is over or another worker holds it."""
    parameters: dict[str, Any] | None = connection.scalar(
        text("""
            UPDATE store.jobs SET worker_id = :me, attempts = attempts + (worker_id IS NULL)::int
            WHERE job_id = :job_id AND status = 'pending' AND coalesce(worker_id, :me) = :me
            RETURNING parameters
        """),
        {"job_id": job_id, "me": worker_id},
    )
    return parameters


def end(
    connection: Connection, job_id: int, worker_id: str, result: dict[str, Any] | None, error: str | None = None
) -> bool:
    """Record a job's result or its error. Return False if the worker no longer holds it."""
    update = jobs.update().filter_by(job_id=job_id, worker_id=worker_id)
    update = update.values(worker_id=None, finished_at=func.clock_timestamp())
    outcome = {"status": "failed", "error": error} if error else {"status": "done", "result": result}
    is_held = connection.execute(update.values(outcome)).rowcount > 0
    if error:
        _fail_followers(connection)
    return is_held


def _fail_followers(connection: Connection) -> None:
    """Fail the jobs that wait for a failed one of their run, since they would work on what it left undone."""
    connection.execute(
        text("""
            UPDATE store.jobs j SET status = 'failed', error = 'It was not started, because ' || e.task || ' failed.'
            FROM store.jobs e
            WHERE e.run_id = j.run_id AND e.job_id < j.job_id AND e.status = 'failed' AND j.status = 'pending'
        """)
    )


def requeue_held_by(connection: Connection, worker_ids: Sequence[str]) -> None:
    """Queue the jobs of workers that were told to stop again, without counting the attempt."""
    held = jobs.update().where(jobs.c.worker_id.in_(worker_ids))
    connection.execute(held.values(worker_id=None, sent_at=None, attempts=jobs.c.attempts - 1))


def requeue_orphaned(connection: Connection) -> int:
    """Queue the jobs of dead workers again, and return how many there were. A job that keeps killing them fails."""
    count = connection.execute(
        text("""
            UPDATE store.jobs SET worker_id = NULL, sent_at = NULL,
                status = CASE WHEN attempts < :max_attempts THEN 'pending' ELSE 'failed' END,
                error = CASE WHEN attempts >= :max_attempts THEN :error END
            WHERE job_id IN (
                SELECT job_id FROM store.jobs j WHERE worker_id IS NOT NULL
                AND NOT EXISTS (SELECT FROM store.workers w WHERE w.worker_id = j.worker_id)
                FOR UPDATE SKIP LOCKED
            )
        """),
        {
            "max_attempts": MAX_ATTEMPTS,
            "error": f"Its worker died {MAX_ATTEMPTS} times, most likely for want of memory. Select fewer figures.",
        },
    ).rowcount
    if count:
        _fail_followers(connection)
    return count
