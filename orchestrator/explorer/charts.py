"""The charts that the pages of clusters, figures, searches and audits save. Compare's are in `comparison`."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import simplejpeg
from sqlalchemy import Connection, Row

from artpose.analysis.clusters import Skeletons
from artpose.analysis.features import Body
from artpose.audit import Estimate
from artpose.plots.bars import bar_plate
from artpose.plots.chart import Chart, Numbers, file_stem
from artpose.plots.clusters import Leaves, dendrogram, mean_skeleton_plate
from artpose.plots.contours import t_pose_plate
from artpose.plots.intervals import IntervalRow, interval_plate
from artpose.plots.sheets import Tile
from artpose.plots.timeline import timeline_plate
from artpose.skeleton import JOINTS
from db import browse
from db.analyses.snapshots import StoredAnalysis
from orchestrator.captions import analysis_source, artist_name, artwork_date, artwork_title
from orchestrator.explorer.cluster_tree import ClusterTree, Node
from orchestrator.explorer.pose_search import Hit, group_by_period
from orchestrator.sheets import SheetMaker
from orchestrator.terminal import counted

_MEAN_POSE_SIDE = 200
_TIMELINE_COLUMNS = ("period", "rank", "distance", "mirrored", "figure_id", "artwork_id", "artist", "title", "year")


# Clusters


def _skeletons(tree: ClusterTree, nodes: Sequence[Node]) -> Skeletons:
    poses = np.array([tree.mean_pose(node) for node in nodes])
    return Skeletons(poses, np.ones(poses.shape[:2]))


def tree_chart(analysis: StoredAnalysis, body: Body, tree: ClusterTree | None, nodes: Sequence[Node]) -> Chart | None:
    """Chart neighbouring clusters of one cut."""
    if not tree or not nodes:
        return None
    k = nodes[0].k
    starts = [node.start for node in nodes]
    numbers = np.array([node.number for node in nodes])
    names = {node.number: tree.name(node) for node in nodes}
    splits = tree.hierarchy.tree.splits[starts]
    heights = tree.hierarchy.tree.heights[starts]
    sizes = np.array([node.size for node in nodes])
    plate = dendrogram(Leaves(splits, heights, sizes, numbers, numbers, _skeletons(tree, nodes)), names)
    # Nothing parts the first leaf from one before it.
    finite_heights = np.where(np.isfinite(heights), heights, np.nan)
    rows = list(zip(names, names.values(), sizes.tolist(), splits.tolist(), finite_heights.tolist(), strict=True))
    part = f", of which these are {numbers[0]:,} to {numbers[-1]:,}" if len(nodes) < k else ""
    return Chart(
        file_stem(f"tree {body} {k} {numbers[0] if part else ''}"),
        f"The tree of {body}-body poses, cut into {counted(k, 'cluster')}{part}",
        plate,
        Numbers(("cluster", "name", "figures", "split", "height"), rows),
        "Under each cluster are its mean pose and its number of figures. Left and right in a name are the picture’s.",
        analysis_source(analysis),
    )


def mean_pose_chart(analysis: StoredAnalysis, body: Body, tree: ClusterTree, node: Node) -> Chart:
    name = tree.name(node)
    skeletons = _skeletons(tree, [node])
    joints = zip(JOINTS, skeletons.poses[0].tolist(), strict=True)
    rows = [(node.number, node.k, name, joint, x, y) for joint, (x, y) in joints if np.isfinite(x)]
    return Chart(
        file_stem(f"cluster {body} {node.number} of {node.k}"),
        f"Cluster {node.number:,} of {node.k:,} by the {body} body: {name}",
        mean_skeleton_plate(skeletons, 0, _MEAN_POSE_SIDE),
        Numbers(("cluster", "clusters", "name", "joint", "x", "y"), rows),
        f"The mean pose of {counted(node.size, 'figure')}. The figure’s own right is red.",
        analysis_source(analysis),
    )


# Figures


def _figure_name(figure: browse.FigureDetails) -> str:
    artwork = figure.artwork
    work = ", ".join(filter(None, (artist_name(artwork), artwork_title(artwork), artwork_date(artwork))))
    return f"figure {figure.position + 1} of {work}"


def _figure_source(figure: browse.FigureDetails) -> str:
    return f"artpose, figure_id {figure.figure_id}."


def t_pose_chart(figure: browse.FigureDetails, segments: Sequence[Any], by_torso: bool) -> Chart | None:
    """Chart a figure's segments, each of which has a `name`, a `length`, a `width` and `corners`."""
    if not segments:
        return None
    name = _figure_name(figure)
    scale = "scaled by its torso" if by_torso else "scaled by its head"
    rows = [(figure.figure_id, name, segment.name, segment.length, segment.width) for segment in segments]
    return Chart(
        f"t-pose-{figure.figure_id}",
        "A figure’s segments in the T-pose",
        t_pose_plate([(name, scale)], [np.array([segment.corners for segment in segments])]),
        Numbers(("figure_id", "figure", "segment", "length", "width"), rows),
        "Over Vitruvius’s proportions, and as seen: a limb that points at the viewer is short.",
        _figure_source(figure),
    )


