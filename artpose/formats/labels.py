"""Labels for figures: the extra fields of an import, and tables with rows such as `file,person,gender`."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from artpose.catalogue.records import text_of
from artpose.catalogue.tables import plain_name, read_table
from artpose.errors import ArtposeError
from artpose.formats import body_parts

LONGEST_LABEL = 200

_GENDERS = {"m": "male", "man": "male", "f": "female", "woman": "female"}
_ROLES = {
    "figure_id": ("figureid",),
    "file": ("file", "filename", "newfilename", "image", "imagefile", "picture", "path"),
    "person": ("person", "position", "personindex"),
    "collection": ("collection",),
    "kind": ("kind",),
    "label": ("label",),
}
_ROLE_OF = {name: role for role, names in _ROLES.items() for name in names}
_FRACTION = re.compile(r"[-+]?\d*[.,]\d*[1-9]\d*(e[-+]?\d+)?", re.IGNORECASE)


class Label(NamedTuple):
    kind: str
    label: str


def label(kind: str, value: str) -> Label:
    """Kinds are in lower case, and so are genders, of which "M" and "woman" are "male" and "female"."""
    kind = kind.strip().casefold()
    if kind in ("gender", "sex"):
        word = unicodedata.normalize("NFKC", value).casefold().rstrip(".")[:LONGEST_LABEL]
        return Label("gender", _GENDERS.get(word, word))
    return Label(kind[:LONGEST_LABEL], unicodedata.normalize("NFC", value)[:LONGEST_LABEL])


def from_fields(fields: Mapping[str, Any]) -> list[Label]:
    """A label for each value among `Annotated.fields`, however nested. What a file says twice is kept once."""
    own = {key: value for key, value in fields.items() if key not in ("category", "area", "iscrowd", body_parts.FIELD)}
    found = list(dict.fromkeys(_flattened("", own)))
    # `gestures` beside `gesture` is the whole list of which that is the first.
    found = [
        each._replace(kind=each.kind[:-1]) if each.kind[:-1] in fields and each.kind[-1] == "s" else each
        for each in found
    ]
    category = str(fields.get("category", "person"))
    if category.casefold() not in ("person", "none") and category not in (each.label for each in found):
        found.append(label("category", category))
    if fields.get("iscrowd"):
        found.append(Label("iscrowd", "true"))
    genders = [each for each in found if each.kind == "gender"]
    return [each for each in dict.fromkeys(found) if each.kind != "gender" or len(set(genders)) == 1]


def _flattened(kind: str, value: Any) -> Iterator[Label]:
    if isinstance(value, Mapping):
        for key, inner in value.items():
            yield from _flattened(f"{kind}.{key}" if kind not in ("", "attributes") else key, inner)
    elif isinstance(value, list):
        # A list of numbers is geometry, such as a face's box.
        if all(isinstance(inner, str) for inner in value):
            for inner in value:
                yield from _flattened(kind, inner)
    elif kind.strip() and value is not None and (text := str(value).strip()):
        yield label(kind, text.lower() if isinstance(value, bool) else text)


class LabelRow(NamedTuple):
    """A figure is named by its id, or by its file and its place there; `person` is None where the row leaves it out."""

    line: int
    figure_id: int | None
    collection: str | None
    file: str | None
    person: int | None
    labels: list[Label]


@dataclass(frozen=True)
class LabelTable:
    rows: list[LabelRow]
    faults: list[tuple[int, str]]
    """The lines that cannot be read, and why."""
    measurements: list[str]
    """Columns of fractional numbers, which are not labels."""


def read_labels(path: Path) -> LabelTable:
    """Every column that does not name the figure is a kind of label; so is each value of a column `kind`."""
    table = read_table(path, lambda name: name in _ROLE_OF or name == "gender")
    places: dict[str, int] = {}
    for place, column in enumerate(table.columns):
        if role := _ROLE_OF.get(plain_name(column)):
            places.setdefault(role, place)
    lines = [(line, [text_of(cell) for cell in cells]) for line, cells in table.rows()]
    others = [place for place in range(len(table.columns)) if place not in places.values()]
    numeric = [place for place in others if _are_measurements([cells[place] for _, cells in lines])]
    kinds = [place for place in others if place not in numeric]
    if not {"file", "figure_id"} & set(places) or not (kinds or "label" in places):
        raise ArtposeError(
            f"{path.name} has the columns {', '.join(table.columns)}. "
            "Give it file, person and a label such as gender, or figure_id and a label."
        )
    rows, faults = [], []
    for line, cells in lines:
        own = {role: cells[place] for role, place in places.items()}
        values = [
            *((table.columns[place], cells[place]) for place in kinds),
            (own.get("kind") or "label", own.get("label")),
        ]
        labels = [label(kind, value) for kind, value in values if value]
        try:
            figure_id, person = (_whole(role, own.get(role)) for role in ("figure_id", "person"))
        except ValueError as error:
            faults.append((line, str(error)))
        else:
            rows.append(LabelRow(line, figure_id, own.get("collection"), own.get("file"), person, labels))
    return LabelTable(rows, faults, [table.columns[place] for place in numeric])


def _are_measurements(cells: list[str | None]) -> bool:
    filled = [cell for cell in cells if cell]
    return 2 * sum(bool(_FRACTION.fullmatch(cell)) for cell in filled) > len(filled)


def _whole(role: str, cell: str | None) -> int | None:
    if cell is None:
        return None
    if not (number := re.fullmatch(r"(\d{1,18})([.,]0{1,2})?", cell)):
        raise ValueError(f"its {role}, {cell}, is not a whole number from 0")
    return int(number[1])
