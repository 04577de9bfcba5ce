"""What every writer is given: artworks with their figures, a batch at a time."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from artpose.figures import Figures
from artpose.pictures.kinds import SUFFIXES
from artpose.sources import Location
from artpose.sources.names import suffix


class Label(NamedTuple):
    label: str
    probability: float | None
    source: str


class FigureNotes(NamedTuple):
    figure_id: int
    position: int
    model: str
    corrected: bool
    other_joints: dict[str, list[float]]
    labels: dict[str, list[Label]]
    """By kind: a person's, else an import's, else a classifier's likeliest."""

    def given_labels(self) -> dict[str, str | list[str]]:
        """The labels that no model guessed, as fields that an import reads back."""
        names = {
            kind: [each.label for each in labels]
            for kind, labels in self.labels.items()
            if labels[0].source in ("person", "import")
        }
        return {kind: own[0] if len(own) == 1 else own for kind, own in names.items()}


class Artwork(NamedTuple):
    name: str
    """Its file, behind its collection's name where the export holds several."""
    fields: dict[str, Any]
    """The columns of the `artworks` relation."""
    metadata: dict[str, Any]
    location: Location | None
    figure_count: int
    """Of its figures in the batch."""


@dataclass(frozen=True)
class Batch:
    artworks: Sequence[Artwork]
    figures: Figures
    """Those of the first artwork, then those of the second, and so on. `notes` has one item for each."""
    notes: Sequence[FigureNotes]

    def __iter__(self) -> Iterator[tuple[Artwork, Figures, Sequence[FigureNotes]]]:
        start = 0
        for artwork in self.artworks:
            own = slice(start, start := start + artwork.figure_count)
            yield artwork, self.figures[own], self.notes[own]


@dataclass(frozen=True)
class Corpus:
    """The selected artworks, which may be gone through more than once."""

    batches: Callable[[bool], Iterator[Batch]]
    """Takes whether masks are wanted."""
    catalogue_columns: Sequence[str]
    label_kinds: Sequence[str]


class Folder:
    """Gives each artwork a path inside a folder, whatever its name holds: "..", a URL, letters that Windows forbids."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._taken: set[str] = set()

    def path(self, artwork: Artwork, ending: str) -> Path:
        name = artwork.name.partition("://")[2] or artwork.name
        name = name.rpartition(".")[0] if suffix(name) in SUFFIXES else name
        parts = [re.sub(r'[\x00-\x1f<>:"\\|?*]|^\.+', "_", part) for part in name.split("/") if part]
        name = "/".join(part.encode()[:200].decode(errors="ignore") for part in parts[-12:]) or "_"
        if name.casefold() in self._taken:
            name = f"{name}_{artwork.fields['artwork_id']}"
        self._taken.add(name.casefold())
        path = self._root / f"{name}{ending}"
        path.parent.mkdir(parents=True, exist_ok=True)
        return path


def ascii_json(value: object) -> bytes:
    """JSON with float32 numbers as short as they can be, in ASCII, since pycocotools opens files in any encoding."""
    written = orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY)
    return written if written.isascii() else json.dumps(orjson.loads(written), separators=(",", ":")).encode()
