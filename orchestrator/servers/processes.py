"""Watch and stop processes by their pid."""

import signal
import time
from contextlib import suppress
from pathlib import Path

import psutil


def is_running(pid: int) -> bool:
    """Return whether a process is alive. Where nobody reaps orphans, as in containers, dead ones stay as zombies."""
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
    except psutil.AccessDenied:
        return True


def wait_for_end(pid: int) -> None:
    while is_running(pid):
        time.sleep(0.005)


def stop_process(process: psutil.Process, stop_signal: signal.Signals, seconds: float) -> None:
    """Ask a process to stop, even a suspended one, and kill it if it has not after so many seconds."""
    deadline = time.monotonic() + seconds
    with suppress(psutil.NoSuchProcess):
        process.send_signal(stop_signal)
        process.resume()
        while is_running(process.pid) and time.monotonic() < deadline:
            time.sleep(0.005)
        if is_running(process.pid):
            process.kill()
            wait_for_end(process.pid)


def last_log_line(log: Path) -> str:
    """Return the last line of a process's log, which says why it ended."""
    return log.read_text(errors="replace").strip().rpartition("\n")[2]
