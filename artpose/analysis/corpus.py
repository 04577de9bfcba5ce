"""The figures that an analysis is about, and what is known of each."""

from dataclasses import dataclass

import numpy as np

from artpose.analysis.groups import Grouping
from artpose.analysis.poses import Flags, Integers
from artpose.skeleton import Floats, Poses

# Groupings that artpose makes itself.
ALL, YEARS, NATURAL, NATURAL_GENDER, PUBLISHED = "all", "years", "natural", "natural gender", "published"

_SPANS = (1, 5, 10, 25, 50, 100, 250, 500, 1000)
_MOST_SPANS = 14


@dataclass(frozen=True, eq=False)
class Corpus:
    """n figures. The arrays are those of `Figures`."""

    figure_ids: Integers
    artwork_ids: Integers
    boxes: Floats
    poses: Poses
    segments: Floats
    wholeness: Floats
    entanglement: Floats
    natural: Flags
    """In a photograph that is there to be compared with, and that shapes none of the others' statistics."""
    duplicate: Flags
    """In a second picture of a work that is counted already."""
    artist: Grouping
    years: Grouping
    gender: Grouping
    drapery: Grouping
    collection: Grouping
    by: list[Grouping]
    """The columns that the results are wanted by."""

    def __len__(self) -> int:
        return len(self.figure_ids)

    def groupings(self) -> list[Grouping]:
        """What ellipses and contours are given for: all works, each of `by`, and the photographs apart."""
        everyone = Grouping(ALL, [ALL], np.zeros(len(self), int))
        groupings = [
            *(grouping.among(~self.natural) for grouping in (everyone, *self.by)),
            self.collection.among(self.natural, NATURAL),
            self.gender.among(self.natural & self.gender.named, NATURAL_GENDER),
        ]
        return [grouping for grouping in groupings if len(grouping)]

    def further_groupings(self) -> list[Grouping]:
        """What clusters are searched for besides, whatever was asked."""
        asked = {grouping.column for grouping in self.by}
        further = [each.among(~self.natural) for each in (self.artist, self.years) if each.column not in asked]
        return [grouping for grouping in further if grouping.named.any()]


def spans_of_years(years: Floats) -> Grouping:
    """Years, NaN where unknown, in the shortest round spans of which a dozen or so hold nearly all of them."""
    known = np.isfinite(years)
    reach = np.ptp(np.percentile(years[known], [1, 99])) if known.any() else 0
    span = next((span for span in _SPANS if reach < span * _MOST_SPANS), _SPANS[-1])
    starts, codes = np.unique(np.floor(years / span) * span, return_inverse=True)
    names = [None if np.isnan(at) else f"{at:.0f}" if span == 1 else f"{at:.0f}–{at + span - 1:.0f}" for at in starts]
    return Grouping(YEARS, names, codes)
