"""A whole analysis as one call: a corpus goes in, and arrays come out. Nothing here reads or writes."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np
from threadpoolctl import threadpool_limits

from artpose.analysis.anatomy import is_among
from artpose.analysis.cluster_names import pack_traits
from artpose.analysis.clustering import Clustering, ClusterInput, cluster_figures
from artpose.analysis.contours import Contours, CorpusBuilds, average_contours, corpus_builds
from artpose.analysis.corpus import Corpus
from artpose.analysis.ellipses import Ellipses, joint_ellipses, normalise_poses
from artpose.analysis.features import Body
from artpose.analysis.groups import Grouping
from artpose.analysis.parameters import Method, Parameters
from artpose.analysis.poses import Flags, Integers
from artpose.analysis.proportions import Proportions, group_proportions, measure_builds
from artpose.analysis.rarity import rank_rarity
from artpose.analysis.reasons import CLUSTER_PARTS, Part, Reason, find_reasons
from artpose.analysis.tree import Tree, check_paper_size
from artpose.analysis.trust import surely_read, surest_poses, visible_poses
from artpose.errors import ArtposeError
from artpose.skeleton import Floats, Poses

_DEFAULTS = Parameters()


@dataclass(frozen=True, eq=False)
class Analysis:
    """The results for a corpus of n figures. A "row" is a figure's index in the corpus."""

    corpus: Corpus
    parameters: Parameters
    groupings: list[Grouping]
    """Every grouping that has results. The last may have only cluster shares: see `Corpus.extra_groupings`."""
    reasons: dict[Part, Integers]
    """For each part, (n,) values of `Reason`: whether it used each figure, or why not."""
    poses: Poses
    """The corpus's, without the joints that do not count because they are hidden."""
    traits: Integers
    """(n,), as `pack_traits` gives them."""
    sure: Flags | None
    """(n,): which figures are surely read. The paper's method does not ask."""
    rarity: Floats
    """(n,) from 0 to 1; NaN for photographs, second pictures of a work, and figures that show no bone."""
    ellipse_joints: Flags
    """(n, 15): the ellipses that each figure counts in."""
    ellipses: dict[Grouping, Ellipses]
    builds: CorpusBuilds
    contours: dict[Grouping, Contours]
    proportions: dict[Grouping, Proportions]
    """Empty for the paper's method."""
    clusterings: Mapping[Body, Clustering]
    """A body for which no figure can be clustered has no entry."""

    def grouping(self, column: str) -> Grouping:
        """Return the grouping by a column, which is the key to its ellipses, contours and cluster shares."""
        for grouping in self.groupings:
            if grouping.column == column:
                return grouping
        columns = ", ".join(grouping.column for grouping in self.groupings)
        raise ArtposeError(f"This analysis is not grouped by {column!r}. Choose one of: {columns}.")


class _Awaited(Mapping[Body, Clustering]):
    """Clusterings that are being computed. Asking for one waits for it."""

    def __init__(self, futures: Mapping[Body, Future[Clustering]]) -> None:
        self._futures = futures

    def __getitem__(self, body: Body) -> Clustering:
        return self._futures[body].result()

    def __iter__(self) -> Iterator[Body]:
        return iter(self._futures)

    def __len__(self) -> int:
        return len(self._futures)


def analyse_corpus(corpus: Corpus, parameters: Parameters = _DEFAULTS) -> Analysis:
    """Compute the ellipses, contours, clusters and rarity of a corpus. The same input gives the same numbers."""
    with analysing(corpus, parameters) as analysis:
        return replace(analysis, clusterings=dict(analysis.clusterings))


