"""Show progress: a bar on a terminal, and otherwise a line now and then."""

import sys
import time
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from db.work.workers import Worker
from orchestrator.dispatch.feeder import Round
from orchestrator.terminal import printable

_LINE_INTERVAL_SECONDS = 10


class Count:
    """A context manager that shows how many things are done. `noun` follows the count in a line."""

    def __init__(self, description: str, noun: str, total: int | None = None) -> None:
        console = Console(stderr=True)
        columns = (TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
        self._progress = Progress(*columns, console=console, disable=not console.is_terminal)
        self._bar = self._progress.add_task(description, total=total)
        self._noun = noun
        self._total = total or 0
        self._next_line = time.monotonic() + _LINE_INTERVAL_SECONDS

    def __enter__(self) -> Self:
        self._progress.__enter__()
        return self

    def __exit__(self, *_: object) -> None:
        self._progress.__exit__(None, None, None)

    def show(self, done: int, description: str | None = None) -> None:
        self._progress.update(self._bar, total=self._total, completed=done, description=description)
        self._print_now_and_then(f"{done:,} of {self._total:,} {self._noun}")

    def _print_now_and_then(self, line: str) -> None:
        if self._progress.disable and time.monotonic() > self._next_line:
            self._next_line = time.monotonic() + _LINE_INTERVAL_SECONDS
            print(line, file=sys.stderr, flush=True)


class JobProgress(Count):
    """Give `update` the state after each round of one job. Nothing shows until the job says how much it has to do."""

    def __init__(self, description: str, noun: str) -> None:
        super().__init__(description, noun)
        self._progress.update(self._bar, visible=False)
        self._progress.live.transient = True

    def update(self, state: Round) -> None:
        worker = _counting_worker(state)
        if worker:
            self._total = worker.job_total
            self._progress.update(self._bar, visible=True)
            self.show(worker.job_done)


def _counting_worker(state: Round) -> Worker | None:
    """Return the worker that holds one of the round's jobs, if it counts its work."""
    holders = {job.worker_id for job in state.pending_jobs}
    return next((worker for worker in state.workers if worker.worker_id in holders and worker.job_total), None)


class ProgressDisplay(Count):
    """Give `update` the state after each round of one run."""

    def __init__(self) -> None:
        super().__init__("Starting", "pictures")
        self._left = 0
        self._devices: set[str] = set()

    def update(self, state: Round) -> None:
        if state.unfinished_runs:
            self._announce_devices(state)
            self._show_images(state.images_left)
        else:
            self._show_jobs(state)

    def _announce_devices(self, state: Round) -> None:
        (run,) = state.unfinished_runs
        for worker in state.workers_for(run.model_id):
            if worker.device and worker.device not in self._devices:
                self._devices.add(worker.device)
                print(printable(f"Reading pictures on the {worker.device}."), flush=True)

    def _show_images(self, left: int) -> None:
        self._total += max(left - self._left, 0)  # Another command may add images to the run.
        self._left = left
        done = self._total - left
        self.show(done, "Pictures" if done else "Loading the model")

    def _show_jobs(self, state: Round) -> None:
        step = "done"
        if state.pending_jobs:
            step = state.pending_jobs[0].task.removeprefix("artpose.").replace("_", " ")
        worker = _counting_worker(state)
        if worker:
            step += f", {worker.job_done:,} of {worker.job_total:,}"
            self._print_now_and_then(f"Corpus jobs: {step}")
        self._progress.update(self._bar, completed=self._total, description=f"Corpus jobs: {step}")
