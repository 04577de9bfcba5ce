"""The local Postgres: create its data folder, and run it, even for root."""

import os
import shutil
import signal
import subprocess
from pathlib import Path

from artpose.errors import ArtposeError
from orchestrator.servers.binaries import find_program
from orchestrator.servers.locks import locked
from orchestrator.servers.server import Server

_NOBODY = 65534

# Postgres refuses to run as root. In a user namespace, root is an ordinary user who owns root's files.
_IN_NAMESPACE = ["unshare", "--user", "--map-user=1000", "--map-group=1000"]

# Where namespaces are forbidden it runs as nobody, keeping the one capability that gets it into a private home.
_AS_NOBODY = [
    "setpriv",
    f"--reuid={_NOBODY}",
    f"--regid={_NOBODY}",
    "--clear-groups",
    "--securebits=+no_setuid_fixup",
    "--inh-caps=+dac_override",
    "--ambient-caps=+dac_override",
]

_SETTINGS = {
    "listen_addresses": "",
    "shared_buffers": "256MB",
    "work_mem": "64MB",
    "max_wal_size": "2GB",
    "random_page_cost": "1.1",
    "jit": "off",
    # Containers give /dev/shm 64 MB, less than one parallel join may ask for.
    "dynamic_shared_memory_type": "sysv",
}


def _can_run(prefix: list[str]) -> bool:
    if not shutil.which(prefix[0]):
        return False
    return subprocess.run([*prefix, "true"], capture_output=True).returncode == 0


def _unprivileged_prefix(folder: Path) -> list[str]:
    """Return what to put before a Postgres program so that it runs as an ordinary user who owns `folder`."""
    if os.geteuid() != 0:
        return []
    owner = folder.stat().st_uid
    if owner == 0 and _can_run(_IN_NAMESPACE):
        return _IN_NAMESPACE
    if not _can_run(_AS_NOBODY):
        raise ArtposeError(
            "Postgres does not run as root, and neither unshare nor setpriv works here. "
            "Run artpose as an ordinary user, or set ARTPOSE_DATABASE_URL."
        )
    if owner == 0:
        for path in (*folder.rglob("*"), folder):
            os.lchown(path, _NOBODY, _NOBODY)
    elif owner != _NOBODY:
        raise ArtposeError(f"{folder} belongs to another user. Run artpose as that user.")
    return _AS_NOBODY


class Postgres(Server):
    name = "postgres"
    stop_signal = signal.SIGINT
    socket_name = ".s.PGSQL.5432"

    @property
    def data(self) -> Path:
        return self.settings.home / "postgres"

    @property
    def url(self) -> str:
        return f"postgresql://artpose@/artpose?host={self.sockets}&port=5432"

    def prepare(self) -> list[str]:
        if not self.data.exists():
            self._create()
        # No server runs, but its pid may since have gone to another process, or the folder may be a copy.
        (self.data / "postmaster.pid").unlink(missing_ok=True)
        settings = [f"--{name}={value}" for name, value in _SETTINGS.items()]
        postgres = str(find_program("postgres", self.settings))
        arguments = ["-D", str(self.data), "-k", str(self.sockets), "-p5432", *settings]
        return [*_unprivileged_prefix(self.data), postgres, *arguments]

    def create(self) -> None:
        """Make the data folder, unless there is one. Starting the server would do it too."""
        with locked(self._run_file("gate")):
            if not self.data.exists():
                self._create()

    def _create(self) -> None:
        """Build the data folder under another name, so that an interruption leaves no half of one."""
        # Not `atomic_path`: under a fixed name, the next start clears away what a killed initdb left.
        draft = self.data.with_suffix(".new")
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(mode=0o700)
        prefix = _unprivileged_prefix(draft)

        def run(name: str, *arguments: str, script: str = "") -> None:
            command = [*prefix, str(find_program(name, self.settings)), *arguments]
            done = subprocess.run(command, input=script, capture_output=True, text=True, cwd=draft.parent)
            if done.returncode:
                raise ArtposeError(f"No database could be made in {self.data}: {' '.join(done.stderr.split())}")

        locale = ("--encoding=UTF8", "--locale=C", "--locale-provider=builtin", "--builtin-locale=C.UTF-8")
        run("initdb", "-D", str(draft), "--username=artpose", "--auth-local=trust", "--auth-host=reject", *locale)
        run("postgres", "--single", "-D", str(draft), "postgres", script="CREATE DATABASE artpose")
        draft.rename(self.data)

    def is_ready(self) -> bool:
        try:
            pid_file = (self.data / "postmaster.pid").read_text(errors="replace")
        except FileNotFoundError:
            return False
        return pid_file.rstrip().endswith("\nready")  # Its last line is the server's status.
