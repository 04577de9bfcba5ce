"""The decorator that makes a function a corpus job: claimed, run and recorded exactly once."""

from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from celery.signals import task_unknown
from sqlalchemy import Connection

from artpose.errors import ArtposeError
from db.engine import first_line, storable
from db.work import jobs
from worker.app import CORPUS_TASKS, app
from worker.config import WorkerConfig
from worker.heartbeat import PoolProcess, connect_worker, this_process

JobFunction = Callable[[Connection, dict[str, Any]], dict[str, Any]]

_running_in: ContextVar[PoolProcess | None] = ContextVar("running_in", default=None)


def corpus_job(name: str) -> Callable[[JobFunction], JobFunction]:
    """Register `function(connection, parameters)` as the Celery task `name`, and leave the function as it is.

    The function sees one snapshot of the database, and its writes commit once, with its result.
    """

    def register(function: JobFunction) -> JobFunction:
        assert CORPUS_TASKS.get(name) == function.__module__, f"List {name} in worker.app.CORPUS_TASKS."

        @app.task(name=name)
        def task(job_id: int) -> str:
            return _run_job(function, job_id)

        return function

    return register


def report_progress(done: int, total: int) -> None:
    """Tell whoever waits for the running job how far it has got. Outside a worker this does nothing."""
    process = _running_in.get()
    if process:
        process.update_row(job_done=done, job_total=total)


def _run_job(function: JobFunction, job_id: int) -> str:
    """Claim and run a job, and return its outcome as Flower shows it."""
    process = this_process()
    parameters = process.claim_work(lambda connection: jobs.claim(connection, job_id, process.id))
    if parameters is None:
        return "already taken"

    def transaction(connection: Connection) -> str:
        result = function(connection, parameters)
        if jobs.end(connection, job_id, process.id, result):
            return "done"
        connection.rollback()
        return "taken over by another worker"

    _running_in.set(process)
    try:
        return process.retry_transaction(transaction, "REPEATABLE READ", may_give_up=True)
    except Exception as error:
        message = _failure_message(error)
        process.retry_transaction(lambda connection: jobs.end(connection, job_id, process.id, None, message))
        raise
    finally:
        report_progress(0, 0)


def _failure_message(error: Exception) -> str:
    if isinstance(error, ArtposeError):
        return storable(str(error))
    if isinstance(error, MemoryError):
        return "It ran out of memory. Select fewer figures, or give the corpus worker more memory."
    return f"It met {type(error).__name__}: {first_line(error)}. The corpus worker's log has the details."


@task_unknown.connect
def _fail_unknown_job(name: str, message: Any, **_: object) -> None:
    """Fail a job whose task this worker lacks. Celery only drops the message, which would be sent again for ever."""
    worker_name = WorkerConfig.from_environment().name
    arguments, _keywords, _options = message.payload
    (job_id,) = arguments
    error = f"The worker {worker_name} does not know {name}. Restart it with this artpose."
    engine = connect_worker()
    with engine.begin() as connection:
        jobs.claim(connection, job_id, worker_name)
        jobs.end(connection, job_id, worker_name, None, error)
    engine.dispose()
