"""Lay a corpus out as one table with a row for each figure, and read it back to the bit."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import compute

from artpose.analysis.corpus import Corpus
from artpose.analysis.groups import Grouping
from artpose.deposit.csv_files import column_types, read_table
from artpose.deposit.privacy import public_cell, public_text
from artpose.deposit.resources import ARTWORK_ID, BOX, FIGURE_ID, Field, Resource
from artpose.errors import ArtposeError
from artpose.skeleton import JOINTS, SEGMENTS
from artpose.traits.names import GESTURES


def _words(name: str) -> str:
    return name.replace("_", " ")


def _each(names: Sequence[str], *templates: Field) -> list[Field]:
    """Return the templates for each name in turn, with the name in place of {}."""
    return [
        Field(own.name.format(name.replace(" ", "_")), own.type, own.description.format(_words(name)), own.unit)
        for name in names
        for own in templates
    ]


# Each array of a `Corpus`: the shape of one figure's part of it, and a field for each of those numbers.
_ARRAYS: dict[str, tuple[tuple[int, ...], list[Field]]] = {
    "figure_ids": ((), [FIGURE_ID]),
    "artwork_ids": ((), [ARTWORK_ID]),
    "natural": ((), [Field("is_natural", "boolean", "It is in a photograph, which is only there for comparison.")]),
    "duplicate": ((), [Field("is_duplicate", "boolean", "It is in a second picture of a work, and does not count.")]),
    "boxes": ((4,), BOX),
    "scores": ((), [Field("score", "number", "How sure the model is that this is a figure.", "0 to 1")]),
    "poses": (
        (len(JOINTS), 2),
        _each(
            JOINTS,
            Field("{}_x", "number", "The {}, from the picture's left edge; empty if unsure or outside.", "pixels"),
            Field("{}_y", "number", "The {}, from the picture's top edge; empty if unsure or outside.", "pixels"),
        ),
    ),
    "joint_scores": ((len(JOINTS),), _each(JOINTS, Field("{}_score", "number", "How sure the {} is.", "0 to 1"))),
    "calibrated": ((), [Field("calibrated", "boolean", "The joints' scores are their chances of being right.")]),
    "hidden": ((len(JOINTS),), _each(JOINTS, Field("{}_hidden", "boolean", "The {} is inferred behind something."))),
    "sides_sure": ((), [Field("sides_sure", "boolean", "Its left is surely told from its right.")]),
    "dimensions": (
        (len(SEGMENTS), 2),
        _each(
            SEGMENTS,
            Field("{}_bone_length", "number", "The length of the {} as it is seen.", "pixels"),
            Field("{}_edge_width", "number", "The width of the {} between its painted edges.", "pixels"),
        ),
    ),
    "segments": (
        (len(SEGMENTS), 2),
        _each(
            SEGMENTS,
            Field("{}_mask_length", "number", "The length of the rectangle around the mask of the {}.", "pixels"),
            Field("{}_mask_width", "number", "The width of the rectangle around the mask of the {}.", "pixels"),
        ),
    ),
    "wholeness": (
        (len(SEGMENTS),),
        _each(SEGMENTS, Field("{}_wholeness", "number", "How much of its rectangle the {} fills; 0 if cut.", "share")),
    ),
    "entanglement": ((), [Field("entanglement", "number", "How much of the body another figure claims.", "share")]),
    "gestures": ((len(GESTURES),), _each(GESTURES, Field("gesture_{}", "boolean", "It is given the gesture '{}'."))),
}

# The groupings that every `Corpus` has.
_GROUPINGS = {
    "collection": "The artwork's collection.",
    "artist": "The artist, with any attribution in brackets.",
    "years": "The span that the artwork's year falls in.",
    "gender": "The figure's gender, where a person or an import gave one.",
    "drapery": "Whether the figure is draped: a label, or else a classifier's guess.",
    "posture": "The posture: a label, or else the model's reading.",
    "view": "The view of the trunk: a label, or else the model's reading.",
    "facing": "Where in the picture the trunk faces: a label, or else the model's reading.",
    "age": "Adult or child: a label, or else the model's reading.",
}

_RESOURCE_NAME = "figures"
_DESCRIPTION = (
    "The figures as the analysis used them, corrections included. Pixels are those of the upright, full-size "
    "picture, and left and right are the figure's own."
)


@dataclass(frozen=True)
class FigureTable:
    resource: Resource
    table: pa.Table
    layout: dict[str, Any]
    """What `read_corpus` needs besides: the field of each column of `by`, and the order of each field's groups."""


