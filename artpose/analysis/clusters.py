"""A hierarchy of poses, and what describes the clusters of any cut through it (the paper's section 3.3)."""

from dataclasses import dataclass

import numpy as np

from artpose.analysis.bisection import PARTS, bisecting_tree
from artpose.analysis.blocks import BLOCK_ROWS
from artpose.analysis.cluster_names import name_clusters
from artpose.analysis.ellipses import TORSO_LENGTH
from artpose.analysis.features import Body, PoseSpace, PoseVectors, paper_angles, pose_size
from artpose.analysis.parameters import Method
from artpose.analysis.points import centres, chunks, nearest, split_by_code, sum_by_code
from artpose.analysis.poses import Flags, Integers, centre_on_neck, mirrored, sided_by_picture, turn_upright
from artpose.analysis.stability import CANDIDATE_CUTS, choose_cut, mean_overlaps, resample_branches, resample_points
from artpose.analysis.tree import Tree, check_paper_size, complete_linkage
from artpose.analysis.ward import weighted_ward
from artpose.skeleton import BONES, JOINT, JOINTS, Floats, Poses

# A "branch" is a cluster of a much finer cut, which stands in for its members.
_ASSIGNMENT_BRANCHES = 4096
_MIN_RESAMPLED_BRANCHES = 512
_MAX_RESAMPLED_BRANCHES = 2048
_BRANCHES_PER_CLUSTER = 4
_MIN_RESAMPLED_ARTWORKS = 3
_CANDIDATES_PER_EXAMPLE = 20
_MIN_MEAN_CLUSTER_SIZE = 8


@dataclass(frozen=True, eq=False)
class Skeletons:
    """The mean pose of each of k clusters, with the neck at the origin and a torso about 150 long."""

    poses: Poses
    seen: Floats
    """(k, 15): the share of the members that show each joint's bone. Only those shape it."""


