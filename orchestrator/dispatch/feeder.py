"""One round of feeding: take work back from dead workers, send waiting work to Redis, and close finished runs.

Every decision is recorded in Postgres, so any number of processes may feed, and any of them may die.
"""

import logging
import math
import time
from dataclasses import dataclass, field
from typing import Any

import redis
from kombu.exceptions import KombuError
from sqlalchemy import Connection, Engine

from artpose.errors import PictureError
from db.work import failures, image_queue, jobs, runs, workers
from db.work.image_queue import MAX_ATTEMPTS, OUT_OF_MEMORY, QueuedImage
from db.work.jobs import Job
from db.work.runs import Run
from db.work.workers import Worker
from orchestrator.dispatch.limits import OomMonitor
from orchestrator.dispatch.liveness import has_died_here
from worker.app import ANALYSIS_TASK, CORPUS_QUEUE, IMAGES_TASK, TASKS_AFTER_RUN, app, images_queue

BROKER_ERRORS = (KombuError, redis.RedisError, OSError)

# The window of images in flight: enough batches for each process to last from one round to the next.
_BATCHES_PER_PROCESS = 8

# How many times smaller than a full batch the last ones of a run may be.
_MAX_TAPER = 8

# Counting a long queue must not take the database from the workers.
_MIN_COUNT_INTERVAL_SECONDS = 0.25
_MAX_COUNT_TIME_SHARE = 0.02

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Scope:
    """The work to feed: one run, one corpus job, or with neither id everything."""

    run_id: int | None = None
    job_id: int | None = None


EVERYTHING = Scope()


@dataclass
class Round:
    """What one round saw and did. Runs and jobs are those in the feeder's scope."""

    workers: list[Worker] = field(default_factory=list)
    """The live pool processes of every host."""
    unfinished_runs: list[Run] = field(default_factory=list)
    pending_jobs: list[Job] = field(default_factory=list)
    """Not listed when the scope is everything."""
    images_left: int = 0
    """Counted only when the scope is a run, and may be a few rounds old."""
    refilled_share: float = 0
    """The largest share of a run's window that was sent, among the runs that have more to send."""
    idle_deaths: int = 0
    """Processes on this machine that died while they held no work."""
    recent_oom_kill: bool = False
    """Whether the kernel has just killed any process on this machine for lack of memory."""
    killed_for_memory: list[Worker] = field(default_factory=list)

    @property
    def is_finished(self) -> bool:
        return not self.unfinished_runs and not self.pending_jobs

    def workers_for(self, model_id: int | None) -> list[Worker]:
        """Return the live processes that run a model or, for None, corpus jobs."""
        return [worker for worker in self.workers if worker.model_id == model_id]


@dataclass(frozen=True)
class Message:
    task: str
    queue: str
    arguments: list[Any]
    description: str
    """What Flower lists as the task's arguments."""


class Broker:
    """A connection to Redis that fails at once, and leaves retrying to the dispatch loop."""

    def __init__(self, url: str) -> None:
        self._connection = app.connection_for_write(url, transport_options={"max_retries": 0})

    def is_empty(self, queue: str) -> bool:
        return not self._connection.default_channel.client.llen(queue)

    def send(self, message: Message) -> None:
        app.send_task(
            message.task,
            message.arguments,
            queue=message.queue,
            argsrepr=message.description,
            ignore_result=True,
            connection=self._connection,
        )

    def reset(self) -> None:
        """Drop the connection. The next call opens another."""
        self._connection.collect()
        self._connection = self._connection.clone()


