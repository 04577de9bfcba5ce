"""A local server that commands share: the first to need it starts it, and the last to leave stops it."""

import hashlib
import os
import signal
import stat
import subprocess
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil

from artpose.errors import ArtposeError
from artpose.settings import Settings
from orchestrator.servers.locks import is_locked, locked
from orchestrator.servers.processes import is_running, last_log_line, stop_process

_START_SECONDS = 300
_STOP_SECONDS = 60


class HomeMovedError(ArtposeError):
    """The home was moved or deleted under a command that uses its servers."""


class Server(ABC):
    """Commands agree through three files in the home's `run` folder.

    NAME.pid names the process. Each command that uses it holds a shared lock on NAME.users. Whoever starts, joins
    or stops it holds NAME.gate.
    """

    name: str
    stop_signal: signal.Signals
    socket_name: str

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        # A socket's path holds about 100 bytes, and the home's may be longer.
        digest = hashlib.sha256(os.fsencode(settings.home)).hexdigest()[:16]
        self.sockets = Path(f"/tmp/artpose-{os.geteuid()}-{digest}-{self.name}")
        self.socket = self.sockets / self.socket_name
        self._child: subprocess.Popen[bytes] | None = None
        self._joined: psutil.Process | None = None
        self._run_folder: os.stat_result | None = None

    @property
    @abstractmethod
    def url(self) -> str: ...

    @abstractmethod
    def prepare(self) -> list[str]:
        """Prepare the server's files, and return the command that starts it."""

    @abstractmethod
    def is_ready(self) -> bool: ...

    def _run_file(self, suffix: str) -> Path:
        return self.settings.folder("run") / f"{self.name}.{suffix}"

    def process(self) -> psutil.Process | None:
        """Return the running server. Its working folder tells it from another process that was given its pid."""
        with suppress(FileNotFoundError, ValueError, psutil.Error):
            pid_file = self.settings.home / "run" / f"{self.name}.pid"
            process = psutil.Process(int(pid_file.read_text()))
            if is_running(process.pid) and Path(process.cwd()).is_relative_to(self.settings.home):
                return process
        return None

    @contextmanager
    def shared(self) -> Iterator[None]:
        """Use the server for the block: start it if need be, and stop it afterwards unless others use it."""
        self._run_folder = self.settings.folder("run").stat()
        try:
            with ExitStack() as stack:
                with locked(self._run_file("gate")):
                    stack.enter_context(locked(self._run_file("users"), shared=True))
                self.ensure()
                yield
        finally:
            self.stop_if_unused()

    def _home_has_moved(self) -> bool:
        """Return whether the home's path no longer leads to the folder in which this command joined the server."""
        if self._run_folder is None:
            return False
        try:
            return not os.path.samestat(self._run_folder, (self.settings.home / "run").stat())
        except (FileNotFoundError, NotADirectoryError):
            return True

    def ensure(self) -> None:
        """Start the server unless it runs and can be reached, and wait until it answers."""
        if self._home_has_moved():
            raise HomeMovedError(
                f"{self.settings.home} was moved or deleted while in use, so artpose has stopped. "
                "Set ARTPOSE_HOME to its new place, and type the command again."
            )
        with locked(self._run_file("gate")):
            log = self.settings.folder("logs") / f"{self.name}.log"
            process = self.process()
            if process and not self.socket.exists():
                # /tmp was cleaned, or the home has come from another path. Only a new server makes a new socket.
                stop_process(process, self.stop_signal, _STOP_SECONDS)
            if self.process() is None:
                self._start(log)
            deadline = time.monotonic() + _START_SECONDS
            while not self.is_ready():
                if self.process() is None or time.monotonic() > deadline:
                    raise ArtposeError(f"The local {self.name} did not start: {last_log_line(log)} (more in {log}).")
                time.sleep(0.01)
            self._joined = self.process()

    def _start(self, log: Path) -> None:
        self.sockets.mkdir(mode=0o700, exist_ok=True)
        folder = self.sockets.lstat()
        if folder.st_uid != os.geteuid() or folder.st_mode != stat.S_IFDIR | 0o700:
            raise ArtposeError(f"{self.sockets} is not a private folder of yours. Remove it, or move ARTPOSE_HOME.")
        for leftover in self.sockets.iterdir():
            leftover.unlink()
        if self._child:
            self._child.poll()  # Postgres takes a zombie for a running server.
        command = self.prepare()
        with log.open("ab") as output:
            # Its own session keeps Ctrl-C from it: it must outlive the tidying up, and may serve other commands.
            self._child = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                cwd=self.settings.home,
                start_new_session=True,
            )
        self._run_file("pid").write_text(str(self._child.pid))

    def stop_if_unused(self) -> None:
        """Stop the server unless another command uses it. If the home has moved, none can go on using it."""
        if self._home_has_moved():
            self._stop(self._joined)
            return
        with locked(self._run_file("gate")):
            if not is_locked(self._run_file("users")):
                self._stop(self.process())
                self._run_file("pid").unlink(missing_ok=True)

    def _stop(self, process: psutil.Process | None) -> None:
        if process:
            stop_process(process, self.stop_signal, _STOP_SECONDS)
            self.socket.unlink(missing_ok=True)
        if self._child:
            self._child.poll()
        with suppress(OSError):
            self.sockets.rmdir()
