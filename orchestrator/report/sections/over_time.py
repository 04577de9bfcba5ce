"""Each cluster's share of the works, through the years."""

import numpy as np

from artpose.analysis.corpus import YEARS
from artpose.analysis.features import Body
from artpose.analysis.study import CLUSTER_PARTS
from artpose.plots.clusters import shares_over_time
from orchestrator.report import clustering
from orchestrator.report.context import Group, Report
from orchestrator.report.page import Figure, Section

PLACE = 80

_FEWEST_ARTWORKS, _FEWEST_DATED = 3, 15


def _start(group: Group) -> int:
    return int(str(group.name).partition("–")[0])


def _figure(report: Report, body: Body) -> Figure | None:
    groups = [group for group in report.groups if group.grouped_by == YEARS and group.name]
    artworks = {group: report.used(CLUSTER_PARTS[body], group)[1] for group in groups}
    fewest = max(_FEWEST_ARTWORKS, sum(artworks.values()) // 1000)
    spans = sorted((group for group in groups if artworks[group] >= fewest), key=_start)
    if len(spans) < 2 or sum(artworks.values()) < _FEWEST_DATED:
        return None
    clusters = clustering.shown_clusters(report, body)
    numbers = [row.cluster for row in clusters]
    shares = clustering.shares(report, body, numbers, spans)
    plate = shares_over_time(
        numbers, clustering.skeletons(clusters), np.array([_start(span) for span in spans]), shares
    )
    caption = (
        f"Each {clustering.BODY_WORDS[body]} cluster's share of the works of its time, with its 95% interval, from "
        f"{spans[0].name} to {spans[-1].name}. Spans of fewer than {fewest} works are left out. Scales differ."
    )
    return report.figure(f"clusters-over-time-{body}", plate, caption, tables=["cluster_groups"])


def section(report: Report) -> Section | None:
    if not report.groups:
        return None
    figures = [_figure(report, body) for body in CLUSTER_PARTS]
    words = (
        "Each dated work has one vote, which its figures divide among their clusters."
        if any(figures)
        else "Too few of these works are dated to follow a pose through time. A catalogue can give their dates."
    )
    return Section("Poses over time", [words, *figures])
