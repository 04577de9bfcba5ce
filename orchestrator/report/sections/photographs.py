"""Paintings against photographs."""

from artpose.analysis.corpus import NATURAL, NATURAL_GENDER
from artpose.analysis.features import Body
from artpose.analysis.study import CLUSTER_PARTS
from artpose.plots.clusters import shares_compared
from artpose.plots.contours import contour_plate
from artpose.plots.plate import shortened
from orchestrator.report import clustering
from orchestrator.report.context import EVERYONE, Report
from orchestrator.report.page import Figure, Section
from orchestrator.report.sections import contours, ellipses

PLACE = 90


def _ellipses(report: Report) -> Figure | None:
    if not (natural := report.largest("ellipses", NATURAL, 3)):
        return None
    groups = [EVERYONE, *natural]
    if theirs := sorted(report.largest("ellipses", NATURAL_GENDER, 2)):
        groups += [*sorted(group for group in report.largest("ellipses", "gender", 2) if group.name), *theirs]
    return ellipses.figure(report, "ellipses-and-photographs", groups, "Joint ellipses, painted and photographed.")


def _contours(report: Report) -> Figure | None:
    ours, references = contours.contours(report, EVERYONE).values(), contours.references(report)
    panels = [each.panel(under, named=True) for each in ours for under in references]
    caption = "The paintings' average contours (red) over those of photographs (blue), whose people are mostly clothed."
    return (
        report.figure("contours-and-photographs", contour_plate(panels), caption, tables=["contours"])
        if panels
        else None
    )


def _shares(report: Report, body: Body) -> Figure | None:
    natural, clusters = report.largest(CLUSTER_PARTS[body], NATURAL, 2), clustering.shown_clusters(report, body)
    if not natural or not clusters:
        return None
    groups, numbers = [EVERYONE, *natural], [row.cluster for row in clusters]
    names = [shortened(group.title, 38) for group in groups]
    plate = shares_compared(
        numbers, clustering.skeletons(clusters), names, clustering.shares(report, body, numbers, groups)
    )
    caption = (
        f"Each {clustering.BODY_WORDS[body]} cluster's share of the paintings and of the photographs, with 95% "
        "intervals. A photographed pose joins the cluster that it is nearest to, and does not change it."
    )
    return report.figure(f"clusters-and-photographs-{body}", plate, caption, tables=["cluster_groups"])


def section(report: Report) -> Section | None:
    if not report.groups:
        return None
    words = (
        "The photographs are a yardstick only: they have shaped none of the paintings' numbers."
        if any(group.grouped_by == NATURAL for group in report.groups)
        else "No photographs stand beside these works. To compare their poses with natural ones, add a collection "
        "with the option --natural of artpose run or artpose import, and analyse again."
    )
    figures = [_ellipses(report), _contours(report), *(_shares(report, body) for body in CLUSTER_PARTS)]
    return Section("Paintings against photographs", [words, *figures])
