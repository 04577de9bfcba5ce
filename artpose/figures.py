"""The one result type, whatever the model or file that the figures came from."""

import math
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from itertools import product
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray
from zlib_ng import zlib_ng

from artpose.skeleton import (
    ALL_JOINTS,
    ANGLES,
    JOINTS,
    SEGMENTS,
    VITRUVIAN_HEAD,
    VITRUVIAN_TORSO,
    Floats,
    Keypoints,
    Poses,
    joint_angles,
)

if TYPE_CHECKING:
    from pandas import DataFrame

MASK_SIZE = 128
_BACKGROUND = np.zeros((), np.uint8)

NUMBER_COLUMNS = (
    "score", "x1", "y1", "x2", "y2",
    *(f"{joint}_{axis}" for joint, axis in product(ALL_JOINTS, ("x", "y", "score"))),
    *(f"{angle}_angle" for angle in ANGLES),
    *(f"{segment}_{side}" for segment, side in product(SEGMENTS, ("length", "width"))),
)  # fmt: skip
"""A figure's numbers in a table. The lengths and widths are its `vitruvian_segments`."""


def pack_mask(mask: NDArray[np.uint8]) -> bytes:
    """Return one (MASK_SIZE, MASK_SIZE) mask as it is stored and exported."""
    return zlib.compress(mask.tobytes(), 1)


def unpack_mask(packed: bytes) -> NDArray[np.uint8]:
    """Return the mask that `pack_mask` packed, or raise ValueError.

    No more than a mask's bytes are inflated, whatever a file holds. zlib-ng takes less than half of zlib's time.
    """
    try:
        pixels = zlib_ng.decompressobj().decompress(packed, MASK_SIZE**2)
    except zlib_ng.error as error:  # type: ignore[misc]
        raise ValueError("a mask is damaged") from error
    return np.frombuffer(pixels, np.uint8).reshape(MASK_SIZE, MASK_SIZE)


def unpack_masks(packed_masks: Sequence[bytes | None]) -> NDArray[np.uint8]:
    """Return (n, MASK_SIZE, MASK_SIZE) masks, blank for None."""
    masks = np.zeros((len(packed_masks), MASK_SIZE, MASK_SIZE), np.uint8)
    for row, packed in enumerate(packed_masks):
        if packed is not None:
            masks[row] = unpack_mask(packed)
    return masks


def _blank_masks(count: int) -> NDArray[np.uint8]:
    """Return read-only masks that take no memory."""
    return np.broadcast_to(_BACKGROUND, (count, MASK_SIZE, MASK_SIZE))


