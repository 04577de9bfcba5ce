"""The values that columns hold, to suggest as a person types and to find by a part of their name."""

import difflib
import re
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from sqlalchemy import Connection, Text, cast, func, select

from artpose.spelling import fold, usual_spellings
from db.columns import TRAITS, Columns
from db.conditions import ANY_LABEL, USUAL_LABELS, cells_of, is_numeric
from db.spelling import folded
from db.tables.archive import artworks
from db.tables.results import labels

# A longer cell is a description, which nobody would pick from a list.
_LONGEST_VALUE = 200
_LEAST_RESEMBLANCE = 0.75


class Value(NamedTuple):
    text: str
    """In its commonest spelling."""
    works: int | None
    """None for a column of figures."""


class Values:
    """One column's values, the commonest first. Letter case, accents and the order of words never matter."""

    def __init__(self, counts: Mapping[str, int], *, counts_works: bool = True) -> None:
        totals: Counter[str] = Counter()
        for text, count in counts.items():
            totals[fold(text)] += count
        spellings = usual_spellings(counts)
        keys = sorted(spellings, key=totals.__getitem__, reverse=True)
        self._values = {key: Value(spellings[key], totals[key] if counts_works else None) for key in keys}
        self._spaced = [(f" {' '.join(_words(key))} ", value) for key, value in self._values.items()]

    def __len__(self) -> int:
        return len(self._values)

    def __contains__(self, text: str) -> bool:
        return fold(text) in self._values

    def named(self, text: str) -> list[Value]:
        """Return the values that have all the words of `text`, or else those in which each begins a word."""
        words = _words(text)
        return (self._having(" {} ", words) or self._having(" {}", words)) if words else []

    def suggest(self, text: str) -> list[Value]:
        """Return the values that hold every word of `text`, first those in which each begins a word."""
        words = _words(text)
        return list(dict.fromkeys(self._having(" {}", words) + self._having("{}", words)))

    def resembling(self, text: str) -> list[Value]:
        """Return the values that `text` would name, but for a slip in its spelling."""
        known = {word for spaced, _ in self._spaced for word in spaced.split()}
        mended = [difflib.get_close_matches(word, known, 1, _LEAST_RESEMBLANCE) for word in _words(text)]
        return self.named(" ".join(word for closest in mended for word in closest)) if all(mended) else []

    def _having(self, pattern: str, words: list[str]) -> list[Value]:
        found = self._spaced
        for part in map(pattern.format, words):
            found = [entry for entry in found if part in entry[0]]
        return [value for _, value in found]


class Vocabulary:
    """What a filter can name. Each column is read once, so the object outlives the connection."""

    def __init__(self, connection: Connection, *preloaded: str) -> None:
        self.columns = Columns(connection)
        self.columns.names()
        self._values: dict[str, Values] = {}
        for name in filter(self.has_column, preloaded):
            self.values(connection, name)

    def has_column(self, name: str) -> bool:
        return fold(name) in (ANY_LABEL, *map(fold, self.columns.names())) or self.columns.in_catalogue(name)

    def values(self, connection: Connection, name: str) -> Values:
        """Return a column's values. A column of numbers has none, and nor has an unknown one."""
        name = fold(name)
        if not self.has_column(name):
            return Values({})
        if name not in self._values:
            self._values[name] = _load_values(self.columns.on(connection), name)
        return self._values[name]


def titles_with(connection: Connection, text: str, limit: int) -> list[Value]:
    """Return the first titles that hold every word of `text`. There are too many to keep in memory."""
    found = [func.strpos(folded(artworks.c.title), word) > 0 for word in fold(text).split()]
    query = select(artworks.c.title).where(*found, func.length(artworks.c.title) <= _LONGEST_VALUE)
    titles = Counter(connection.scalars(query.limit(10 * limit)))
    return Values(titles, counts_works=False).suggest(text)[:limit]


def _load_values(columns: Columns, name: str) -> Values:
    if name in TRAITS:
        return Values(dict.fromkeys(USUAL_LABELS[name], 0), counts_works=False)
    expression = labels.c.label if name == ANY_LABEL else columns[name]
    if is_numeric(expression):
        return Values({})
    cells = cast(cells_of(columns, name, expression).subquery().c.cell, Text)
    query = select(cells, func.count()).where(func.length(cells).between(1, _LONGEST_VALUE)).group_by(cells)
    counts = dict(columns.connection.execute(query).all())
    return Values(counts, counts_works=name != ANY_LABEL and not columns.is_of_figure(name))


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", fold(text))
