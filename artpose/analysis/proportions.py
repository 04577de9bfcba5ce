"""The default method's proportions: each figure's sizes and ratios, and each group's, with intervals."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from artpose.analysis.anatomy import HEAD, KIND_OF_SEGMENT, is_among, legs_and_stature, measure_anatomy
from artpose.analysis.blocks import BLOCK_ROWS
from artpose.analysis.contours import (
    ANY_DRAPERY,
    DRAPERIES,
    MEASURED,
    MISSING,
    TWIN,
    Contours,
    CorpusBuilds,
    drapery_codes,
)
from artpose.analysis.corpus import Corpus
from artpose.analysis.groups import Grouping, Units, first_alike
from artpose.analysis.measures import ADULT, AGES, CHILD, KINDS, MEASURES, SIZES
from artpose.analysis.photographs import PHOTOGRAPHS
from artpose.analysis.poses import Integers
from artpose.analysis.trimmed_means import Sample, Trim, trimmed_means
from artpose.skeleton import VITRUVIAN_TORSO, Floats

_MIDDLE = Trim(0.2, 0.8)
# Few limbs lie quite flat in the picture, and those that do look longest. The very longest are misread.
_LONGER_HALF = Trim(0.5, 0.9)
_LIMB_LENGTHS = ("upper_arm_length", "lower_arm_length", "upper_leg_length", "lower_leg_length")

METHOD_MARGIN = 0.03
"""In logarithms: how far posture, view and dress move a group's estimate, however many works it has."""
# The scale itself cannot be off, and a share of the stature moves half as far as the lengths do.
_METHOD_MARGINS = {"torso_length": 0, "legs_to_stature": METHOD_MARGIN / 2}

_Estimate = tuple[Integers, Integers, Floats, Floats, Floats]


@dataclass(frozen=True, eq=False)
class Proportions:
    """Groups' estimates. Every array is (groups, ages, draperies, measures), by `AGES`, `DRAPERIES` and `MEASURES`."""

    figures: Integers
    artworks: Integers
    value: Floats
    """NaN for a group with too few artworks, as are the ends of its 95% interval."""
    low: Floats
    high: Floats

    def contours(self) -> Contours:
        """Return the adults' sizes by segment. A margin is the longer, upper half of its interval."""
        lengths = 2 * np.array(KIND_OF_SEGMENT)
        widths = lengths + 1
        values = self.value[:, ADULT]
        margins = self.high[:, ADULT] - values
        return Contours(
            figures=self.figures[:, ADULT][..., lengths],
            artworks=self.artworks[:, ADULT][..., lengths],
            length=values[..., lengths],
            length_margin=margins[..., lengths],
            width=values[..., widths],
            width_margin=margins[..., widths],
        )


