"""How the analysis was made, and how to cite it."""

from dataclasses import asdict

from artpose.analysis.study import Parameters
from orchestrator.report.context import Report
from orchestrator.report.page import Section, Table
from orchestrator.terminal import counted

PLACE = 1000


def section(report: Report) -> Section:
    about, usual = report.about, asdict(Parameters())
    settings = [
        f"{name.replace('_', ' ')}: {', '.join(value) if isinstance(value, list) else value}"
        for name, value in asdict(report.parameters).items()
        if name in ("method", "clusters") or (value and value != usual[name])
    ]
    rows = [
        ("Analysis", f"{about.analysis_id}" + (f", a new cut of analysis {about.cut_from}" if about.cut_from else "")),
        ("Made", f"{about.created_at:%Y-%m-%d %H:%M %Z} by artpose {about.version}"),
        ("Figures from", f"{about.model or 'no model'} {about.model_version or ''}"),
        ("Settings", "; ".join(settings)),
    ]
    unread = len(report.pictures.unread)
    return Section(
        "Sources and method",
        [
            "The methods follow “Automatic Analysis of Human Body Representations in Western Art”; artpose's manual "
            "lists where they differ on purpose. Intervals are at 95% and count works, not figures. This analysis "
            "will not change. A figure's number is its figure_id; the two files below lead from it to its picture.",
            f"{counted(unread, 'picture')} could not be read just now, so skeletons stand in." if unread else None,
            Table("This analysis.", ["", ""], rows, ["analysis_figures", "artworks"]),
        ],
    )
