"""Labelled figures, wherever the labels came from."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self, TypeAlias

from artpose.errors import ArtposeError
from artpose.figures import Figures
from artpose.sources import Location

Box: TypeAlias = tuple[float, float, float, float]


@dataclass(frozen=True)
class Example:
    file: str
    place: Path | Location | None
    """Where to read the picture; None for a stored figure that has none."""
    label: str | None
    """None for an example of "none of these"."""
    box: Box
    face: Box | None = None
    stored: Figures | None = None
    """The one figure, where the label is from the database; `artwork` is then the same for copies of a work."""
    artwork: int | None = None

    def __str__(self) -> str:
        return f"{self.file}: {self.label} at {','.join(f'{corner:.0f}' for corner in self.box)}"


def folded(label: str) -> str:
    return unicodedata.normalize("NFKC", " ".join(label.split())).casefold()


@dataclass(frozen=True)
class Labelled:
    examples: Sequence[Example]
    notes: tuple[str, ...] = ()

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(sorted({example.label for example in self.examples if example.label is not None}))

    def unified(self, spellings: Iterable[str] = ()) -> Self:
        """With "mary" and "Mary" as one label: the one among `spellings`, else the commoner."""
        used = Counter(example.label for example in self.examples if example.label)
        ranked = [*sorted(used, key=lambda label: (used[label], label != label.lower())), *spellings]
        names = {folded(label): label for label in ranked}
        return self._relabelled({folded(label): names[folded(label)] for label in used})

    def chosen(self, only: Sequence[str] = (), none: Sequence[str] = ()) -> Self:
        """With the labels `none` as examples of "none of these", and of the rest just those in `only`, if given."""
        self._require([*only, *none])
        wanted = {folded(label) for label in only or self.labels}
        kept: dict[str, str | None] = {folded(label): label for label in self.labels if folded(label) in wanted}
        return self._relabelled(kept | dict.fromkeys(map(folded, none)))

    def renamed(self, names: Mapping[str, str], *, keep_others: bool = True) -> Self:
        self._require(names)
        others = {folded(label): label for label in self.labels if keep_others}
        return self._relabelled(others | {folded(old): new for old, new in names.items()})

    def _relabelled(self, names: Mapping[str, str | None]) -> Self:
        """Without the labels whose folded name is not among `names`."""
        examples = [
            replace(example, label=example.label and names[folded(example.label)])
            for example in self.examples
            if example.label is None or folded(example.label) in names
        ]
        return replace(self, examples=examples)

    def _require(self, labels: Iterable[str]) -> None:
        for label in labels:
            if folded(label) not in map(folded, self.labels):
                raise ArtposeError(f"No figure is labelled {label!r}. The labels are: {', '.join(self.labels)}.")
