"""Start, watch and stop a command's Python children: its Celery workers and Flower.

A new interpreter takes most of a second to import what the command has imported already. So a command may fork
spares of itself before it has done anything else. Each becomes a child when one is needed.
"""

import ctypes
import json
import os
import signal
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple, NoReturn

from orchestrator.servers import lifeline
from orchestrator.servers.processes import is_running

_PR_SET_CHILD_SUBREAPER = 36

# Libraries read these as they are loaded, which in a spare is too late.
_READ_AT_IMPORT = ("OMP_NUM_THREADS", "VIPS_CONCURRENCY")


class Program(NamedTuple):
    """One kind of child."""

    title: str
    """What `ps` shows. It also tells one program from another."""
    module: str
    """Run as `python -m` would."""
    imports: Sequence[str]
    """Imported first. A spare can do that before it is needed."""


class _Process:
    """A process that waits for its order, and the pipe to it: see `lifeline`."""

    def __init__(self, *, fork: bool, preload: Sequence[str] = ()) -> None:
        _adopt_orphans()
        read_end, self.pipe = os.pipe()
        self._spawned = None
        if fork:
            self.pid = os.fork()
            if self.pid == 0:
                _become_spare(read_end, [self, *_spares.values()], preload)
        else:
            command = [sys.executable, "-P", "-m", lifeline.__name__]
            self._spawned = subprocess.Popen(command, stdin=read_end, start_new_session=True)
            self.pid = self._spawned.pid
        os.close(read_end)

    def send(self, order: lifeline.Order) -> None:
        with suppress(BrokenPipeError):  # It has died, which the next look at it shows.
            os.write(self.pipe, f"{json.dumps(order)}\n".encode())

    def kill(self) -> None:
        """Kill the process and its children, and wait for them."""
        os.close(self.pipe)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.pid, signal.SIGKILL)
        if self._spawned:
            self._spawned.wait()
        else:
            with suppress(ProcessLookupError, ChildProcessError):  # Where SIGCHLD is ignored, the kernel reaps.
                os.kill(self.pid, signal.SIGKILL)  # It may not have a group yet.
                os.waitpid(self.pid, 0)
        with suppress(ChildProcessError):  # Raised when none of the group is left.
            while True:
                os.waitpid(-self.pid, 0)


_spares: dict[str, _Process] = {}


@contextmanager
def spare_processes(programs: Sequence[Program], *, preload: bool) -> Iterator[None]:
    """Fork a spare for each program. With `preload` they begin their imports at once. Unused ones end with the block.

    Enter it before taking a lock or opening a connection or a source: a spare would share them.
    """
    try:
        if threading.active_count() == 1:  # A fork would inherit the locks that other threads hold.
            sys.stdout.flush()
            for program in programs:
                _spares[program.title] = _Process(fork=True, preload=program.imports if preload else ())
        yield
    finally:
        while _spares:
            _, unused = _spares.popitem()
            unused.kill()


def _become_spare(read_end: int, others: Sequence[_Process], preload: Sequence[str]) -> NoReturn:
    """Leave the command's terminal, pipes and signal handlers, and serve. This never returns into the command."""
    try:
        os.setsid()
        for other in others:
            os.close(other.pipe)
        os.dup2(read_end, 0)
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, signal.SIG_DFL)
        lifeline.serve(read_end, preload)
    except Exception:
        traceback.print_exc()
    finally:
        os._exit(1)


class ChildProcess:
    """A Python module that a command runs and keeps running. It ends with the command."""

    def __init__(
        self, program: Program, arguments: Sequence[str], environment: Mapping[str, str], log: Path | None
    ) -> None:
        """`environment` is added to this process's. Output goes to the file `log`, or with None to standard error."""
        self._order = lifeline.Order(
            title=program.title,
            preload=program.imports,
            module=program.module,
            arguments=arguments,
            environment=dict(environment),
            log=str(log) if log else None,
        )
        self._process: _Process | None = None
        self.log = log
        self.deaths = 0
        self.started = time.monotonic()

    @property
    def is_running(self) -> bool:
        return self._process is not None and is_running(self._process.pid)

    def ensure_running(self) -> None:
        """Start the process, or start it again if it has died."""
        if self.is_running:
            return
        if self._process:
            self.deaths += 1
            self.stop()
        self.started = time.monotonic()
        if self.log:
            self.log.touch()
        self._process = self._take_spare() or _Process(fork=False)
        self._process.send(self._order)

    def _take_spare(self) -> _Process | None:
        if any(name in self._order.environment for name in _READ_AT_IMPORT):
            return None
        return _spares.pop(self._order.title, None)

    def stop(self) -> None:
        """Kill the process and its children, and wait for them. They hold nothing that Postgres lacks."""
        process = self._process
        self._process = None
        if process:
            process.kill()


def _adopt_orphans() -> None:
    """Become the parent of grandchildren whose own has died, so as to be able to wait for them."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
