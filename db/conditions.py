"""Parse a condition such as `year>=1500`, and refuse those that would quietly select the wrong figures."""

import operator
import re
from collections.abc import Callable
from typing import Any, NamedTuple, Self

from sqlalchemy import ColumnElement, Float, Integer, Numeric, Select, Text, func, select

from artpose.errors import ArtposeError
from artpose.spelling import fold, usual_spellings
from artpose.traits.names import GESTURE, SHIPPED_GESTURES, VALUES
from db.columns import ARTWORKS, CATALOGUE_PREFIX, FIGURES, PICTURE_PREFIX, TRAITS, Columns
from db.labels import DRAPERY, GENDER
from db.periods import PERIODS
from db.spelling import folded, spelt_like
from db.tables.results import labels
from db.views import current_traits

ORDERINGS: dict[str, Callable[[Any, Any], ColumnElement[bool]]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
NUMBER = r"^-?([0-9]+(\.[0-9]*)?|\.[0-9]+)$"
ANY_LABEL = "label"

_OTHER_SIGNS = {"==": "=", "<>": "!=", "≠": "!=", "=>": ">=", "≥": ">=", "=<": "<=", "≤": "<="}
# Before anything but a number, the second character of => and =< is the value's, as in artist=<unknown>.
_SIGN = r"=[<>](?=\s*[-+]?\d)|==|<>|[!<>]=|[≠≥≤=<>]"
_CONDITION = re.compile(rf"(.+?)({_SIGN})(.*)", re.DOTALL)
_BETWEEN_VALUES = r"\s*(?:[,;|&/]|\bor\b|\band\b)\s*"
_RANGE = re.compile(r"([0-9]+) ?(?:-|\.\.|to) ?([0-9]+)")
USUAL_LABELS = {
    GENDER: ("female", "male"),
    DRAPERY: ("draped", "undraped"),
    **VALUES,
    **dict.fromkeys((GESTURE, "gestures"), SHIPPED_GESTURES),
    "sides_sure": ("true", "false"),
}
_SUGGESTIONS = 8


class Condition(NamedTuple):
    column: str
    operator: str
    value: str

    @classmethod
    def parse(cls, condition: str) -> Self:
        match = _CONDITION.fullmatch(condition)
        if not match:
            raise ArtposeError(f"The condition {condition!r} is not COLUMN=VALUE. Write, say, 'artist=El Greco'.")
        column, sign, value = (part.strip() for part in match.groups())
        return cls(fold(column), _OTHER_SIGNS.get(sign, sign), value)

    def __str__(self) -> str:
        return repr("".join(self))


def is_numeric(expression: ColumnElement[Any]) -> bool:
    return isinstance(expression.type, Integer | Numeric | Float)


def check(condition: Condition, columns: Columns, expression: ColumnElement[Any]) -> None:
    """Raise ArtposeError, with what to type, if a condition on `expression` cannot mean what it says."""
    name, sign, value = condition
    _refuse_two_conditions(condition, columns)
    if name in ("width", "height") and columns.in_catalogue(name) and not columns.label_kind(name):
        raise ArtposeError(
            f"Both the picture and the catalogue have a {name}. Write '{PICTURE_PREFIX}{name}{sign}{value}' for "
            f"pixels, or '{CATALOGUE_PREFIX}{name}{sign}{value}' for the catalogue's."
        )
    if not value and sign not in ORDERINGS:
        return
    if name in PERIODS:
        _check_period(condition, columns)
    elif is_numeric(expression):
        _require_number(condition)
    elif sign in ORDERINGS:
        _require_number(condition)
        _require_numeric_cells(condition, columns, expression)
    else:
        _check_value(condition, columns, expression)


def _refuse_two_conditions(condition: Condition, columns: Columns) -> None:
    if not re.search(_SIGN, condition.value) or "://" in condition.value:
        return
    names = "|".join(map(re.escape, [*columns.names(), ANY_LABEL, "width", "height"]))
    second = rf"(?:{_BETWEEN_VALUES}|\s+(?:--where\s+)?)(?=(?:metadata\.)?(?:{names})\s*(?:{_SIGN}))"
    parts = re.split(second, "".join(condition), flags=re.IGNORECASE)
    if len(parts) > 1:
        raise ArtposeError(f"{condition} is several conditions. Give each by itself: {_quoted(parts)}.")


def _check_period(condition: Condition, columns: Columns) -> None:
    name, sign, value = condition
    period = PERIODS[name]
    if period.parse(value) is not None:
        return
    cell = columns.catalogue_cell(name)
    if sign not in ORDERINGS and columns.in_catalogue(name):
        is_span = re.fullmatch(r"[0-9 -]+", fold(value))
        if not is_span or _exists(columns, select(cell).select_from(ARTWORKS).where(spelt_like(cell, value))):
            _check_value(condition, columns, cell)
            return
    raise ArtposeError(
        f"{value!r} is not a {name}. Write, say, '{name}{sign}{period.name(1500)}', "
        "or give any years as the two conditions 'year>=1500' and 'year<=1550'."
    )


def _require_number(condition: Condition) -> None:
    name, _, value = condition
    if re.match(NUMBER, value):
        return
    ends = _RANGE.fullmatch(fold(value))
    if ends:
        raise ArtposeError(f"Give a range as two conditions: '{name}>={ends[1]}' and '{name}<={ends[2]}'.")
    raise ArtposeError(f"The condition {condition} needs a number, as in year>=1500.")


def _require_numeric_cells(condition: Condition, columns: Columns, expression: ColumnElement[Any]) -> None:
    """Refuse to compare a column with a number if cells such as "c. 1510" or "1,200" would be passed over."""
    name, sign, value = condition
    cells = cells_of(columns, name, expression).subquery().c.cell
    is_number = cells.regexp_match(NUMBER)
    almost_number = func.min(cells).filter(~is_number, cells.regexp_match("[0-9]"))
    query = select(func.bool_or(is_number), almost_number, func.min(cells))
    has_numbers, odd_cell, any_cell = columns.connection.execute(query).one()
    if has_numbers is False:
        raise ArtposeError(
            f"{name} holds text such as {any_cell!r}, which {sign} cannot compare. Use =, or for dates 'year>=1500'."
        )
    if odd_cell and not name.startswith(CATALOGUE_PREFIX):
        plain = f", or '{CATALOGUE_PREFIX}{name}{sign}{value}' to leave those out" if columns.in_catalogue(name) else ""
        raise ArtposeError(
            f"{name} holds text such as {odd_cell!r} among its numbers. For dates write 'year{sign}{value}'{plain}."
        )


def _check_value(condition: Condition, columns: Columns, expression: ColumnElement[Any]) -> None:
    """Refuse a value that nothing has, if it is part of one that exists, a list of such, or in the wrong column."""
    name, sign, value = condition
    usual = USUAL_LABELS.get(name, ())
    cells = cells_of(columns, name, expression).subquery().c.cell
    if fold(value) in usual or _exists(columns, select(cells).where(spelt_like(cells, value))):
        return
    if columns.in_catalogue(name):
        cell = columns.catalogue_cell(name)
        if _exists(columns, select(cell).select_from(ARTWORKS).where(spelt_like(cell, value))):
            meant = f"{CATALOGUE_PREFIX}{name}{sign}{value}"
            raise ArtposeError(f"No {name} is {value!r}. For the catalogue's column of that name, write {meant!r}.")
    similar = _similar_values(columns, cells, value) or list(usual)
    if similar:
        conditions = _quoted([f"{name}{sign}{each}" for each in similar[:_SUGGESTIONS]])
        raise ArtposeError(f"No {name} is {value!r}. Write one or more of these, each by itself: {conditions}.")


def _similar_values(columns: Columns, cells: ColumnElement[Any], value: str) -> list[str]:
    """Return the values in which every word of `value` begins a word, or else those for each item of it as a list."""

    def having_words(text: str) -> list[str]:
        words = re.findall(r"\w+", text)
        if not words:
            return []
        patterns = [rf"\m{word}\M" if word.isdigit() else rf"\m{word}" for word in words]
        found = [folded(cells).regexp_match(pattern) for pattern in patterns]
        query = select(cells, func.count()).where(*found).group_by(cells).order_by(func.count().desc(), cells)
        counts = dict(columns.connection.execute(query.limit(_SUGGESTIONS)).all())
        return list(usual_spellings(counts).values())

    similar = having_words(fold(value))
    items = re.split(_BETWEEN_VALUES, fold(value))
    if similar or len(items) == 1:
        return similar
    return list(dict.fromkeys(each for item in items[:_SUGGESTIONS] for each in having_words(item)))


def cells_of(columns: Columns, name: str, expression: ColumnElement[Any]) -> Select[Any]:
    """Return a query for every value of a column, as `cell`."""
    if TRAITS.get(name) == GESTURE:
        return select(func.unnest(current_traits.c.gestures, type_=Text).label("cell"))
    if name in TRAITS:
        return select(current_traits.c[name].label("cell"))
    kind = columns.label_kind(name)
    if kind or name == ANY_LABEL:
        stored = select(labels.c.label.label("cell"))
        return stored.where(labels.c.kind == kind) if kind else stored
    return select(expression.label("cell")).select_from(FIGURES if columns.is_of_figure(name) else ARTWORKS)


def _exists(columns: Columns, query: Select[Any]) -> bool:
    return bool(columns.connection.scalar(select(query.exists())))


def _quoted(conditions: list[str]) -> str:
    return ", ".join(map(repr, conditions))
