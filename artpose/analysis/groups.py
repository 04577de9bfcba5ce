"""Figures in groups, and how sure a group's numbers are.

The figures of one picture are not independent, so every interval resamples artworks: it is the jackknife,
which leaves out each artwork in turn, with Student's t for their number.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import stdtrit

from artpose.analysis.points import sums
from artpose.analysis.poses import Flags, Integers
from artpose.skeleton import Floats

CONFIDENCE = 0.95


@dataclass(frozen=True, eq=False)
class Grouping:
    """The figures by their values in one column."""

    column: str
    names: list[str | None]
    """None is the group of the figures that have no value; it comes last."""
    codes: Integers
    """(n,): each figure's place in `names`, or −1 for one that is in no group."""

    @classmethod
    def of(cls, column: str, values: Iterable[str | None]) -> Self:
        values = list(values)
        distinct = set(values)
        names: list[str | None] = [*sorted(name for name in distinct if name is not None), *({None} & distinct)]
        places = {name: place for place, name in enumerate(names)}
        return cls(column, names, np.array([places[value] for value in values], int))

    def __len__(self) -> int:
        return len(self.names)

    def __getitem__(self, which: Flags | Integers) -> Self:
        return type(self)(self.column, self.names, self.codes[which])

    def among(self, members: Flags, column: str | None = None) -> Self:
        """The groups that `members` fall in; every other figure is in none."""
        kept = np.unique(self.codes[members & (self.codes >= 0)])
        codes = np.where(members & (self.codes >= 0), np.searchsorted(kept, self.codes), -1)
        return type(self)(column or self.column, [self.names[code] for code in kept], codes)

    def having(self, name: str) -> Flags:
        return np.isin(self.codes, [code for code, own in enumerate(self.names) if own == name])

    @property
    def named(self) -> Flags:
        """(n,): whether each figure is in a group that has a name."""
        return (self.codes >= 0) & (self.codes < len(self) - (None in self.names))


@dataclass(frozen=True, eq=False)
class Units:
    """What is resampled: the figures that one artwork gives to one group."""

    of_figures: Integers
    """(n,): each figure's unit."""
    groups: Integers
    """(units,): each unit's group."""
    group_count: int

    @classmethod
    def of(cls, groups: Integers, artworks: Integers, group_count: int) -> Self:
        keys, of_figures = np.unique(artworks.astype(np.int64) * group_count + groups, return_inverse=True)
        return cls(of_figures, keys % max(group_count, 1), group_count)

    def totals(self, values: Floats) -> Floats:
        """(units, d) sums of the figures' (n, d) values."""
        return sums(values, self.of_figures, len(self.groups))


@dataclass(frozen=True, eq=False)
class Estimate:
    """d statistics for each of g groups. What cannot be known from so few figures is NaN."""

    figures: Integers
    artworks: Integers
    values: Floats
    """(g, d)."""
    margins: Floats
    """(g, d): half the width of each value's interval."""


def margin(standard_errors: Floats, artworks: Integers) -> Floats:
    half: Floats = stdtrit(np.where(artworks > 1, artworks - 1, np.nan), (1 + CONFIDENCE) / 2) * standard_errors
    return half


def means(totals: Floats) -> Floats:
    return totals[:, 1:] / totals[:, :1]


def jackknife(values: Floats, units: Units, statistic: Callable[[Floats], Floats] = means) -> Estimate:
    """Statistics of the figures' (n, k) values, leaving out figures that have a NaN.

    `statistic` is given rows of 1 + k totals: the number of figures, then the sums of their values.
    """
    seen = np.isfinite(values).all(1, keepdims=True)
    own = units.totals(np.where(seen, np.column_stack([np.ones(len(values)), values]), 0))
    giving = own[:, 0] > 0
    own, groups, count = own[giving], units.groups[giving], units.group_count
    totals, artworks = sums(own, groups, count), np.bincount(groups, minlength=count)
    with np.errstate(divide="ignore", invalid="ignore"):
        without = statistic(totals[groups] - own)
        deviations = without - (sums(without, groups, count) / artworks[:, None])[groups]
        variances = sums(deviations**2, groups, count) * (1 - 1 / artworks[:, None])
        margins = margin(np.sqrt(variances), artworks[:, None])
        return Estimate(totals[:, 0].round().astype(int), artworks, statistic(totals), margins)
