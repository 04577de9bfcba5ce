"""A whole analysis of a corpus, as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from artpose.analysis import contours
from artpose.analysis.clusters import Hierarchy, Skeletons
from artpose.analysis.corpus import NATURAL, NATURAL_GENDER, Corpus
from artpose.analysis.features import Body
from artpose.analysis.groups import Grouping
from artpose.analysis.poses import Flags, Integers
from artpose.analysis.reasons import Method, Part
from artpose.analysis.shares import Shares, holm, shares
from artpose.analysis.tree import Tree
from artpose.skeleton import Floats, Poses

CLUSTER_PARTS: dict[Body, Part] = {"whole": "clusters", "upper": "upper_clusters"}

_DENDROGRAM_LEAVES = 24


@dataclass(frozen=True)
class Parameters:
    method: Method = "default"
    clusters: int = 10
    mirror: bool = False
    mix_drapery: bool = False
    with_natural: bool = False
    by: Sequence[str] = ()
    where: Sequence[str] = ()


def figure_builds(corpus: Corpus, rows: Integers, parameters: Parameters) -> tuple[contours.Builds, Integers]:
    """The builds of some figures, and their places in `contours.DRAPERIES`."""
    kinds = contours.DRAPERIES
    known = [
        kinds.index(name if name in kinds[:2] else "unknown") for name in map(str.lower, map(str, corpus.drapery.names))
    ]
    draperies = np.array(known, int)[corpus.drapery.codes[rows]]
    if parameters.mix_drapery:
        draperies[:] = kinds.index("any")
    # A sleeve does not complete a bare arm, nor a photograph a painting.
    artists = (corpus.artist.codes[rows] * len(kinds) + draperies) * 2 + corpus.natural[rows]
    builds = contours.builds(
        corpus.poses[rows],
        corpus.segments[rows],
        corpus.wholeness[rows],
        np.where(corpus.artist.named[rows], artists, -1),
        contours.head_lengths(corpus.gender[rows], parameters.method),
    )
    return builds, draperies


@dataclass(frozen=True, eq=False)
class Clustering:
    """One cut through the hierarchy of some of a corpus's figures. Clusters count from 0."""

    rows: Integers
    """The members' places in the corpus; the tree and the next three arrays are in this order."""
    tree: Tree
    clusters: Integers
    distances: Floats
    flipped: Flags
    skeletons: Skeletons
    stability: Floats
    typical: list[Integers]
    """For each cluster, places in the corpus."""
    rare: list[Integers]
    leaves: Integers
    """Each member's leaf in a dendrogram that is small enough to draw."""
    leaf_skeletons: Skeletons
    visitors: Integers
    """The places in the corpus of the photographs, which join the clusters without shaping them."""
    visitors_clusters: Integers
    shares: list[Shares]
    """One for each grouping."""
    corrected_p: list[Floats]
    """`Shares.p`, corrected for the comparisons of all groupings together."""


def clustering(
    poses: Poses,
    artworks: Integers,
    used: Flags,
    natural: Flags,
    groupings: Sequence[Grouping],
    body: Body,
    parameters: Parameters,
    tree: Tree | None = None,
) -> Clustering:
    """Cluster the `used` figures that are not `natural`; there must be one at least."""
    rows, visitors = np.flatnonzero(used & ~natural), np.flatnonzero(used & natural)
    hierarchy = Hierarchy(poses[rows], body, parameters.method, parameters.mirror, tree)
    clusters = hierarchy.tree.cut(parameters.clusters)
    count = clusters.max() + 1
    visitors_clusters = hierarchy.assign(poses[visitors], count) if len(visitors) else visitors
    leaves = hierarchy.tree.cut(_DENDROGRAM_LEAVES)
    typical, rare = hierarchy.examples(clusters, artworks[rows])

    everyone, their_clusters = np.concatenate([rows, visitors]), np.concatenate([clusters, visitors_clusters])
    found = [
        shares(their_clusters, count, artworks[everyone], each[everyone], each.column not in (NATURAL, NATURAL_GENDER))
        for each in groupings
    ]
    corrected = holm(np.concatenate([each.p for each in found]), sum(each.comparisons for each in found))
    return Clustering(
        rows=rows,
        tree=hierarchy.tree,
        clusters=clusters,
        distances=hierarchy.distances(clusters),
        flipped=hierarchy.placed.flipped,
        skeletons=hierarchy.skeletons(clusters),
        stability=hierarchy.stability(count, artworks[rows]),
        typical=[rows[each] for each in typical],
        rare=[rows[each] for each in rare],
        leaves=leaves,
        leaf_skeletons=hierarchy.skeletons(leaves),
        visitors=visitors,
        visitors_clusters=visitors_clusters,
        shares=found,
        corrected_p=np.split(corrected, np.cumsum([len(each.p) for each in found])[:-1]),
    )