@dataclass(frozen=True, eq=False)
class Figures:
    """n figures, usually those of one picture, best score first.

    Places and sizes are float32 pixels of the upright, full-size picture. NaN means missing.
    """

    boxes: Floats
    """(n, 4): x1, y1, x2, y2."""
    scores: Floats
    """(n,): from 0 to 1."""
    keypoints: Keypoints
    windows: Floats
    """(n, 4): x1, y1, x2, y2 of the region that each mask is stretched over; it may leave the picture."""
    masks: NDArray[np.uint8]
    """(n, MASK_SIZE, MASK_SIZE): values of `skeleton.PART`."""
    segments: Floats
    """(n, 10, 2): length along the bone and width across it, of the tightest rectangle around each of `SEGMENTS`."""
    dimensions: Floats
    """(n, 10, 2): each bone's length as it is seen (the head's from chin to crown), and the width between its edges."""
    wholeness: Floats
    """(n, 10): the share of that rectangle that the segment fills; 0 where the picture's edge cuts the segment."""
    entanglement: Floats
    """(n,): the share of the figure's body that another figure lays claim to as well."""
    embeddings: NDArray[np.float16]
    """(n, d): appearance, for classifiers; d is 0 where there is none."""
    hidden: NDArray[np.bool_]
    """(n, 25): whether each of `keypoints` is only inferred, behind the body or something else."""

    @classmethod
    def from_keypoints(cls, boxes: Floats, scores: Floats, keypoints: Keypoints) -> Self:
        """Return figures of which only the pose is known."""
        n = len(boxes)
        return cls(
            boxes=boxes.astype(np.float32),
            scores=scores.astype(np.float32),
            keypoints=keypoints.astype(np.float32),
            windows=np.full((n, 4), np.nan, np.float32),
            masks=_blank_masks(n),
            segments=np.full((n, len(SEGMENTS), 2), np.nan, np.float32),
            dimensions=np.full((n, len(SEGMENTS), 2), np.nan, np.float32),
            wholeness=np.full((n, len(SEGMENTS)), np.nan, np.float32),
            entanglement=np.full(n, np.nan, np.float32),
            embeddings=np.empty((n, 0), np.float16),
            hidden=np.zeros(keypoints.shape[:2], bool),
        )

    @classmethod
    def concatenate(cls, batches: Sequence[Self]) -> Self:
        """Return the figures of one or more batches, in order."""
        arrays: dict[str, NDArray[Any]] = {}
        for field in fields(cls):
            parts = [getattr(batch, field.name) for batch in batches]
            if field.name == "masks" and all(part.base is _BACKGROUND for part in parts):
                arrays[field.name] = _blank_masks(sum(map(len, parts)))
            else:
                arrays[field.name] = np.concatenate(parts)
        return cls(**arrays)

    def __len__(self) -> int:
        return len(self.boxes)

    def __getitem__(self, which: int | np.integer | slice | list[int] | NDArray[np.integer | np.bool_]) -> Self:
        """Select figures. One index gives a batch of one, so every array keeps its first axis."""
        rows = [int(which)] if isinstance(which, int | np.integer) else which
        return type(self)(*[array[rows] for array in vars(self).values()])

    def __iter__(self) -> Iterator[Self]:
        return (self[row] for row in range(len(self)))

    @property
    def poses(self) -> Poses:
        """(n, 15, 2): x and y of `skeleton.JOINTS`."""
        return self.keypoints[:, : len(JOINTS), :2]

    @property
    def angles(self) -> Floats:
        """(n, 13) degrees, in the order of `skeleton.ANGLES`."""
        return joint_angles(self.poses)

    @property
    def vitruvian_segments(self) -> Floats:
        """`dimensions`, scaled so that the torso is 115 long; all NaN for a figure without one.

        A figure that was read before there were dimensions has its `head_scaled_segments` here.
        """
        by_torso = self.dimensions * (VITRUVIAN_TORSO / self.dimensions[:, SEGMENTS.index("torso"), :1, None])
        return np.where(self.has_dimensions[:, None, None], by_torso, self.head_scaled_segments)

    @property
    def head_scaled_segments(self) -> Floats:
        """`segments` on the paper's scale, with the head 60 long; all NaN for a figure whose head was not measured."""
        return self.segments * (VITRUVIAN_HEAD / self.segments[:, SEGMENTS.index("head"), :1, None])

    @property
    def has_dimensions(self) -> NDArray[np.bool_]:
        """(n,): whether any of a figure's `dimensions` is known."""
        return np.asarray(np.isfinite(self.dimensions).any((1, 2)))

    def numbers(self) -> Floats:
        """Return a row of `NUMBER_COLUMNS` for each figure."""
        with np.errstate(divide="ignore", invalid="ignore"):
            blocks = [self.scores, self.boxes, self.keypoints, self.angles, self.vitruvian_segments]
        rows = [block.reshape(len(self), math.prod(block.shape[1:])) for block in blocks]
        numbers = np.hstack(rows, dtype=np.float32)
        return np.where(np.isfinite(numbers), numbers, np.nan)

    def to_pandas(self) -> "DataFrame":
        """Return a row for each figure: the `NUMBER_COLUMNS`, and whether each joint is visible, as in an export."""
        # It takes half a second to import.
        import pandas as pd

        visible = {
            f"{joint}_visible": pd.arrays.BooleanArray(~hidden, np.isnan(x))
            for joint, hidden, x in zip(ALL_JOINTS, self.hidden.T, self.keypoints[..., 0].T, strict=True)
        }
        return pd.DataFrame(self.numbers(), columns=NUMBER_COLUMNS).join(pd.DataFrame(visible))
