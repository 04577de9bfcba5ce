"""The VGG Image Annotator's files: the exports and projects of versions 1 and 2, and the projects of version 3."""

import json
import math
from collections.abc import Iterator, Mapping
from typing import Any

from artpose.catalogue.tables import Table, plain_name
from artpose.characters.labels.examples import Box
from artpose.characters.labels.regions import Region, box_around, field_text

COLUMNS = ("filename", "regionshapeattributes", "regionattributes")

_SHAPES_3 = {
    2: ("rect", "x", "y", "width", "height"),
    3: ("circle", "cx", "cy", "r"),
    4: ("ellipse", "cx", "cy", "rx", "ry"),
}


def _box(shape: Mapping[str, Any]) -> Box:
    """The box around any shape."""
    if shape["name"] == "rect":
        x, y, width, height = (float(shape[name]) for name in ("x", "y", "width", "height"))
        return box_around([x, x + width], [y, y + height])
    if "all_points_x" in shape:
        return box_around([*map(float, shape["all_points_x"])], [*map(float, shape["all_points_y"])])
    if "cx" not in shape:
        raise ValueError(f"a region has the unknown shape {shape['name']}")
    rx, ry = (float(shape.get(name, shape.get("r", 0))) for name in ("rx", "ry"))
    cos, sin = math.cos(shape.get("theta", 0)), math.sin(shape.get("theta", 0))
    across, down = math.hypot(rx * cos, ry * sin), math.hypot(rx * sin, ry * cos)
    return shape["cx"] - across, shape["cy"] - down, shape["cx"] + across, shape["cy"] + down


def _region(where: str, file: str, shape: Mapping[str, Any], fields: Mapping[str, Any]) -> Region:
    return Region(where, file, _box(shape), {name: field_text(value) for name, value in fields.items()})


def from_table(table: Table) -> Iterator[Region]:
    places = [[*map(plain_name, table.columns)].index(name) for name in COLUMNS]
    for line, cells in table.rows():
        file, shape, fields = (cells[place] for place in places)
        if shape := json.loads(shape or "{}"):
            yield _region(f"line {line}", file, shape, json.loads(fields or "{}"))


def from_json(document: Any) -> Iterator[Region]:
    if "view" in document and "metadata" in document:
        yield from _version_3(document)
        return
    for picture in document.get("_via_img_metadata", document).values():
        regions = picture["regions"]
        for number, region in enumerate(regions.values() if isinstance(regions, dict) else regions, 1):
            where = f"region {number} of {picture['filename']}"
            yield _region(where, picture["filename"], region["shape_attributes"], region["region_attributes"])


def _version_3(project: Any) -> Iterator[Region]:
    for key, mark in project["metadata"].items():
        if not mark["xy"]:
            continue
        kind, *numbers = mark["xy"]
        if kind in _SHAPES_3:
            shape = dict(zip(("name", *_SHAPES_3[kind][1:]), (_SHAPES_3[kind][0], *numbers), strict=True))
        else:
            shape = {"name": "polygon", "all_points_x": numbers[::2], "all_points_y": numbers[1::2]}
        attributes = ((project["attribute"][number], value) for number, value in mark["av"].items())
        fields = {attribute["aname"]: (attribute.get("options") or {}).get(v, v) for attribute, v in attributes}
        file = project["file"][str(project["view"][str(mark["vid"])]["fid_list"][0])]["fname"]
        yield _region(f"region {key} of {file}", file, shape, fields)
