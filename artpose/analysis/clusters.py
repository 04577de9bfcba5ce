"""A hierarchy of poses, and what describes the clusters of any cut through it (the paper's section 3.3)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import psutil

from artpose.analysis.ellipses import TORSO_LENGTH
from artpose.analysis.features import Body, Placed, PoseSpace, paper_angles
from artpose.analysis.points import centres, nearest, sums
from artpose.analysis.poses import Integers, about_neck, body_size, bone, mirrored, upper_size, upright
from artpose.analysis.reasons import Method
from artpose.analysis.tree import Tree
from artpose.analysis.ward import ward, weighted_ward
from artpose.errors import ArtposeError
from artpose.skeleton import BONES, JOINT, JOINTS, Floats, Poses

PAPER_LIMIT = 20_000
"""Complete linkage holds every distance twice over: 3.2 GB at this many poses."""

_ASSIGNING_TWIGS = 4096
_RESAMPLES = 20
_RESAMPLED_TWIGS = (512, 2048)


def check_paper_size(count: int) -> None:
    most = min(PAPER_LIMIT, int((psutil.virtual_memory().available / 8) ** 0.5))
    if count > most:
        raise ArtposeError(
            f"--method paper would need {8 * count**2 / 1e9:,.1f} GB to cluster {count:,} figures, and takes at most "
            f"{most:,} here. Choose fewer with --where, or leave --method out."
        )


def _complete_linkage(points: Floats) -> Tree:
    from scipy.cluster.hierarchy import linkage

    return Tree.from_linkage(linkage(points, "complete") if len(points) > 1 else np.empty((0, 4)))


@dataclass(frozen=True, eq=False)
class Skeletons:
    """The mean pose of each of k clusters, with the neck at the origin and a torso about 150 long."""

    poses: Poses
    seen: Floats
    """(k, 15): the share of the members that show each joint's bone. Only those shape it."""


class Hierarchy:
    """The tree of one or more poses. One that was grown before is passed as `tree`, and is not grown again."""

    def __init__(
        self,
        poses: Poses,
        body: Body = "whole",
        method: Method = "default",
        mirror: bool = False,
        tree: Tree | None = None,
    ) -> None:
        self.poses, self.body = poses, body
        self.space = None if method == "paper" else PoseSpace.fit(poses, body, mirror)
        self.placed = self.place(poses)
        if tree is None and self.space is None:
            check_paper_size(len(poses))
        self.tree = tree or (ward if self.space else _complete_linkage)(self.placed.vectors)

    def place(self, poses: Poses) -> Placed:
        if self.space:
            return self.space.place(poses)
        return Placed(paper_angles(poses), np.zeros(len(poses)), np.zeros(len(poses), bool))

    def assign(self, poses: Poses, count: int) -> Integers:
        """The cluster, of a cut into `count`, that other poses would join: that of the nearest twig of the tree."""
        twigs = self.tree.cut(max(_ASSIGNING_TWIGS, count))
        middles, _ = centres(self.placed.vectors, twigs, twigs.max() + 1)
        clusters = np.empty(len(middles), int)
        clusters[twigs] = self.tree.cut(count)
        return clusters[nearest(self.place(poses).vectors, middles)[0]]

    def distances(self, clusters: Integers) -> Floats:
        """(n,): how far each member is from the middle of its cluster. An unseen bone adds the error to expect."""
        middles, _ = centres(self.placed.vectors, clusters, clusters.max() + 1)
        offsets = self.placed.vectors - middles.astype(self.placed.vectors.dtype)[clusters]
        distances: Floats = np.sqrt(np.einsum("ij,ij->i", offsets, offsets) + self.placed.doubts)
        return distances

    def examples(self, clusters: Integers, artworks: Integers, most: int = 6) -> tuple[list[Integers], list[Integers]]:
        """Each cluster's most typical and its rarest members, from as many artworks. None is among both."""
        distances = self.distances(clusters)
        # What is not seen makes a member less typical, but cannot make it rare.
        oddness = distances**2 - self.placed.doubts
        order = np.lexsort((distances, clusters))
        typical: list[Integers] = []
        rare: list[Integers] = []
        for rows in np.split(order, np.flatnonzero(np.diff(clusters[order])) + 1):
            near, far = np.array_split(rows, 2)
            for found, ranked in ((typical, near), (rare, far[np.argsort(-oddness[far], kind="stable")])):
                firsts = np.unique(artworks[ranked[: 20 * most]], return_index=True)[1]
                found.append(ranked[np.sort(firsts)[:most]])
        return typical, rare

    @cached_property
    def _comparable(self) -> Poses:
        size = (body_size if self.body == "whole" else upper_size)(self.poses)
        poses = mirrored(about_neck(self.poses, size / TORSO_LENGTH), self.placed.flipped)
        return poses if self.space else upright(poses)

    def skeletons(self, clusters: Integers) -> Skeletons:
        """Bone by bone, so that a limb keeps its shape whichever members show it."""
        count = clusters.max() + 1
        poses, seen = np.full((count, len(JOINTS), 2), np.nan), np.zeros((count, len(JOINTS)))
        poses[:, JOINT["neck"]], seen[:, JOINT["neck"]] = 0, 1
        for start, end in BONES:
            if self.body == "whole" or JOINT[end] < JOINT["mid_hip"]:
                way = bone(self._comparable, start, end)
                totals = sums(
                    np.column_stack([np.nan_to_num(way), np.isfinite(way[:, 0])]).astype(float), clusters, count
                )
                mean = totals[:, :2] / np.where(totals[:, 2:] > 0, totals[:, 2:], np.nan)
                poses[:, JOINT[end]] = poses[:, JOINT[start]] + mean
                seen[:, JOINT[end]] = totals[:, 2] / np.bincount(clusters)
        return Skeletons(poses, seen)

    def stability(self, count: int, artworks: Integers) -> Floats:
        """For each cluster, from 0 to 1: its mean Jaccard overlap with its best match when artworks are resampled.

        Each resample regrows the tree above its twigs, which in a small corpus are the figures themselves.
        It is NaN for a cut that is nearly as fine as those.
        """
        clusters = self.tree.cut(count)
        count = clusters.max() + 1
        if 4 * count > _RESAMPLED_TWIGS[1] or len(np.unique(artworks)) < 3:
            return np.full(count, np.nan)
        twigs = self.tree.cut(max(_RESAMPLED_TWIGS[0], 4 * count))
        cluster_of = np.empty(twigs.max() + 1, int)
        cluster_of[twigs] = clusters
        works = np.unique(artworks, return_inverse=True)[1]
        total, random = works.max() + 1, np.random.default_rng(0)
        overlaps, present = np.zeros(count), np.zeros(count)
        for _ in range(_RESAMPLES):
            draws = np.bincount(random.integers(total, size=total), minlength=total)[works].astype(np.float32)
            middles, sizes = centres(self.placed.vectors, twigs, len(cluster_of), draws)
            middles, old, sizes = middles[sizes > 0], cluster_of[sizes > 0], sizes[sizes > 0]
            new = (weighted_ward(middles, sizes) if self.space else _complete_linkage(middles)).cut(count)
            common = np.bincount(old * count + new, sizes, count**2).reshape(count, count)
            either = common.sum(1, keepdims=True) + common.sum(0) - common
            overlaps += (common / np.maximum(either, 1)).max(1)
            present += common.any(1)
        return overlaps / np.where(present > 0, present, np.nan)
