"""Groups of figures, and confidence intervals for their statistics.

The figures of one picture are not independent, so every interval resamples artworks: it is the jackknife,
which leaves out each artwork in turn, with Student's t for their number.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from artpose.analysis.points import sum_by_code
from artpose.analysis.poses import Flags, Integers
from artpose.skeleton import Floats
from artpose.spelling import fold, usual_spellings

CONFIDENCE = 0.95


@dataclass(frozen=True, eq=False)
class Grouping:
    """n figures, grouped by their values in one column. Its length is the number of groups."""

    column: str
    names: list[str | None]
    """None is the group of the figures that have no value; it comes last."""
    codes: Integers
    """(n,): each figure's index in `names`, or −1 for one that is in no group."""

    @classmethod
    def of(cls, column: str, values: Iterable[str | None]) -> Self:
        """Group figures by a value for each. The groups are sorted by name.

        Values that differ only in letter case or accents are one group, under the commonest spelling.
        """
        distinct: dict[str | None, int] = {}
        indices = np.array([distinct.setdefault(value, len(distinct)) for value in values], int)
        return cls.of_indices(column, list(distinct), indices)

    @classmethod
    def of_indices(cls, column: str, values: Sequence[str | None], indices: Integers) -> Self:
        """Group figures as `of` does, given each one's index in `values`. A value that no figure has is no group."""
        counts: Counter[str | None] = Counter()
        for value, count in zip(values, np.bincount(indices, minlength=len(values)).tolist(), strict=True):
            counts[value] += count
        spellings = usual_spellings({value: count for value, count in counts.items() if count and value is not None})
        names: list[str | None] = [*spellings.values()]
        if counts[None]:
            names.append(None)
        code_of_key = {key: code for code, key in enumerate(spellings)}
        codes = [len(spellings) if value is None else code_of_key.get(fold(value), -1) for value in values]
        return cls(column, names, np.array(codes, np.int32)[indices])

    def __len__(self) -> int:
        return len(self.names)

    def __getitem__(self, rows: Flags | Integers | slice) -> Self:
        """Select figures, and keep every group."""
        return type(self)(self.column, self.names, self.codes[rows])

    def among(self, members: Flags, column: str | None = None) -> Self:
        """Keep the groups that (n,) `members` fall in, and put every other figure in none. `column` renames it."""
        grouped = members & (self.codes >= 0)
        kept = np.flatnonzero(np.bincount(self.codes[grouped]))
        codes = np.full(len(self.codes), -1, self.codes.dtype)
        codes[grouped] = np.searchsorted(kept, np.arange(len(self)))[self.codes[grouped]]
        return type(self)(column or self.column, [self.names[code] for code in kept], codes)

    @property
    def named(self) -> Flags:
        """(n,): whether each figure is in a group that has a name."""
        named_groups = len(self) - self.names.count(None)
        return (self.codes >= 0) & (self.codes < named_groups)


def first_alike(groupings: Sequence[Grouping]) -> dict[Grouping, Grouping]:
    """Map each grouping to the first that divides the figures as it does, whose statistics it can share.

    In an archive of one collection, the grouping by collection is that of all works.
    """
    return {
        own: next(other for other in groupings if len(other) == len(own) and np.array_equal(other.codes, own.codes))
        for own in groupings
    }


@dataclass(frozen=True, eq=False)
class Units:
    """The units of resampling. A unit is the figures that one artwork has in one group."""

    figure_units: Integers
    """(n,): each figure's unit."""
    groups: Integers
    """(units,): each unit's group. They rise."""
    group_count: int

    @classmethod
    def of(cls, groups: Integers, artworks: Integers, group_count: int) -> Self:
        """Find the units from each figure's group, counted from 0, and its artwork's id."""
        span = int(artworks.max(initial=0)) + 1
        pairs = groups.astype(np.int64) * span + artworks
        distinct, figure_units = np.unique(pairs, return_inverse=True)
        return cls(figure_units, distinct // span, group_count)

    def totals(self, values: Floats) -> Floats:
        """Sum the figures' (n, d) values into (units, d)."""
        return sum_by_code(values, self.figure_units, len(self.groups))

    def artwork_counts(self) -> Integers:
        """Return the (groups,) number of artworks in each group."""
        return np.bincount(self.groups, minlength=self.group_count)


@dataclass(frozen=True, eq=False)
class Estimate:
    """d statistics for each of g groups. What cannot be known from so few figures is NaN."""

    figures: Integers
    """(g,): how many figures it rests on."""
    artworks: Integers
    """(g,): how many artworks they are in."""
    values: Floats
    """(g, d)."""
    margins: Floats
    """(g, d): half the width of each value's interval."""


def margin_of_error(standard_errors: Floats, artworks: Integers) -> Floats:
    """Return half the width of Student's interval for so many artworks; NaN for fewer than two."""
    degrees_of_freedom = np.where(artworks > 1, artworks - 1, np.nan)
    # SciPy takes a tenth of a second to import, which a run with nothing new need not spend.
    from scipy.special import stdtrit

    margins: Floats = stdtrit(degrees_of_freedom, (1 + CONFIDENCE) / 2) * standard_errors
    return margins


def _means(totals: Floats) -> Floats:
    counts, sums = np.hsplit(totals, [1])
    return sums / counts


def jackknife(values: Floats, units: Units, statistic: Callable[[Floats], Floats] = _means) -> Estimate:
    """Estimate statistics of the figures' (n, k) values for each group, leaving out figures that have a NaN.

    `statistic` is given rows of 1 + k totals: the number of figures, then the sums of their values.
    By default it gives their means.
    """
    return leave_each_out(units.totals(with_counts(values)), units, statistic)


def with_counts(values: Floats) -> Floats:
    """Put a column of ones before (n, k) values. A row that has a NaN becomes zeros throughout."""
    counted = np.ones((len(values), 1 + values.shape[1]))
    counted[:, 1:] = values
    counted[~np.isfinite(values).all(1)] = 0
    return counted


def leave_each_out(unit_totals: Floats, units: Units, statistic: Callable[[Floats], Floats]) -> Estimate:
    """Do the jackknife, given the units' totals of `with_counts`."""
    # From here on each quantity is a row, in which a group's units lie side by side: NumPy is quickest so.
    counted = np.flatnonzero(unit_totals[:, 0])
    of_units = np.ascontiguousarray(unit_totals.take(counted, 0).T)
    artworks = np.bincount(units.groups[counted], minlength=units.group_count)
    present = np.flatnonzero(artworks)
    starts = (np.cumsum(artworks) - artworks)[present]

    def sum_by_group(rows: Floats) -> Floats:
        sums = np.zeros((len(rows), units.group_count))
        sums[:, present] = np.add.reduceat(rows, starts, axis=1)
        return sums

    totals = sum_by_group(of_units)
    with np.errstate(divide="ignore", invalid="ignore"):
        replicates = statistic((totals.repeat(artworks, 1) - of_units).T).T
        deviations = replicates - (sum_by_group(replicates) / artworks).repeat(artworks, 1)
        variances = sum_by_group(deviations**2) * (1 - 1 / artworks)
        margins = margin_of_error(np.sqrt(variances.T), artworks[:, None])
        return Estimate(totals[0].round().astype(int), artworks, statistic(totals.T), margins)
