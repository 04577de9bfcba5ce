"""Joint ellipses."""

from collections.abc import Sequence

import numpy as np

from artpose.plots.ellipses import EllipsePanel, ellipse_plate
from artpose.skeleton import JOINT, JOINTS
from orchestrator.report.context import EVERYONE, Group, Report, evidence
from orchestrator.report.page import Figure, Section

PLACE = 30

_PANELS = 10
_FEWEST_FIGURES = 3


def figure(report: Report, name: str, groups: Sequence[Group], caption: str) -> Figure | None:
    panels = []
    for group in groups:
        ellipses = np.full((len(JOINTS), 5), np.nan)
        for row in report.results.rows("ellipses", grouped_by=group.grouped_by, group_name=group.name):
            ellipses[JOINT[row.joint]] = np.array([row.x, row.y, row.semi_major, row.semi_minor, row.tilt], float)
        if np.isfinite(ellipses).any():
            panels.append(EllipsePanel(group.title, evidence(*report.used("ellipses", group)), ellipses))
    return report.figure(name, ellipse_plate(panels), caption, tables=["ellipses"]) if panels else None


def _by(report: Report, column: str) -> Figure | None:
    asked = bool(report.parameters.by)
    groups = [
        group for group in report.largest("ellipses", column, _PANELS, 1 if asked else _FEWEST_FIGURES) if group.name
    ]
    if len(groups) < 2 - asked:
        return None
    which = "the groups with the most figures" if len(groups) == _PANELS else "each group with enough figures"
    return figure(report, f"ellipses-by-{column}", sorted(groups), f"Joint ellipses by {column}, for {which}.")


def section(report: Report) -> Section | None:
    if not report.groups:
        return None
    paper = report.parameters.method == "paper"
    scale = "60 px from nose to neck, as in the paper" if paper else "a torso of 150 px"
    genders = [] if report.parameters.by else report.largest("ellipses", "gender", 4)
    genders = sorted(group for group in genders if group.name)
    caption = "The mean pose, with half a standard deviation around each joint. The figure's own right is red."
    return Section(
        "Where the joints are held",
        [
            f"Each pose is turned until its spine stands upright, and scaled to {scale}. An ellipse then shows where "
            "a joint is held: the larger it is, the more freely that joint moves from one figure to the next. "
            + report.accounting("ellipses"),
            figure(report, "ellipses", [EVERYONE, *genders], caption),
            figure(report, "ellipses-compared", report.compared_groups, "The groups that were chosen for comparison."),
            *(_by(report, column) for column in report.columns if column != "gender" or report.parameters.by),
            report.accounting_by_group("ellipses"),
        ],
    )
