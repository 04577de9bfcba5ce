"""What each kind of file is read into, before it is settled which field is the label."""

import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from artpose.characters.labels.examples import Box


@dataclass(frozen=True)
class Region:
    where: str
    """Its place in the file, for messages."""
    file: str
    box: Box
    fields: Mapping[str, str]
    face: Box | None = None


def box_around(xs: list[float], ys: list[float]) -> Box:
    return min(xs), min(ys), max(xs), max(ys)


def field_text(value: Any) -> str:
    """A field's value as one label. Ticked boxes come as {name: true}, and several labels as a list."""
    if isinstance(value, dict):
        value = [name for name, ticked in value.items() if ticked]
    if isinstance(value, list):
        return " and ".join(map(str, value))
    return "" if value is None else unicodedata.normalize("NFC", " ".join(str(value).replace("\0", "").split()))
