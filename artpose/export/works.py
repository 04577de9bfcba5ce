"""What every writer is given (artworks with their figures, a batch at a time), and the helpers that writers share."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import orjson
from numpy.typing import NDArray

from artpose.figures import Figures, unpack_masks
from artpose.names import suffix
from artpose.pictures.kinds import SUFFIXES
from artpose.skeleton import Keypoints
from artpose.sources import Location
from artpose.traits.names import NONE, VALUES

_UNSAFE_IN_NAME = re.compile(r'[\x00-\x1f<>:"\\|?*]|^\.+')
_MAX_NAME_BYTES = 200
_MAX_DEPTH = 12
_SINGLE_TRAITS = (*VALUES, "drapery")


class Label(NamedTuple):
    """One label of a figure, and who gave it."""

    label: str
    probability: float | None
    source: str


class FigureNotes(NamedTuple):
    """What is stored of a figure besides the arrays of `Figures`."""

    figure_id: int
    position: int
    model: str
    corrected: bool
    other_joints: dict[str, list[float]]
    labels: dict[str, list[Label]]
    """By kind: a person's, else an import's, else a classifier's likeliest. A trait without one has the heads'."""
    sides_sure: bool

    def traits(self) -> dict[str, Any]:
        """Return the figure's row of the relation `traits`."""
        traits: dict[str, Any] = dict.fromkeys(_SINGLE_TRAITS)
        for kind in _SINGLE_TRAITS:
            for each in self.labels.get(kind, ()):
                if each.label != NONE:
                    traits[kind] = each.label
                    break
        traits["gestures"] = [each.label for each in self.labels.get("gestures", ()) if each.label != NONE]
        traits["sides_sure"] = self.sides_sure
        return traits

    def given_labels(self) -> dict[str, str | list[str]]:
        """Return the labels that no model guessed, as fields that an import reads back."""
        fields: dict[str, str | list[str]] = {}
        for kind, labels in self.labels.items():
            if labels[0].source in ("person", "import"):
                names = [each.label for each in labels]
                fields[kind] = names[0] if len(names) == 1 else names
        return fields


class Artwork(NamedTuple):
    """One artwork in a batch."""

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
    """Some artworks and their figures. Iterating yields each artwork with its own."""

    artworks: Sequence[Artwork]
    figures: Figures
    """Those of the first artwork, then those of the second, and so on. `notes` has one item for each."""
    notes: Sequence[FigureNotes]
    packed_masks: Sequence[bytes | None] = ()
    """Each figure's mask as it is stored, where masks were asked for. Only `with_masks` fills in `figures.masks`."""

    @property
    def owners(self) -> NDArray[np.int64]:
        """(n,): each figure's index of `artworks`."""
        return np.repeat(np.arange(len(self.artworks)), [artwork.figure_count for artwork in self.artworks])

    def __iter__(self) -> Iterator[tuple[Artwork, Figures, Sequence[FigureNotes]]]:
        start = 0
        for artwork in self.artworks:
            end = start + artwork.figure_count
            yield artwork, self.figures[start:end], self.notes[start:end]
            start = end


@dataclass(frozen=True)
class ArtworkStream:
    """The selected artworks, which may be gone through more than once."""

    batches: Callable[[bool], Iterator[Batch]]
    """Takes whether packed masks are wanted."""
    convert: Callable[[Callable[[Batch], Any], bool], Iterator[Any]]
    """Like `batches`, but yields what a function makes of each. It may run in other processes, by pickle."""
    convert_keypoints: Callable[[Callable[[Keypoints], Any]], Iterator[Any]]
    """Like `convert`, for a function that needs a batch's keypoints alone."""
    other_joints: Callable[[], list[str]]
    """Returns the names of the joints that imports brought besides."""
    catalogue_columns: Sequence[str]
    label_kinds: Sequence[str]

    def without_masks(self) -> Iterator[Batch]:
        """Yield the batches without their masks, which are most of a figure's bytes."""
        return self.batches(False)

    def with_masks(self) -> Iterator[Batch]:
        """Yield the batches whole."""
        for batch in self.batches(True):
            yield replace(batch, figures=replace(batch.figures, masks=unpack_masks(batch.packed_masks)))


class OutputFolder:
    """Gives each artwork a path inside a folder, whatever its name holds: "..", a URL, letters that Windows forbids."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._taken: set[str] = set()
        self._made: set[str] = set()

    def path(self, artwork: Artwork, ending: str) -> Path:
        """Return a new path that has `ending` in place of the picture's extension, and make its folders."""
        name = artwork.name.partition("://")[2] or artwork.name
        if suffix(name) in SUFFIXES:
            name = name.rpartition(".")[0]
        parts = [_safe_name(part) for part in name.split("/") if part]
        name = "/".join(parts[-_MAX_DEPTH:]) or "_"
        if name.casefold() in self._taken:
            name = f"{name}_{artwork.fields['artwork_id']}"
        self._taken.add(name.casefold())
        path = self._root / f"{name}{ending}"
        holder = name.rpartition("/")[0]
        if holder not in self._made:
            path.parent.mkdir(parents=True, exist_ok=True)
            self._made.add(holder)
        return path


def _safe_name(name: str) -> str:
    return _UNSAFE_IN_NAME.sub("_", name).encode()[:_MAX_NAME_BYTES].decode(errors="ignore")


def ascii_json(value: object) -> bytes:
    """Encode JSON with float32 numbers at their shortest, in ASCII: pycocotools 2.0 reads in the locale's encoding."""
    written = orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY)
    return written if written.isascii() else json.dumps(orjson.loads(written), separators=(",", ":")).encode()
