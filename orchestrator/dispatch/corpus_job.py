"""Run one corpus job from a command, and wait for its result."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import partial
from typing import Any

from sqlalchemy import Engine
from sqlalchemy.exc import DBAPIError

from artpose.errors import ArtposeError
from artpose.settings import Settings
from db.work import jobs
from db.work.workers import announce_start
from orchestrator.dispatch.feeder import Round, Scope
from orchestrator.dispatch.local_workers import CORPUS_WORKER
from orchestrator.dispatch.loop import Dispatcher, open_dispatcher
from orchestrator.servers.children import spare_processes


def prepare_worker() -> AbstractContextManager[None]:
    """Fork the worker that `perform` may need, which then starts a second sooner. Enter this before the database."""
    return spare_processes([CORPUS_WORKER], preload=False)


def perform(
    engine: Engine,
    task: str,
    parameters: Mapping[str, Any],
    meanwhile: Callable[[], None] | None = None,
    on_round: Callable[[Round], None] | None = None,
) -> dict[str, Any]:
    """Queue a job, start a worker if none is alive, and return the result. Ctrl-C withdraws the job.

    `task` is one of `worker.app.CORPUS_TASKS`, and `parameters` must be JSON. `meanwhile` is called in each round of
    waiting once there is a worker. `on_round` is given the state after every round, to show it.
    """

    def after_round(state: Round) -> None:
        if on_round:
            on_round(state)
        if meanwhile and state.workers:
            meanwhile()

    with performer(engine, after_round) as perform_one:
        return perform_one(task, parameters)


@contextmanager
def performer(
    engine: Engine, on_round: Callable[[Round], None] | None = None
) -> Iterator[Callable[[str, Mapping[str, Any]], dict[str, Any]]]:
    """Yield a function like `perform`, for several jobs in a row. A worker that it starts stays for them all."""
    with announce_start(engine, [None]), open_dispatcher(engine, Settings().folder("logs")) as dispatcher:
        yield partial(_perform, dispatcher, on_round)


def _perform(
    dispatcher: Dispatcher, on_round: Callable[[Round], None] | None, task: str, parameters: Mapping[str, Any]
) -> dict[str, Any]:
    engine = dispatcher.engine
    with engine.begin() as connection:
        job_id = jobs.add(connection, task, parameters)
    try:
        dispatcher.run(Scope(job_id=job_id), starts_workers=True, on_round=on_round)
        with engine.connect() as connection:
            (job,) = jobs.find(connection, job_id=job_id)
    finally:
        with suppress(DBAPIError), engine.begin() as connection:
            jobs.remove(connection, job_id)
    if job.error:
        raise ArtposeError(job.error)
    return job.result or {}
