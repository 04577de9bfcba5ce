"""Labelled pictures, as evaluation and training read them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from artpose.errors import ArtposeError, PictureError
from artpose.evaluation.part_maps import PartMap, find_part_maps
from artpose.figures import Figures
from artpose.formats import coco
from artpose.formats.annotated import Annotated
from artpose.skeleton import ALL_JOINTS, JOINT, Floats

_PEOPLE = {"person", "people", "human", "figure"}


@dataclass(frozen=True, eq=False)
class Truth:
    """One picture's k labelled figures, in the pixels of a picture of `size`."""

    file: str
    figures: Figures
    fields: Sequence[Mapping[str, Any]] = ()
    """What else the labels say of each figure."""
    size: tuple[int, int] | None = None
    """Width and height; None for those of the picture itself."""
    picture_fields: Mapping[str, Any] = field(default_factory=dict)
    always_marked: frozenset[str] = frozenset()
    """The joints that the labellers placed whenever they saw them."""
    parts: PartMap | None = None

    @property
    def crowd(self) -> NDArray[np.bool_]:
        """(k,): whether it counts neither way to find the figure."""
        return np.array([bool(each.get("iscrowd") or each.get("difficult")) for each in self.fields], bool)

    @property
    def placed(self) -> NDArray[np.bool_]:
        """(k, 25)."""
        return np.asarray(np.isfinite(self.figures.keypoints[..., 0]))

    @property
    def outside(self) -> NDArray[np.bool_]:
        """(k, 25): the joints that are said to lie outside the picture."""
        return self._listed("outside")

    @property
    def inside(self) -> NDArray[np.bool_]:
        """(k, 25): the joints that are said to lie within the picture, but not where."""
        return self._listed("inside")

    def _listed(self, key: str) -> NDArray[np.bool_]:
        said = [[joint in (each.get(key) or ()) for joint in ALL_JOINTS] for each in self.fields]
        return np.asarray(np.array(said, bool).reshape(-1, len(ALL_JOINTS)) & ~self.placed)

    @property
    def absent(self) -> NDArray[np.bool_]:
        """(k, 25): the joints that were looked for and not seen."""
        marked = np.array([joint in self.always_marked for joint in ALL_JOINTS])
        return np.asarray(marked & ~self.placed & self.placed.any(1, keepdims=True))

    def size_for(self, width: int, height: int) -> Floats:
        """The size that the labels are drawn at, given the picture's, of which it may be a smaller or larger copy."""
        size = np.array(self.size or (width, height), float)
        if abs(size[0] * height - size[1] * width) > 0.02 * size[0] * height + size.max() + max(width, height):
            raise PictureError(
                "other shape", f"the labels are for {size[0]:.0f} × {size[1]:.0f}, the picture is {width} × {height}"
            )
        return size


def labels_file(path: Path) -> Path:
    return path / "labels.json" if path.is_dir() else path


def read_truth(labels: Path, parts: Path | None = None, sided: bool = False) -> list[Truth]:
    """A COCO file's pictures and people. `parts` is a folder of part maps, each named after its picture."""
    if not (pictures := coco.read(labels)):
        raise ArtposeError(f"{labels} lists no pictures. Export it again.")
    maps = find_part_maps(parts, [picture.file for picture in pictures], sided)
    categories = {str(fields["category"]).casefold() for picture in pictures for fields in picture.fields}
    # A file that has people among other things; otherwise its categories are kinds of people, such as saints.
    wanted = categories & _PEOPLE or categories
    truths = [replace(_people(picture, wanted), parts=own) for picture, own in zip(pictures, maps, strict=True)]
    # Labels that list the outside joints leave the rest unmarked for being unsure, not for being unseen.
    if any("outside" in fields for truth in truths for fields in truth.fields):
        return truths
    placed = np.concatenate([truth.placed for truth in truths])
    marked = frozenset(joint for joint, index in JOINT.items() if placed[:, index].any())
    return [replace(truth, always_marked=marked) for truth in truths]


def _people(picture: Annotated, categories: set[str]) -> Truth:
    rows = [
        row
        for row, (fields, box) in enumerate(zip(picture.fields, picture.figures.boxes, strict=True))
        if str(fields["category"]).casefold() in categories and np.isfinite(box).all()
    ]
    size = (picture.width, picture.height) if picture.width and picture.height else None
    return Truth(picture.file, picture.figures[rows], [picture.fields[r] for r in rows], size, picture.picture_fields)


def picture_folder(labels: Path, named: Path | None, truths: Sequence[Truth]) -> Path:
    """The folder that the labels' file names start from."""
    folders = [named] if named else [labels.parent, labels.parent / "images"]
    for folder in folders:
        if any((folder / truth.file).is_file() for truth in truths):
            return folder
    raise ArtposeError(
        f"No picture of {labels}, such as {truths[0].file}, is in {folders[0]}. Name their folder with --images."
    )
