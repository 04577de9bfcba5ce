"""Store the results of an analysis. Its rows are written once, in the caller's transaction, and never changed."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray
from sqlalchemy import BigInteger, Boolean, Connection, Double, Integer, Table, Text, insert, text

from artpose.analysis.clustering import Clustering, ClusterInput
from artpose.analysis.contours import PUBLISHED_GROUPS, Contours, published_contours
from artpose.analysis.corpus import PUBLISHED
from artpose.analysis.ellipses import Ellipses
from artpose.analysis.features import Body
from artpose.analysis.groups import Grouping, Units
from artpose.analysis.parameters import Method, Parameters
from artpose.analysis.photographs import PHOTOGRAPHS_GROUP
from artpose.analysis.pipeline import Analysis
from artpose.analysis.points import chunks, pack_flags
from artpose.analysis.poses import Integers
from artpose.analysis.proportions import Proportions, photograph_proportions
from artpose.analysis.reasons import Part, Reason
from db.analyses import provenance
from db.analyses.inputs import store_inputs
from db.bulk import copy_in, with_rows
from db.tables import analyses as tables

_ROWS_PER_COPY = 50_000
# All other numbers are real or real[].
_NUMPY_TYPES: dict[type, DTypeLike] = {BigInteger: np.int64, Integer: np.int32, Boolean: np.bool_, Double: np.float64}
# With fewer figures, any query plan is quick enough.
_MIN_FIGURES_FOR_STATISTICS = 2000

# The built-in groups, which have no figures.
_PUBLISHED: dict[Method, Grouping] = {
    "paper": Grouping(PUBLISHED, list(PUBLISHED_GROUPS), np.empty(0, int)),
    "default": Grouping(PUBLISHED, [PHOTOGRAPHS_GROUP], np.empty(0, int)),
}


def store_analysis(connection: Connection, analysis: Analysis) -> int:
    """Store a new analysis, and return its id."""
    analysis_id = provenance.insert_analysis(connection, analysis)
    store_inputs(connection, analysis_id, analysis.corpus)
    published = _PUBLISHED[analysis.parameters.method]
    writer = _Writer(connection, analysis_id, [*analysis.groupings, published])
    writer.write_groups()
    if len(analysis.corpus):
        provenance.copy_artworks(connection, analysis_id, np.unique(analysis.corpus.artwork_ids))
        writer.write_figures(analysis)
    for grouping, ellipses in analysis.ellipses.items():
        writer.write_ellipses(grouping, ellipses)
    writer.write_builds(analysis)
    if analysis.parameters.method == "paper":
        for grouping, contours in {**analysis.contours, published: published_contours()}.items():
            writer.write_contours(grouping, contours)
    else:
        for grouping, proportions in {**analysis.proportions, published: photograph_proportions()}.items():
            writer.write_proportions(grouping, proportions)
    _update_planner_statistics(connection, len(analysis.corpus), of_clusters=False)
    # Last, since the trees may still be growing.
    for body, clustering in analysis.clusterings.items():
        writer.write_clustering(body, clustering)
    _update_planner_statistics(connection, len(analysis.corpus), of_clusters=True)
    return analysis_id


def store_recut(
    connection: Connection,
    basis_id: int,
    parameters: Parameters,
    inputs: ClusterInput,
    clusterings: Mapping[Body, Clustering],
) -> int:
    """Store new clusters as an analysis that shares all else with the analysis `basis_id`, and return its id."""
    analysis_id = provenance.insert_recut(connection, basis_id, parameters)
    writer = _Writer(connection, analysis_id, inputs.groupings)
    for body, clustering in clusterings.items():
        writer.write_clustering(body, clustering)
    _update_planner_statistics(connection, len(inputs.figure_ids), of_clusters=True)
    return analysis_id


def _update_planner_statistics(connection: Connection, figure_count: int, *, of_clusters: bool) -> None:
    """Tell Postgres of a large analysis now: the report is about to query it, before autovacuum has seen it."""
    if figure_count <= _MIN_FIGURES_FOR_STATISTICS:
        return
    for table in tables.analyses.metadata.tables.values():
        if "analysis_id" in table.c and table.name.startswith("pose_cluster") == of_clusters:
            keys = [column.name for column in table.c if column.primary_key or type(column.type) in (BigInteger, Text)]
            connection.execute(text(f"ANALYZE {table.fullname} ({', '.join(keys)})"))


class _Writer:
    """Writes the rows of one analysis. Groups get their ids in the order of `groupings`."""

    def __init__(self, connection: Connection, analysis_id: int, groupings: Sequence[Grouping]) -> None:
        self._connection = connection
        self._analysis_id = analysis_id
        self._first_ids: dict[Grouping, int] = {}
        next_id = 0
        for grouping in groupings:
            self._first_ids[grouping] = next_id
            next_id += len(grouping)

    def _group_ids(self, grouping: Grouping, codes: Integers) -> Integers:
        """Convert indices in a grouping's names to stored ids. −1, for no group, stays −1."""
        return np.where(codes < 0, -1, codes + self._first_ids[grouping])

    def _copy(self, table: Table, **columns: NDArray[Any] | list[bytes] | bool) -> None:
        """Insert rows, casting each array to the type of its column. A bool holds for all rows."""
        count = next(len(column) for column in columns.values() if not isinstance(column, bool))
        for rows in chunks(count, _ROWS_PER_COPY):
            batch: dict[str, NDArray[Any] | list[bytes]] = {}
            for name, column in {"analysis_id": self._analysis_id, **columns}.items():
                if isinstance(column, list):
                    batch[name] = column[rows]
                    continue
                array = np.broadcast_to(column, count) if isinstance(column, int) else column
                batch[name] = array[rows].astype(_NUMPY_TYPES.get(type(table.c[name].type), np.float32))
            copy_in(self._connection, table, batch)

    def write_groups(self) -> None:
        rows = []
        for slot, (grouping, first_id) in enumerate(self._first_ids.items(), start=1):
            for group_id, name in enumerate(grouping.names, start=first_id):
                rows.append((group_id, name, grouping.column, slot))
        with_rows(
            self._connection,
            "group_id integer, group_name text, grouped_by text, slot integer",
            "INSERT INTO store.analysis_groups (analysis_id, group_id, group_name, grouped_by, slot) "
            "SELECT %(analysis)s, r.* FROM {rows}",
            rows,
            analysis=self._analysis_id,
        )

    def write_figures(self, analysis: Analysis) -> None:
        """Write the figures, and how many of each group each part used."""
        corpus = analysis.corpus
        group_ids = [self._group_ids(grouping, grouping.codes) for grouping in analysis.groupings]
        self._copy(
            tables.analysis_figures,
            figure_id=corpus.figure_ids,
            artwork_id=corpus.artwork_ids,
            is_natural=corpus.natural,
            box=corpus.boxes,
            pose=analysis.poses,
            traits=analysis.traits,
            ellipse_joints=pack_flags(analysis.ellipse_joints),
            **({} if analysis.sure is None else {"is_sure": analysis.sure}),
            group_ids=np.column_stack(group_ids),
            rarity=analysis.rarity,
            **{f"{part}_reason": reasons for part, reasons in analysis.reasons.items()},
        )
        for ids in group_ids:
            grouped = ids >= 0
            for part, reasons in analysis.reasons.items():
                self._write_counts(part, ids[grouped], reasons[grouped], corpus.artwork_ids[grouped])

    def _write_counts(self, part: Part, group_ids: Integers, reasons: Integers, artwork_ids: Integers) -> None:
        pairs = group_ids * len(Reason) + reasons
        figures = np.bincount(pairs)
        artworks = Units.of(pairs, artwork_ids, len(figures)).artwork_counts()
        present = np.flatnonzero(figures)
        self._copy(
            tables.analysis_counts,
            group_id=present // len(Reason),
            reason=present % len(Reason),
            figures=figures[present],
            artworks=artworks[present],
            part=[part.encode()] * len(present),
        )

    def write_ellipses(self, grouping: Grouping, ellipses: Ellipses) -> None:
        groups, joints = np.nonzero(ellipses.figures)
        columns = {name: array[groups, joints] for name, array in vars(ellipses).items()}
        self._copy(tables.joint_ellipses, group_id=self._group_ids(grouping, groups), joint=joints, **columns)

    def write_builds(self, analysis: Analysis) -> None:
        builds = analysis.builds
        self._copy(
            tables.figure_builds,
            figure_id=analysis.corpus.figure_ids[builds.rows],
            drapery=builds.draperies,
            pixels=builds.pixels,
            sizes=builds.sizes,
            origins=builds.origins,
            age=builds.ages,
            **({"ratios": builds.ratios} if builds.ratios.size else {}),
            has_dimensions=np.asarray(np.isfinite(analysis.corpus.dimensions[builds.rows]).any((1, 2))),
        )

    def write_proportions(self, grouping: Grouping, proportions: Proportions) -> None:
        cells = np.nonzero(proportions.figures)
        groups, ages, draperies, measures = cells
        columns = {name: array[cells] for name, array in vars(proportions).items()}
        keys = {"group_id": self._group_ids(grouping, groups), "age": ages, "drapery": draperies, "measure": measures}
        self._copy(tables.group_proportions, **keys, **columns)

    def write_contours(self, grouping: Grouping, contours: Contours) -> None:
        groups, draperies, segments = np.nonzero(contours.figures)
        columns = {name: array[groups, draperies, segments] for name, array in vars(contours).items()}
        group_ids = self._group_ids(grouping, groups)
        self._copy(tables.group_contours, group_id=group_ids, drapery=draperies, segment=segments, **columns)

    def write_clustering(self, body: Body, clustering: Clustering) -> None:
        """Write a tree and its clusters, which in SQL count from 1."""
        is_upper = body == "upper"
        self._write_members(is_upper, clustering)
        self._write_clusters(is_upper, clustering)
        self._write_leaves(is_upper, clustering)
        self._write_shares(is_upper, clustering)

    def _write_members(self, is_upper: bool, clustering: Clustering) -> None:
        places = clustering.tree.places
        self._copy(
            tables.pose_cluster_members,
            is_upper=is_upper,
            figure_id=clustering.figure_ids,
            artwork_id=clustering.artwork_ids,
            cluster=clustering.clusters + 1,
            distance=clustering.distances,
            mirrored=clustering.flipped,
            place=places,
            split=clustering.tree.splits[places],
            height=clustering.tree.heights[places],
        )
        self._copy(
            tables.pose_cluster_visitors,
            is_upper=is_upper,
            figure_id=clustering.photograph_ids,
            cluster=clustering.photograph_clusters + 1,
        )

    def _write_clusters(self, is_upper: bool, clustering: Clustering) -> None:
        rows = [
            {
                "analysis_id": self._analysis_id,
                "is_upper": is_upper,
                "cluster": cluster + 1,
                "figures": int(size),
                "artworks": int(clustering.artwork_counts[cluster]),
                "name": clustering.names[cluster],
                "continuum": bool(clustering.continuum[cluster]),
                "stability": float(clustering.stability[cluster]),
                "skeleton": clustering.skeletons.poses[cluster].ravel().tolist(),
                "seen": clustering.skeletons.seen[cluster].tolist(),
                "typical": clustering.typical[cluster].tolist(),
                "rare": clustering.rare[cluster].tolist(),
            }
            for cluster, size in enumerate(clustering.sizes)
        ]
        self._connection.execute(insert(tables.pose_clusters), rows)

    def _write_leaves(self, is_upper: bool, clustering: Clustering) -> None:
        sizes = np.bincount(clustering.leaves)
        last_places = np.cumsum(sizes) - 1
        first_places = last_places - sizes + 1
        cluster_at_place = clustering.clusters[clustering.tree.order] + 1
        self._copy(
            tables.pose_cluster_leaves,
            is_upper=is_upper,
            leaf=np.arange(len(sizes)),
            split=clustering.tree.splits[first_places],
            height=clustering.tree.heights[first_places],
            figures=sizes,
            first_cluster=cluster_at_place[first_places],
            last_cluster=cluster_at_place[last_places],
            skeleton=clustering.leaf_skeletons.poses,
            seen=clustering.leaf_skeletons.seen,
        )

    def _write_shares(self, is_upper: bool, clustering: Clustering) -> None:
        for grouping, shares in clustering.shares.items():
            self._copy(
                tables.pose_cluster_shares,
                is_upper=is_upper,
                group_id=self._group_ids(grouping, shares.groups),
                cluster=shares.clusters + 1,
                figures=shares.figures,
                artworks=shares.artworks,
                share=shares.share,
                share_low=shares.share_low,
                share_high=shares.share_high,
                expected=shares.expected,
                p=shares.p,
                p_sure=shares.p_sure,
                p_without_artist=shares.p_without_artist,
                p_corrected=clustering.corrected_p[grouping],
            )
