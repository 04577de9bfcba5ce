"""Open the database and the broker for the length of a command: a cluster's, or the local ones."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from sqlalchemy import Engine
from sqlalchemy.exc import ArgumentError

from artpose import host_slots
from artpose.errors import ArtposeError
from artpose.settings import Settings
from db import refusals
from db.engine import connect, first_line
from db.work.host_slots import HostSlots
from migrations import schema
from orchestrator import home
from orchestrator.servers.postgres import Postgres
from orchestrator.servers.server import Server
from orchestrator.servers.valkey import Valkey

_local_servers_in_use: list[Server] = []


@contextmanager
def _use_local_server(server: Server) -> Iterator[str]:
    """Keep a local server running for the block, and yield its URL."""
    with server.shared():
        _local_servers_in_use.append(server)
        try:
            yield server.url
        finally:
            _local_servers_in_use.remove(server)


def revive() -> None:
    """Restart any local server that this process uses and that has died or lost its socket."""
    for server in _local_servers_in_use:
        server.ensure()


@contextmanager
def database(*, migrate: bool = False, create: bool = False, settings: Settings | None = None) -> Iterator[Engine]:
    """Yield an engine on a database with the current schema. A cluster's is migrated only if `migrate` is set.

    A missing home is an error unless `create` is set, which only commands that add data do.
    """
    settings = settings or Settings()
    with unchecked_database(create=create, settings=settings) as engine:
        with engine.connect() as connection:
            is_outdated = schema.revision(connection) != schema.HEAD
        if migrate or (is_outdated and not settings.database_url):
            schema.upgrade(engine)
        elif is_outdated:
            with engine.connect() as connection:
                schema.require_current(connection)
        yield engine


@contextmanager
def unchecked_database(*, create: bool = False, settings: Settings | None = None) -> Iterator[Engine]:
    """Yield an engine on the database, whatever schema it has."""
    settings = settings or Settings()
    if not create:
        home.require_database(settings)
    with ExitStack() as stack:
        url = settings.database_url or stack.enter_context(_use_local_server(Postgres(settings)))
        try:
            engine = connect(url)
        except (ArgumentError, ValueError) as error:
            raise ArtposeError("ARTPOSE_DATABASE_URL must look like postgresql://user:password@host/name.") from error
        stack.callback(engine.dispose)
        stack.enter_context(host_slots.installed(HostSlots(engine).hold))
        try:
            yield engine
        except refusals.DATABASE_ERRORS as error:
            refusal = refusals.describe_refusal(error)
            if refusal:
                raise ArtposeError(refusal) from error
            if not refusals.is_worth_retrying(error):
                raise
            fix = "Check ARTPOSE_DATABASE_URL and the server" if settings.database_url else "Type the command again"
            raise ArtposeError(f"The database failed: {first_line(error)}. {fix}.") from error


@contextmanager
def broker() -> Iterator[str]:
    """Yield the broker's URL. A cluster's is refused if it will never let artpose work."""
    settings = Settings()
    if settings.broker_url:
        # Most commands need no broker, and its client takes a tenth of a second to import.
        from worker.broker import checked_url, find_problem

        url = checked_url(settings.broker_url)
        problem = find_problem(url)
        if problem and problem.is_lasting:
            raise ArtposeError(problem.message)
        yield url
    else:
        home.require_database(settings)
        with _use_local_server(Valkey(settings)) as url:
            yield url