class Hierarchy:
    """The tree of n poses, n being 1 or more. One that was grown before is passed as `tree`, and is not grown again.

    Its methods take `clusters` as `Tree.cut` returns them: (n,) numbers from 0. `is_ward` marks a stored tree that
    is Ward's to the top, and was grown on left and right as the model gave them. With `rows`, the members are
    only those of the poses, which spares the caller a copy.
    """

    def __init__(
        self,
        poses: Poses,
        body: Body = "whole",
        method: Method = "default",
        mirror: bool = False,
        tree: Tree | None = None,
        is_ward: bool = False,
        rows: Integers | slice = slice(None),
    ) -> None:
        self.body = body
        self.method = method
        self.is_default = method == "default" and not is_ward
        self.poses = self._sided(poses[rows])
        self.space = None if method == "paper" else PoseSpace.fit(self.poses, body, mirror)
        self.placed = self._place_sided(self.poses)
        self.tree = self._grow_tree() if tree is None else tree

    def _grow_tree(self) -> Tree:
        if self.method == "paper":
            check_paper_size(len(self.poses))
            return complete_linkage(self.placed.vectors)
        return bisecting_tree(self.placed.vectors)

    def _sided(self, poses: Poses) -> Poses:
        return sided_by_picture(poses) if self.is_default else poses

    def place(self, poses: Poses) -> PoseVectors:
        """Turn any poses into vectors like those that the tree was grown on."""
        return self._place_sided(self._sided(poses))

    def _place_sided(self, poses: Poses) -> PoseVectors:
        if self.space is None:
            return PoseVectors(paper_angles(poses), np.zeros(len(poses)), np.zeros(len(poses), bool))
        return self.space.place(poses)

    def assign(self, poses: Poses, count: int) -> Integers:
        """Return the cluster, of a cut into `count`, that each other pose would join: that of the nearest branch."""
        branches = self.tree.cut(max(_ASSIGNMENT_BRANCHES, count))
        means, _ = centres(self.placed.vectors, branches, branches.max() + 1)
        nearest_branches, _ = nearest(self.place(poses).vectors, means)
        return _clusters_of_branches(branches, self.tree.cut(count))[nearest_branches]

    def distances(self, clusters: Integers) -> Floats:
        """Return each member's distance from its cluster's mean. An unseen bone adds the error to expect."""
        vectors = self.placed.vectors
        means, _ = centres(vectors, clusters, clusters.max() + 1)
        offsets = means.astype(vectors.dtype).take(clusters, 0)
        offsets -= vectors
        distances: Floats = np.sqrt(np.einsum("ij,ij->i", offsets, offsets) + self.placed.doubts)
        return distances

    def examples(
        self, clusters: Integers, artworks: Integers, most: int = 6, sure: Flags | None = None
    ) -> tuple[list[Integers], list[Integers]]:
        """Return the rows of each cluster's most typical members, and of its rarest, one from an artwork.

        No member is among both. One that is not `sure`, and so may be misread, is never rare, and typical only where
        no other is.
        """
        sure = np.ones(len(clusters), bool) if sure is None else sure
        distances = self.distances(clusters)
        # What is not seen makes a member less typical, but cannot make it rare.
        seen_squares = distances**2 - self.placed.doubts
        by_distance = np.argsort(distances, kind="stable")
        typical = []
        rare = []
        for members in split_by_code(by_distance, clusters[by_distance]):
            near, far = np.array_split(members, 2)
            near = near[sure[near]] if sure[near].any() else near
            far = far[sure[far]]
            rarest_first = far[np.argsort(-seen_squares[far], kind="stable")]
            typical.append(_one_per_artwork(near, artworks, most))
            rare.append(_one_per_artwork(rarest_first, artworks, most))
        return typical, rare

    def _aligned_poses(self, rows: slice) -> Poses:
        poses = self.poses[rows]
        centred = centre_on_neck(poses, pose_size(poses, self.body) / TORSO_LENGTH)
        aligned = mirrored(centred, self.placed.flipped[rows])
        # The paper's angles do not change when a figure turns, so its clusters mix lying and standing figures.
        return turn_upright(aligned) if self.method == "paper" else aligned

    def skeletons(self, clusters: Integers) -> Skeletons:
        """Average each cluster bone by bone, so that a limb keeps its shape whichever members show it."""
        count = clusters.max() + 1
        sizes = np.bincount(clusters)
        bones = [(JOINT[start], JOINT[end]) for start, end in BONES]
        if self.body == "upper":
            bones = [(start, end) for start, end in bones if end < JOINT["mid_hip"]]
        starts, ends = np.transpose(bones)
        totals = np.zeros((count, len(bones), 2))
        showing = np.zeros((count, len(bones)))
        for rows in chunks(len(clusters), max(BLOCK_ROWS, count)):
            aligned = self._aligned_poses(rows)
            vectors = (aligned.take(ends, 1) - aligned.take(starts, 1)).astype(float)
            is_seen = np.isfinite(vectors)
            filled = np.where(is_seen, vectors, 0).reshape(len(vectors), -1)
            totals += sum_by_code(filled, clusters[rows], count).reshape(totals.shape)
            showing += sum_by_code(is_seen[..., 0].astype(float), clusters[rows], count)
        means = totals / np.where(showing > 0, showing, np.nan)[..., None]

        poses = np.full((count, len(JOINTS), 2), np.nan)
        poses[:, JOINT["neck"]] = 0
        seen = np.zeros((count, len(JOINTS)))
        seen[:, JOINT["neck"]] = 1
        seen[:, ends] = showing / sizes[:, None]
        for index, (start, end) in enumerate(bones):
            poses[:, end] = poses[:, start] + means[:, index]
        return Skeletons(poses, seen)

    def names(self, clusters: Integers, traits: Integers, rows: Integers | slice = slice(None)) -> list[str]:
        """Name the clusters, given their members' packed traits. With `rows`, both are of those members only."""
        flipped = self.placed.flipped[rows]
        poses = mirrored(self.poses[rows], flipped) if flipped.any() else self.poses[rows]
        sided = poses if self.is_default else sided_by_picture(poses)
        return name_clusters(clusters, sided, traits, flipped, self.body)

    def stability(self, count: int, artworks: Integers) -> Floats:
        """Return each cluster's mean Jaccard overlap with its best match, from 0 to 1, when artworks are resampled.

        It is NaN for too few artworks, and for a cut into more than 512.
        """
        return self._stabilities([count], artworks)[count]

    def stable_cut(self, artworks: Integers) -> tuple[int, Floats]:
        """Return the number of clusters that `choose_cut` chooses, and their stability."""
        counts = [count for count in CANDIDATE_CUTS if count * _MIN_MEAN_CLUSTER_SIZE <= len(artworks)]
        counts = counts or [CANDIDATE_CUTS[0]]
        stabilities = self._stabilities(counts, artworks)
        count = choose_cut(self.placed.vectors, self.tree, stabilities)
        return count, stabilities[count]

    def _stabilities(self, counts: list[int], artworks: Integers) -> dict[int, Floats]:
        cuts = {count: self.tree.cut(count) for count in counts}
        finest = int(cuts[max(counts)].max()) + 1
        branch_count = max(_MIN_RESAMPLED_BRANCHES, _BRANCHES_PER_CLUSTER * finest)
        if branch_count > _MAX_RESAMPLED_BRANCHES or len(np.unique(artworks)) < _MIN_RESAMPLED_ARTWORKS:
            return {count: np.full(clusters.max() + 1, np.nan) for count, clusters in cuts.items()}
        if self.is_default and finest <= PARTS:
            resamples = list(resample_points(self.placed.vectors, artworks, finest))
        else:
            branches = self.tree.cut(branch_count)
            resamples = list(resample_branches(self.placed.vectors, artworks, branches, self._regrow))
        return {count: mean_overlaps(clusters, resamples) for count, clusters in cuts.items()}

    def _regrow(self, means: Floats, sizes: Floats) -> Tree:
        return complete_linkage(means) if self.method == "paper" else weighted_ward(means, sizes)


def _clusters_of_branches(branches: Integers, clusters: Integers) -> Integers:
    """Return the cluster that each branch lies in, from every member's branch and cluster."""
    branch_clusters = np.empty(branches.max() + 1, int)
    branch_clusters[branches] = clusters
    return branch_clusters


def _one_per_artwork(ranked: Integers, artworks: Integers, limit: int) -> Integers:
    """Return the first `limit` of the ranked rows whose artwork has not come before."""
    candidates = ranked[: _CANDIDATES_PER_EXAMPLE * limit]
    _, firsts = np.unique(artworks[candidates], return_index=True)
    return candidates[np.sort(firsts)[:limit]]