class Feeder:
    def __init__(self, engine: Engine, broker: Broker, scope: Scope) -> None:
        self._engine = engine
        self._broker = broker
        self._scope = scope
        self._oom_monitor = OomMonitor()
        self._images_left = 0
        self._next_count = 0.0

    def feed(self) -> Round:
        """Do one round. While another process is feeding, only look."""
        state = Round()
        messages: list[Message] = []
        with self._engine.begin() as connection:
            has_lock = image_queue.try_lock_feeding(connection)
            if has_lock:
                _reclaim_from_dead_workers(connection, self._oom_monitor, state)
            state.recent_oom_kill = self._oom_monitor.poll()
            self._read_state(connection, state)
            if has_lock:
                for run in state.unfinished_runs:
                    messages += self._image_messages(connection, run, state)
                    runs.finish(connection, run, _tasks_after(run))
                messages += self._job_messages(connection, state)
        # Sent after the commit, so that a worker finds the rows unlocked. A message that is lost here is sent again.
        for message in messages:
            self._broker.send(message)
        return state

    def _read_state(self, connection: Connection, state: Round) -> None:
        state.workers = workers.get_live_workers(connection)
        run_id = self._scope.run_id
        if run_id is not None:
            # In this order: a run's jobs are queued in the transaction that finishes it.
            state.unfinished_runs = [run for run in runs.unfinished(connection) if run.run_id == run_id]
            if state.unfinished_runs:
                state.images_left = self._count_images_left(connection, run_id)
            else:
                state.pending_jobs = jobs.find(connection, run_id=run_id, status="pending")
        elif self._scope.job_id is not None:
            state.pending_jobs = jobs.find(connection, job_id=self._scope.job_id, status="pending")
        else:
            state.unfinished_runs = runs.unfinished(connection)

    def _count_images_left(self, connection: Connection, run_id: int) -> int:
        started = time.monotonic()
        if started >= self._next_count:
            self._images_left = runs.count_images_left(connection, run_id)
            seconds = time.monotonic() - started
            self._next_count = started + max(_MIN_COUNT_INTERVAL_SECONDS, seconds / _MAX_COUNT_TIME_SHARE)
        return self._images_left

    def _image_messages(self, connection: Connection, run: Run, state: Round) -> list[Message]:
        """Fill the run's window, fail the images that have used up their attempts, and return the messages."""
        batch_sizes = [worker.batch_size for worker in state.workers_for(run.model_id)]
        if not batch_sizes:
            return []
        queue = images_queue(run.model, run.version)
        window = _BATCHES_PER_PROCESS * sum(batch_sizes)
        batch_size = max(batch_sizes)

        image_queue.requeue_lost(connection, run.run_id, broker_is_empty=self._broker.is_empty(queue))
        images = image_queue.mark_sent(connection, run.run_id, window, batch_size)
        if not images:
            return []
        waiting = image_queue.count_waiting(connection, run.run_id, limit=sum(batch_sizes))
        if waiting:
            state.refilled_share = max(state.refilled_share, len(images) / window)

        last_errors = image_queue.remove_exhausted(connection, images)
        failures.record(connection, {image_id: _final_error(error) for image_id, error in last_errors.items()})

        remaining = [image for image in images if image.image_id not in last_errors]
        batches = split_into_batches(remaining, batch_size, len(batch_sizes), waiting)
        return [_image_message(batch, queue) for batch in batches]

    def _job_messages(self, connection: Connection, state: Round) -> list[Message]:
        if not state.workers_for(None):
            return []
        broker_is_empty = self._broker.is_empty(CORPUS_QUEUE)
        due = jobs.take(connection, self._scope.run_id, self._scope.job_id, broker_is_empty=broker_is_empty)
        return [Message(job.task, CORPUS_QUEUE, [job.job_id], f"job {job.job_id}") for job in due]


def _reclaim_from_dead_workers(connection: Connection, oom_monitor: OomMonitor, state: Round) -> None:
    """Remove dead and stalled workers, and put their images and corpus jobs back in the queue.

    A death on this machine is seen at once, by the pid. Any other is seen when the heartbeats stop.
    """
    dead = [worker for worker in workers.get_live_workers(connection) if has_died_here(worker)]
    dead_ids = [worker.worker_id for worker in dead]
    workers.prune(connection, dead_ids + workers.get_stalled_worker_ids(connection))

    image_count = 0
    if dead and oom_monitor.poll():
        state.killed_for_memory = dead
        image_count += image_queue.requeue_held_by(connection, dead_ids, OUT_OF_MEMORY)
    image_count += image_queue.requeue_orphaned(connection)
    job_count = jobs.requeue_orphaned(connection)
    if image_count or job_count:
        log.warning("Took %d images and %d corpus jobs back from workers that are gone.", image_count, job_count)
    else:
        state.idle_deaths = len(dead)


def _final_error(last_error: str | None) -> PictureError:
    """Return the failure of an image that has used up its attempts."""
    if last_error == OUT_OF_MEMORY:
        advice = "Give the worker more memory or lower ARTPOSE_PROCESSES, then run `artpose retry`"
        return PictureError(OUT_OF_MEMORY, f"{MAX_ATTEMPTS} tries failed, the last for lack of memory. {advice}")
    reason = last_error or "it crashed or hung its worker"
    return PictureError("quarantined", f"{MAX_ATTEMPTS} tries failed; in the last, {reason}")


def split_into_batches(images: list[QueuedImage], size: int, processes: int, waiting: int) -> list[list[QueuedImage]]:
    """Group images, after which `waiting` more will be sent.

    One that has been tried before goes alone, so that it cannot take others down with it. Towards a run's end no
    batch has more than one process's share of what is left, so that all processes finish together.
    """
    batches = [[image] for image in images if image.attempts]
    untried = [image for image in images if not image.attempts]
    start = 0
    while start < len(untried):
        share = math.ceil((len(untried) - start + waiting) / processes)
        stop = start + min(size, max(share, size // _MAX_TAPER))
        batches.append(untried[start:stop])
        start = stop
    return batches


def _image_message(batch: list[QueuedImage], queue: str) -> Message:
    first, *others = batch
    description = f"{first.file} and {len(others)} more" if others else first.file
    image_ids = [image.image_id for image in batch]
    return Message(IMAGES_TASK, queue, [image_ids], description)


def _tasks_after(run: Run) -> list[str]:
    return [task for task in TASKS_AFTER_RUN if run.analyses or task != ANALYSIS_TASK]
