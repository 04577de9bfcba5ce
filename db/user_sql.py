"""Run SQL that a user wrote, read-only unless asked."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import psycopg2
import psycopg2.extras
from psycopg2 import errors, extensions, sql
from sqlalchemy import Engine

from artpose.errors import ArtposeError
from db.engine import raw_cursor

# The oids of bigint, smallint, integer, real, double precision and numeric.
_NUMBER_TYPES = (20, 21, 23, 700, 701, 1700)

# Values stay as Postgres spells them: jsonb as JSON, and a real without the digits that a double would add.
_AS_TEXT = extensions.new_type(tuple(extensions.string_types), "AS_TEXT", lambda value, _: value)

_TOKEN = re.compile(
    r"""
    (?P<comment> --[^\n]* | /\*.*?\*/ )
    | [eE]'(?:[^'\\]|\\.|'')*' | '[^']*' | "[^"]*" | (?P<tag>\$(?:[^\W\d]\w*)?\$).*?(?P=tag) | \w[\w$]* | .
    """,
    re.VERBOSE | re.DOTALL,
)
_TRANSACTION_CONTROL = re.compile(r"(BEGIN|START\s+TRANSACTION|COMMIT|END|ROLLBACK)\b", re.IGNORECASE)

_READS = re.compile(r"\(|(SELECT|WITH|TABLE|VALUES|SHOW|EXPLAIN|SET|RESET)\b", re.IGNORECASE)
_SELECTS = re.compile(r"\(|(SELECT|WITH|TABLE|VALUES)\b", re.IGNORECASE)
_SELECTION_SECONDS = 60
_MOST_SELECTED = 5_000_000

# A superuser can write files from a read-only transaction, so it reads as this role.
_READER = "pg_read_all_data"
# These could take the superuser's role back within a statement, or run text as SQL. U&" can spell any of them.
_REGAINS_ROLE = re.compile(r'\b(set_config|query_to_xml\w*|ts_stat|ts_rewrite)\b|\bU&"', re.IGNORECASE)

# Postgres opens a cursor only for a single statement, and runs nothing until it is fetched from.
_REQUIRE_ONE_STATEMENT = sql.SQL("DECLARE c refcursor; BEGIN OPEN c FOR EXECUTE {statement}; CLOSE c; END")


class ReadOnlyError(ArtposeError):
    """A query that was run read-only does more than read."""


@dataclass(frozen=True)
class Answer:
    """The result of a query, with every value as text."""

    columns: list[str]
    """Empty for a statement that returns no rows."""
    numeric: list[bool]
    """Whether each column holds numbers."""
    rows: list[tuple[str | None, ...]]
    status: str
    """Postgres's command tag, such as "CREATE TABLE"."""


def run_query(engine: Engine, query: str, *, write: bool = False) -> Answer:
    """Run one or more statements, and return the result of the last."""
    with _private_cursor(engine) as cursor, _interruptible():
        return _write(cursor, query) if write else _read(cursor, query)


def fetch_values(engine: Engine, query: str) -> tuple[list[str], list[tuple[Any, ...]]]:
    """Return the columns and rows of a read-only query, with each value of its own Python type."""
    with _private_cursor(engine, as_text=False) as cursor, _interruptible():
        answer = _read(cursor, query)
    return answer.columns, answer.rows


@contextmanager
def _interruptible() -> Iterator[None]:
    """Wait for Postgres in Python, which lets Ctrl-C cancel a long query."""
    extensions.set_wait_callback(psycopg2.extras.wait_select)
    try:
        yield
    finally:
        extensions.set_wait_callback(None)


def select_figure_ids(engine: Engine, query: str) -> list[int]:
    """Return the distinct values of a read-only query's column `figure_id`, in its order. Threads may call this."""
    statements = split_statements(query)
    if len(statements) != 1 or not _SELECTS.match(statements[0]):
        raise ArtposeError("Give one query that only reads, such as SELECT figure_id FROM figures WHERE score > 0.9.")
    limits = f"SET LOCAL statement_timeout = '{_SELECTION_SECONDS}s'"
    selection = f"SELECT * FROM ({statements[0]}\n) selection"
    with _private_cursor(engine) as cursor:
        columns = _read(cursor, f"{limits}; {selection} LIMIT 0").columns
        if columns.count("figure_id") != 1:
            raise ArtposeError(f"The query needs one column named figure_id, and has: {', '.join(columns)}.")
        ids = f"SELECT CAST(figure_id AS bigint) FROM ({selection}) ids WHERE figure_id IS NOT NULL"
        rows = _read(cursor, f"{limits}; {ids} LIMIT {_MOST_SELECTED + 1}").rows
    if len(rows) > _MOST_SELECTED:
        raise ArtposeError(f"The query gives over {_MOST_SELECTED:,} rows. Write SELECT DISTINCT, or narrow it.")
    return list(dict.fromkeys(int(str(figure_id)) for (figure_id,) in rows))


