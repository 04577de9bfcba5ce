"""Cut a corpus's tree of poses into clusters, and gather all that an analysis keeps about them."""

from dataclasses import dataclass

import numpy as np

from artpose.analysis.clusters import Hierarchy, Skeletons
from artpose.analysis.corpus import NATURAL, NATURAL_GENDER
from artpose.analysis.features import Body
from artpose.analysis.groups import Grouping, Units
from artpose.analysis.parameters import Parameters
from artpose.analysis.poses import Flags, Integers
from artpose.analysis.shares import Shares, cluster_shares, holm_correction, tested_shares
from artpose.analysis.stability import is_continuum
from artpose.analysis.tree import Tree
from artpose.skeleton import Floats, Poses

_DENDROGRAM_LEAVES = 24


@dataclass(frozen=True, eq=False)
class ClusterInput:
    """What clustering needs of a corpus's n figures. An analysis stores all of it, and so can be cut again."""

    figure_ids: Integers
    artwork_ids: Integers
    natural: Flags
    poses: Poses
    groupings: list[Grouping]
    used: dict[Body, Flags]
    """(n,): which figures show enough to be clustered."""
    traits: Integers
    """(n,), as `cluster_names.pack_traits` gives them."""
    sure: Flags | None
    """(n,): which are surely read. None in the paper's method, and in a stored analysis that did not ask."""

    def hierarchy(self, body: Body, parameters: Parameters, tree: Tree | None = None) -> Hierarchy:
        """Return the members' hierarchy. A `tree` that was grown before is not grown again."""
        is_ward = self.sure is None
        return Hierarchy(self.poses, body, parameters.method, parameters.mirror, tree, is_ward, self.member_rows(body))

    def member_rows(self, body: Body) -> Integers:
        """Return the rows of the figures that the tree is grown on, in the order of its points."""
        return np.flatnonzero(self.used[body] & ~self.natural)

    def photograph_rows(self, body: Body) -> Integers:
        """Return the rows of the photographed figures, which join the clusters without shaping them."""
        return np.flatnonzero(self.used[body] & self.natural)


@dataclass(frozen=True, eq=False)
class Clustering:
    """One cut of a tree of m members into k clusters. Clusters count from 0."""

    tree: Tree
    figure_ids: Integers
    """(m,): the members. The tree's points and the next four arrays are in this order."""
    artwork_ids: Integers
    clusters: Integers
    distances: Floats
    """From the mean of the member's cluster."""
    flipped: Flags
    """Whether the member was clustered as its mirror image."""

    sizes: Integers
    """(k,): the number of members."""
    artwork_counts: Integers
    skeletons: Skeletons
    names: list[str]
    stability: Floats
    continuum: Flags
    """Whether the cluster is a slice of a continuum: unstable, or with no gap towards a neighbour."""
    typical: list[Integers]
    """For each cluster, the ids of a few figures."""
    rare: list[Integers]

    leaves: Integers
    """(m,): each member's leaf in a dendrogram that is small enough to draw."""
    leaf_skeletons: Skeletons

    photograph_ids: Integers
    """The photographed figures, which join the clusters without shaping them."""
    photograph_clusters: Integers

    shares: dict[Grouping, Shares]
    corrected_p: dict[Grouping, Floats]
    """`Shares.p`, corrected for the comparisons of all groupings together."""


def cluster_figures(inputs: ClusterInput, body: Body, parameters: Parameters, tree: Tree | None = None) -> Clustering:
    """Cluster the members for one body; there must be one at least. A `tree` that was grown before is only cut."""
    members = inputs.member_rows(body)
    figure_ids = inputs.figure_ids[members]
    artwork_ids = inputs.artwork_ids[members]
    hierarchy = inputs.hierarchy(body, parameters, tree)
    if parameters.clusters is None:
        count, stability = hierarchy.stable_cut(artwork_ids)
    else:
        count = parameters.clusters
        stability = hierarchy.stability(count, artwork_ids)
    clusters = hierarchy.tree.cut(count)
    count = clusters.max() + 1
    leaves = hierarchy.tree.cut(_DENDROGRAM_LEAVES)
    typical, rare = hierarchy.examples(
        clusters, artwork_ids, sure=None if inputs.sure is None else inputs.sure[members]
    )

    photographs = inputs.photograph_rows(body)
    photograph_clusters: Integers = np.empty(0, int)
    if len(photographs):
        photograph_clusters = hierarchy.assign(inputs.poses[photographs], count)

    shares = _shares_by_grouping(
        inputs, np.concatenate([members, photographs]), np.concatenate([clusters, photograph_clusters]), count
    )
    return Clustering(
        tree=hierarchy.tree,
        figure_ids=figure_ids,
        artwork_ids=artwork_ids,
        clusters=clusters,
        distances=hierarchy.distances(clusters),
        flipped=hierarchy.placed.flipped,
        sizes=np.bincount(clusters),
        artwork_counts=Units.of(clusters, artwork_ids, count).artwork_counts(),
        skeletons=hierarchy.skeletons(clusters),
        names=hierarchy.names(clusters, inputs.traits[members]),
        stability=stability,
        continuum=is_continuum(hierarchy.placed.vectors, clusters, stability),
        typical=[figure_ids[rows] for rows in typical],
        rare=[figure_ids[rows] for rows in rare],
        leaves=leaves,
        leaf_skeletons=hierarchy.skeletons(leaves),
        photograph_ids=inputs.figure_ids[photographs],
        photograph_clusters=photograph_clusters,
        shares=shares,
        corrected_p=_correct_together(shares),
    )


def _shares_by_grouping(inputs: ClusterInput, rows: Integers, clusters: Integers, count: int) -> dict[Grouping, Shares]:
    artwork_ids = inputs.artwork_ids[rows]
    artists = next((grouping[rows] for grouping in inputs.groupings if grouping.column == "artist"), None)
    shares = {}
    for grouping in inputs.groupings:
        is_painted = grouping.column not in (NATURAL, NATURAL_GENDER)
        if is_painted and inputs.sure is not None:
            shares[grouping] = tested_shares(clusters, count, artwork_ids, grouping[rows], artists, inputs.sure[rows])
        else:
            shares[grouping] = cluster_shares(clusters, count, artwork_ids, grouping[rows], test=is_painted)
    return shares


def _correct_together(shares: dict[Grouping, Shares]) -> dict[Grouping, Floats]:
    p_values = [share.p for share in shares.values()]
    comparisons = sum(share.comparisons for share in shares.values())
    corrected = holm_correction(np.concatenate(p_values), comparisons)
    ends = np.cumsum([len(p) for p in p_values])
    return dict(zip(shares, np.split(corrected, ends[:-1]), strict=True))
