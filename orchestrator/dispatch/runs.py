"""Wait for a run, as `run` and `retry` do, and print its summary."""

import os
import shlex
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module
from pathlib import Path

from sqlalchemy import Engine

from artpose.errors import ArtposeError
from artpose.settings import Settings
from db.work import jobs, runs, status
from db.work.runs import Run
from db.work.workers import announce_start
from orchestrator import importing_modules, report, summaries
from orchestrator.dispatch.feeder import Round, Scope
from orchestrator.dispatch.local_workers import forkable_workers
from orchestrator.dispatch.loop import open_dispatcher
from orchestrator.dispatch.progress import ProgressDisplay
from orchestrator.dispatch.run_report import ensure_report
from orchestrator.dispatch.run_request import DEFAULT_MODEL
from orchestrator.servers import daemon
from orchestrator.servers.children import spare_processes
from orchestrator.servers.flower import FLOWER, run_flower
from orchestrator.terminal import printable

# Examples for the user to type.
_WRISTS_QUERY = (
    "SELECT file, joint, x, y FROM keypoints JOIN figures USING (figure_id) JOIN artworks USING (artwork_id) "
    "WHERE joint LIKE '%wrist' LIMIT 20"
)
_FAILED_QUERY = "SELECT file, error FROM artworks WHERE status = 'failed'"
_SKIPPED_QUERY = "SELECT file, reason FROM skipped"


@contextmanager
def prepare_children(models: str | None, *, with_flower: bool, preload: bool = False) -> Iterator[None]:
    """Fork the processes that `wait_for_run` may need. Enter this before the database.

    With `preload`, for a run that is sure to need them, they do their imports at once.
    """
    if preload:
        with importing_modules():
            import_module("scipy.special")  # Both workers and the report need it.
    queues = ("images", "corpus") if Settings().broker_url is None else ()
    programs = forkable_workers(queues, models or DEFAULT_MODEL)
    if with_flower:
        programs.append(FLOWER)
    with spare_processes(programs, preload=preload):
        yield


def wait_for_run(engine: Engine, run: Run, *, with_flower: bool, with_report: bool = True) -> None:
    """Wait until the run's images and corpus jobs are all in a final state, and print its summary."""
    with engine.connect() as connection:
        has_work = not run.finished or jobs.find(connection, run_id=run.run_id, status="pending")
    if has_work:
        try:
            _dispatch(engine, run, with_flower, with_report)
        except KeyboardInterrupt:
            print("\nStopped. What is finished is kept: type the same command to go on.", file=sys.stderr)
            raise
    _print_summary(engine, run, with_report)


def _dispatch(engine: Engine, run: Run, with_flower: bool, with_report: bool) -> None:
    settings = Settings()
    with ExitStack() as stack:
        is_local = settings.broker_url is None
        if is_local:
            stack.enter_context(announce_start(engine, [run.model_id, None]))
        dispatcher = stack.enter_context(open_dispatcher(engine, settings.folder("logs")))
        if with_flower:
            up = daemon.find(settings)
            flower_url = up.flower if up else None
            if flower_url is None:
                flower_url = stack.enter_context(run_flower(dispatcher.broker_url, settings)).url
            print(f"Flower: {flower_url}", flush=True)
        display = stack.enter_context(ProgressDisplay())

        def on_round(state: Round) -> None:
            display.update(state)
            has_workers = state.workers or dispatcher.local_workers.children
            if with_report and run.analyses and has_workers:
                report.preload_modules()  # Their slow imports are done while the workers are busy.

        dispatcher.run(Scope(run_id=run.run_id), starts_workers=is_local, on_round=on_round)


def _print_summary(engine: Engine, run: Run, with_report: bool) -> None:
    with engine.connect() as connection:
        if not runs.exists(connection, run.run_id):
            raise ArtposeError(f"{run.collection} was removed, or given to another model, during this run.")
        (counts,) = status.count_artworks(connection, run.collection_id)
        failures = status.count_failures(connection, run.collection_id, examples=10)
        corpus_jobs = jobs.find(connection, run_id=run.run_id)

    for line in (summaries.counts_line(counts), *summaries.failure_lines(failures)):
        print(line)
    if counts.search_limited:
        print(summaries.search_limited_line(counts.search_limited, _command_name()))
    analysis_id = run.analysis_id
    for job in corpus_jobs:
        if job.error:
            raise ArtposeError(f"The corpus job {job.task} failed. {job.error} Type the same command to try it again.")
        result = job.result or {}
        for note in result.get("notes", ()):
            print(printable(note))
        analysis_id = analysis_id or result.get("analysis_id")
    if run.analyses and analysis_id and with_report:
        sys.stdout.flush()
        page = ensure_report(engine, analysis_id)
        if page:
            print(f"Report: {page}")
    print("\nNext:")
    for arguments in _next_steps(counts):
        print(f"  {_command_name()} {arguments}")


def _command_name() -> str:
    """Return the command as the user must type it. After `make run` it is in .venv, and not on the PATH."""
    if shutil.which("artpose"):
        return "artpose"
    script = Path(sys.executable).with_name("artpose")
    return shlex.quote(os.path.relpath(script))


def _next_steps(counts: status.Counts) -> Iterator[str]:
    yield f'sql "{_WRISTS_QUERY}"'
    yield "serve"
    if counts.failed:
        yield f'sql "{_FAILED_QUERY}"'
        yield "retry"
    if counts.skipped:
        yield f'sql "{_SKIPPED_QUERY}"'
