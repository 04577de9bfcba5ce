"""From labelled boxes to material: reading the pictures, and matching the boxes to the figures that are found."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from artpose.characters.classifier import EMBEDDING_SIZE, NONE
from artpose.characters.faces import face_boxes
from artpose.characters.labels import Example, Labelled
from artpose.characters.material import Material
from artpose.errors import ArtposeError, PictureError
from artpose.figures import Figures
from artpose.overlap import overlaps
from artpose.pictures import Picture, decode, fingerprint, likeness
from artpose.pictures.fingerprints import SKETCH
from artpose.skeleton import Floats

if TYPE_CHECKING:
    from artpose.pipeline import Pipeline

SAME_BODY = 0.5
SAME_FACE = 0.25

MOST_EXAMPLES = 20_000


@dataclass(frozen=True)
class Needs:
    """What has to be got from the pictures."""

    regions: Collection[str] = ()
    paintings: bool = False
    embeddings: bool = True
    finder: bool = True


@dataclass(eq=False)
class _Sheet:
    """One picture's rows: its examples, then the found figure of each of those in `matched`."""

    examples: list[Example]
    embeddings: Floats
    faces: Floats
    matched: list[int] = field(default_factory=list)
    crops: dict[str, NDArray[np.uint8]] = field(default_factory=dict)
    painting: NDArray[np.uint8] | None = None
    likeness: tuple[bytes, float] | None = None


def match(boxes: Floats, others: Floats, least: float) -> dict[int, int]:
    """Pair boxes with others, one to one, so that the most pairs overlap by `least`."""
    shares = np.nan_to_num(overlaps(boxes, others))
    rows, columns = linear_sum_assignment(np.where(shares >= least, 1 + shares, 0), maximize=True)
    return {int(row): int(column) for row, column in zip(rows, columns, strict=True) if shares[row, column] >= least}


def gather(
    labelled: Labelled,
    needs: Needs,
    labels: Sequence[str] | None = None,
    models: str = "default",
    tell: Callable[[str], None] = lambda _: None,
) -> Material:
    """A picture that cannot be read, or a box outside its picture, is left out and noted."""
    if len(labelled.labels) < 2:
        raise ArtposeError(
            f"A classifier needs two labels or more, and has {', '.join(labelled.labels) or 'none'}. "
            "To find one character, label some other figures too."
        )
    if len(labelled.examples) > MOST_EXAMPLES:
        raise ArtposeError(
            f"{len(labelled.examples):,} figures are labelled; the limit is {MOST_EXAMPLES:,}. Use fewer."
        )
    by_picture = defaultdict(list)
    for example in labelled.examples:
        by_picture[example.place, example.artwork].append(example)
    gatherer = _Gatherer(needs, models, list(labelled.notes))
    sheets: list[_Sheet] = []
    groups = iter(by_picture.values())
    while batch := list(islice(groups, 8)):
        tell(f"Reading picture {len(sheets) + 1:,} of {len(by_picture):,}")
        sheets += gatherer.sheets(batch)
    if not sheets:
        raise ArtposeError(f"No labelled figure can be used, as with {gatherer.notes[-1]}.")
    return _material(sheets, tuple(labels or labelled.labels), needs, gatherer.notes)


