"""Poses laid out so that one can be compared with all of them. Nothing is approximated or skipped."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from artpose.analysis.poses import Flags, Integers, mirrored
from artpose.errors import ArtposeError
from artpose.search.distance import Likeness, Terms, require_searchable, squared_distances, terms
from artpose.skeleton import JOINTS, Floats, Poses

# So many poses' sums stay in the processor's cache.
_CHUNK = 32_768
# More than float32 gets a squared distance wrong by.
_ROUNDING = 1e-4
_PLAIN = Likeness()


class Match(NamedTuple):
    figure_id: int
    distance: float
    """0 for the same pose, about 0.5 between unrelated ones."""
    mirrored: bool


@dataclass(frozen=True, eq=False)
class PoseIndex:
    ids: Integers
    artworks: Integers
    """(n,): equal for the figures of one picture."""
    poses: Poses
    terms: Terms

    @classmethod
    def of(cls, poses: ArrayLike, ids: ArrayLike | None = None, artworks: ArrayLike | None = None) -> Self:
        """Unless told otherwise, a pose's id is its place, and each is from a picture of its own."""
        poses = np.asarray(poses, np.float32)
        if poses.shape[1:] != (len(JOINTS), 2):
            raise ArtposeError(f"Poses must be (n, 15, 2), as Figures.poses are; these are {poses.shape}.")
        ids = np.arange(len(poses)) if ids is None else np.asarray(ids, np.int64)
        laid_out = np.concatenate([terms(poses[rows]) for rows in _chunks(len(poses))], axis=2)
        return cls(ids, ids if artworks is None else np.asarray(artworks, np.int64), poses, laid_out)

    def __len__(self) -> int:
        return len(self.ids)

    def replacing(self, ids: ArrayLike, new: Self) -> Self:
        """Another index, without the figures `ids` and with those of `new`."""
        kept = ~np.isin(self.ids, ids)
        return type(self)(
            np.concatenate([self.ids[kept], new.ids]),
            np.concatenate([self.artworks[kept], new.artworks]),
            np.concatenate([self.poses[kept], new.poses]),
            np.concatenate([self.terms.compress(kept, axis=2), new.terms], axis=2),
        )

    def only(self, which: Flags) -> Self:
        return type(self)(self.ids[which], self.artworks[which], self.poses[which], self.terms.compress(which, axis=2))

    def nearest(
        self, pose: ArrayLike, likeness: Likeness = _PLAIN, limit: int = 20, among: Flags | None = None
    ) -> list[Match]:
        """The figures most like a (15, 2) pose, nearest first; of those that (n,) `among` marks, if it is given."""
        return self.ranking(pose, likeness).best(limit, among)

    def ranking(self, pose: ArrayLike, likeness: Likeness) -> "Ranking":
        pose = np.asarray(pose, float)
        if pose.shape != (len(JOINTS), 2):
            raise ArtposeError(f"A pose must be (15, 2), as one of Figures.poses is; this is {pose.shape}.")
        require_searchable(pose, likeness)
        return Ranking(self, pose, likeness, self.squares(ways(pose, likeness), likeness).min(0))

    def squares(self, poses: Poses, likeness: Likeness) -> Floats:
        """(k, n) float32 squared distances from each of k poses, taken as they stand."""
        asked = terms(poses)
        squares = np.empty((len(poses), len(self)), np.float32)
        for rows in _chunks(len(self)):
            for place in range(len(poses)):
                squares[place, rows] = squared_distances(asked[..., place, None], self.terms[..., rows], likeness)
        return squares


@dataclass(frozen=True, eq=False)
class Ranking:
    """One pose's distance to every figure of an index."""

    index: PoseIndex
    pose: Floats
    likeness: Likeness
    squares: Floats

    def best(self, limit: int, among: Flags | None = None) -> list[Match]:
        """Equal distances go by id. Figures that show too little of the pose are left out, so there may be fewer."""
        squares = self.squares if among is None else np.where(among, self.squares, np.inf)
        worst = np.partition(squares, limit - 1)[limit - 1] if 0 < limit < len(squares) else np.inf
        rows = np.flatnonzero(squares < worst + _ROUNDING)
        asked, others = terms(ways(self.pose, self.likeness), float), terms(self.index.poses[rows], float)
        both = [squared_distances(way[..., None], others, self.likeness) for way in np.moveaxis(asked, 2, 0)]
        exact = np.sqrt(np.round(both, 12))
        distances, ids = exact.min(0), self.index.ids[rows]
        order = np.lexsort((ids, distances))[:limit]
        return list(map(Match, ids[order].tolist(), distances[order].tolist(), (exact[0] > distances)[order].tolist()))


def ways(pose: Floats, likeness: Likeness) -> Poses:
    """The pose, and after it its mirror image if that counts."""
    return np.concatenate([pose[None], mirrored(pose[None])]) if likeness.mirror else pose[None]


def _chunks(count: int) -> list[slice]:
    return [slice(start, start + _CHUNK) for start in range(0, max(count, 1), _CHUNK)]
