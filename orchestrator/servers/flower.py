"""Run Flower, Celery's dashboard. Left to itself it would listen on every interface with no login."""

import os
import socket
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass

from artpose.errors import ArtposeError
from artpose.settings import Settings
from orchestrator.servers.children import ChildProcess, Program
from orchestrator.servers.locks import is_locked, locked
from orchestrator.servers.ports import check_login, listen

FLOWER = Program("celery flower", "celery", ["celery.bin.celery"])

_DEFAULT_PORT = 5555


@dataclass(frozen=True)
class Flower:
    host: str
    port: int
    child: ChildProcess

    @property
    def url(self) -> str:
        is_ipv6 = ":" in self.host
        host = f"[{self.host}]" if is_ipv6 else self.host
        return f"http://{host}:{self.port}"

    def wait_until_ready(self) -> None:
        while self.child.is_running:
            with suppress(OSError), socket.create_connection((self.host, self.port), timeout=1):
                return
            time.sleep(0.05)
        raise ArtposeError(f"Flower did not start; see {self.child.log or 'above'}. --no-flower goes without it.")


@contextmanager
def run_flower(
    broker_url: str, settings: Settings, host: str = "127.0.0.1", port: int | None = None, *, at_home: bool = True
) -> Iterator[Flower]:
    """Run Flower for the block. With `at_home` it logs into the home, and `flower_url` finds its address there."""
    login = settings.flower_login
    check_login("Flower", host, login, "ARTPOSE_FLOWER_LOGIN")
    if login and "," in login:
        raise ArtposeError("ARTPOSE_FLOWER_LOGIN must look like user:password, with no comma in either.")
    with listen("Flower", host, port or None, _DEFAULT_PORT) as probe:
        port = int(probe.getsockname()[1])
    options = [
        f"--address={host}",
        f"--port={port}",
        "--max-tasks=5000",
        "--purge-offline-workers=300",
        "--read-only",
        "--tasks-columns=name,args,state,result,exception,received,runtime,worker",
        "--logging=warning",
    ]
    environment = {"CELERY_BROKER_URL": broker_url}
    if login:
        environment["FLOWER_BASIC_AUTH"] = login  # An option would show in `ps`.
    log = settings.folder("logs") / "flower.log" if at_home else None
    child = ChildProcess(FLOWER, ["--app=orchestrator.servers.flower_app", "flower", *options], environment, log)
    flower = Flower(host, port, child)
    with ExitStack() as stack:
        stack.callback(child.stop)
        child.ensure_running()
        if at_home:
            # The lock tells a live Flower's file from one that a killed command left.
            address_file = settings.folder("run") / f"{os.getpid()}.flower"
            address_file.write_text(flower.url)
            stack.callback(address_file.unlink, missing_ok=True)
            stack.enter_context(locked(address_file))
        yield flower


def flower_url(settings: Settings) -> str | None:
    """Return the address of a Flower that a command runs in this home."""
    with suppress(FileNotFoundError):
        for address_file in (settings.home / "run").glob("*.flower"):
            if is_locked(address_file):
                return address_file.read_text()
    return None
