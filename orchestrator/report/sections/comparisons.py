"""The sections that compare sets of works: across the years, and paintings against photographs."""

from collections.abc import Sequence

import numpy as np

from artpose.analysis.corpus import NATURAL, NATURAL_GENDER, YEARS, span_start
from artpose.analysis.features import Body
from artpose.analysis.reasons import CLUSTER_PARTS
from artpose.analysis.shares import wilson_interval
from artpose.plots.chart import Numbers
from artpose.plots.clusters import ClusterNames, shares_compared, shares_over_time
from artpose.skeleton import Floats
from orchestrator.report.blocks import ChartBlock, Section
from orchestrator.report.context import EVERYONE, Group, ReportContext
from orchestrator.report.sections.clusters import BODY_WORDS, cluster_names, mean_skeletons, shown_clusters
from orchestrator.report.sections.ellipses import ellipse_chart

_MIN_DATED_ARTWORKS = 15
# A span of years is shown if it has this many works, and one in a thousand of all that are dated.
_MIN_ARTWORKS_IN_SPAN = 3


def _load_shares(report: ReportContext, body: Body, clusters: Sequence[int], groups: Sequence[Group]) -> Floats:
    """Return (clusters, groups, 3): each cluster's share of each group, with its low and high."""
    rows = report.results.cluster_shares(body, clusters, {group.grouped_by for group in groups})
    # A group that has no figure in a cluster has no row, but its share of 0 has an interval all the same.
    shares = np.zeros((len(clusters), len(groups)))
    for row in rows:
        group = Group(row.grouped_by, row.group_name)
        if group in groups:
            shares[clusters.index(row.cluster), groups.index(group)] = row.share
    artworks = np.array([report.used(CLUSTER_PARTS[body], group).artworks for group in groups])
    return np.stack([shares, *wilson_interval(shares, artworks)], axis=-1)


def _share_numbers(
    report: ReportContext, body: Body, clusters: ClusterNames, groups: Sequence[Group], shares: Floats
) -> Numbers:
    header = ("cluster", "name", "grouped_by", "group_name", "group_artworks", "share", "share_low", "share_high")
    rows = []
    for cluster, own in zip(clusters.items(), shares.round(5).tolist(), strict=True):
        for group, interval in zip(groups, own, strict=True):
            rows.append((*cluster, *group, report.used(CLUSTER_PARTS[body], group).artworks, *interval))
    return Numbers(header, rows)


def over_time_section(report: ReportContext) -> Section | None:
    """Each cluster's share of the works, through the years."""
    if not report.groups:
        return None
    chart = _over_time_chart(report, "whole") or _over_time_chart(report, "upper")
    if chart:
        introduction = "Each dated work has one vote, which its figures divide among their clusters."
    else:
        introduction = (
            "Too few of these works are dated to follow a pose through time. A catalogue can give their dates."
        )
    return Section("Poses over time", [introduction, chart])


def _middle_year(span: str) -> float:
    _, _, last = span.rpartition("–")
    return (span_start(span) + int(last)) / 2


def _over_time_chart(report: ReportContext, body: Body) -> ChartBlock | None:
    middles = {span: _middle_year(span.name) for span in report.groups_by(YEARS) if span.name}
    artworks = {span: report.used(CLUSTER_PARTS[body], span).artworks for span in middles}
    dated = sum(artworks.values())
    min_artworks = max(_MIN_ARTWORKS_IN_SPAN, dated // 1000)
    spans = sorted((span for span in middles if artworks[span] >= min_artworks), key=lambda span: middles[span])
    if len(spans) < 2 or dated < _MIN_DATED_ARTWORKS:
        return None

    clusters = shown_clusters(report, body)
    names = cluster_names(clusters)
    shares = _load_shares(report, body, list(names), spans)
    plate = shares_over_time(names, mean_skeletons(clusters), np.array([middles[span] for span in spans]), shares)
    caption = (
        f"A dot is a span of years, from {spans[0].name} to {spans[-1].name}, and the band is its 95% interval. "
        f"Spans of fewer than {min_artworks} works are left out. Scales differ."
    )
    title = f"Each {BODY_WORDS[body]} cluster's share of the works of its time"
    numbers = _share_numbers(report, body, names, spans, shares)
    return report.chart(f"clusters-over-time-{body}", title, plate, numbers, caption, ["cluster_groups"])


def photographs_section(report: ReportContext) -> Section | None:
    """The paintings' ellipses and clusters against those of photographs."""
    if not report.groups:
        return None
    if report.groups_by(NATURAL):
        introduction = "The photographs are a yardstick only: they have shaped none of the paintings' numbers."
    else:
        introduction = (
            "The built-in photographs give proportions only. To compare poses too, add a collection of photographs "
            "with the option --natural of artpose run or artpose import, and analyse again."
        )
    return Section(
        "Poses against photographs",
        [
            introduction,
            _photograph_ellipses(report),
            _photograph_shares(report, "whole") or _photograph_shares(report, "upper"),
        ],
    )


def _photograph_ellipses(report: ReportContext) -> ChartBlock | None:
    collections = report.largest_groups("ellipses", NATURAL, limit=3)
    if not collections:
        return None
    groups = [EVERYONE, *collections]
    photographed_genders = report.largest_groups("ellipses", NATURAL_GENDER, limit=2)
    if photographed_genders:
        painted_genders = report.largest_groups("ellipses", "gender", limit=2)
        groups += sorted(group for group in painted_genders if group.name)
        groups += sorted(photographed_genders)
    return ellipse_chart(report, "ellipses-and-photographs", groups, "Joint ellipses, painted and photographed")


def _photograph_shares(report: ReportContext, body: Body) -> ChartBlock | None:
    collections = report.largest_groups(CLUSTER_PARTS[body], NATURAL, limit=2)
    clusters = shown_clusters(report, body)
    if not collections or not clusters:
        return None
    groups = [EVERYONE, *collections]
    names = cluster_names(clusters)
    shares = _load_shares(report, body, list(names), groups)
    plate = shares_compared(names, mean_skeletons(clusters), [group.title for group in groups], shares)
    title = f"Each {BODY_WORDS[body]} cluster's share of the paintings and of the photographs"
    caption = "With 95% intervals. A photographed pose joins the cluster that it is nearest to, and does not change it."
    numbers = _share_numbers(report, body, names, groups, shares)
    return report.chart(f"clusters-and-photographs-{body}", title, plate, numbers, caption, ["cluster_groups"])
