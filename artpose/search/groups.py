"""Borrowed groups: two or more figures that recur in another picture, each in its pose and in its place."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from artpose.analysis.poses import Flags, Integers, mirrored
from artpose.search.distance import COMPARED, Likeness
from artpose.search.index import PoseIndex, ways
from artpose.skeleton import Floats, Poses

WITHIN = 0.2
"""How unlike its model a borrowed figure may be."""
FEWEST_JOINTS = 6
"""A bare head and shoulders are like every other."""

# How far a figure may be out of place, in spreads of its joints (a standing figure is about 3 spreads high),
# and by what logarithm out of scale. A copyist's error grows with the distance between the figures.
_OUT_OF_PLACE, _OUT_OF_PLACE_BY_GAP, _OUT_OF_SCALE = 0.5, 0.1, 0.25
_BY_CHANCE, _AS_GOOD_AS_EXACT = 0.35, 0.02


class Group(NamedTuple):
    artwork_id: int
    other_artwork_id: int
    distance: float
    """Of the poses and of their arrangement together."""
    mirrored: bool
    figures: tuple[tuple[int, int], ...]
    """The ids of each figure and of its counterpart."""

    @property
    def evidence(self) -> float:
        """Chance seldom repeats many figures, or a few closely."""
        return len(self.figures) * float(np.log(_BY_CHANCE / max(self.distance, _AS_GOOD_AS_EXACT)))


@dataclass(frozen=True, eq=False)
class Echoes:
    """m pairs of figures that are alike, as rows of an index."""

    rows: Integers
    others: Integers
    flipped: Flags
    squares: Floats

    def __getitem__(self, which: Integers | Flags) -> Self:
        return type(self)(self.rows[which], self.others[which], self.flipped[which], self.squares[which])


def able(index: PoseIndex) -> Flags:
    """Which figures show enough to be part of a group."""
    enough: Flags = index.terms[0].sum(0) >= FEWEST_JOINTS
    return enough


def groups_like(index: PoseIndex, artwork_id: int, *, mirror: bool = False, within: float = WITHIN) -> list[Group]:
    """Every picture in which figures of this one recur together, the surest first."""
    own, enough = index.artworks == artwork_id, able(index)
    elsewhere = enough & ~own
    found = []
    for row in np.flatnonzero(enough & own):
        squares = index.squares(ways(index.poses[row], Likeness(mirror)), Likeness())
        way, others = np.nonzero((squares <= within**2) & elsewhere)
        found.append((np.full(len(way), row), others, way == 1, squares[way, others]))
    return arranged(index, Echoes(*map(np.concatenate, zip(*found, strict=True))), within) if found else []


def arranged(index: PoseIndex, echoes: Echoes, within: float) -> list[Group]:
    """The best group that these echoes make between each two pictures, the surest first."""
    order = np.lexsort((echoes.squares, echoes.flipped, index.artworks[echoes.others], index.artworks[echoes.rows]))
    echoes = echoes[order]
    keys = np.column_stack([index.artworks[echoes.rows], index.artworks[echoes.others], echoes.flipped])
    first, second = _pairs_of_equals(keys)
    distinct = (echoes.rows[first] != echoes.rows[second]) & (echoes.others[first] != echoes.others[second])
    first, second = first[distinct], second[distinct]
    strains = _strains(index, echoes, first, second)
    agreeing: dict[int, dict[int, float]] = defaultdict(dict)
    for one, another, strain in zip(*(each[strains <= 1].tolist() for each in (first, second, strains)), strict=True):
        agreeing[one][another] = agreeing[another][one] = strain

    best: dict[tuple[int, int], Group] = {}
    for members in {_gathered(seed, agreeing) for seed in agreeing}:
        strain = sum(agreeing[one][another] ** 2 for one in members for another in members if one != another)
        strain /= len(members) * (len(members) - 1)
        square = sum(float(echoes.squares[member]) for member in members) / len(members) + strain * within**2 / 2
        artwork, other, flipped = keys[members[0]].tolist()
        figures = sorted((int(index.ids[echoes.rows[m]]), int(index.ids[echoes.others[m]])) for m in members)
        group = Group(artwork, other, square**0.5, bool(flipped), tuple(figures))
        best[artwork, other] = min(group, best.get((artwork, other), group), key=_surest_first)
    return sorted(best.values(), key=_surest_first)


def _surest_first(group: Group) -> tuple[float, Group]:
    return -group.evidence, group


def _gathered(seed: int, agreeing: dict[int, dict[int, float]]) -> tuple[int, ...]:
    """An echo and others that all agree with each other, the closer ones chosen first."""
    members = [seed]
    for other in sorted(agreeing[seed]):
        if all(other in agreeing[member] for member in members):
            members.append(other)
    return tuple(sorted(members))


def _pairs_of_equals(keys: Integers) -> tuple[Integers, Integers]:
    """Every two rows of sorted (m, k) keys that are equal."""
    runs = np.cumsum((np.diff(keys, axis=0, prepend=keys[:1]) != 0).any(1))
    places = np.arange(len(keys))
    return spans(places + 1, np.searchsorted(runs, runs, side="right") - places - 1)


def spans(starts: Integers, lengths: Integers) -> tuple[Integers, Integers]:
    """All numbers of the ranges with these starts and lengths: which range each is from, and the number."""
    which = np.repeat(np.arange(len(starts)), lengths)
    return which, np.arange(len(which)) + (starts - np.cumsum(lengths) + lengths)[which]


def _strains(index: PoseIndex, echoes: Echoes, first: Integers, second: Integers) -> Floats:
    """How badly one enlargement and shift serves both echoes of each pair; up to 1 is the same arrangement."""
    used, (first, second) = np.unique(np.stack([first, second]), return_inverse=True)
    echoes = echoes[used]
    own, other = mirrored(index.poses[echoes.rows], echoes.flipped), index.poses[echoes.others]
    shared = np.isfinite((own + other)[:, COMPARED, :1])
    (own_centres, own_spreads), (centres, spreads) = _extent(own, shared), _extent(other, shared)
    own_gap = (own_centres[second] - own_centres[first]) * (2 / (own_spreads[first] + own_spreads[second]))[:, None]
    gap = (centres[second] - centres[first]) * (2 / (spreads[first] + spreads[second]))[:, None]
    leeway = _OUT_OF_PLACE + _OUT_OF_PLACE_BY_GAP * np.hypot(*own_gap.T)
    scales = np.log(spreads / own_spreads)
    strains: Floats = np.hypot(np.hypot(*(gap - own_gap).T) / leeway, (scales[second] - scales[first]) / _OUT_OF_SCALE)
    return strains


def _extent(poses: Poses, shared: Flags) -> tuple[Floats, Floats]:
    """The (m, 2) centre of the shared joints, and their (m,) root mean square distance from it."""
    places, count = np.where(shared, poses[:, COMPARED], 0), shared.sum(1)
    centres = places.sum(1) / count
    return centres, np.sqrt((((places - centres[:, None]) * shared) ** 2).sum((1, 2)) / count[:, 0])