def corpus_table(corpus: Corpus, group_name: Callable[[str], str]) -> FigureTable:
    """Lay out all of a corpus. `group_name` gives what to write for each."""
    arrays = {name: getattr(corpus, name) for name in _ARRAYS}
    return figure_table(arrays, {name: getattr(corpus, name) for name in _GROUPINGS}, corpus.by, group_name)


def figure_table(
    arrays: Mapping[str, NDArray[Any]],
    standard: Mapping[str, Grouping],
    by: Sequence[Grouping],
    group_name: Callable[[str], str],
) -> FigureTable:
    """Lay out some of a corpus's arrays and `standard` groupings, each under its name there, and those of `by`."""
    groupings = {Field(name, "string", _GROUPINGS[name]): grouping for name, grouping in standard.items()}
    fields_of_by = []
    for grouping in by:
        name = grouping.column
        if not _is_same(grouping, standard.get(name)):
            field = _group_field(grouping.column, {each.name for each in groupings})
            groupings[field] = grouping
            name = field.name
        fields_of_by.append({"grouped_by": public_cell(grouping.column), "field": name})

    columns = {}
    for name, array in arrays.items():
        _, fields = _ARRAYS[name]
        for field, column in zip(fields, array.reshape(len(array), len(fields)).T, strict=True):
            columns[field] = pa.array(np.ascontiguousarray(column), from_pandas=True)
    groups = {}
    for field, grouping in groupings.items():
        names = [None if name is None else group_name(name) for name in grouping.names]
        groups[field.name] = names
        columns[field] = pa.array(names, pa.string()).take(pa.array(grouping.codes, mask=grouping.codes < 0))

    order = list(dict.fromkeys([FIGURE_ID, ARTWORK_ID, *groupings, *columns]))
    resource = Resource(_RESOURCE_NAME, _DESCRIPTION, ["figure_id"], order, {"artwork_id": "artworks"})
    table = pa.table({field.name: columns[field] for field in order})
    return FigureTable(resource, table, {"by": fields_of_by, "groups": groups})


def _is_same(grouping: Grouping, other: Grouping | None) -> bool:
    return other is not None and grouping.names == other.names and np.array_equal(grouping.codes, other.codes)


def _group_field(column: str, taken: set[str]) -> Field:
    column = public_text(column)
    name = re.sub(r"\W+", "_", f"by_{column}")
    while name in taken:
        name += "_"
    return Field(name, "string", f"The figure's group where grouped_by is '{column}'.")


def read_corpus(folder: Path, layout: Mapping[str, Any]) -> Corpus:
    """Return the corpus that `corpus_table` laid out."""
    fields = [field for _, own in _ARRAYS.values() for field in own]
    types = column_types(fields) | {field.name: pa.float32() for field in fields if field.type == "number"}
    types |= dict.fromkeys(layout["groups"], pa.string())
    table = read_table(folder / "data" / f"{_RESOURCE_NAME}.csv", types)

    def grouping(column: str, field: str) -> Grouping:
        names = layout["groups"][field]
        codes = compute.index_in(table[field], pa.array(names, pa.string()))
        strangers = table[field].filter(codes.is_null()).drop_null()
        if len(strangers):
            raise ArtposeError(f"figures.csv has the {field} {strangers[0].as_py()!r}, which analysis.json lacks.")
        return Grouping(column, names, codes.fill_null(-1).to_numpy().astype(int))

    parts: dict[str, Any] = {name: grouping(name, name) for name in _GROUPINGS}
    for name, (shape, own) in _ARRAYS.items():
        parts[name] = np.column_stack([table[field.name].to_numpy() for field in own]).reshape(len(table), *shape)
    return Corpus(**parts, by=[grouping(each["grouped_by"], each["field"]) for each in layout["by"]])
