"""All the figures of a file or folder in whole arrays, so that an import checks them without a loop."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from artpose.errors import ArtposeError
from artpose.figures import Figures
from artpose.formats import layouts
from artpose.formats.annotated import Annotated, boxes_around, cleaned, seen_points
from artpose.formats.layouts import Layout
from artpose.skeleton import ALL_JOINTS, JOINT, Floats, Keypoints, named_keypoints

NO_BOX = (np.nan,) * 4
NO_POINTS = np.empty(0)

_FIGURES_PER_CHUNK = 10_000
_LARGEST_SIDE = 2**31 - 1
# COCO's third numbers for a joint that is labelled.
_HIDDEN = 1
_VISIBLE = 2


class PictureRow(NamedTuple):
    """What a file says of one picture."""

    file: str
    width: int | None = None
    height: int | None = None
    fields: Mapping[str, Any] = {}
    is_canvas: bool = False
    """Whether the size is that of a resized copy, as ControlNet's is."""
    likelier_file: str | None = None
    """A name to look for among the pictures before `file`."""
    fingerprint: bytes | None = None


class FigureRow(NamedTuple):
    """What a file says of one figure."""

    picture: int
    """An index of the pictures."""
    fields: Mapping[str, Any]
    box: Sequence[float] = NO_BOX
    """x1, y1, x2, y2."""
    score: float = 1
    layout: Layout = ()
    points: Floats = NO_POINTS
    """(3 * len(layout),): x, y and a score or a visibility flag."""
    joint_scores: Floats | None = None
    """(len(layout),), where the third numbers are flags."""


@dataclass(frozen=True, eq=False)
class PoseTable:
    """n figures in a file's order, and its pictures. The arrays are as in `Figures` and `Annotated`."""

    pictures: list[PictureRow]
    owners: NDArray[np.intp]
    """(n,): each figure's index of `pictures`."""
    boxes: Floats
    """NaN where the file gives none."""
    scores: Floats
    keypoints: Keypoints
    hidden: NDArray[np.bool_]
    fields: list[Mapping[str, Any]]
    other_joints: list[Mapping[str, list[float]]]
    layouts: list[Layout]
    notes: list[str] = field(default_factory=list)
    """Sentences on what the parser assumed."""
    skipped: dict[str, str] = field(default_factory=dict)
    """Why files of a folder were not read."""

    @classmethod
    def from_rows(cls, pictures: list[PictureRow], figures: Sequence[FigureRow]) -> Self:
        """Put every layout's joints in the order of `ALL_JOINTS`."""
        rows_by_layout = defaultdict(list)
        for row, figure in enumerate(figures):
            if figure.layout:
                rows_by_layout[figure.layout].append(row)
        keypoints = np.full((len(figures), len(ALL_JOINTS), 3), np.nan, np.float32)
        flags = np.zeros(keypoints.shape[:2], np.float32)
        no_joints: Mapping[str, list[float]] = {}
        other_joints = [no_joints] * len(figures)
        for layout, all_rows in rows_by_layout.items():
            known = np.array([name in JOINT for name in layout])
            known_names = list(compress(layout, known))
            other_names = list(compress(layout, ~known))
            for start in range(0, len(all_rows), _FIGURES_PER_CHUNK):
                rows = all_rows[start : start + _FIGURES_PER_CHUNK]
                points = np.array([figures[row].points for row in rows], float).reshape(len(rows), -1, 3)
                flags[rows] = named_keypoints(points[:, known], known_names)[..., 2]
                points = _with_scores(points, [figures[row].joint_scores for row in rows])
                keypoints[rows] = named_keypoints(points[:, known], known_names)
                if other_names:
                    for row, others in zip(rows, points[:, ~known].tolist(), strict=True):
                        pairs = zip(other_names, others, strict=True)
                        other_joints[row] = {name: point for name, point in pairs if point[2] > 0}
        boxes = np.array([figure.box for figure in figures], np.float32).reshape(-1, 2, 2)
        boxes[~np.isfinite(boxes).all((1, 2))] = np.nan
        return cls(
            pictures=pictures,
            owners=np.array([figure.picture for figure in figures], np.intp),
            # A box that was dragged upwards or leftwards has its corners the other way round.
            boxes=np.sort(boxes, axis=1).reshape(-1, 4),
            scores=np.array([figure.score for figure in figures], np.float32),
            keypoints=keypoints,
            # Where no joint has a 2, a 1 is a score, or says only that the joint is labelled.
            hidden=(flags == _HIDDEN) & (flags == _VISIBLE).any(),
            fields=[figure.fields for figure in figures],
            other_joints=other_joints,
            layouts=list(rows_by_layout),
        )

    @property
    def has_joints(self) -> NDArray[np.bool_]:
        """(n,)."""
        return np.asarray(np.isfinite(self.keypoints[..., 0]).any(axis=1))

    def files_of(self, which: NDArray[np.bool_]) -> list[str]:
        """Return the picture's name for each of these figures."""
        return [self.pictures[owner].file for owner in self.owners[which].tolist()]

    def select(self, which: NDArray[np.bool_]) -> Self:
        """Return the table with only these figures, and all the pictures."""
        return self if which.all() else self._take(np.flatnonzero(which))

    def select_pictures(self, which: NDArray[np.bool_]) -> Self:
        """Return the table with only these pictures, and their figures."""
        table = self.select(which[self.owners])
        new_indices = np.cumsum(which) - 1
        return replace(table, pictures=list(compress(self.pictures, which)), owners=new_indices[table.owners])

    def by_picture(self) -> list[Annotated]:
        """Return each picture with its figures. One with no box gets that around its joints."""
        is_in_order = (np.diff(self.owners) >= 0).all()
        table = self if is_in_order else self._take(np.argsort(self.owners, kind="stable"))
        boxes = table.boxes.copy()
        has_no_box = np.isnan(boxes[:, 0])
        boxes[has_no_box] = boxes_around(table.keypoints[has_no_box])
        figures = Figures.from_keypoints(boxes, table.scores.clip(0, 1), table.keypoints)
        figures = replace(figures, hidden=table.hidden)
        bounds = np.searchsorted(table.owners, np.arange(len(self.pictures) + 1)).tolist()
        named_joints = frozenset[str]().union(*self.layouts)
        return [
            Annotated(
                file=picture.file,
                width=picture.width,
                height=picture.height,
                figures=figures[rows],
                fields=table.fields[rows],
                other_joints=table.other_joints[rows],
                picture_fields=picture.fields,
                named_joints=named_joints,
                fingerprint=picture.fingerprint,
            )
            for picture, rows in zip(self.pictures, map(slice, bounds, bounds[1:]), strict=True)
        ]

    def _take(self, rows: NDArray[np.intp]) -> Self:
        return replace(
            self,
            owners=self.owners[rows],
            boxes=self.boxes[rows],
            scores=self.scores[rows],
            keypoints=self.keypoints[rows],
            hidden=self.hidden[rows],
            fields=[self.fields[row] for row in rows.tolist()],
            other_joints=[self.other_joints[row] for row in rows.tolist()],
        )


