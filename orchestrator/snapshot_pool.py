"""Run jobs that read the database on several processes, which all see one transaction's snapshot."""

import multiprocessing
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import cache
from typing import Self, TypeVar

from sqlalchemy import Connection

from artpose.errors import ArtposeError
from db.engine import connect, join_snapshot, plain_url, share_snapshot
from orchestrator import prepare_child

Result = TypeVar("Result")

# Each takes a connection, and most of a second to start.
_MOST_PROCESSES = 8
_LEAST_JOBS_PER_PROCESS = 4
_BYTES_PER_PROCESS = 500 << 20


class SnapshotPool:
    """A context manager around a REPEATABLE READ connection that only reads. Processes start when they are needed."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._executor: ProcessPoolExecutor | None = None
        self._snapshot = ""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._executor:
            self._executor.shutdown(cancel_futures=True)

    def run(self, jobs: Sequence[Callable[[Connection], Result]]) -> Iterator[Result]:
        """Yield the jobs' results in order. Jobs and results must be picklable. A few jobs run in this process."""
        processes = _process_count(len(jobs))
        if processes < 2:
            yield from (job(self._connection) for job in jobs)
            return
        if self._executor is None:
            self._executor = ProcessPoolExecutor(processes, multiprocessing.get_context("spawn"), prepare_child)
            self._snapshot = share_snapshot(self._connection)
        url = plain_url(self._connection.engine)
        # Few are under way at once, so that results do not pile up in memory behind a slow disk.
        pending: deque[Future[Result]] = deque()
        try:
            for job in jobs:
                pending.append(self._executor.submit(_run_job, job, url, self._snapshot))
                if len(pending) > 2 * processes:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        except BrokenProcessPool:
            raise ArtposeError("A process of this command was killed. Free some memory, and try again.") from None


def _process_count(job_count: int) -> int:
    wanted = min(_MOST_PROCESSES, job_count // _LEAST_JOBS_PER_PROCESS)
    if wanted < 2:
        return 1
    # This imports the models' interface, which a small command does without.
    from orchestrator.dispatch.placement import inspect_host

    host = inspect_host()
    return min(wanted, host.cpus, host.memory // _BYTES_PER_PROCESS)


def _run_job(job: Callable[[Connection], Result], url: str, snapshot: str) -> Result:
    return job(_own_connection(url, snapshot))


@cache
def _own_connection(url: str, snapshot: str) -> Connection:
    connection = connect(url).connect().execution_options(isolation_level="REPEATABLE READ")
    join_snapshot(connection, snapshot)
    return connection
