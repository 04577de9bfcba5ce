"""What a catalogue's row says of its artwork."""

import unicodedata
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from artpose.catalogue.artists import parse_maker
from artpose.catalogue.columns import assign
from artpose.catalogue.dates import Dating, parse_date

# What pandas, R, databases and spreadsheets write for an empty cell.
_NOTHING = frozenset({"", "nan", "NaN", "NA", "N/A", "n/a", "#N/A", "NULL", "null", "None", "\\N", "<NA>", "-"})

_FIELDS_OF_ROLE = {
    "artist": ("artist", "attribution"),
    "attribution": ("attribution",),
    "title": ("title",),
    "style": ("style",),
    "genre": ("genre",),
    **dict.fromkeys(("date", "year_from", "year_to"), ("date_text", "year", "year_from", "year_to")),
}


class Record(NamedTuple):
    artist: str | None
    attribution: str | None
    title: str | None
    style: str | None
    genre: str | None
    date_text: str | None
    year: int | None
    year_from: int | None
    year_to: int | None
    metadata: dict[str, Any]
    """Every column; None for an empty cell."""


class RecordReader:
    """Turns the rows of a table with these columns into records."""

    def __init__(self, name: str, columns: Sequence[str], chosen: Mapping[str, str]) -> None:
        self._columns = columns
        self.places = assign(name, columns, chosen)
        self._firsts = [self.places[role][0] if role in self.places else None for role in _FIELDS_OF_ROLE]
        self._chose_attribution = bool(chosen.get("attribution"))
        self.fields = list(dict.fromkeys(field for role in self.places for field in _FIELDS_OF_ROLE.get(role, ())))
        """The fields of a `Record`, besides `metadata`, that such a table speaks of."""

    def __call__(self, cells: Sequence[Any]) -> Record:
        artist, qualifier, title, style, genre, date, first, last = (
            None if place is None else text_of(cells[place]) for place in self._firsts
        )
        # The Met lists several makers with bars between them; the first is the work's.
        name, qualifier = (artist or "").partition("|")[0], (qualifier or "").partition("|")[0].strip()
        artist, attribution = parse_maker(name, qualifier)
        if self._chose_attribution and not attribution:
            attribution = qualifier.lower() or None
        metadata = {column: None if cell == "" else cell for column, cell in zip(self._columns, cells, strict=True)}
        year, year_from, year_to = _dating(date, first, last) or (None, None, None)
        return Record(artist, attribution, title, style, genre, date, year, year_from, year_to, metadata)


def text_of(cell: Any) -> str | None:
    if not isinstance(cell, str):
        if isinstance(cell, list):
            return "|".join(filter(None, map(text_of, cell))) or None
        if isinstance(cell, dict):
            return text_of(cell.get("name") or cell.get("label") or cell.get("title"))
        return None if cell is None else f"{cell:.15g}" if isinstance(cell, float) else str(cell)
    return (
        None
        if cell in _NOTHING
        else cell
        if cell.isascii()
        else unicodedata.normalize("NFC", cell).replace("\xa0", " ")
    )


@lru_cache(maxsize=1 << 16)
def _dating(text: str | None, first: str | None, last: str | None) -> Dating | None:
    """A catalogue's own first and last years come before what its words seem to say."""
    written = parse_date(text) if text else None
    years = [year for year in map(_year, filter(None, (first, last))) if year]
    if not years or (written and len(years) < 2):
        return written
    given = Dating.between(min(years), max(years))
    return given._replace(year=written.year) if written and min(years) <= written.year <= max(years) else given


def _year(text: str) -> int | None:
    if text.isdecimal() and len(text) < 3:
        return int(text)
    dating = parse_date(text)
    return dating.year if dating else None