@contextmanager
def analysing(corpus: Corpus, parameters: Parameters) -> Iterator[Analysis]:
    """Yield what `analyse_corpus` returns while its trees still grow, so that the rest can be stored meanwhile."""
    reasons = find_reasons(corpus, parameters.method)
    used = {part: reason == Reason.USED for part, reason in reasons.items()}
    is_paper = parameters.method == "paper"
    if is_paper:
        check_paper_size(int((used["clusters"] & ~corpus.natural).sum()))

    groupings = corpus.groupings()
    inputs = ClusterInput(
        figure_ids=corpus.figure_ids,
        artwork_ids=corpus.artwork_ids,
        natural=corpus.natural,
        poses=corpus.poses if is_paper else visible_poses(corpus),
        groupings=[*groupings, *corpus.extra_groupings()],
        used={body: used[part] for body, part in CLUSTER_PARTS.items()},
        traits=pack_traits(corpus),
        sure=None if is_paper else surely_read(corpus),
    )

    with growing_trees(inputs, parameters, trees={}) as clusterings:
        rarity = _rarity(corpus, inputs, parameters.mirror)
        ellipses, ellipse_joints = _ellipses(corpus, inputs.poses, used["ellipses"], groupings, parameters.method)
        measured = np.flatnonzero(used["contours"])
        if is_paper:
            builds = corpus_builds(corpus, measured, parameters)
            proportions = {}
            contours = _paper_contours(corpus, builds, groupings)
        else:
            builds = measure_builds(corpus, measured, parameters.mix_drapery)
            proportions = group_proportions(builds, corpus.artwork_ids, groupings)
            contours = {grouping: estimates.contours() for grouping, estimates in proportions.items()}

        yield Analysis(
            corpus=corpus,
            parameters=parameters,
            groupings=inputs.groupings,
            reasons=reasons,
            poses=inputs.poses,
            traits=inputs.traits,
            sure=inputs.sure,
            rarity=rarity,
            ellipse_joints=ellipse_joints,
            ellipses=ellipses,
            builds=builds,
            contours=contours,
            proportions=proportions,
            clusterings=clusterings,
        )


@contextmanager
def growing_trees(
    inputs: ClusterInput, parameters: Parameters, trees: Mapping[Body, Tree]
) -> Iterator[Mapping[Body, Clustering]]:
    """Cluster one body after the other in a second thread. The `trees` of an earlier analysis are only cut again."""
    bodies = [body for body in CLUSTER_PARTS if len(inputs.member_rows(body))]
    # BLAS's own threads would only compete with the two.
    with threadpool_limits(1), ThreadPoolExecutor(1) as executor:
        yield _Awaited(
            {body: executor.submit(cluster_figures, inputs, body, parameters, trees.get(body)) for body in bodies}
        )


def _rarity(corpus: Corpus, inputs: ClusterInput, mirror: bool) -> Floats:
    ranked = ~corpus.natural & ~corpus.duplicate
    rarity = np.full(len(corpus), np.nan)
    poses = (inputs.poses if inputs.sure is None else surest_poses(corpus))[ranked]
    sure = None if inputs.sure is None else inputs.sure[ranked]
    rarity[ranked] = rank_rarity(poses, corpus.artwork_ids[ranked], mirror, sure)
    return rarity


def _ellipses(
    corpus: Corpus, poses: Poses, used: Flags, groupings: Sequence[Grouping], method: Method
) -> tuple[dict[Grouping, Ellipses], Flags]:
    backs = is_among(corpus.view, "back") & corpus.sides_sure
    normalised = normalise_poses(poses[used], method, backs[used])
    joints = np.zeros(poses.shape[:2], bool)
    joints[used] = np.isfinite(normalised[..., 0])
    ellipses = joint_ellipses(normalised, corpus.artwork_ids[used], [grouping[used] for grouping in groupings])
    return dict(zip(groupings, ellipses.values(), strict=True)), joints


def _paper_contours(corpus: Corpus, builds: CorpusBuilds, groupings: Sequence[Grouping]) -> dict[Grouping, Contours]:
    evidence = builds.evidence
    artwork_ids = corpus.artwork_ids[builds.rows]
    return {
        grouping: average_contours(evidence, builds.draperies, artwork_ids, grouping[builds.rows])
        for grouping in groupings
    }
