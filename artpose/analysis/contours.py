"""The build of figures and of groups on the Vitruvian scale (the paper's section 3.1)."""

from dataclasses import dataclass

import numpy as np

from artpose.analysis.groups import Grouping, Units, jackknife, margin
from artpose.analysis.points import sums
from artpose.analysis.poses import Flags, Integers, has
from artpose.analysis.reasons import WHOLE_ENOUGH, Method
from artpose.skeleton import SEGMENTS, VITRUVIAN_HEAD, Floats, Poses, twin

ORIGINS = ("measured", "twin", "artist", "missing")
MEASURED, TWIN, ARTIST, MISSING = range(len(ORIGINS))

DRAPERIES = ("undraped", "draped", "unknown", "any")

TWINS = [SEGMENTS.index(twin(name)) for name in SEGMENTS]

_LIMB_ENDS = {
    "upper_arm": ("shoulder", "elbow"),
    "lower_arm": ("elbow", "wrist"),
    "upper_leg": ("hip", "knee"),
    "lower_leg": ("knee", "ankle"),
}
SEGMENT_ENDS = {
    "head": ("neck", "nose"),
    "torso": ("neck", "mid_hip"),
    **{
        name: (f"{side}_{_LIMB_ENDS[limb][0]}", f"{side}_{_LIMB_ENDS[limb][1]}")
        for name in SEGMENTS[2:]
        for side, _, limb in [name.partition("_")]
    },
}

_PAPER_HEADS = {62: ("male", "man", "men", "m"), 58: ("female", "woman", "women", "f")}
_SHORTER_THAN_TWIN = 0.75
_SHORTER_THAN_USUAL = 0.6
_FIGURES_FOR_A_HABIT = 3


@dataclass(frozen=True, eq=False)
class Builds:
    """Symmetric figures, with the limbs that they hide completed."""

    sizes: Floats
    """(n, 10, 2): length and width of each of `SEGMENTS`; NaN where its origin is `MISSING`."""
    origins: Integers
    """(n, 10): places in `ORIGINS`."""

    @property
    def evidence(self) -> Floats:
        """`sizes` where they rest on the figure's own pixels, else NaN."""
        return np.where((self.origins <= TWIN)[..., None], self.sizes, np.nan)


def head_lengths(gender: Grouping, method: Method) -> Floats:
    lengths = [
        next((length for length, words in _PAPER_HEADS.items() if str(name).casefold() in words), VITRUVIAN_HEAD)
        for name in gender.names
    ]
    return (
        np.array(lengths, float)[gender.codes]
        if method == "paper"
        else np.full(len(gender.codes), VITRUVIAN_HEAD, float)
    )


def builds(
    poses: Poses, segments: Floats, wholeness: Floats, artists: Integers, heads: Floats | float = VITRUVIAN_HEAD
) -> Builds:
    """The builds of figures whose head and torso are whole, from the arrays of `Figures`.

    `artists` (n,) numbers the figures that may lend each other their average; −1 neither lends nor borrows.
    A limb is measured unless it is partly hidden or foreshortened; two measured twins both get their mean.
    """
    sizes = segments * (heads / segments[:, 0, 0])[:, None, None]
    is_limb = np.arange(len(SEGMENTS)) != TWINS
    lengths = np.where(((wholeness >= WHOLE_ENOUGH) | ~is_limb) & (sizes > 0).all(2), sizes[..., 0], np.nan)
    in_torsos = lengths / lengths[:, 1:2]
    short = is_limb & (in_torsos < _SHORTER_THAN_USUAL * _usual(np.fmax(in_torsos, in_torsos[:, TWINS]), artists))
    measured = np.isfinite(lengths) & ~short & ~(lengths < _SHORTER_THAN_TWIN * lengths[:, TWINS])

    sides = measured.astype(int) + measured[:, TWINS]
    own = np.where(measured[..., None], sizes, 0)
    symmetric = (own + own[:, TWINS]) / np.where(sides > 0, sides, np.nan)[..., None]

    # A limb of which the picture shows nothing, as below a half-length portrait, is not made up.
    shown = np.column_stack([has(poses, *ends) for ends in SEGMENT_ENDS.values()]) | (wholeness > 0)
    lent = np.where((shown | shown[:, TWINS])[..., None], _artists_average(symmetric, artists), np.nan)
    origins = np.select([measured, sides > 0, np.isfinite(lent[..., 0])], [MEASURED, TWIN, ARTIST], MISSING)
    return Builds(np.where((sides > 0)[..., None], symmetric, lent), origins)


