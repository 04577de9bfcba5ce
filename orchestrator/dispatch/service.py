"""The long-running processes behind `worker` and `up`. Both feed the queue, so a run outlives whoever began it."""

import logging
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager

from sqlalchemy import Engine

from artpose.models import identify
from artpose.settings import Settings
from db.makers import model_id
from db.work.workers import announce_start
from migrations import schema
from orchestrator import session
from orchestrator.dispatch.feeder import EVERYTHING, Round
from orchestrator.dispatch.local_workers import forkable_workers
from orchestrator.dispatch.loop import Dispatcher, open_dispatcher
from orchestrator.dispatch.run_report import Reporter
from orchestrator.servers import daemon
from orchestrator.servers.children import spare_processes
from orchestrator.servers.flower import FLOWER, run_flower
from orchestrator.terminal import Notices
from worker.app import LOG_FORMAT
from worker.config import ModelConfig

log = logging.getLogger(__name__)


def run_worker(queues: Collection[str], models: str, processes: int | None) -> None:
    """Work on `queues`, "images" or "corpus" or both, until interrupted."""
    _log_to_stderr()
    with (
        spare_processes(forkable_workers(queues, models), preload=True),
        session.database(create=True) as engine,
        open_dispatcher(engine, None, log.warning) as dispatcher,
        _start_workers(dispatcher, queues, models, processes),
    ):
        refusals = Notices(log.warning)

        def on_round(state: Round) -> None:
            _require_current_schema(engine)
            if "images" in queues:
                refusals.show(_describe_refused_runs(state, dispatcher.local_workers.children))

        dispatcher.run(EVERYTHING, on_round=on_round)


def run_daemon(queues: Collection[str], models: str, *, with_flower: bool, host: str, port: int | None) -> None:
    """Keep the servers, workers for `queues` and Flower running, and write each run's report, until interrupted."""
    _log_to_stderr()
    settings = Settings()
    with ExitStack() as stack:
        programs = forkable_workers(queues, models) + ([FLOWER] if with_flower else [])
        stack.enter_context(spare_processes(programs, preload=True))
        stack.enter_context(daemon.single_instance(settings))
        engine = stack.enter_context(session.database(create=True))
        dispatcher = stack.enter_context(open_dispatcher(engine, settings.folder("logs"), log.warning))
        flower = None
        if with_flower:
            flower = stack.enter_context(run_flower(dispatcher.broker_url, settings, host, port))
        stack.enter_context(_start_workers(dispatcher, queues, models, None))
        if flower:
            flower.wait_until_ready()
        daemon.announce_ready(settings, flower.url if flower else None)
        log.info("Up.%s", f" Flower: {flower.url}" if flower else "")
        reporter = Reporter(engine)

        def on_round(_: Round) -> None:
            _require_current_schema(engine)
            reporter.poll()
            if flower:
                flower.child.ensure_running()

        dispatcher.run(EVERYTHING, on_round=on_round)


def _log_to_stderr() -> None:
    logging.basicConfig(format=LOG_FORMAT)
    logging.getLogger("orchestrator").setLevel(logging.INFO)


@contextmanager
def _start_workers(
    dispatcher: Dispatcher, queues: Collection[str], models: str, processes: int | None
) -> Iterator[None]:
    """Start the workers, and let `status` know during the block that they are on their way."""
    if "images" in queues:
        model = identify(models)
        with dispatcher.engine.begin() as connection:
            stored_id = model_id(connection, model.name, model.version)
        config = ModelConfig(id=stored_id, name=model.name, version=model.version)
        places = dispatcher.local_workers.start_image_worker(config, processes)
        devices = " and the ".join(sorted({place.device for place in places}))
        log.info("Reading pictures with the model %s (version %s) on the %s.", model.name, model.version, devices)
    if "corpus" in queues:
        dispatcher.local_workers.start_corpus_worker()
    with announce_start(dispatcher.engine, list(dispatcher.local_workers.children)):
        yield


def _require_current_schema(engine: Engine) -> None:
    """Raise if a newer artpose has migrated the database under this process."""
    with engine.connect() as connection:
        schema.require_current(connection)


def _describe_refused_runs(state: Round, own_model_ids: Collection[int | None]) -> str:
    """Name the runs whose model neither this worker nor any other has."""
    return " ".join(
        f"Refused for {run.collection}, which needs the model {run.model} (version {run.version})."
        for run in state.unfinished_runs
        if run.model_id not in own_model_ids and not state.workers_for(run.model_id)
    )
