"""The families of gestures, in which half-length portraits take part."""

from orchestrator.report import clustering
from orchestrator.report.context import Report
from orchestrator.report.page import Section

PLACE = 60


def section(report: Report) -> Section | None:
    if not report.groups or report.parameters.method == "paper":
        return None
    method = "A second tree goes by the head, shoulders and arms alone, and so takes in the half-length portraits."
    blocks = clustering.blocks(report, "upper")
    return Section("Families of gestures", [f"{method} {report.accounting('upper_clusters')}", *blocks])
