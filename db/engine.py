"""Connections to Postgres."""

from typing import cast

from psycopg2 import ProgrammingError
from psycopg2.extensions import cursor, make_dsn
from sqlalchemy import Connection, Engine, create_engine, event, make_url

from artpose.errors import ArtposeError

# A server that is cut off sends no word of it: without these, a client would wait for a quarter of an hour.
_TIMEOUTS = {
    "connect_timeout": 10,
    "keepalives_idle": 10,
    "keepalives_interval": 3,
    "keepalives_count": 3,
    "tcp_user_timeout": 20_000,
}
_MAY_IDLE = "SET LOCAL idle_in_transaction_session_timeout = 0"


def connect(url: str, name: str = "artpose") -> Engine:
    """Return an engine for a `postgresql://` URL, whatever driver it names. `name` shows in pg_stat_activity."""
    address = make_url(url).set(drivername="postgresql+psycopg2")
    try:
        make_dsn(**dict.fromkeys(address.query, ""))
    except ProgrammingError as error:
        raise ArtposeError(
            f"Postgres refuses the database's URL ({first_line(error)}). Take that option out."
        ) from error
    return create_engine(
        address,
        connect_args={**_TIMEOUTS, "application_name": name, "client_encoding": "utf8"},
        pool_pre_ping=True,
    )


def discard_writes(engine: Engine) -> None:
    """From now on, roll back each of an engine's transactions instead of committing it."""
    event.listen(engine, "commit", lambda connection: connection.connection.rollback())


def share_snapshot(connection: Connection) -> str:
    """Return the name by which other connections can see what this one does, for as long as its transaction lasts."""
    connection.exec_driver_sql(_MAY_IDLE)
    return str(connection.exec_driver_sql("SELECT pg_export_snapshot()").scalar_one())


def join_snapshot(connection: Connection, name: str) -> None:
    """Begin a REPEATABLE READ connection's transaction with a snapshot from `share_snapshot`."""
    connection.exec_driver_sql("SET TRANSACTION SNAPSHOT %s", (name,))
    connection.exec_driver_sql(_MAY_IDLE)


def plain_url(engine: Engine) -> str:
    """Return the URL as psql and pandas take it, with its password."""
    return engine.url.set(drivername="postgresql").render_as_string(hide_password=False)


def raw_cursor(connection: Connection) -> cursor:
    """Return a psycopg2 cursor inside the connection's transaction."""
    if not connection.in_transaction():
        connection.begin()
    return cast(cursor, connection.connection.cursor())


def storable(text: str) -> str:
    """Return text that Postgres accepts: NUL, and bytes that were not UTF-8, become backslash escapes."""
    return text.replace("\0", "\\0").encode(errors="backslashreplace").decode()


def first_line(error: BaseException) -> str:
    """Return the first line of an error's message, without the statement that SQLAlchemy adds to the driver's."""
    message = str(getattr(error, "orig", error)).strip()
    return storable(message.partition("\n")[0])


def server_version(engine: Engine) -> int:
    """Return the major version of Postgres. The engine must have connected."""
    assert engine.dialect.server_version_info is not None
    major, *_ = engine.dialect.server_version_info
    return int(major)


def update_statistics(connection: Connection) -> None:
    """Refresh the planner's statistics for every table, as is needed after a restore."""
    connection.exec_driver_sql("ANALYZE")
