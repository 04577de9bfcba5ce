"""Whether a process lives. A zombie does not: where nobody reaps orphans, as in containers, it stays for ever."""

import time

import psutil


def is_running(pid: int) -> bool:
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
    except psutil.AccessDenied:
        return True


def wait_for_end(pid: int) -> None:
    while is_running(pid):
        time.sleep(0.005)