def _medians(values: Floats) -> Floats:
    """Of each column, NaN where it has too few numbers."""
    counts = np.isfinite(values).sum(0)
    middles = np.sort(values, axis=0)[counts // 2, np.arange(values.shape[1])]
    return np.where(counts >= _FIGURES_FOR_A_HABIT, middles, np.nan)


def _usual(lengths: Floats, artists: Integers) -> Floats:
    """(n, 10) in torsos: the median of each figure's artist, so that short limbs that are a style are not taken
    for a view. Where an artist has too few figures, it is that of the men in photographs.
    """
    usual = np.full(lengths.shape, np.nan)
    order = np.argsort(artists, kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(artists[order])) + 1):
        if len(rows):
            usual[rows] = _medians(lengths[rows])
    natural = published_contours().length[0, -1]
    return np.where(np.isnan(usual), natural / natural[1], usual)


def _artists_average(sizes: Floats, artists: Integers) -> Floats:
    flat, count = sizes.reshape(len(sizes), 2 * len(SEGMENTS)), artists.max(initial=-1) + 2
    seen: Flags = np.isfinite(flat) & (artists >= 0)[:, None]
    lenders = sums(seen.astype(float), artists + 1, count)
    averages = sums(np.where(seen, flat, 0), artists + 1, count) / np.where(lenders > 0, lenders, np.nan)
    return averages[artists + 1].reshape(sizes.shape)


@dataclass(frozen=True, eq=False)
class Contours:
    """Average builds. Every array is (groups, draperies, 10), in the orders of `DRAPERIES` and `SEGMENTS`."""

    figures: Integers
    artworks: Integers
    length: Floats
    length_margin: Floats
    width: Floats
    width_margin: Floats


def average_contours(evidence: Floats, draperies: Integers, artworks: Integers, grouping: Grouping) -> Contours:
    """The means of `Builds.evidence`, in which a figure counts once for both sides."""
    members = grouping.codes >= 0
    cells = (grouping.codes * len(DRAPERIES) + draperies)[members]
    units = Units.of(cells, artworks[members], len(grouping) * len(DRAPERIES))
    one_side = {
        index: jackknife(evidence[members, index], units) for index, other in enumerate(TWINS) if index <= other
    }
    estimates = [one_side[min(index, other)] for index, other in enumerate(TWINS)]
    columns = [
        [each.figures, each.artworks, each.values[:, 0], each.margins[:, 0], each.values[:, 1], each.margins[:, 1]]
        for each in estimates
    ]
    shape = (len(grouping), len(DRAPERIES), len(SEGMENTS))
    return Contours(*(np.stack(column, axis=1).reshape(shape) for column in zip(*columns, strict=True)))


# From the tables that the paper's authors published (tintinrevient/joints-data at f6d4611: DensePose on COCO
# photographs): the number of people, then the mean and standard deviation of each segment's length and width,
# in the order head, torso, upper arm, lower arm, upper leg, lower leg.
_PUBLISHED = {
    "men": (31, [
        (59.9, 0.5, 46.4, 9.0), (114.2, 20.2, 72.5, 14.9), (62.5, 13.7, 24.5, 5.8),
        (48.8, 9.6, 19.5, 3.8), (92.8, 26.3, 43.5, 11.5), (81.9, 18.8, 27.6, 5.9),
    ]),
    "women": (18, [
        (60.0, 0.0, 44.1, 6.3), (98.4, 25.2, 65.8, 15.2), (55.8, 10.7, 21.1, 5.6),
        (45.0, 10.5, 17.9, 5.0), (81.7, 28.1, 39.6, 12.0), (73.4, 22.6, 26.4, 5.5),
    ]),
}  # fmt: skip
PUBLISHED_GROUPS = tuple(_PUBLISHED)


def published_contours(method: Method = "default") -> Contours:
    """The authors' men and women in photographs, under the drapery "any"."""
    shape = (len(_PUBLISHED), len(DRAPERIES), len(SEGMENTS))
    people, numbers = np.zeros(shape, int), np.full((4, *shape), np.nan)
    for group, ((count, rows), head) in enumerate(zip(_PUBLISHED.values(), _PAPER_HEADS, strict=True)):
        people[group, -1] = count
        scale = head / VITRUVIAN_HEAD if method == "paper" else 1
        numbers[:, group, -1] = scale * np.array(rows)[np.minimum(np.arange(len(SEGMENTS)), TWINS)].T
    length, length_deviation, width, width_deviation = numbers
    root = np.sqrt(np.maximum(people, 1))
    return Contours(
        people, people, length, margin(length_deviation / root, people), width, margin(width_deviation / root, people)
    )