def measure_builds(corpus: Corpus, rows: Integers, mix_drapery: bool) -> CorpusBuilds:
    """Put some rows of a corpus on the Vitruvian scale, and work out their `RATIOS`."""
    blocks = np.array_split(rows, len(rows) // BLOCK_ROWS + 1)
    parts = [_measure_block(corpus[block], block, mix_drapery) for block in blocks]
    names = [field.name for field in fields(CorpusBuilds)]
    return CorpusBuilds(**{name: np.concatenate([getattr(part, name) for part in parts]) for name in names})


def _measure_block(block: Corpus, rows: Integers, mix_drapery: bool) -> CorpusBuilds:
    anatomy = measure_anatomy(block.readings)
    lengths = anatomy.lengths
    widths = anatomy.widths
    sizes = VITRUVIAN_TORSO * np.stack([lengths, widths], 2)[:, KIND_OF_SEGMENT]
    legs, stature = legs_and_stature(lengths)
    ratios = [stature / lengths[:, HEAD], legs / stature, anatomy.shoulders_to_hips, _stoutness(widths / lengths)]
    return CorpusBuilds(
        sizes=sizes,
        origins=np.select([anatomy.sides, np.isfinite(sizes[..., 0])], [MEASURED, TWIN], MISSING).astype(np.int8),
        rows=rows,
        draperies=drapery_codes(block.drapery, mix_drapery),
        pixels=block.readings.torsos / VITRUVIAN_TORSO,
        ages=np.where(is_among(block.age, AGES[CHILD]), CHILD, ADULT),
        ratios=np.column_stack([*ratios, widths / lengths]),
    )


def _stoutness(widths_to_lengths: Floats) -> Floats:
    """Return (n,): the geometric mean of the torso's and limbs' widths to lengths, each over that in photographs."""
    usual = [PHOTOGRAPHS[f"{kind}_width_to_length"].value for kind in KINDS]
    logs = np.delete(np.log(widths_to_lengths / np.array(usual, np.float32)), HEAD, axis=1)
    counts = np.isfinite(logs).sum(1)
    stoutness: Floats = np.exp(np.nansum(logs, 1) / np.where(counts > 0, counts, np.nan))
    return stoutness


def figure_measures(sizes: Floats, ratios: Floats) -> Floats:
    """Return the (n, measures) values of `MEASURES`, from the arrays of `CorpusBuilds`."""
    one_side = [KIND_OF_SEGMENT.index(kind) for kind in range(len(KINDS))]
    return np.hstack([sizes[:, one_side].reshape(len(sizes), len(SIZES)), ratios])


def segment_sizes(values: Floats) -> Floats:
    """Return the (10, 2) lengths and widths of `SEGMENTS`, from the values of `SIZES`."""
    return values.reshape(len(KINDS), 2)[KIND_OF_SEGMENT]


def estimate(measure: str, sample: Sample, units: Units) -> _Estimate:
    """Return the fields of `Proportions` for one measure, each with a value for every group of `units`."""
    means = trimmed_means(sample, units, _LONGER_HALF if measure in _LIMB_LENGTHS else _MIDDLE)
    margins = np.hypot(means.log_margin, _METHOD_MARGINS.get(measure, METHOD_MARGIN))
    value, low, high = np.exp([means.log_mean, means.log_mean - margins, means.log_mean + margins])
    return means.figures, means.artworks, value, low, high


def group_proportions(
    builds: CorpusBuilds, artwork_ids: Integers, groupings: Sequence[Grouping]
) -> dict[Grouping, Proportions]:
    """Estimate every measure by group, age and drapery. `artwork_ids` and `groupings` are of the whole corpus."""
    alike = first_alike(groupings)
    estimates: dict[Grouping, list[_Estimate]] = {grouping: [] for grouping in alike.values()}
    units = {grouping: _units_of_cells(builds, artwork_ids, grouping) for grouping in estimates}
    for measure, values in zip(MEASURES, figure_measures(builds.sizes, builds.ratios).T, strict=True):
        sample = Sample.of(values)
        for grouping, own in units.items():
            estimates[grouping].append(estimate(measure, sample, own))
    return {grouping: _proportions_of(estimates[first], grouping) for grouping, first in alike.items()}


def _cell_shape(grouping: Grouping) -> tuple[int, int, int]:
    # The figures that are in no group, with the code −1, make up a first one that is dropped at the end.
    return 1 + len(grouping), len(AGES), len(DRAPERIES)


def _units_of_cells(builds: CorpusBuilds, artwork_ids: Integers, grouping: Grouping) -> Units:
    shape = _cell_shape(grouping)
    cells = np.ravel_multi_index((1 + grouping.codes[builds.rows], builds.ages, builds.draperies), shape)
    return Units.of(cells, artwork_ids[builds.rows], int(np.prod(shape)))


def _proportions_of(estimates: Sequence[_Estimate], grouping: Grouping) -> Proportions:
    by_field = zip(*estimates, strict=True)
    return Proportions(*(np.column_stack(field).reshape(*_cell_shape(grouping), -1)[1:] for field in by_field))


def photograph_proportions() -> Proportions:
    """Return the built-in photographs as one group of adults, under the drapery "any"."""
    shape = (1, len(AGES), len(DRAPERIES), len(MEASURES))
    arrays = [np.zeros(shape, int), np.zeros(shape, int), *np.full((3, *shape), np.nan)]
    for index, measure in enumerate(MEASURES):
        for array, number in zip(arrays, PHOTOGRAPHS[measure], strict=True):
            array[0, ADULT, ANY_DRAPERY, index] = number
    return Proportions(*arrays)
