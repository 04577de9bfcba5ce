"""The answer "none of these": telling a classifier's characters from painted figures at large."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save

from artpose.characters.calibration import Integers, calibrate
from artpose.characters.classifier import DATA, Gate
from artpose.characters.heads import softmax
from artpose.characters.ridge import fit_ridge
from artpose.skeleton import Floats

STRANGERS_NAMED = 0.03
"""The most that the threshold lets through of held-out figures at large, who are most of any archive."""

SAME_FIGURE = 0.93
"""Two reproductions of one figure are more alike than this; two figures hardly ever are."""

BACKGROUND = DATA / "background.safetensors"


@dataclass(frozen=True, eq=False)
class Background:
    """Figures of all periods and styles, who are taken to be nobody in particular."""

    embeddings: Floats
    artworks: Integers

    @classmethod
    def load(cls) -> Self:
        arrays = load_file(BACKGROUND)
        return cls(arrays["levels"] * arrays["steps"], arrays["artworks"])

    def save(self, file: Path = BACKGROUND) -> None:
        """A byte for each number is enough."""
        steps = np.abs(self.embeddings).max(0).astype(np.float32) / 127
        levels = np.round(self.embeddings / steps).astype(np.int8)
        file.write_bytes(save({"levels": levels, "steps": steps, "artworks": self.artworks.astype(np.int32)}))


def fit_gate(
    embeddings: Floats, wanted: NDArray[np.bool_], artworks: Integers, background: Background
) -> tuple[Gate, NDArray[np.bool_]]:
    """A gate for the `wanted` figures, and whether each figure gets through it when its artwork is held out."""
    twins = (background.embeddings @ embeddings.T).max(1) > SAME_FIGURE
    strangers = ~np.isin(background.artworks, background.artworks[twins])
    targets = np.r_[wanted, np.zeros(strangers.sum(), int)]
    head, held_out = fit_ridge(
        np.r_[embeddings, background.embeddings[strangers]],
        targets,
        np.r_[artworks, artworks.max() + 1 + background.artworks[strangers]],
    )
    scale, shift = calibrate(held_out, targets)
    chances = softmax(held_out * scale + shift)[:, 1]
    threshold = max(0.5, float(np.quantile(chances[targets == 0], 1 - STRANGERS_NAMED)))
    return Gate(head.rescaled(scale, shift), threshold), chances[: len(wanted)] > threshold
