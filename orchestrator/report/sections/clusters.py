"""The sections on the clusters of whole poses and of gestures, and on the rarest poses."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from sqlalchemy import Row

from artpose.analysis.clusters import Skeletons
from artpose.analysis.features import Body
from artpose.analysis.reasons import CLUSTER_PARTS
from artpose.analysis.stability import DOUBTFUL, FAIRLY_STABLE, STABLE
from artpose.plots.chart import Numbers
from artpose.plots.clusters import ClusterNames, Leaves, dendrogram, mean_skeleton_plate
from artpose.plots.sheets import RARE_TILES, TYPICAL_TILES, cluster_plate
from artpose.skeleton import JOINTS
from orchestrator.report.blocks import Block, ChartBlock, ClusterSheet, Section
from orchestrator.report.context import Count, ReportContext, figure_numbers

BODY_WORDS = {"whole": "whole-body", "upper": "upper-body"}

_MAX_CLUSTERS = 20
_MAX_CLAIMS = 6
_MEAN_SIDE = 54
_MIN_FIGURES_FOR_TREE = 6
_STABILITY_WORDS = ((STABLE, "stable"), (FAIRLY_STABLE, "fairly stable"), (DOUBTFUL, "doubtful"), (0, "unstable"))
_CLUSTER_TABLES = {"whole": ("clusters", "cluster_members"), "upper": ("upper_clusters", "upper_cluster_members")}

_CONTINUUM = "A slice of a continuum has no stable gap around it: cite it as a range of poses, not as a type."

_NICHE_COLUMNS = 6
_NICHE_TILE_SIDE = 320
_NICHE_CANDIDATES = 200
_MIN_NICHE_RARITY = 0.8
_MIN_FIGURES_FOR_NICHES = 12


def whole_clusters_section(report: ReportContext) -> Section | None:
    """The clusters of whole poses."""
    if not report.groups:
        return None
    if report.parameters.method == "paper":
        method = (
            "As in the paper, poses are compared by 13 angles, a missing one being 0, and joined by complete linkage."
        )
    else:
        method = "Poses are compared by the directions of their bones"
        if report.totals.sure is None:
            method += ", and joined into one tree by Ward's rule."
        else:
            method += " in the picture, whether seen from front or back, and halved again and again into a tree."
        if report.parameters.mirror:
            method += " A pose and its mirror image count as one."
    return _clusters_section(report, "whole", "Kinds of pose", method)


def upper_clusters_section(report: ReportContext) -> Section | None:
    """The clusters of gestures, in which half-length portraits take part."""
    if not report.groups or report.parameters.method == "paper":
        return None
    method = "A second tree goes by the head, shoulders and arms alone, and so takes in the half-length portraits."
    return _clusters_section(report, "upper", "Kinds of gesture", method)


def _clusters_section(report: ReportContext, body: Body, title: str, method: str) -> Section:
    part = CLUSTER_PARTS[body]
    clusters = shown_clusters(report, body)
    if clusters and report.parameters.clusters is None:
        method += f" The cut into {len(clusters)} was chosen for its stability."
    blocks: list[Block] = [f"{method} {report.describe_usage(part)}"]
    has_sheets = bool(clusters) and report.shows_paintings
    # Beside the whole poses' tree and the gestures' sheets, a second tree would say little.
    is_first = body == "whole" or not report.used("clusters").figures
    if (is_first or not has_sheets) and report.used(part).figures >= _MIN_FIGURES_FOR_TREE:
        blocks.append(_dendrogram_chart(report, body, clusters))
    if has_sheets:
        claims = report.results.over_represented(body)
        if is_first or claims:
            blocks.append(_explain_claims(report, has_claims=bool(claims)))
        if is_first and clusters[0].continuum is not None:
            blocks.append(_CONTINUUM)
        blocks.append(_sheets_chart(report, body, clusters, claims))
    blocks.append(report.usage_table(part))
    return Section(title, blocks)


def shown_clusters(report: ReportContext, body: Body) -> list[Row[Any]]:
    """Return all clusters, or the largest of many, in the order of their numbers."""
    largest = report.results.clusters(body)[:_MAX_CLUSTERS]
    return sorted(largest, key=lambda row: row.cluster)


def cluster_names(clusters: Sequence[Row[Any]]) -> ClusterNames:
    return {row.cluster: row.name or "" for row in clusters}


def mean_skeletons(rows: Sequence[Row[Any]]) -> Skeletons:
    """Return the skeletons in rows of clusters or of leaves."""
    poses = np.array([row.skeleton for row in rows]).reshape(len(rows), len(JOINTS), 2)
    return Skeletons(poses, np.array([row.seen for row in rows]))


def _dendrogram_chart(report: ReportContext, body: Body, clusters: Sequence[Row[Any]]) -> ChartBlock:
    rows = report.results.dendrogram_leaves(body)
    header = ("split", "height", "figures", "first_cluster", "last_cluster")
    numbers = [(row.split, row.height, row.figures, row.first_cluster, row.last_cluster) for row in rows]
    splits, heights, sizes, first_clusters, last_clusters = map(np.array, zip(*numbers, strict=True))
    names = cluster_names(clusters)
    plate = dendrogram(Leaves(splits, heights, sizes, first_clusters, last_clusters, mean_skeletons(rows)), names)
    if sizes.max() == 1:
        key = "Each leaf is one figure."
    else:
        key = "Each leaf is a branch, with its mean skeleton and its number of figures; a faint limb is seen in few."
    title = f"The tree of {BODY_WORDS[body]} poses, with its clusters numbered"
    table = report.save_table(f"dendrogram_{body}", header, numbers)
    named = [(*leaf, names.get(row.first_cluster)) for leaf, row in zip(numbers, rows, strict=True)]
    return report.chart(f"dendrogram-{body}", title, plate, Numbers((*header, "name"), named), key, [table])


def _sheets_chart(
    report: ReportContext, body: Body, clusters: Sequence[Row[Any]], claims: Sequence[Row[Any]]
) -> ChartBlock:
    skeletons = mean_skeletons(clusters)
    members = [
        (row, kind, figure_id)
        for row in clusters
        for kind, figure_ids in (("typical", row.typical[:TYPICAL_TILES]), ("rare", row.rare[:RARE_TILES]))
        for figure_id in figure_ids
    ]
    rows, kinds, figure_ids = zip(*members, strict=True)
    figures = report.pictures.load(figure_ids)
    tiles = defaultdict(list)
    for row, kind, figure in zip(rows, kinds, figures, strict=True):
        tiles[row.cluster, kind].append(figure.tile(body=body))
    sheets = [
        ClusterSheet(
            number=row.cluster,
            name=row.name,
            facts=_describe_cluster(row),
            claims=_describe_claims([claim for claim in claims if claim.cluster == row.cluster]),
            skeleton=mean_skeleton_plate(skeletons, index, _MEAN_SIDE),
            typical=tiles[row.cluster, "typical"],
            rare=tiles[row.cluster, "rare"],
        )
        for index, row in enumerate(clusters)
    ]
    plate = cluster_plate(
        clusters={sheet.number: " · ".join(filter(None, (sheet.name, sheet.facts))) for sheet in sheets},
        skeletons=skeletons,
        typical=[sheet.typical for sheet in sheets],
        rare=[sheet.rare for sheet in sheets],
    )
    numbers = figure_numbers(
        figures,
        cluster=[row.cluster for row in rows],
        name=[row.name for row in rows],
        size=[row.figures for row in rows],
        stability=[row.stability for row in rows],
        shown_as=kinds,
    )
    is_truncated = len(sheets) == _MAX_CLUSTERS and (report.parameters.clusters or 0) > _MAX_CLUSTERS
    title = f"The {f'{len(sheets)} largest ' if is_truncated else ''}{BODY_WORDS[body]} clusters"
    tables = [*_CLUSTER_TABLES[body], "cluster_skeletons", "cluster_groups"]
    caption = (
        "Typical members lie nearest to the mean and rare ones farthest from it. "
        "Stability is a cluster's overlap with its best match when the works are resampled, from 0 to 1."
    )
    if clusters[0].name:
        caption += " A name says what most members share; its left and right are the picture's."
    return replace(report.chart(f"clusters-{body}", title, plate, numbers, caption, tables), sheets=sheets)


def _explain_claims(report: ReportContext, has_claims: bool) -> str:
    rule = (
        "A group is named beside a cluster only where its share is too large for chance, after correcting for every "
        "comparison made"
    )
    if report.totals.sure is not None:
        rule += ", and does not rest on unsure readings or one artist"
    return f"{rule}." if has_claims else f"{rule}. No group here meets that."


def _describe_cluster(row: Row[Any]) -> str:
    facts = [str(Count(row.figures, row.artworks))]
    # There is no word for NaN, which could not be measured.
    facts += [f"{word} ({row.stability:.2f})" for least, word in _STABILITY_WORDS if row.stability >= least][:1]
    if row.continuum is not None:
        facts.append("a slice of a continuum" if row.continuum else "stands apart")
    return " · ".join(facts)


def _describe_claims(claims: Sequence[Row[Any]]) -> str:
    """Name the surest of each column first, so that many artists do not crowd out the years."""
    if not claims:
        return ""
    one_per_name = {claim.group_name: claim for claim in claims}
    rank_in_column: Counter[str] = Counter()
    ranked = []
    for claim in one_per_name.values():
        rank_in_column[claim.grouped_by] += 1
        interval = f"{claim.share_low:.0%} to {claim.share_high:.0%}"
        label = f"{claim.group_name} ({claim.share:.0%}, {interval}, against {claim.expected:.0%})"
        ranked.append((rank_in_column[claim.grouped_by], claim.p_corrected, label))
    labels = [label for _, _, label in sorted(ranked)]
    more = f", and {len(labels) - _MAX_CLAIMS:,} more" if len(labels) > _MAX_CLAIMS else ""
    return f"Over-represented: {'; '.join(labels[:_MAX_CLAIMS])}{more}."


def niche_section(report: ReportContext) -> Section | None:
    """The rarest poses."""
    if report.record.figures_used < _MIN_FIGURES_FOR_NICHES:
        return None
    if report.totals.sure is None:
        misread = "A misread figure is rare too, so look at each before you cite it."
    else:
        misread = "Only surely read figures are shown, yet a few may be misread: look at each before you cite it."
    return Section(
        "Niche poses",
        [
            "A pose is rare when even its nearest neighbours in other works are far from it. A limb that is not seen "
            f"cannot make it so. {misread}",
            _niche_chart(report, "whole", "niche_poses", 12, "The rarest whole poses"),
            _niche_chart(report, "upper", "niche_gestures", 6, "The rarest among the figures that show no whole torso"),
        ],
    )


def _niche_chart(report: ReportContext, body: Body, name: str, count: int, title: str) -> ChartBlock | None:
    rarest_by_artwork: dict[int, Row[Any]] = {}
    for row in report.results.rarest_figures(body, _MIN_NICHE_RARITY, _NICHE_CANDIDATES):
        rarest_by_artwork.setdefault(row.artwork_id, row)
    rows = list(rarest_by_artwork.values())[:count]
    if not rows:
        return None
    figures = report.pictures.load([row.figure_id for row in rows])
    tiles = [figure.tile(_NICHE_TILE_SIDE) for figure in figures]
    numbers = figure_numbers(figures, rarity=[row.rarity for row in rows])
    block = report.tile_chart(name, title, tiles, _NICHE_COLUMNS, numbers, "One from each work, the rarest first.")
    return replace(block, tables=[report.save_table(name, ["figure_id", "artwork_id", "rarity"], rows)])
