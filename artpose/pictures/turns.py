"""Take turns at huge pictures, so that the memory needed does not grow with the number of workers."""

import logging
import os
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from itertools import count
from pathlib import Path

HUGE_PIXELS = 100_000_000

waiting_listeners: list[Callable[[], None]] = []
"""Each is called now and then while another process has the turn, so that waiting is not taken for a hang."""

_SECONDS_PER_TRY = 0.2
_TRIES_BEFORE_WARNING = 600
_process_lock = threading.Lock()

log = logging.getLogger(__name__)


@contextmanager
def turn(width: int, height: int, *, at_once: bool) -> Iterator[None]:
    """Wait until a picture of this size may be decoded.

    A process decodes one huge picture at a time. `at_once` says that the decoder holds all the pixels in memory; of
    such pictures, all of a user's processes on this machine together decode one at a time.
    """
    if width * height <= HUGE_PIXELS:
        yield
        return
    with _process_lock, _machine_lock() if at_once else nullcontext():
        yield


@contextmanager
def _machine_lock() -> Iterator[None]:
    # It takes as long to import as a small picture to decode.
    from filelock import FileLock, Timeout

    lock = FileLock(Path(tempfile.gettempdir(), f"artpose-{os.geteuid()}-huge-picture.lock"))
    for tries in count(1):
        with suppress(Timeout):
            lock.acquire(timeout=_SECONDS_PER_TRY)
            break
        if tries == _TRIES_BEFORE_WARNING:
            log.warning("Still waiting for another process, which holds %s to decode a huge picture.", lock.lock_file)
        for listener in waiting_listeners:
            listener()
    try:
        yield
    finally:
        lock.release()
