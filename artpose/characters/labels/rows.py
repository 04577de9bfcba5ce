"""Tables of file, label, x1, y1, x2, y2 and, if known, face_x1 to face_y2."""

import math
from collections.abc import Iterator
from typing import Any

from artpose.catalogue.tables import Table, plain_name
from artpose.characters.labels.examples import Box
from artpose.characters.labels.regions import Region, box_around, field_text
from artpose.errors import ArtposeError

_FILE = ("file", "filename", "image", "picture", "path")
_CORNERS = (("x1", "y1", "x2", "y2"), ("xmin", "ymin", "xmax", "ymax"))
_FACE = ("facex1", "facey1", "facex2", "facey2")
COLUMNS = (*_FILE, *_CORNERS[0], *_CORNERS[1], *_FACE)

_MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "none", "-")


def from_table(table: Table) -> Iterator[Region]:
    places = {plain_name(column): place for place, column in enumerate(table.columns)}
    file = next((places[name] for name in _FILE if name in places), None)
    corners = next((names for names in _CORNERS if set(names) <= set(places)), None)
    if file is None or corners is None:
        raise ArtposeError(
            f"{table.name} needs the columns file, label, x1, y1, x2, y2. Its columns are: {', '.join(table.columns)}."
        )
    others = [place for name, place in places.items() if name not in COLUMNS]
    for line, cells in table.rows():
        box, face = ([cells[places[name]] if name in places else "" for name in names] for names in (corners, _FACE))
        where = f"{table.name}, line {line}"
        fields = {table.columns[place]: field_text(cells[place]) for place in others}
        yield Region(f"line {line}", str(cells[file]), _box(box, where) or (0, 0, 0, 0), fields, _box(face, where))


def _box(cells: list[Any], where: str) -> Box | None:
    if all(str(cell).lower() in _MISSING for cell in cells):
        return None
    x1, y1, x2, y2 = (_pixels(str(cell), where) for cell in cells)
    return box_around([x1, x2], [y1, y2]) if x1 != x2 and y1 != y2 else None


def _pixels(cell: str, where: str) -> float:
    whole, comma, decimals = cell.partition(",")
    if comma and len(decimals) == 3:
        raise ArtposeError(f"{where}: {cell!r} may be thousands or a fraction. Write it without a comma.")
    try:
        if math.isfinite(number := float(f"{whole}.{decimals}" if comma else cell)):
            return number
    except ValueError:
        pass
    raise ArtposeError(f"{where}: a box has {cell!r} where a number of pixels belongs. Correct or remove the row.")
