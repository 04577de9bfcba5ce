"""The inside of a child process: it runs the module that a pipe names, and ends when that pipe closes.

The command that started it holds the other end, so even `kill -9` of that command leaves nothing behind.
`python -m orchestrator.servers.lifeline` does this with standard input.
"""

import json
import os
import runpy
import signal
import sys
import threading
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from queue import SimpleQueue
from typing import NamedTuple

from setproctitle import setproctitle

from orchestrator import importing_modules, prepare_process

_STDOUT = 1
_STDERR = 2


class Order(NamedTuple):
    """What a child is to run. It travels as one line of JSON."""

    title: str
    """What `ps` shows."""
    preload: Sequence[str]
    """The modules to import first."""
    module: str
    arguments: Sequence[str]
    environment: dict[str, str]
    """Added to the command's own."""
    log: str | None
    """The file for its output, or None for the command's standard error."""


def serve(pipe: int, preload: Sequence[str] = ()) -> None:
    """Import the modules in `preload`, wait for an order, and run it. The process must lead its own group."""
    orders: SimpleQueue[Order] = SimpleQueue()
    threading.Thread(target=_read_until_closed, args=(pipe, orders), name="lifeline", daemon=True).start()
    terminal = os.dup(_STDERR)
    _redirect_output(os.open(os.devnull, os.O_WRONLY))
    _import_all(preload)

    order = orders.get()
    _redirect_output(os.open(order.log, os.O_WRONLY | os.O_APPEND) if order.log else os.dup(terminal))
    os.close(terminal)
    os.environ["SPT_NOENV"] = "1"  # Otherwise the title is written over /proc/PID/environ.
    setproctitle(order.title)
    os.environ.update(order.environment)
    # Celery puts the working folder first unless it is there, and a user's own files would then shadow libraries.
    sys.path.append(str(Path.cwd()))
    _import_all(order.preload)
    sys.argv = [order.module, *order.arguments]
    runpy.run_module(order.module, run_name="__main__", alter_sys=True)


def _import_all(modules: Sequence[str]) -> None:
    with importing_modules():
        for module in modules:
            import_module(module)


def _read_until_closed(pipe: int, orders: SimpleQueue[Order]) -> None:
    with open(pipe, "rb", buffering=0) as lines:
        try:
            for line in lines:
                orders.put(Order(*json.loads(line)))
        finally:
            os.killpg(0, signal.SIGKILL)


def _redirect_output(descriptor: int) -> None:
    """Move an open file into the place of standard output and standard error."""
    os.dup2(descriptor, _STDOUT)
    os.dup2(descriptor, _STDERR)
    os.close(descriptor)


if __name__ == "__main__":
    prepare_process()
    serve(os.dup(sys.stdin.fileno()))
