"""The filter above every list: from its fields in the address to a condition, and what to tell of it."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Annotated, NamedTuple

from fastapi import Depends, Request
from sqlalchemy import Connection

from artpose.errors import ArtposeError
from db import browse, conditions
from db.explorer import Condition, all_of
from db.labels import CHARACTER
from db.selection import Columns, Selection
from db.vocabulary import Value, Vocabulary
from orchestrator.explorer.dependencies import Db, State
from orchestrator.explorer.state import COLUMNS_OF_WORKS, FILTER_COLUMNS

_YEAR_FIELDS = {"from": "year>=", "to": "year<="}
_DATE_COLUMNS = ("year", "year_from", "year_to", "century", "decade")
_ALWAYS_OFFERED = ("artist", CHARACTER)
_MOST_ALTERNATIVES = 12
_MOST_RESEMBLING = 3


class Reading(NamedTuple):
    """What was made of a field whose text is no value in full."""

    column: str
    typed: str
    values: list[Value]


@dataclass(eq=False)
class Filter:
    """The filter form. All of its state is in the query string."""

    condition: Condition | None = None
    """On `selection.FIGURES`; None lets everything pass."""
    terms: list[str] = field(default_factory=list)
    """Its conditions, in words."""
    offered: list[str] = field(default_factory=list)
    """The columns that have a field."""
    widened: list[Reading] = field(default_factory=list)
    """Parts of names, each with the values that it stands for."""
    unknown: list[Reading] = field(default_factory=list)
    """Names that nothing has, each with values that are spelt nearly so."""
    undated: int = 0
    """The number of works that would pass, if the filter did not ask for a date."""
    dateless_where: list[str] = field(default_factory=list)
    """The conditions in "Any column" that ask for no date."""

    @property
    def conditions(self) -> list[Condition]:
        return [] if self.condition is None else [self.condition]

    def fields(self, *, of_works: bool) -> list[str]:
        return [column for column in self.offered if (column in COLUMNS_OF_WORKS) == of_works]


def _parse_filter(request: Request, state: State, connection: Db) -> Filter:
    query = request.query_params
    vocabulary = state.vocabulary.get(connection)
    result = Filter()
    known = []
    unchecked = []
    for column in FILTER_COLUMNS:
        values = vocabulary.values(connection, column)
        typed = query.get(column, "").strip()
        if typed or len(values) > 1 or column in _ALWAYS_OFFERED:
            result.offered.append(column)
        if not typed:
            continue
        if typed in values:
            known.append(f"{column}={typed}")
        elif meant := _without_followers(values.named(typed)):
            _refuse_too_many(column, typed, meant)
            result.widened.append(Reading(column, typed, meant))
            known += [f"{column}={value.text}" for value in meant]
        else:
            result.unknown.append(Reading(column, typed, values.resembling(typed)[:_MOST_RESEMBLING]))
            unchecked.append(f"{column}={typed}")
    unchecked += [prefix + query[name] for name, prefix in _YEAR_FIELDS.items() if query.get(name, "").strip()]
    free = [condition for condition in query.getlist("where") if condition.strip()]
    columns = _check(unchecked + free, vocabulary, connection)

    where = known + unchecked + free
    words = query.get("q", "").split()
    result.condition = all_of(_compile(where, words, columns))
    result.terms = where + [f"mentions {word}" for word in words]
    dateless = [condition for condition in where if not _asks_for_date(condition, columns)]
    if dateless != where:
        result.undated = browse.count_undated(connection, _compile(dateless, words, columns))
        result.dateless_where = [condition for condition in free if condition in dateless]
    return result


CurrentFilter = Annotated[Filter, Depends(_parse_filter)]


def _without_followers(values: list[Value]) -> list[Value]:
    """Leave out "Giotto (workshop of)" beside "Giotto", as the name in full does."""
    names = {value.text for value in values}
    return [value for value in values if value.text.rpartition(" (")[0] not in names]


def _refuse_too_many(column: str, typed: str, meant: list[Value]) -> None:
    if len(meant) > _MOST_ALTERNATIVES:
        raise ArtposeError(
            f"“{typed}” fits {len(meant):,} values of {column}, such as {meant[0].text}. Type more of the name."
        )


def _check(where: list[str], vocabulary: Vocabulary, connection: Connection) -> Columns:
    """Raise ArtposeError for a condition that would mislead, and return columns that know every one."""
    selection = Selection.parse(where)
    columns = vocabulary.columns.on(connection)
    with suppress(ArtposeError):  # A column may be newer than the cache.
        selection.clause(columns)
        return columns
    columns = Columns(connection)
    if selection.values(CHARACTER) and not columns.label_kind(CHARACTER) and not columns.in_catalogue(CHARACTER):
        raise ArtposeError("No figure has a character yet. Name some under Correct, or in Ask as character=Mary.")
    selection.clause(columns)
    return columns


def _compile(where: list[str], words: list[str], columns: Columns) -> list[Condition]:
    clauses = [Selection.parse(where).clause(columns, checked=False)] if where else []
    return clauses + browse.mentioning(words)


def _asks_for_date(condition: str, columns: Columns) -> bool:
    """Return whether no undated work can meet a condition. One may have its century from the catalogue."""
    column, sign, value = conditions.Condition.parse(condition)
    if column in ("century", "decade") and columns.in_catalogue(column):
        return False
    return column in _DATE_COLUMNS and sign != "!=" and bool(value)
