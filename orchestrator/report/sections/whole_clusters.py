"""The families of whole poses."""

from orchestrator.report import clustering
from orchestrator.report.context import Report
from orchestrator.report.page import Section

PLACE = 50


def section(report: Report) -> Section | None:
    if not report.groups:
        return None
    if report.parameters.method == "paper":
        method = (
            "As in the paper, poses are compared by 13 angles, a missing one being 0, and joined by complete linkage."
        )
    else:
        mirror = " A pose and its mirror image count as one." * report.parameters.mirror
        method = (
            f"Poses are compared by the directions of their bones, and joined into one tree by Ward's rule.{mirror}"
        )
    return Section(
        "Families of poses", [f"{method} {report.accounting('clusters')}", *clustering.blocks(report, "whole")]
    )
