"""A picture with what is known of its figures, in the form that both nets learn from."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from artpose.skeleton import COCO_JOINTS, Floats

CROWD = -1
"""The certainty of a region that holds people who have no boxes of their own."""


class State(IntEnum):
    """What is known of one joint."""

    UNKNOWN = 0
    PLACED = 1
    HIDDEN = 2
    OUTSIDE = 3
    INSIDE = 4
    """Within the picture, at an unknown place."""


@dataclass(frozen=True, eq=False)
class Example:
    """One picture and its k figures. Places are pixels of `rgb`."""

    name: str
    source: int
    """Its place among the recipe's sources."""
    rgb: NDArray[np.uint8]
    boxed: Literal["all", "some", "none"] = "none"
    """Which figures have boxes. Only with "all" are the boxes taken as exact, and the rest as background."""
    boxes: Floats = field(default_factory=lambda: np.empty((0, 4)))
    certainty: Floats = field(default_factory=lambda: np.empty(0))
    """(k,): 1 for a figure, 0 for a box that is known to hold none, between them for a doubt; or `CROWD`."""
    points: Floats = field(default_factory=lambda: np.empty((0, len(COCO_JOINTS), 2)))
    """(k, 17, 2), meaningful where the state is `PLACED`."""
    states: NDArray[np.integer] = field(default_factory=lambda: np.empty((0, len(COCO_JOINTS)), np.int8))
    parts: NDArray[np.uint8] | None = None
    """(h, w): classes of `masks.SIDELESS`, or 255 where unknown."""

    @property
    def size(self) -> Floats:
        """Width and height."""
        return np.array(self.rgb.shape[1::-1], float)


def owners(examples: Sequence[Example]) -> NDArray[np.intp]:
    """(n,): for each figure of all the examples, its example's place among them."""
    return np.repeat(np.arange(len(examples)), [len(example.boxes) for example in examples])


def stacked(examples: Sequence[Example], *names: str) -> list[NDArray[Any]]:
    """Each of these fields for all the examples' figures, in the order of `owners`."""
    return [np.concatenate([getattr(example, name) for example in examples]) for name in names]


def is_cut(boxes: Floats, sizes: Floats) -> NDArray[np.bool_]:
    """(k,): whether each of the (k, 4) boxes reaches the edge of its picture."""
    return np.asarray(((boxes[:, :2] < 0.015 * sizes) | (boxes[:, 2:] > 0.985 * sizes)).any(1))


def absent_states(boxes: Floats, sizes: Floats) -> NDArray[np.int8]:
    """(k, 17): the state of each joint, should it be absent, of figures with (k, 4) boxes in pictures of (k, 2) sizes.

    Labels seldom say why a joint is absent. A limb of a figure that the edge cuts has most likely left the picture.
    """
    of_body = np.arange(len(COCO_JOINTS)) >= COCO_JOINTS.index("left_shoulder")
    return np.where(is_cut(boxes, sizes)[:, None] & of_body, State.OUTSIDE, State.HIDDEN).astype(np.int8)


def is_held_out(name: str, share: float) -> bool:
    """Whether a picture is for validation. It goes by the name alone, so that it stays so as labels are added."""
    return int.from_bytes(hashlib.sha256(name.encode(errors="replace")).digest()[:4]) < share * 2**32
