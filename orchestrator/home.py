"""Tell whether there is a home, so that a command typed in the wrong folder does not make an empty one."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from artpose.errors import ArtposeError
from artpose.settings import Settings
from orchestrator.servers.binaries import find_program
from orchestrator.servers.postgres import Postgres


def has_database(settings: Settings) -> bool:
    """Return whether a cluster's database is named, or the home has a local one."""
    return bool(settings.database_url) or _is_home(settings)


def require_database(settings: Settings) -> None:
    """Raise ArtposeError, saying where it looked, unless there is a database."""
    if has_database(settings):
        return
    advice = "Go to the folder where you ran artpose, set ARTPOSE_HOME, or begin with `artpose run FOLDER`."
    nearby = [settings.home / "artpose-data", *(folder / "artpose-data" for folder in settings.home.parents)]
    for folder in (*nearby, Path.cwd()):
        if _is_home(Settings(home=folder)):
            advice = f"For the one nearby, set ARTPOSE_HOME={shlex.quote(str(folder))} and try again."
            break
    raise ArtposeError(f"There is no artpose home in {settings.home}. {advice}")


@contextmanager
def creating_database(settings: Settings) -> Iterator[None]:
    """Make a new home's empty database in another process, which takes most of a second, and wait for it at the end."""
    import multiprocessing  # Every command imports this module.

    find_program("initdb", settings)  # A first installation, and its errors, belong to this process.
    creator = multiprocessing.get_context("fork").Process(target=_try_to_create, args=(Postgres(settings),))
    creator.start()
    try:
        yield
    finally:
        creator.join()


def _try_to_create(postgres: Postgres) -> None:
    # Starting the server tries again, and reports what is wrong.
    with suppress(ArtposeError, OSError, KeyboardInterrupt):
        postgres.create()


def _is_home(settings: Settings) -> bool:
    try:
        return Postgres(settings).data.is_dir()
    except PermissionError:
        return False