@contextmanager
def _private_cursor(engine: Engine, *, as_text: bool = True) -> Iterator[extensions.cursor]:
    """Yield a cursor with a connection of its own, and turn Postgres's errors into advice."""
    with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        cursor = raw_cursor(connection)
        connection.detach()  # Its settings must not reach the pool.
        if as_text:
            extensions.register_type(_AS_TEXT, cursor)
        try:
            yield cursor
        except psycopg2.Error as error:
            reason = (error.diag.message_primary or str(error)).strip()
            hint = error.diag.message_hint or "The relations and their columns are listed in docs/sql.md."
            raise ArtposeError(f"Postgres refused the query: {reason}. {hint}") from error


def split_statements(query: str) -> list[str]:
    """Return a script's statements, without the comments before them. Nothing's safety rests on this."""
    statements: list[list[str]] = [[]]
    for token in _TOKEN.finditer(query):
        is_blank = token["comment"] or token[0].isspace()
        if token[0] == ";":
            statements.append([])
        elif statements[-1] or not is_blank:
            statements[-1].append(token[0])
    return ["".join(tokens) for tokens in statements if tokens]


def _write(cursor: extensions.cursor, query: str) -> Answer:
    cursor.execute(query)
    if cursor.connection.info.transaction_status != extensions.TRANSACTION_STATUS_IDLE:
        raise ArtposeError("The query leaves a transaction open, and what it did there is undone. End it with COMMIT.")
    return _answer(cursor)


def _read(cursor: extensions.cursor, query: str) -> Answer:
    """Run a query in one transaction that is rolled back, so that nothing reaches a pooler's next client either."""
    statements = [each for each in split_statements(query) if not _TRANSACTION_CONTROL.match(each)]
    if not statements:
        raise ArtposeError("The query asks nothing. Write, say, SELECT count(*) FROM figures.")
    for statement in statements:
        if not _READS.match(statement):
            word = statement.split()[0]
            raise ReadOnlyError(
                f"A query that begins with {word!r}, and not SELECT, could change the database or a file."
            )
    # After its first query, a transaction can no longer be made to write.
    cursor.execute("BEGIN READ ONLY; SELECT current_setting('is_superuser')")
    is_superuser = cursor.fetchone() == ("on",)
    try:
        for statement in statements:
            if is_superuser:
                _give_up_privileges(cursor, statement)
            if ";" in statement:
                check = _REQUIRE_ONE_STATEMENT.format(statement=sql.Literal(statement))
                cursor.execute("DO %s", [check.as_string(cursor)])
            cursor.execute(statement)
        return _answer(cursor)
    except (errors.ReadOnlySqlTransaction, errors.InvalidCursorDefinition, errors.ActiveSqlTransaction) as error:
        raise ReadOnlyError("That query would change the database.") from error
    except errors.InsufficientPrivilege as error:
        if not is_superuser:
            raise
        raise ReadOnlyError(f"That query does more than read the data ({error.diag.message_primary}).") from error
    finally:
        if not cursor.connection.closed:
            cursor.execute("ROLLBACK")


def _give_up_privileges(cursor: extensions.cursor, statement: str) -> None:
    """Make a superuser a mere reader for the next statement, whatever role the last one set."""
    found = _REGAINS_ROLE.search(statement)
    if found:
        raise ReadOnlyError(f"With {found[0]}, a query could do more than read.")
    cursor.execute(f"SET LOCAL ROLE {_READER}")


def _answer(cursor: extensions.cursor) -> Answer:
    description = cursor.description or ()
    return Answer(
        columns=[column.name for column in description],
        numeric=[column.type_code in _NUMBER_TYPES for column in description],
        rows=cursor.fetchall() if description else [],
        status=cursor.statusmessage or "",
    )