def probability_chart(figure: browse.FigureDetails, by_classifier: Mapping[str, Mapping[str, float]]) -> Chart | None:
    """Chart each classifier's probability for each of its labels."""
    name = _figure_name(figure)
    rows = [
        (figure.figure_id, name, classifier, label, probability)
        for classifier, probabilities in by_classifier.items()
        for label, probability in probabilities.items()
    ]
    if not rows:
        return None
    return Chart(
        f"probabilities-{figure.figure_id}",
        f"What the classifiers say of {name}",
        bar_plate({f"{label} ({classifier})": probability for _, _, classifier, label, probability in rows}),
        Numbers(("figure_id", "figure", "classifier", "label", "probability"), rows),
        "These are a model’s guesses.",
        _figure_source(figure),
    )


def timeline_chart(
    connection: Connection,
    hits: Sequence[Hit],
    query_figure: browse.FigureDetails | None,
    conditions: Sequence[str] = (),
) -> Chart | None:
    """Chart the results of a search by period, with their crops. `conditions` are those of its filter."""
    if not hits:
        return None
    dated, undated = group_by_period(hits, query_figure)
    periods: list[tuple[str, Sequence[Hit | None]]] = [(_years_name(years), own) for years, own in dated]
    if undated:
        periods.append(("Undated", undated))
    figure_ids = [hit.figure.figure_id for hit in hits] + ([query_figure.figure_id] if query_figure else [])
    crops = SheetMaker(skeletons=True).tiles(connection, figure_ids)

    rows = []
    tiles_by_period = []
    for period, own in periods:
        tiles = []
        for hit in own:
            figure = hit.figure if hit else query_figure
            if not figure or figure.figure_id not in crops:
                continue
            artwork = figure.artwork
            match = (hit.rank, hit.match.distance, hit.match.mirrored) if hit else (0, 0, False)
            work = (artist_name(artwork), artwork_title(artwork))
            rows.append((period, *match, figure.figure_id, artwork.artwork_id, *work, artwork.year))
            rank = f"no. {hit.rank}{', mirrored' if hit.match.mirrored else ''}" if hit else "searched for"
            heading = rank if artwork.year is None else f"{artwork.year} · {rank}"
            tiles.append(Tile(simplejpeg.decode_jpeg(crops[figure.figure_id].jpeg), heading, *work))
        tiles_by_period.append((period, tiles))
    among = f" Among the figures with {'; '.join(conditions)}." if conditions else ""
    return Chart(
        f"timeline-{query_figure.figure_id}" if query_figure else "timeline",
        f"The poses nearest to {_figure_name(query_figure) if query_figure else 'a given pose'}",
        timeline_plate(tiles_by_period),
        Numbers(_TIMELINE_COLUMNS, rows),
        f"By their works’ years; no. 1 is the nearest.{among}",
        _figure_source(query_figure) if query_figure else "artpose.",
    )


def _years_name(years: range) -> str:
    return f"{years[0]}–{years[-1]}" if len(years) > 1 else str(years[0])


# Audits


def audit_chart(audit: Row[Any], name: str, strata: Sequence[tuple[Row[Any], Estimate]]) -> Chart:
    """Chart how many figures truly fit a label, in all and in each stratum of a finished audit."""
    rows: list[Sequence[object]] = []
    shares = []
    for measure in ("precision", "recall"):
        value, low, high = (getattr(audit, measure + suffix) for suffix in ("", "_low", "_high"))
        rows.append((name, "all", audit.figures, audit.judged, measure, value, low, high))
        if value is not None:
            shares.append(f"{measure.capitalize()} is {value:.0%} ({low:.0%} to {high:.0%}).")
    total = Estimate(audit.true_count, audit.true_count_low, audit.true_count_high)
    counts = [("all", audit.figures, audit.judged, total)]
    counts += [(row.name, row.figures, row.judged, estimate) for row, estimate in strata]
    rows += [(name, *stratum, "true_count", *estimate) for *stratum, estimate in counts]
    intervals = [IntervalRow(stratum.capitalize(), np.array([estimate], float)) for stratum, _, _, estimate in counts]
    return Chart(
        f"audit-{audit.audit_id}",
        f"How many figures truly fit “{name}”, in {audit.among}",
        interval_plate(intervals, ["Figures that are right, estimated"], "", cuts=False),
        Numbers(("label", "stratum", "figures", "judged", "measure", "value", "low", "high"), rows),
        " ".join(["With 95% intervals.", *shares]),
        f"artpose, audit {audit.audit_id}.",
    )
