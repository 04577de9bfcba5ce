"""A pool process's link to Postgres: its heartbeat in `store.workers`, and transactions that outlast an outage."""

import logging
import os
import threading
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import Any, TypeVar

import billiard
import psutil
from celery.signals import task_postrun, worker_process_init
from sqlalchemy import Connection, Engine, exc
from threadpoolctl import threadpool_limits

from artpose.errors import ArtposeError
from artpose.settings import Settings
from db import refusals
from db.engine import connect, first_line, storable
from db.work import workers
from db.work.workers import Cause
from worker import broker
from worker.app import app
from worker.config import Place, WorkerConfig, machine_id
from worker.wakeups import Waker

T = TypeVar("T")

_RETRY_SECONDS = 1
_REFUSED_RETRY_SECONDS = 5
_BROKER_CHECK_SECONDS = 5

# Announced until the model is loaded and names its own.
_INITIAL_BATCH_SIZE = 4

log = logging.getLogger(__name__)


def connect_worker(name: str = "artpose") -> Engine:
    """Return an engine on the database that the starting command named."""
    url = Settings().database_url
    assert url is not None
    return connect(url, name)


class PoolProcess:
    """One process of a Celery worker's pool, and its row in `store.workers`."""

    def __init__(self, config: WorkerConfig, place: Place | None) -> None:
        self.config = config
        self.place = place
        self.settings = Settings()
        self.id = uuid.uuid4().hex
        self.engine = connect_worker(workers.connection_name(self.id))
        self._row_lock = threading.RLock()
        self.row = workers.Worker(
            worker_id=self.id,
            name=config.name,
            machine=machine_id(),
            pid=os.getpid(),
            model_id=config.model.id if config.model else None,
            batch_size=_INITIAL_BATCH_SIZE,
            device=place.device if place else None,
        )

    def send_heartbeat(self) -> None:
        """Write the row, if the database is there."""
        with suppress(exc.DBAPIError), self.engine.begin() as connection:
            workers.update_heartbeat(connection, self.row)

    def send_heartbeats_forever(self) -> None:
        self.send_heartbeat()
        _wake_dispatchers()
        while True:
            time.sleep(workers.HEARTBEAT_SECONDS)
            self.send_heartbeat()

    def watch_broker_forever(self) -> None:
        """Report when no message can reach this process. Celery's main process only logs that, and tries again."""
        while True:
            time.sleep(_BROKER_CHECK_SECONDS)
            problem = broker.find_problem(app.conf.broker_url)
            with self._row_lock:
                if problem is None:
                    self.clear_problem("broker")
                elif self.row.cause in (None, "broker"):
                    self.report_problem("broker", problem.message)

    def update_row(self, **changes: Any) -> None:
        """Change fields of the row, and write it at once."""
        with self._row_lock:
            row = replace(self.row, **changes)
            if row != self.row:
                self.row = row
                self.send_heartbeat()

    def report_problem(self, cause: Cause, message: str) -> None:
        """Say, in the log and in `artpose status`, why this process takes no work."""
        if message != self.row.trouble:
            log.error("Taking no more work for now. %s", message)
        self.update_row(cause=cause, trouble=storable(message))

    def clear_problem(self, cause: Cause) -> None:
        if self.row.cause == cause:
            log.warning("Back at work.")
            self.update_row(cause=None, trouble=None)

    def retry_transaction(
        self, transaction: Callable[[Connection], T], isolation: str = "READ COMMITTED", *, may_give_up: bool = False
    ) -> T:
        """Run a transaction until it commits, however long the database is away or full.

        A refusal that lasts is reported until it is mended or, with `may_give_up`, raised as an ArtposeError.
        """
        streak = refusals.FailureStreak(self.engine)
        while True:
            try:
                with self.engine.connect().execution_options(isolation_level=isolation) as connection:
                    result = transaction(connection)
                    connection.commit()
            except refusals.DATABASE_ERRORS as error:
                if not refusals.is_worth_retrying(error):
                    raise
                refusal = streak.note(error)
                if refusal and may_give_up:
                    raise ArtposeError(refusal) from error
                if refusal:
                    self.report_problem("refusal", refusal)
                else:
                    self.report_problem("database", f"The database failed: {first_line(error)}.")
                time.sleep(_REFUSED_RETRY_SECONDS if refusal else _RETRY_SECONDS)
            else:
                self.clear_problem("database")
                self.clear_problem("refusal")
                return result

    def claim_work(self, claim: Callable[[Connection], T]) -> T:
        """Run `claim` in one transaction with a heartbeat. A claim by a worker with no row would be taken back."""

        def transaction(connection: Connection) -> T:
            workers.update_heartbeat(connection, self.row)
            return claim(connection)

        return self.retry_transaction(transaction)


@cache
def this_process() -> PoolProcess:
    config = WorkerConfig.from_environment()
    if not config.places:
        return PoolProcess(config, None)
    index = billiard.current_process().index
    return PoolProcess(config, config.places[index % len(config.places)])


@cache
def _waker() -> Waker:
    return Waker(app.conf.broker_url)


@task_postrun.connect
def _wake_dispatchers(**_: object) -> None:
    _waker().wake()


@worker_process_init.connect
def _start_process(**_: object) -> None:
    """Take the planned hardware and start the heartbeat. Celery calls this after the fork, before any task."""
    process = this_process()
    place = process.place
    if place and place.gpu is not None:
        os.environ["CUDA_VISIBLE_DEVICES"] = place.gpu
    if place and place.cores:
        psutil.Process().cpu_affinity(place.cores)
        # NumPy was loaded before the fork, with a thread for each core of the host. They would all spin on these few.
        threadpool_limits(1, "blas")
    threading.Thread(target=process.send_heartbeats_forever, name="heartbeat", daemon=True).start()
    threading.Thread(target=process.watch_broker_forever, name="broker check", daemon=True).start()
