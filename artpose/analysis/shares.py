"""Each group's share of each cluster, and whether it is more than chance would give.

An artwork has one vote, which its figures divide among their clusters: a crowd of like figures in one picture
is one choice by its painter, not many.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import betainc, ndtri

from artpose.analysis.groups import CONFIDENCE, Grouping, Units
from artpose.analysis.poses import Integers
from artpose.skeleton import Floats


@dataclass(frozen=True, eq=False)
class Shares:
    """One item for each group and cluster that have a figure in common."""

    groups: Integers
    clusters: Integers
    figures: Integers
    artworks: Integers
    share: Floats
    """Of the group's votes."""
    share_low: Floats
    share_high: Floats
    expected: Floats
    """The cluster's share of the votes of all groups that have a name."""
    p: Floats
    """The chance of so large a share or larger, uncorrected; NaN where there is nothing to compare the group with."""
    comparisons: int
    """How many pairs of a group and a cluster could have been tested, those with no figure too."""


def shares(clusters: Integers, count: int, artworks: Integers, grouping: Grouping, test: bool = True) -> Shares:
    """From each figure's cluster, one of `count`. Without `test`, the groups are not compared."""
    members = grouping.codes >= 0
    clusters, artworks, grouping = clusters[members], artworks[members], grouping[members]
    units = Units.of(grouping.codes, artworks, len(grouping))
    votes = 1 / np.bincount(units.of_figures)[units.of_figures]
    voters = np.bincount(units.groups, minlength=len(grouping))
    cells, cell_of = np.unique(grouping.codes.astype(np.int64) * count + clusters, return_inverse=True)
    groups, cell_clusters = np.divmod(cells, count)
    won, n = np.bincount(cell_of, votes, len(cells)).astype(float), voters[groups]

    named = np.array([name is not None for name in grouping.names], bool) & (voters > 0)
    all_won = np.bincount(clusters, votes * grouping.named, count)[cell_clusters]
    all_votes = max(voters[named].sum(), 1)
    test = test and bool(named.sum() > 1)
    tested = named[groups] & test
    # Both binomials, by the group's artworks and by the cluster's, have a heavier tail than Fisher's exact test,
    # and unlike it they take divided votes.
    p = np.minimum(_at_least(won, n, all_won / all_votes), _at_least(won, all_won, n / all_votes))
    low, high = wilson(won / n, n)
    return Shares(
        groups=groups,
        clusters=cell_clusters,
        figures=np.bincount(cell_of, minlength=len(cells)),
        artworks=np.bincount(Units.of(cell_of, artworks, len(cells)).groups, minlength=len(cells)),
        share=won / n,
        share_low=low,
        share_high=high,
        expected=np.where(tested, all_won / all_votes, np.nan),
        p=np.where(tested, p, np.nan),
        comparisons=int(named.sum()) * count * test,
    )


def _at_least(won: Floats, trials: Floats | Integers, chance: Floats) -> Floats:
    tail: Floats = betainc(won, np.maximum(trials - won, 0) + 1, np.minimum(chance, 1))
    return tail


def wilson(share: Floats, n: Integers) -> tuple[Floats, Floats]:
    """The interval of a share of `n` artworks."""
    pull = ndtri((1 + CONFIDENCE) / 2) ** 2 / n
    middle, half = share + pull / 2, np.sqrt(pull * np.maximum(share * (1 - share), 0) + pull**2 / 4)
    return np.clip((middle - half) / (1 + pull), 0, 1), np.clip((middle + half) / (1 + pull), 0, 1)


def holm(p: Floats, comparisons: int) -> Floats:
    """p-values corrected so that, of all `comparisons`, even one false claim is as unlikely as the level asked."""
    order = np.argsort(p)
    corrected = np.empty(len(p))
    corrected[order] = np.maximum.accumulate(p[order] * (comparisons - np.arange(len(p))))
    return np.minimum(corrected, 1)