@dataclass
class _Gatherer:
    needs: Needs
    models: str
    notes: list[str]

    @cached_property
    def pipeline(self) -> "Pipeline":
        from artpose.pipeline import Pipeline

        return Pipeline(self.models)

    def sheets(self, batch: list[list[Example]]) -> Iterator[_Sheet]:
        opened = []
        for examples in batch:
            stored = [
                each.stored for each in examples if each.stored and each.stored.embeddings.shape[1] == EMBEDDING_SIZE
            ]
            if len(stored) == len(examples) and not self.needs.regions:
                figures = Figures.concatenate(stored)
                yield _Sheet(examples, figures.embeddings, face_boxes(figures))
            elif each := self._open(examples):
                opened.append(each)
        searched = [small for examples, small, _ in opened if self.needs.finder and not examples[0].stored]
        found = self.pipeline.analyse(searched) if searched else [None] * len(opened)
        for (examples, small, large), own in zip(opened, found, strict=True):
            yield self._sheet(examples, small, large, own)

    def _open(self, examples: list[Example]) -> tuple[list[Example], Picture, Picture] | None:
        """The usable examples, the picture at the size at which ingestion sees it, and at the size for crops."""
        from artpose.characters.cutting import LONGEST_SIDE, content_of

        try:
            content = content_of(examples[0].place)
            small = self.pipeline.decode(content) if self.needs.embeddings else decode(content, LONGEST_SIDE)
            large = decode(content, LONGEST_SIDE) if self.needs.embeddings and self.needs.regions else small
        except PictureError as error:
            self.notes.append(f"{examples[0].file}: {error}")
            return None
        inside = []
        for example in examples:
            box = np.array(example.box)
            clipped = box.clip(0, [small.width, small.height] * 2)
            if (clipped[2:] - clipped[:2]).prod() > (box[2:] - box[:2]).prod() / 2:
                inside.append(replace(example, box=tuple(clipped.tolist())))
            else:
                self.notes.append(f"{example} lies outside the picture, which is {small.width} × {small.height}")
        return (inside, small, large) if inside else None

    def _sheet(self, examples: list[Example], small: Picture, large: Picture, found: Figures | None) -> _Sheet:
        from artpose.characters.cutting import cut

        boxes = np.array([example.box for example in examples], np.float32)
        faces = np.array([example.face or [np.nan] * 4 for example in examples], np.float32)
        pairs = _pair(boxes, faces, found) if found else {}
        embeddings: Floats = np.empty((len(boxes), 0), np.float16)
        if self.needs.embeddings or ("face" in self.needs.regions and np.isnan(faces).any()):
            (read,) = self.pipeline.read([small], [boxes])
            embeddings, faces = read.embeddings, np.where(np.isnan(faces), face_boxes(read), faces)
            if embeddings.shape[1] != EMBEDDING_SIZE:
                raise ArtposeError(
                    f"The model {self.models} gives no embeddings that classifiers know. Use the default."
                )
        if found and pairs:
            own = found[list(pairs.values())]
            boxes, faces, embeddings = (
                np.r_[boxes, own.boxes],
                np.r_[faces, face_boxes(own)],
                np.r_[embeddings, own.embeddings],
            )
        crops = {region: cut(large, faces if region == "face" else boxes) for region in self.needs.regions}
        painting = cut(small, np.array([[0, 0, small.width, small.height]]))[0] if self.needs.paintings else None
        return _Sheet(
            examples, embeddings, faces, list(pairs), crops, painting, (fingerprint(small), small.width / small.height)
        )


def _pair(boxes: Floats, faces: Floats, found: Figures) -> dict[int, int]:
    """Each box's found figure. A box drawn around just a face is made that figure's face, in `boxes` and `faces`."""
    pairs = match(boxes, found.boxes, SAME_BODY)
    free_boxes, free_faces = boxes.copy(), face_boxes(found)
    free_boxes[list(pairs)] = free_faces[list(pairs.values())] = np.nan
    for row, figure in match(free_boxes, free_faces, SAME_FACE).items():
        if np.isnan(faces[row]).any() or (faces[row] == boxes[row]).all():
            faces[row], boxes[row], pairs[row] = boxes[row], found.boxes[figure], figure
    return pairs


def _artworks(sheets: list[_Sheet]) -> NDArray[np.intp]:
    """A number for each picture, the same for two reproductions of one work."""
    if sheets[0].examples[0].artwork is not None:
        return np.unique([sheet.examples[0].artwork or 0 for sheet in sheets], return_inverse=True)[1]
    prints, aspects = zip(*(sheet.likeness for sheet in sheets if sheet.likeness), strict=True)
    whole = likeness.as_array(prints)
    firsts = likeness.works(whole[:, :SKETCH].copy().view(np.uint64), np.array(aspects), whole.__getitem__)
    return np.unique(firsts, return_inverse=True)[1]


def _material(sheets: list[_Sheet], labels: tuple[str, ...], needs: Needs, notes: list[str]) -> Material:
    works, numbers = _artworks(sheets), {label: number for number, label in enumerate(labels)}
    owners: list[int] = []
    examples: list[Example] = []
    missed = []
    for sheet in sheets:
        own = range(len(sheet.examples))
        owners += [len(examples) + row for row in (*own, *sheet.matched)]
        examples += [sheet.examples[row] for row in (*own, *sheet.matched)]
        missed += [str(sheet.examples[row]) for row in own if row not in sheet.matched and sheet.examples[row].label]
    paintings = [sheets[first].painting for first in np.unique(works, return_index=True)[1]]
    return Material(
        labels=labels,
        targets=np.array([NONE if example.label is None else numbers[example.label] for example in examples]),
        artworks=works.repeat([len(sheet.faces) for sheet in sheets]),
        boxes=np.array(owners),
        embeddings=np.concatenate(
            [sheet.embeddings[:, : EMBEDDING_SIZE * needs.embeddings] for sheet in sheets], dtype=np.float32
        ),
        has_face=np.concatenate([np.isfinite(sheet.faces).all(1) for sheet in sheets]),
        crops={region: np.concatenate([sheet.crops[region] for sheet in sheets]) for region in needs.regions},
        paintings=np.array(paintings) if needs.paintings else None,
        missed=tuple(missed) if needs.finder and not examples[0].stored else None,
        notes=tuple(notes),
    )