def _with_scores(points: Floats, joint_scores: Sequence[Floats | None]) -> Floats:
    """Return (n, joints, 3) points whose third number is a score, with NaN for those that are not labelled."""
    rows = [row for row, scores in enumerate(joint_scores) if scores is not None]
    if rows:
        points[rows, :, 2] = np.where(points[rows, :, 2] > 0, np.array([joint_scores[row] for row in rows]), 0)
    return seen_points(points)


def side(value: Any) -> int | None:
    """Return a stated width or height, or None for what stands for an unknown one: 0, -1, NaN or nothing."""
    pixels = float(cleaned(value) or 0)
    return round(pixels) if 1 <= pixels <= _LARGEST_SIDE else None


def layout_of(points: Floats, chosen: Layout | None) -> Layout:
    """Return the layout of a list of x, y and score that comes with no names, or raise ValueError."""
    layout = chosen or layouts.by_count(len(points) // 3)
    if not layout:
        raise ValueError(f"{len(points)} keypoint numbers fit no one usual skeleton. {layouts.HOW_TO_NAME}")
    if len(points) != 3 * len(layout):
        raise ValueError(f"{len(points)} keypoint numbers are not three for each of {len(layout)} joints")
    return layout


def files_under(path: Path, suffix: str) -> list[Path]:
    """Return the files of a kind, such as ".json", in and below a folder, or the one file that `path` is."""
    if not path.is_dir():
        return [path]
    found = sorted(file for file in path.rglob("*") if file.suffix.lower() == suffix and not file.name.startswith("."))
    if not found:
        raise ArtposeError(f"{path} holds no {suffix} files. Name the folder that has one for each picture.")
    return found


def relative_name(file: Path, root: Path) -> str:
    """Return the name of one of the `files_under` a path."""
    return file.name if file == root else file.relative_to(root).as_posix()


def read_each(
    root: Path, files: Iterable[Path], parse: Callable[[Path], tuple[PictureRow, list[FigureRow]]]
) -> PoseTable:
    """Read files that describe one picture each. One that cannot be read costs only itself."""
    pictures: list[PictureRow] = []
    figures: list[FigureRow] = []
    skipped = {}
    for file in files:
        try:
            picture, own_figures = parse(file)
        except ArtposeError as error:
            skipped[relative_name(file, root)] = str(error)
        else:
            figures += [figure._replace(picture=len(pictures)) for figure in own_figures]
            pictures.append(picture)
    if not pictures:
        raise ArtposeError(next(iter(skipped.values()), f"{root} describes no picture. Check the path."))
    return replace(PoseTable.from_rows(pictures, figures), skipped=skipped)
