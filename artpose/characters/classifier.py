"""A trained classifier, and its one stored form: safetensors, with what is not an array as JSON among them."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load, save

from artpose.characters.heads import HEADS, Head, softmax
from artpose.errors import ArtposeError
from artpose.skeleton import Floats

DATA = Path(__file__).with_name("data")
DRAPERY = "drapery"
FORMAT = 1

EMBEDDING_SIZE = 1152

NONE = -1
"""In place of a label's number: none of these."""


@dataclass(frozen=True, eq=False)
class Gate:
    """Whether a figure is one of a classifier's characters at all, by its embedding."""

    head: Head
    """Its two logits are for somebody else, and for one of these."""
    threshold: float

    def chances(self, embeddings: Floats) -> Floats:
        """(n,) probabilities, from even odds; 0 for the figures that are turned away."""
        chances = softmax(self.head.logits(embeddings.astype(np.float32, copy=False)))[:, 1]
        return np.where(chances > self.threshold, chances, 0)


@dataclass(frozen=True, eq=False)
class Classifier:
    method: str
    region: str
    labels: tuple[str, ...]
    head: Head
    gate: Gate | None
    """None where every figure has one of the labels."""
    network: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    """A ResNet's weights, unless they are the hub's."""
    record: Mapping[str, Any] = field(default_factory=dict)
    """What it was trained on, and how well it did."""

    @property
    def reads_pictures(self) -> bool:
        return (self.method, self.region) != ("default", "body")

    def chances(self, embeddings: Floats) -> Floats:
        """(n,): the probability that each figure is one of these; 0 for none of these."""
        return self.gate.chances(embeddings) if self.gate else np.ones(len(embeddings), np.float32)

    def choose(self, features: Floats) -> tuple[NDArray[np.intp], Floats]:
        """Each figure's likeliest label, and its probability given that the figure is one of these."""
        probabilities = softmax(self.head.logits(features.astype(np.float32, copy=False)))
        return probabilities.argmax(1), probabilities.max(1)

    def name(self, embeddings: Floats) -> tuple[NDArray[np.intp], Floats]:
        """Each figure's place among `labels`, or `NONE`, and the probability. Only for one that reads no pictures."""
        if self.reads_pictures:
            raise ArtposeError(f"A {self.method} classifier of the {self.region} needs pictures. Use a Namer.")
        if len(embeddings) and embeddings.shape[1] != EMBEDDING_SIZE:
            raise ArtposeError("These figures have no embeddings to classify. Find them with the default model.")
        embeddings = embeddings.reshape(len(embeddings), EMBEDDING_SIZE)
        chances, choices = self.chances(embeddings), np.full(len(embeddings), NONE)
        named = chances > 0
        choices[named], probabilities = self.choose(embeddings[named])
        chances[named] *= probabilities
        return choices, chances

    def to_bytes(self) -> bytes:
        heads = {"head": self.head} | ({"gate": self.gate.head} if self.gate else {})
        kinds = {cls: name for name, cls in HEADS.items()}
        about = {
            "format": FORMAT,
            "method": self.method,
            "region": self.region,
            "labels": self.labels,
            "heads": {part: kinds[type(head)] for part, head in heads.items()},
            "threshold": self.gate and self.gate.threshold,
            "record": self.record,
        }
        arrays = {f"{part}.{f.name}": getattr(head, f.name) for part, head in heads.items() for f in fields(head)}
        arrays |= {f"network.{name}": array for name, array in self.network.items()}
        arrays["about"] = np.frombuffer(json.dumps(about).encode(), np.uint8)
        return save({name: np.ascontiguousarray(array) for name, array in arrays.items()})

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        arrays = load(content)
        about = json.loads(arrays.pop("about").tobytes())
        if about["format"] > FORMAT:
            raise ArtposeError("This classifier was trained by a later artpose. Upgrade, or train it again.")

        def under(part: str) -> dict[str, Any]:
            return {name.partition(".")[2]: array for name, array in arrays.items() if name.startswith(f"{part}.")}

        heads = {part: HEADS[kind](**under(part)) for part, kind in about["heads"].items()}
        gate = Gate(heads["gate"], about["threshold"]) if "gate" in heads else None
        labels = tuple(about["labels"])
        return cls(about["method"], about["region"], labels, heads["head"], gate, under("network"), about["record"])


def drapery() -> Classifier:
    """The ready-made classifier: draped or undraped."""
    return Classifier.from_bytes((DATA / "drapery.safetensors").read_bytes())
