"""The heads: from a figure's joints and embedding to the probability of each of `names.OUTPUTS`.

Kernel ridge regression scores the embedding. Small networks weigh those scores against the joints, for the figure and
for its mirror image. Figures without an embedding, such as imported poses, go to networks that see only joints.
"""

import hashlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np
from safetensors.numpy import load_file, save_file

from artpose.figures import Figures
from artpose.skeleton import Floats
from artpose.traits.features import pose_features, reading_features
from artpose.traits.gestures import MOST_MARGIN, arm_margins
from artpose.traits.names import CHOICES, MIRRORED_OUTPUTS, OUTPUTS, columns
from artpose.traits.sides import mirror_images

HEADS_FILE = Path(__file__).parents[1] / "weights" / "traits.safetensors"
_FIGURES_PER_CHUNK = 1024


@dataclass(frozen=True, eq=False)
class Appearance:
    """Scores each output from the embedding alone."""

    mean: Floats
    """(d,)."""
    axes: Floats
    """(d, k): principal axes."""
    centres: Floats
    """(m, k): the projected embeddings of the labelled figures."""
    weights: Floats
    """(m, outputs)."""

    def project(self, embeddings: Floats) -> Floats:
        projected = (embeddings.astype(np.float32) - self.mean) @ self.axes
        unit: Floats = projected / np.linalg.norm(projected, axis=1, keepdims=True)
        return unit

    def __call__(self, embeddings: Floats) -> Floats:
        return kernel(self.project(embeddings), self.centres) @ self.weights


def kernel(first: Floats, second: Floats) -> Floats:
    """Return (n, m): exp(-squared distance) between vectors of length 1."""
    exponents: Floats = first @ (2 * second).T
    exponents -= 2
    return np.exp(exponents, out=exponents)


@dataclass(frozen=True, eq=False)
class Networks:
    """e perceptrons with two hidden layers, whose calibrated logits are averaged.

    Each layer is (e, inputs + 1, outputs), with the biases in its last row.
    """

    first: Floats
    second: Floats
    last: Floats

    def __call__(self, inputs: Floats) -> Floats:
        """Return the (n, outputs) logits of (2, n, k) inputs: those of the figures, and of their mirror images."""
        values = inputs.reshape(-1, inputs.shape[-1])
        for layer in (self.first, self.second):
            values = np.maximum(values @ layer[:, :-1] + layer[:, -1:], 0)
        own, mirrored = np.split((values @ self.last[:, :-1] + self.last[:, -1:]).mean(axis=0), 2)
        logits: Floats = (own + mirrored[:, MIRRORED_OUTPUTS]) / 2
        return logits


@dataclass(frozen=True, eq=False)
class Heads:
    appearance: Appearance
    with_appearance: Networks
    joints_only: Networks

    @classmethod
    def load(cls, file: Path) -> Self:
        parts: dict[str, dict[str, Floats]] = {}
        for key, array in load_file(file).items():
            part, name = key.split(".")
            parts.setdefault(part, {})[name] = array.astype(np.float32)
        return cls(
            Appearance(**parts["appearance"]), Networks(**parts["with_appearance"]), Networks(**parts["joints_only"])
        )

    def save(self, file: Path) -> None:
        arrays = {}
        for part, weights in vars(self).items():
            for name, array in vars(weights).items():
                arrays[f"{part}.{name}"] = np.ascontiguousarray(array, np.float16)
        save_file(arrays, file)

    def sees(self, figures: Figures) -> bool:
        """Return whether the figures have the embedding that these heads were fitted on."""
        return bool(figures.embeddings.shape[1] == len(self.appearance.mean))

    def __call__(self, figures: Figures) -> Floats:
        """Return (n, outputs) probabilities."""
        logits = np.empty((len(figures), len(OUTPUTS)), np.float32)
        for start in range(0, len(figures), _FIGURES_PER_CHUNK):
            rows = slice(start, start + _FIGURES_PER_CHUNK)
            chunk = figures[rows]
            if self.sees(chunk):
                logits[rows] = self.with_appearance(network_inputs(chunk, self.appearance(chunk.embeddings)))
            else:
                logits[rows] = self.joints_only(network_inputs(chunk, None))
        return probabilities_of(logits)


def network_inputs(figures: Figures, scores: Floats | None) -> Floats:
    """Return the (2, n, k) inputs of figures and their mirror images, given their appearance's scores or none."""
    mirrored = mirror_images(figures)
    n = len(figures)
    # One call for both: with a picture's few figures, the calls cost more than the arithmetic.
    poses = pose_features(np.concatenate([figures.keypoints, mirrored.keypoints]))
    margins = np.column_stack(list(arm_margins(figures.keypoints).values())) + MOST_MARGIN
    features = [np.stack([poses[:n], poses[n:]]), np.stack([margins, margins])]
    if scores is not None:
        features.append(np.stack([reading_features(figures), reading_features(mirrored)]))
        features.append(np.stack([scores, scores[:, MIRRORED_OUTPUTS]]))
    return np.concatenate(features, axis=2)


def probabilities_of(logits: Floats) -> Floats:
    # SciPy is slow to import, and whatever loads figures loads this module too.
    from scipy.special import expit, softmax

    probabilities: Floats = expit(logits)
    for head in CHOICES:
        probabilities[:, columns(head)] = softmax(logits[:, columns(head)], axis=1)
    return probabilities


@cache
def shipped_heads() -> Heads:
    return Heads.load(HEADS_FILE)


@cache
def shipped_version() -> str:
    """Return a digest of the shipped heads and of this package's rules, by which traits from others are known."""
    return version_of(HEADS_FILE, Path(__file__).parent)


def version_of(weights: Path, source_folder: Path) -> str:
    # As text, so that a checkout's line endings do not count.
    source = "".join(file.read_text("utf-8") for file in sorted(source_folder.glob("*.py")))
    return hashlib.sha256(weights.read_bytes() + source.encode()).hexdigest()[:12]
