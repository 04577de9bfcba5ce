"""Labelled figures as the arrays that the methods learn from."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from artpose.characters.calibration import Integers
from artpose.characters.classifier import NONE
from artpose.errors import ArtposeError
from artpose.skeleton import Floats

LEAST_ARTWORKS = 3


@dataclass(frozen=True, eq=False)
class Material:
    """A row for each labelled box and, where the finder was run, one for each found figure that matches a box."""

    labels: tuple[str, ...]
    targets: Integers
    """(n,): places among `labels`, or `NONE` for an example of somebody else."""
    artworks: Integers
    """(n,): from 0. Copies of a picture are one artwork."""
    boxes: Integers
    """(n,): the row of the labelled box, which for a labelled box is its own."""
    embeddings: Floats
    """(n, d)."""
    has_face: NDArray[np.bool_]
    crops: Mapping[str, NDArray[np.uint8]] = field(default_factory=dict)
    """(n, 224, 224, 3) for each region that was asked for."""
    paintings: NDArray[np.uint8] | None = None
    """(artworks, 224, 224, 3): the whole pictures, to take their style from."""
    missed: tuple[str, ...] | None = None
    """The labelled figures that the finder did not find; None where it was not run."""
    notes: tuple[str, ...] = ()
    """What was left out, and why."""

    @property
    def is_found(self) -> NDArray[np.bool_]:
        return np.asarray(self.boxes != np.arange(len(self.boxes)))

    def usable(self, region: str = "body") -> NDArray[np.bool_]:
        """The rows that are of a character and show the region."""
        return np.asarray((self.targets != NONE) & (self.has_face | (region == "body")))

    def require_enough(self, region: str) -> None:
        rows = self.usable(region) & ~self.is_found
        counts = (len(np.unique(self.artworks[rows & (self.targets == k)])) for k in range(len(self.labels)))
        if rare := [f"{label} ({n})" for label, n in zip(self.labels, counts, strict=True) if n < LEAST_ARTWORKS]:
            raise ArtposeError(
                f"Each label needs a {region} in at least {LEAST_ARTWORKS} artworks, and these have fewer: "
                f"{', '.join(rare[:10])}{', ...' * (len(rare) > 10)}. Label more, or choose others with --only."
            )

    def shuffled(self, seed: int) -> Self:
        """The same figures with their labels dealt out at random, which nothing should be able to learn."""
        targets, rows = self.targets.copy(), np.flatnonzero(self.usable() & ~self.is_found)
        targets[rows] = np.random.default_rng(seed).permutation(targets[rows])
        return replace(self, targets=targets[self.boxes])
