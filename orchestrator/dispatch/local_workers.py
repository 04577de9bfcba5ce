"""The Celery workers that one command runs: one for images and one for corpus jobs, so that neither starves."""

import secrets
import socket
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from pathlib import Path

from sqlalchemy import Engine
from sqlalchemy.exc import DBAPIError

from artpose.models.registry import modules_for_cpu
from db.engine import plain_url
from db.work import image_queue, jobs, workers
from db.work.workers import Worker
from orchestrator.dispatch import placement
from orchestrator.servers.children import ChildProcess, Program
from worker.app import CORPUS_TASKS, IMAGE_TASKS
from worker.config import ModelConfig, Place, WorkerConfig

_CELERY = ("celery.apps.worker", "celery.concurrency.prefork", "celery.worker.consumer", "kombu.transport.redis")

CORPUS_WORKER = Program("celery worker corpus", "worker.run_celery", [*_CELERY, *CORPUS_TASKS.values()])


def _image_worker(model: str | None) -> Program:
    """Return the image worker. One that will run `model` on the CPU imports it before the pool is forked.

    torch then takes a second and 200 MB once for the whole pool.
    """
    model_modules = modules_for_cpu(model) if model else []
    return Program("celery worker images", "worker.run_celery", [*_CELERY, *IMAGE_TASKS.values(), *model_modules])


def forkable_workers(queues: Collection[str], model: str) -> list[Program]:
    """Return the workers of `queues`, "images" or "corpus" or both, that a spare process can become on this host."""
    programs = [CORPUS_WORKER] if "corpus" in queues else []
    if "images" in queues and placement.pins_to_cores():
        programs.append(_image_worker(model))
    return programs


class LocalWorkers:
    """Starts, restarts and stops this command's workers. Each is known by its model's id, the corpus worker by None."""

    def __init__(self, engine: Engine, broker_url: str, logs: Path | None, warn: Callable[[str], None]) -> None:
        """The workers log into the folder `logs`, or with None to standard error."""
        self._engine = engine
        self._broker_url = broker_url
        self._logs = logs
        self._warn = warn
        self._tag = secrets.token_hex(3)
        self._configs: dict[int | None, WorkerConfig] = {}
        self.children: dict[int | None, ChildProcess] = {}

    def owns(self, worker: Worker) -> bool:
        return worker.name == self._name(worker.model_id)

    def start_image_worker(self, model: ModelConfig, processes: int | None = None) -> list[Place]:
        """Start a pool that fits this host, or of so many `processes`, and return where they run."""
        places = placement.places(processes, self._warn)
        self._start_pool(model, places)
        return places

    def start_corpus_worker(self) -> None:
        self._start(None, CORPUS_WORKER, WorkerConfig(name=self._name(None)), {})

    def restart_dead(self) -> None:
        for child in self.children.values():
            child.ensure_running()

    def shrink_after_oom_kill(self, killed: Worker) -> None:
        """Report a process that was killed for lack of memory, and halve its pool if that is one of these."""
        message = f"The system killed a process of {killed.name} for lack of memory"
        config = self._configs.get(killed.model_id) if self.owns(killed) else None
        if config is None or config.model is None or len(config.places) == 1:
            self._warn(f"{message}.")
            return
        places = config.places[: len(config.places) // 2]
        self._warn(f"{message}; going on with {len(places)} of its {len(config.places)} processes.")
        self.stop([killed.model_id])
        self._start_pool(config.model, places)

    def stop_image_workers(self) -> None:
        self.stop([model_id for model_id in self.children if model_id is not None])

    def stop_all(self) -> None:
        self.stop(list(self.children))

    def stop(self, model_ids: list[int | None]) -> None:
        """Stop these workers, and put their work back in the queue with no attempt counted."""
        if not model_ids:
            return
        for model_id in model_ids:
            self.children.pop(model_id).stop()
            del self._configs[model_id]
        names = {self._name(model_id) for model_id in model_ids}
        with suppress(DBAPIError), self._engine.begin() as connection:
            worker_ids = [worker.worker_id for worker in workers.get_live_workers(connection) if worker.name in names]
            workers.prune(connection, worker_ids)
            image_queue.requeue_held_by(connection, worker_ids)
            jobs.requeue_held_by(connection, worker_ids)

    def _name(self, model_id: int | None) -> str:
        return f"{_kind(model_id)}-{self._tag}@{socket.gethostname()}"

    def _start_pool(self, model: ModelConfig, places: list[Place]) -> None:
        environment = {}
        first = places[0]
        if first.gpu:
            # These processes share their cores, and torch's threads would spin against each other for a minute.
            environment["OMP_NUM_THREADS"] = "1"
        elif not first.cores:
            # An unpinned process sees all of the host's cores, and libraries would start a thread for each.
            environment["OMP_NUM_THREADS"] = str(first.threads)
            environment["VIPS_CONCURRENCY"] = str(first.threads)
        config = WorkerConfig(name=self._name(model.id), model=model, places=places)
        self._start(model.id, _image_worker(None if first.gpu else model.name), config, environment)

    def _start(
        self, model_id: int | None, program: Program, config: WorkerConfig, environment: Mapping[str, str]
    ) -> None:
        environment = {
            "ARTPOSE_DATABASE_URL": plain_url(self._engine),
            "CELERY_BROKER_URL": self._broker_url,
            "C_FORCE_ROOT": "1",
            **config.to_environment(),
            **environment,
        }
        log = self._logs / f"{_kind(model_id)}.log" if self._logs else None
        self._configs[model_id] = config
        self.children[model_id] = ChildProcess(program, [], environment, log)
        self.children[model_id].ensure_running()


def _kind(model_id: int | None) -> str:
    return "corpus" if model_id is None else "images"
