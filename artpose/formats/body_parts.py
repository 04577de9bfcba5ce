"""A figure's 14-part mask and its segments, as a field of a COCO annotation. COCO's own mask knows no parts."""

import base64
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from typing import Any

import numpy as np

from artpose.figures import Figures, unpack_mask
from artpose.skeleton import PARTS, SEGMENTS, Floats

FIELD = "body_parts"

_SHAPES = {
    "windows": (4,),
    "segments": (len(SEGMENTS), 2),
    "dimensions": (len(SEGMENTS), 2),
    "wholeness": (len(SEGMENTS),),
    "entanglement": (),
}
_COLUMNS = np.cumsum([0, *map(math.prod, _SHAPES.values())]).tolist()
_NO_DIMENSIONS = np.full(_SHAPES["dimensions"], np.nan).tolist()


@dataclass(frozen=True, eq=False, slots=True)
class BodyParts:
    """The parsed field of one figure."""

    mask: bytes
    """Still packed, as it will be stored: a large file's masks would not fit in memory."""
    numbers: Floats
    """One figure's rows of the `_SHAPES` arrays of `Figures`, end to end."""


def to_field(figures: Figures, index: int, packed_mask: bytes) -> dict[str, Any]:
    """Return one figure's field, ready to be written as JSON."""
    numbers = {name: getattr(figures, name)[index] for name in _SHAPES}
    return {"mask": base64.b64encode(packed_mask).decode(), **numbers}


def from_field(field: Mapping[str, Any]) -> BodyParts:
    """Parse a field, or raise ValueError where it is damaged."""
    mask = base64.b64decode(field["mask"])
    try:
        highest = unpack_mask(mask).max()
    except ValueError as error:
        raise ValueError(f"a mask in {FIELD} is damaged") from error
    if highest > len(PARTS):
        raise ValueError(f"a mask in {FIELD} has the value {highest}, and there are {len(PARTS)} parts")
    # The first release's files have no dimensions.
    dimensions = field.get("dimensions", _NO_DIMENSIONS)
    pairs = chain(*field["segments"], *dimensions)
    numbers = np.array([*field["windows"], *pairs, *field["wholeness"], field["entanglement"]], np.float32)
    if numbers.shape != (_COLUMNS[-1],):
        raise ValueError(f"a figure's {FIELD} has {numbers.size} numbers, and should have {_COLUMNS[-1]}")
    return BodyParts(mask, numbers)


def with_body_parts(figures: Figures, fields: Sequence[Mapping[str, Any]]) -> tuple[Figures, dict[int, bytes]]:
    """Return the figures with the segments of those whose fields have `BodyParts`, and their packed masks by row."""
    given = {row: own[FIELD] for row, own in enumerate(fields) if isinstance(own.get(FIELD), BodyParts)}
    if not given:
        return figures, {}
    numbers = np.array([parts.numbers for parts in given.values()])
    arrays = {name: getattr(figures, name).copy() for name in _SHAPES}
    for (name, shape), (start, end) in zip(_SHAPES.items(), pairwise(_COLUMNS), strict=True):
        arrays[name][list(given)] = numbers[:, start:end].reshape(-1, *shape)
    return replace(figures, **arrays), {row: parts.mask for row, parts in given.items()}
