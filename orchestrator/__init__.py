"""The command line, ingestion, dispatch to the workers, the local servers, the report and the explorer."""

import gc
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.machinery import PathFinder
from importlib.util import module_from_spec
from pathlib import Path

# Other projects have packages of these names too.
_COMMON_NAMES = ("db", "migrations", "worker")


def prepare_process() -> None:
    """Set up a process that is artpose's own: the command, or a child of it. Call this before importing much."""
    # At Python's 700, a fifth of each process's start goes into searching newly imported modules for garbage.
    gc.set_threshold(10_000)
    # Celery would replace the titles of the workers with ones that `pgrep -f "celery worker"` misses.
    os.environ["NOSETPS"] = "1"
    for name in _COMMON_NAMES:
        _import_own_package(name)


@contextmanager
def importing_modules() -> Iterator[None]:
    """Keep the garbage collector from ever searching what the block imports, which is a tenth of the imports' time."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def prepare_child() -> None:
    """Set up a child of `multiprocessing`. It leaves Ctrl-C to its parent, and ends when that does."""
    # Every command imports this module, and few have such children.
    import multiprocessing
    import threading

    def exit_with_parent() -> None:
        parent = multiprocessing.parent_process()
        assert parent is not None
        parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=exit_with_parent, daemon=True).start()
    prepare_process()


def _import_own_package(name: str) -> None:
    """Import a package from the folder that holds this one, whatever comes before that on `sys.path`."""
    root = Path(__file__).parents[1]
    spec = PathFinder.find_spec(name, [str(root)])
    if spec is None or spec.loader is None:
        sys.exit(f"artpose's package {name} is missing from {root}. Install artpose again, in its own environment.")
    sys.modules[name] = module_from_spec(spec)
    spec.loader.exec_module(sys.modules[name])
