"""Trimmed means of positive measures by group, with intervals that cannot reach zero.

Everything is done on logarithms. Each artwork has one vote in a group, which its figures divide. The standard error
is that of Tukey and McLaughlin, from the winsorised values, with the artwork as the unit.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from artpose.analysis.groups import Units, margin_of_error
from artpose.analysis.poses import Integers
from artpose.skeleton import Floats

MIN_ARTWORKS = 5
"""A group with fewer has no estimate."""


class Trim(NamedTuple):
    """The quantiles between which values are averaged."""

    low: float
    high: float


@dataclass(frozen=True, eq=False)
class Sample:
    """The figures that have one measure, by rising value, so that every grouping can share one sort."""

    rows: Integers
    logs: Floats

    @classmethod
    def of(cls, values: Floats) -> "Sample":
        """Take those of (n,) values that are not NaN."""
        values = np.ascontiguousarray(values)
        known = np.flatnonzero(values > 0)
        rows = known[np.argsort(values[known], kind="stable")]
        return cls(rows, np.log(values[rows].astype(float)))


class TrimmedMeans(NamedTuple):
    """One measure in g groups. Every array is (g,)."""

    figures: Integers
    artworks: Integers
    log_mean: Floats
    log_margin: Floats
    """Half the width of the interval. This and the mean are NaN below `MIN_ARTWORKS`."""


def trimmed_means(sample: Sample, units: Units, trim: Trim) -> TrimmedMeans:
    """Estimate a measure for each group of `units`, which has a unit for every figure, measured or not."""
    count = units.group_count
    figure_units = units.figure_units[sample.rows]
    # NumPy sorts 16-bit numbers by radix, several times as fast.
    order = np.argsort(units.groups[figure_units].astype(np.min_scalar_type(count)), kind="stable")
    figure_units = figure_units[order]
    groups = units.groups[figure_units]
    logs = sample.logs[order]

    unit_sizes = np.bincount(figure_units, minlength=len(units.groups))
    figures = np.bincount(groups, minlength=count)
    artworks = np.bincount(units.groups[unit_sizes > 0], minlength=count)
    enough = np.where(artworks >= MIN_ARTWORKS, artworks, np.nan)
    if not len(logs):
        return TrimmedMeans(figures, artworks, enough, enough)

    # The votes lie end to end, group after group. What counts of each is what lies between its group's two cuts.
    votes = 1 / unit_sizes[figure_units]
    ends = np.cumsum(votes)
    before = np.cumsum(artworks) - artworks
    low_cuts = before + trim.low * artworks
    high_cuts = before + trim.high * artworks
    counted = np.minimum(ends, high_cuts[groups]) - np.maximum(ends - votes, low_cuts[groups])
    kept_share = trim.high - trim.low
    means = np.bincount(groups, counted.clip(0) * logs, count) / (kept_share * enough)

    # A cut that falls exactly between two votes takes the outer one, whatever the rounding.
    lowest = logs[np.searchsorted(ends, low_cuts - 1e-6).clip(max=len(logs) - 1)]
    highest = logs[np.searchsorted(ends, high_cuts + 1e-6).clip(max=len(logs) - 1)]
    winsorised = votes * logs.clip(lowest[groups], highest[groups])
    centres = np.bincount(groups, winsorised, count) / enough
    deviations = np.bincount(figure_units, winsorised, len(unit_sizes)) - centres[units.groups]
    squares = np.bincount(units.groups, np.where(unit_sizes > 0, deviations**2, 0), count)
    errors = np.sqrt(squares / (enough * (enough - 1))) / kept_share
    return TrimmedMeans(
        figures, artworks, means, margin_of_error(errors, np.ceil(kept_share * artworks).astype(int) + 1)
    )
