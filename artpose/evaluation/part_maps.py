"""Labelled part maps: a PNG for each picture, of any size, with a class for each pixel."""

from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from artpose.errors import ArtposeError
from artpose.masks import SIDELESS
from artpose.skeleton import PARTS

UNLABELLED = 255

_JOINED = {"hand": "lower_arm", "foot": "lower_leg"}
_KINDS = [part.removeprefix("left_").removeprefix("right_") for part in PARTS]
WITHOUT_SIDES = np.full(256, UNLABELLED, np.uint8)
"""The class of `masks.SIDELESS` for each value of `skeleton.PART`."""
WITHOUT_SIDES[: len(PARTS) + 1] = [0, *(SIDELESS.index(_JOINED.get(kind, kind)) for kind in _KINDS)]


@dataclass(frozen=True)
class PartMap:
    file: Path
    sided: bool
    """Whether it has the 14 parts of `skeleton.PART`, rather than the classes of `masks.SIDELESS`."""

    @property
    def classes(self) -> tuple[str, ...]:
        return ("background", *PARTS) if self.sided else SIDELESS

    def read(self) -> NDArray[np.uint8]:
        """(h, w): the grey levels or palette indices."""
        try:
            with Image.open(self.file) as image:
                values = np.asarray(image)
        except OSError as error:
            raise ArtposeError(f"{self.file} is not a sound PNG. Save it again, or remove it.") from error
        if values.ndim == 3 and (values[..., :3] == values[..., :1]).all():
            values = values[..., 0]
        if values.ndim != 2 or ((values >= len(self.classes)) & (values != UNLABELLED)).any():
            raise ArtposeError(
                f"{self.file} must hold only the values 0 to {len(self.classes) - 1} and {UNLABELLED}, as grey levels "
                f"or palette indices.{'' if self.sided else ' For maps of the 14 parts, add --sided.'}"
            )
        return values.astype(np.uint8)


def find_part_maps(folder: Path | None, pictures: list[str], sided: bool) -> list[PartMap | None]:
    """Each picture's map: the file of its name in the folder, ending in .png."""
    if folder is None:
        return [None] * len(pictures)
    files = [folder / PurePosixPath(name).with_suffix(".png") for name in pictures]
    maps = [PartMap(file, sided) if file.is_file() else None for file in files]
    if files and not any(maps):
        raise ArtposeError(f"{folder} has no part map, such as {files[0]}. Name each after its picture.")
    return maps
