"""The values that a field suggests for what has been typed in it."""

from itertools import chain, zip_longest
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel
from sqlalchemy import Connection

from artpose.spelling import fold
from db import marks
from db.conditions import ANY_LABEL
from db.vocabulary import Value, Values, Vocabulary, titles_with
from orchestrator.explorer.dependencies import Db, State
from orchestrator.terminal import counted

router = APIRouter()

_MOST_SUGGESTIONS = 20
_COLUMNS_OF_WORDS = ("artist", "title", "style", "genre")


class Suggestion(BaseModel):
    text: str
    note: str = ""
    is_whole: bool = True
    """False for a column's name, which still wants its value."""


@router.get("/suggestions")
def suggest(
    state: State, connection: Db, field: str, text: Annotated[str, Query(max_length=1000)] = ""
) -> list[Suggestion]:
    """Suggest for the field of a column, or for `q` (Words), `where` (Any column) or `label` (Collect as)."""
    vocabulary = state.vocabulary.get(connection)
    if field == "q":
        return _for_words(vocabulary, connection, text)
    if field == "where" or (field == "label" and "=" in text):
        return _for_condition(vocabulary, connection, text)
    if field == "label":
        values = Values({marks.name_of(row): row.figures for row in marks.collected(connection)}, counts_works=False)
    else:
        values = vocabulary.values(connection, field)
    return [Suggestion(text=value.text, note=_works(value)) for value in values.suggest(text)[:_MOST_SUGGESTIONS]]


def _for_words(vocabulary: Vocabulary, connection: Connection, text: str) -> list[Suggestion]:
    """Suggest from each column in turn."""
    if not text.strip():
        return []
    by_column = []
    for column in _COLUMNS_OF_WORDS:
        if column == "title":
            values = titles_with(connection, text, _MOST_SUGGESTIONS)
        else:
            values = vocabulary.values(connection, column).suggest(text)[:_MOST_SUGGESTIONS]
        by_column.append([Suggestion(text=value.text, note=column) for value in values])
    return [each for each in chain(*zip_longest(*by_column)) if each][:_MOST_SUGGESTIONS]


def _for_condition(vocabulary: Vocabulary, connection: Connection, text: str) -> list[Suggestion]:
    """Suggest columns, and after the equals sign the column's values."""
    start, sign, typed = text.partition("=")
    if not sign:
        names = sorted({ANY_LABEL, *vocabulary.columns.names()}, key=lambda name: (fold(name).find(fold(text)), name))
        return [Suggestion(text=f"{name}=", is_whole=False) for name in names if fold(text) in fold(name)]
    values = vocabulary.values(connection, start.removesuffix("!")).suggest(typed)[:_MOST_SUGGESTIONS]
    return [Suggestion(text=f"{start}={value.text}", note=_works(value)) for value in values]


def _works(value: Value) -> str:
    return "" if value.works is None else counted(value.works, "work")
