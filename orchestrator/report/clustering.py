"""What the sections on clusters share."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sqlalchemy import Row

from artpose.analysis.clusters import Skeletons
from artpose.analysis.features import Body
from artpose.analysis.shares import wilson
from artpose.analysis.study import CLUSTER_PARTS
from artpose.plots.clusters import dendrogram
from artpose.plots.sheets import Window, cluster_plate, with_skeleton
from artpose.skeleton import JOINTS, Floats
from orchestrator.report.context import Group, Report, evidence
from orchestrator.report.page import Block, ClusterSheet, Figure

BODY_WORDS = {"whole": "whole-body", "upper": "upper-body"}

_SHOWN_CLUSTERS = 20
_TYPICAL, _RARE, _CLAIMS = 5, 3, 6
# Hennig's rules of thumb for the mean Jaccard overlap.
_STABILITY_WORDS = ((0.75, "stable"), (0.6, "fairly stable"), (0.5, "doubtful"), (0, "unstable"))


def shown_clusters(report: Report, body: Body) -> list[Row[Any]]:
    """All, or the largest of many, by their numbers."""
    rows = report.results.rows("store.pose_clusters", "figures DESC, cluster", is_upper=body == "upper")
    return sorted(rows[:_SHOWN_CLUSTERS], key=lambda row: row.cluster)


def skeletons(rows: Sequence[Row[Any]]) -> Skeletons:
    poses = np.array([row.skeleton for row in rows]).reshape(len(rows), len(JOINTS), 2)
    return Skeletons(poses, np.array([row.seen for row in rows]))


def shares(report: Report, body: Body, numbers: Sequence[int], groups: Sequence[Group]) -> Floats:
    """(clusters, groups, 3): each share, with its low and high."""
    columns = list({group.grouped_by for group in groups})
    rows = report.results.rows("cluster_groups", body=body, grouped_by=columns, cluster=list(numbers))
    found = {(row.cluster, Group(row.grouped_by, row.group_name)): row.share for row in rows}
    share = np.array([[found.get((number, group), 0) for group in groups] for number in numbers], float)
    artworks = np.array([report.used(CLUSTER_PARTS[body], group)[1] for group in groups])
    return np.stack([share, *wilson(share, artworks)], axis=-1)


def _dendrogram(report: Report, body: Body) -> Figure:
    rows = report.results.rows("store.pose_cluster_leaves", "leaf", is_upper=body == "upper")
    columns = ("split", "height", "figures", "first_cluster", "last_cluster")
    numbers = [[getattr(row, name) for name in columns] for row in rows]
    splits, heights, sizes, first, last = map(np.array, zip(*numbers, strict=True))
    plate = dendrogram(splits, heights, sizes, np.column_stack([first, last]), skeletons(rows))
    leaves = (
        "Each leaf is one figure."
        if sizes.max() == 1
        else "Each leaf is a branch, with its mean skeleton and its number of figures; a faint limb is seen in few."
    )
    caption = f"The tree of {BODY_WORDS[body]} poses, with its clusters numbered. {leaves}"
    return report.figure(
        f"dendrogram-{body}", plate, caption, tables=[report.table(f"dendrogram_{body}", columns, numbers)]
    )


def _facts(row: Row[Any]) -> str:
    word = next((word for least, word in _STABILITY_WORDS if row.stability >= least), None)
    return evidence(row.figures, row.artworks) + (f" · {word} ({row.stability:.2f})" if word else "")


def _claims(rows: Sequence[Row[Any]]) -> str:
    """The surest of each column first, so that many artists do not crowd out the years."""
    places: dict[str, int] = {}
    ranked = []
    for row in {row.group_name: row for row in rows}.values():
        places[row.grouped_by] = places.get(row.grouped_by, 0) + 1
        ranked.append((places[row.grouped_by], row.p_corrected, f"{row.group_name} ({row.share / row.expected:.1f}×)"))
    names = [name for *_, name in sorted(ranked)]
    more = f", and {len(names) - _CLAIMS:,} more" if len(names) > _CLAIMS else ""
    return f"Over-represented: {', '.join(names[:_CLAIMS])}{more}." if names else ""


def _sheets(report: Report, body: Body, clusters: Sequence[Row[Any]]) -> Figure:
    claims = report.results.rows("cluster_groups", "p", body=body, over_represented=True)
    means, sheets = skeletons(clusters), []
    for row, pose in zip(clusters, means.poses, strict=True):
        typical = row.typical[:_TYPICAL]
        tiles = [shown.tile(body=body) for shown in report.pictures.show([*typical, *row.rare[:_RARE]])]
        window = Window.around(np.full(4, np.nan), pose, 240)
        mean = with_skeleton(np.full((240, 240, 3), 255, np.uint8), window.inside(pose))
        own = _claims([claim for claim in claims if claim.cluster == row.cluster])
        sheets.append(ClusterSheet(row.cluster, _facts(row), own, mean, tiles[: len(typical)], tiles[len(typical) :]))
    plate = cluster_plate(
        [sheet.number for sheet in sheets],
        means,
        [[tile.captioned for tile in sheet.typical] for sheet in sheets],
        [[tile.captioned for tile in sheet.rare] for sheet in sheets],
    )
    which = f"The {len(sheets)} largest" if len(sheets) == _SHOWN_CLUSTERS < report.parameters.clusters else "The"
    caption = (
        f"{which} {BODY_WORDS[body]} clusters. Typical members lie nearest to the mean and rare ones farthest from it. "
        "Stability is a cluster's overlap with its best match when the works are resampled, from 0 to 1. "
        + ("A group is named" if claims else "No group is named: one is named")
        + " only where its share is too large for chance, after correcting for every comparison made."
    )
    prefix = "upper_" * (body == "upper")
    tables = [f"{prefix}clusters", f"{prefix}cluster_members", "cluster_skeletons", "cluster_groups"]
    return report.figure(f"clusters-{body}", plate, caption, tables=tables, sheets=sheets)


def blocks(report: Report, body: Body) -> list[Block]:
    clusters = shown_clusters(report, body)
    figures = [_dendrogram(report, body), _sheets(report, body, clusters)] if clusters else []
    return [*figures, report.accounting_by_group(CLUSTER_PARTS[body])]
