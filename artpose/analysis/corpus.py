"""The figures that an analysis is about, and what is known of each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Self

import numpy as np

from artpose.analysis.anatomy import Readings, is_among
from artpose.analysis.groups import Grouping
from artpose.analysis.poses import Flags, Integers
from artpose.errors import ArtposeError
from artpose.figures import Figures
from artpose.skeleton import JOINTS, Floats, Poses
from artpose.traits.names import GESTURES
from artpose.traits.reading import read_traits

# The groupings that artpose makes itself, as they stand in the column `grouped_by`.
ALL = "all"
YEARS = "years"
NATURAL = "natural"
NATURAL_GENDER = "natural gender"
PUBLISHED = "published"

TRAITS = ("view", "posture", "age", "facing")
"""The traits that a corpus holds."""

SURE_JOINT = 0.95
"""The chance of being right that a joint needs for its bone to be measured."""
# The heights of heatmaps' peaks, which other models give as scores, are about 0.65 for such a joint.
_UNCALIBRATED_DOUBT = 7
_LEAST_SCORE = 0.5

_SPAN_LENGTHS = (1, 5, 10, 25, 50, 100, 250, 500, 1000)
_MAX_SPANS = 14


@dataclass(frozen=True, eq=False)
class Corpus:
    """n figures. Boxes, poses and measurements have the shapes and units of those in `Figures`."""

    figure_ids: Integers
    artwork_ids: Integers
    boxes: Floats
    scores: Floats
    poses: Poses
    joint_scores: Floats
    """(n, 15)."""
    hidden: Flags
    """(n, 15): the joint is only inferred."""
    calibrated: Flags
    """(n,): the joints' scores are their chances of being right, as the default model's are. Others' run lower."""
    dimensions: Floats
    segments: Floats
    wholeness: Floats
    entanglement: Floats
    natural: Flags
    """(n,): the figure is in a photograph, which is there for comparison and shapes none of the others' statistics."""
    duplicate: Flags
    """(n,): the figure is in a second picture of a work that is counted already."""
    artist: Grouping
    years: Grouping
    gender: Grouping
    drapery: Grouping
    collection: Grouping
    view: Grouping
    posture: Grouping
    age: Grouping
    facing: Grouping
    gestures: Flags
    """(n, len(GESTURES))."""
    sides_sure: Flags
    by: list[Grouping]
    """The columns to group the results by."""

    @classmethod
    def from_figures(
        cls,
        artworks: Sequence[Figures],
        *,
        columns: Mapping[str, Sequence[str | None]] | None = None,
        labels: Mapping[str, Sequence[str | None]] | None = None,
        years: Sequence[float | None] | None = None,
        calibrated: bool = True,
    ) -> Self:
        """Make a corpus from the figures of each artwork. Figures and artworks are numbered in order, from 0.

        `columns`, such as "artist", and `years` have a value for each artwork. `labels`, such as "gender" and
        "drapery", have one for each figure. None is unknown. Results are grouped by every column and label.
        `TRAITS` that are not among the labels are read from the figures.
        """
        if not len(artworks):
            raise ArtposeError("A corpus needs an artwork. Pass a list with the Figures of each.")
        artwork_ids = np.repeat(np.arange(len(artworks)), [len(figures) for figures in artworks])
        count = len(artwork_ids)

        by = {}
        for column, values in (columns or {}).items():
            _check_length(column, len(values), len(artworks), "artwork")
            by[column] = Grouping.of(column, values)[artwork_ids]
        for column, values in (labels or {}).items():
            _check_length(column, len(values), count, "figure")
            by[column] = Grouping.of(column, values)
        if years is None:
            years = [None] * len(artworks)
        _check_length("years", len(years), len(artworks), "artwork")

        def grouping(column: str) -> Grouping:
            return by.get(column, Grouping(column, [None], np.zeros(count, int)))

        # An artwork without figures may have embeddings of another width.
        joined = Figures.concatenate(
            [replace(each, masks=each.masks[:, :0]) for each in artworks if len(each)] or artworks
        )
        read = read_traits(joined)
        traits = {name: by.get(name) or Grouping.of(name, getattr(read, name)) for name in TRAITS}
        return cls(
            figure_ids=np.arange(count),
            artwork_ids=artwork_ids,
            boxes=joined.boxes,
            scores=joined.scores,
            poses=joined.poses,
            joint_scores=joined.keypoints[:, : len(JOINTS), 2],
            hidden=joined.hidden[:, : len(JOINTS)],
            calibrated=np.full(count, calibrated),
            dimensions=joined.dimensions,
            segments=joined.segments,
            wholeness=joined.wholeness,
            entanglement=joined.entanglement,
            natural=np.zeros(count, bool),
            duplicate=np.zeros(count, bool),
            artist=grouping("artist"),
            years=spans_of_years(np.array(years, float)[artwork_ids]),
            gender=grouping("gender"),
            drapery=grouping("drapery"),
            collection=grouping("collection"),
            by=list(by.values()),
            gestures=np.array([[name in own for own in read.gestures] for name in GESTURES], bool).T,
            sides_sure=read.sides_sure,
            **traits,
        )

    def __len__(self) -> int:
        return len(self.figure_ids)

    def __getitem__(self, rows: Flags | Integers | slice) -> Self:
        """Select figures. Groupings keep all their groups."""
        parts = {field.name: getattr(self, field.name)[rows] for field in fields(self) if field.name != "by"}
        return type(self)(**parts, by=[grouping[rows] for grouping in self.by])

    @property
    def joint_chances(self) -> Floats:
        """(n, 15): each joint's chance of being right, as far as its score tells."""
        chances: Floats = 1 - (1 - self.joint_scores) / np.where(self.calibrated, 1, _UNCALIBRATED_DOUBT)[:, None]
        return chances

    def scores_reach(self, chance: float) -> Flags:
        """Return (n, 15) flags for the joints with at least this chance of being right."""
        reaches: Flags = (self.joint_chances >= chance) & (self.joint_scores >= _LEAST_SCORE)
        return reaches

    @cached_property
    def readings(self) -> Readings:
        """What the proportions are measured from."""
        sure = self.scores_reach(SURE_JOINT) & ~self.hidden
        return Readings(self.poses, sure, self.dimensions, self.view, self.posture, is_among(self.drapery, "draped"))

    def groupings(self) -> list[Grouping]:
        """Return the groupings that get ellipses and contours: all works, each of `by`, and the photographs apart."""
        everyone = Grouping(ALL, [ALL], np.zeros(len(self), np.int32))
        groupings = [grouping.among(~self.natural) for grouping in (everyone, *self.by)]
        groupings.append(self.collection.among(self.natural, NATURAL))
        groupings.append(self.gender.among(self.natural & self.gender.named, NATURAL_GENDER))
        return [grouping for grouping in groupings if len(grouping)]

    def extra_groupings(self) -> list[Grouping]:
        """Return artists and spans of years where `by` lacks them: their shares of clusters are always tested."""
        requested = {grouping.column for grouping in self.by}
        extra = [grouping for grouping in (self.artist, self.years) if grouping.column not in requested]
        painted = [grouping.among(~self.natural) for grouping in extra]
        return [grouping for grouping in painted if grouping.named.any()]


def _check_length(name: str, length: int, expected: int, unit: str) -> None:
    if length != expected:
        raise ArtposeError(f"{name!r} has {length} values, and needs {expected}. Give one for each {unit}.")


def spans_of_years(years: Floats) -> Grouping:
    """Group (n,) years, NaN where unknown, by the shortest round spans of which a dozen or so hold nearly all."""
    known = years[np.isfinite(years)]
    extent = np.ptp(np.percentile(known, [1, 99])) if len(known) else 0
    long_enough = [length for length in _SPAN_LENGTHS if extent < length * _MAX_SPANS]
    length = min(long_enough, default=_SPAN_LENGTHS[-1])
    starts, codes = np.unique(np.floor(years / length) * length, return_inverse=True)
    return Grouping(YEARS, [_span_name(start, length) for start in starts], codes)


def _span_name(start: float, length: int) -> str | None:
    if np.isnan(start):
        return None
    if length == 1:
        return f"{start:.0f}"
    return f"{start:.0f}–{start + length - 1:.0f}"


def span_start(name: str) -> int:
    """Return the first year of a span that `spans_of_years` named. An analysis stores only the name."""
    return int(name.partition("–")[0])
