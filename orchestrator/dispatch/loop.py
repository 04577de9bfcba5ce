"""The dispatch loop, which `run`, `retry`, `worker`, `up` and every command with a corpus job spend their time in."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import Engine

from artpose.errors import ArtposeError
from db import refusals
from db.engine import first_line
from orchestrator import session
from orchestrator.dispatch.feeder import BROKER_ERRORS, EVERYTHING, Broker, Feeder, Round, Scope
from orchestrator.dispatch.local_workers import LocalWorkers
from orchestrator.dispatch.watchdog import Watchdog
from orchestrator.servers.server import HomeMovedError
from orchestrator.terminal import Notices, print_warning
from worker.broker import Problem, describe, find_problem
from worker.wakeups import Sleeper

_MIN_PAUSE_SECONDS = 0.1
_MAX_PAUSE_SECONDS = 1
_SLEEP_SECONDS = 0.4
"""With nothing to send, how long the loop waits unless a worker wakes it."""
_OUTAGE_PAUSE_SECONDS = 1
_RESTART_PAUSE_SECONDS = 5
_SERVER_CHECK_SECONDS = 3


@dataclass(frozen=True)
class Dispatcher:
    """What the loop needs. `open_dispatcher` makes one."""

    engine: Engine
    broker_url: str
    local_workers: LocalWorkers
    notices: Notices

    def run(
        self, scope: Scope, *, starts_workers: bool = False, on_round: Callable[[Round], None] | None = None
    ) -> None:
        """Feed the work in `scope` until it is finished or, if the scope is everything, until interrupted.

        `starts_workers` says whether to start workers for work that has none. `on_round` is given the state after
        each round, to show it; it may use the database, whose outages are waited out here.

        An error that waiting cannot mend ends a command. A service reports it, and goes on when it is mended.
        """
        with closing(Sleeper(self.broker_url)) as sleeper:
            self._run(scope, sleeper, starts_workers, on_round)

    def _run(
        self, scope: Scope, sleeper: Sleeper, starts_workers: bool, on_round: Callable[[Round], None] | None
    ) -> None:
        is_service = scope == EVERYTHING
        broker = Broker(self.broker_url)
        feeder = Feeder(self.engine, broker, scope)
        watchdog = Watchdog(self.local_workers, starts_workers=starts_workers)
        pause = _MIN_PAUSE_SECONDS
        streak = refusals.FailureStreak(self.engine)
        next_check = time.monotonic() + _SERVER_CHECK_SECONDS
        while True:
            try:
                if time.monotonic() > next_check:
                    # Connections that are open already say nothing of whether new ones can be made.
                    self._revive_servers()
                    problem = find_problem(self.broker_url)
                    if problem:
                        self._wait_out(problem, is_service)
                        continue
                    next_check = time.monotonic() + _SERVER_CHECK_SECONDS
                self.local_workers.restart_dead()
                sleeper.clear()
                state = feeder.feed()
                if state.killed_for_memory:
                    self.local_workers.shrink_after_oom_kill(state.killed_for_memory[0])
                if on_round:
                    on_round(state)

                if is_service:
                    self.notices.clear()
                elif state.is_finished:
                    return
                else:
                    watchdog.adjust_workers(state)
                    self.notices.show(watchdog.diagnose(state))
            except refusals.DATABASE_ERRORS as error:
                if not refusals.is_worth_retrying(error):
                    raise
                refusal = streak.note(error)
                message = refusal or f"Waiting for the database: {first_line(error)}."
                self._wait_out(Problem(message, is_lasting=bool(refusal)), is_service)
            except BROKER_ERRORS as error:
                broker.reset()
                self._wait_out(describe(error), is_service)
            else:
                streak.reset()
                pause = _pause(state, pause, sleeper)

    def _wait_out(self, problem: Problem, is_service: bool) -> None:
        """Report a server's problem, pause, and restart the server if it is a local one."""
        if problem.is_lasting and not is_service:
            raise ArtposeError(problem.message)
        self.notices.show(problem.message)
        time.sleep(_OUTAGE_PAUSE_SECONDS)
        self._revive_servers()

    def _revive_servers(self) -> None:
        try:
            session.revive()
        except HomeMovedError:
            raise
        except ArtposeError as error:
            self.notices.show(f"{error} Trying again.")
            time.sleep(_RESTART_PAUSE_SECONDS)


@contextmanager
def open_dispatcher(
    engine: Engine, logs: Path | None, warn: Callable[[str], None] = print_warning
) -> Iterator[Dispatcher]:
    """Open the broker and yield a dispatcher. The workers that it starts are stopped at the end.

    They log into the folder `logs`, or with None to standard error.
    """
    with session.broker() as broker_url:
        local_workers = LocalWorkers(engine, broker_url, logs, Notices(warn).show)
        try:
            yield Dispatcher(engine, broker_url, local_workers, Notices(warn))
        finally:
            local_workers.stop_all()


def _pause(state: Round, last_pause: float, sleeper: Sleeper) -> float:
    """Wait until the next round is due, and return the seconds that took."""
    started = time.monotonic()
    if state.unfinished_runs:
        time.sleep(next_pause(state.refilled_share, last_pause))
    if not state.refilled_share:
        sleeper.sleep(_SLEEP_SECONDS)
    return time.monotonic() - started


def next_pause(refilled_share: float, last_pause: float) -> float:
    """Return the seconds in which a quarter of the window will drain, given the share that did in the last pause.

    Rounds take the cores from the workers, and slow workers need few. With nothing to send, the end may be near.
    """
    if not refilled_share:
        return _MIN_PAUSE_SECONDS
    window_seconds = last_pause / refilled_share
    return min(max(window_seconds / 4, _MIN_PAUSE_SECONDS), _MAX_PAUSE_SECONDS)
