"""The sections on what an analysis rests on: what came in, a sample of what was found, and how it was made."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from artpose.analysis.parameters import Parameters
from artpose.plots.sheets import Tile, Window
from artpose.references import BODY_REPRESENTATIONS, CHARACTERS
from orchestrator.report.blocks import Bibliography, Section, Table
from orchestrator.report.context import ReportContext, figure_numbers
from orchestrator.terminal import counted

_INTAKE_COUNTS = ("artworks", "done", "failed", "pending", "skipped", "duplicates", "without_picture")
_MAX_LISTED_FAILURES = 200

_OVERLAYS = 8
_OVERLAY_COLUMNS = 4
_OVERLAY_SIDE = 480


def intake_section(report: ReportContext) -> Section:
    """What came in, and what failed."""
    intake = report.record.intake
    totals = {name: sum(row[name] for row in intake["collections"]) for name in _INTAKE_COUNTS}
    here = report.totals
    summary = (
        f"The archive had {counted(totals['artworks'], 'record')} when this analysis was made: "
        f"{totals['done']:,} done, {totals['failed']:,} failed and {totals['pending']:,} still waiting. "
        f"Less {counted(totals['duplicates'], 'duplicate')}, it held "
        f"{counted(totals['artworks'] - totals['duplicates'], 'work')}. This report is about the {here.works:,} that "
        "were chosen and have a figure. Everywhere in it a work counts once, by the figures of one picture."
    )
    cause_header = ["Outcome", "Cause", "Files", "For example"]
    causes = [(row["outcome"], row["cause"], row["files"], row["example"]) for row in intake["causes"]]
    causes_table = report.save_table("causes", cause_header, causes)
    return Section(
        "What came in",
        [
            summary,
            None if report.groups else "No figure has been found in them, so there is nothing more to show.",
            _collections_table(report, intake["collections"]),
            Table("Files that failed or were skipped, by cause.", cause_header, causes, [causes_table]),
            _failures_table(report, intake["failures"], totals["failed"]),
        ],
    )


def _collections_table(report: ReportContext, collections: Sequence[Mapping[str, Any]]) -> Table:
    header = ["Collection", *(name.replace("_", " ").capitalize() for name in _INTAKE_COUNTS)]
    rows = []
    for collection in collections:
        suffix = " (photographs)" if collection["is_natural"] else ""
        rows.append((collection["collection"] + suffix, *(collection[name] for name in _INTAKE_COUNTS)))
    return Table(
        "Records by collection, duplicates among them.", header, rows, [report.save_table("intake", header, rows)]
    )


def _failures_table(report: ReportContext, failures: Sequence[Mapping[str, Any]], total: int) -> Table:
    header = ["Collection", "File", "Cause", "Error"]
    rows = [(failure["collection"], failure["file"], failure["cause"], failure["error"]) for failure in failures]
    caption = "The files that failed." if total <= _MAX_LISTED_FAILURES else "The first files that failed."
    saved = report.save_table("failures", header, rows)
    return Table(caption, header, rows[:_MAX_LISTED_FAILURES], [saved], folded=True)


def overlays_section(report: ReportContext) -> Section | None:
    """A sample of pictures with what was found in them, by which to judge the rest."""
    artworks = report.results.sample_artworks(_OVERLAYS)
    first_figures = report.pictures.load([figure_ids[0] for figure_ids in artworks])
    tiles = []
    shown = []
    for figure, figure_ids in zip(first_figures, artworks, strict=True):
        if figure.picture is None:
            continue
        shown.append(figure)
        corners = np.array([(0, 0), (figure.picture.width, figure.picture.height)], float)
        window = Window.around(corners, _OVERLAY_SIDE, room=1)
        rgb = window.crop(report.pictures.overlay(figure.picture, figure_ids, _OVERLAY_SIDE))
        tiles.append(Tile(rgb, figure.title, figure.detail(counted(len(figure_ids), "figure")), figure.file))
    if not tiles:
        return None
    caption = "A figure's own right side is in warm colours, and its left in cool ones."
    return Section(
        "A sample of the readings",
        [
            "These works were drawn by lot from those with a figure and a picture, and not chosen for looking right. "
            "All that follows rests on readings like them.",
            report.tile_chart(
                "overlays", "Joints and body parts", tiles, _OVERLAY_COLUMNS, figure_numbers(shown), caption
            ),
        ],
    )


def method_section(report: ReportContext) -> Section:
    """How the analysis was made, and how to cite it."""
    record = report.record
    origin = f", a new cut of analysis {record.cut_from}" if record.cut_from else ""
    rows = [
        ("Analysis", f"{record.analysis_id}{origin}"),
        ("Made", f"{record.created_at:%Y-%m-%d %H:%M %Z} by artpose {record.version}"),
        ("Figures from", f"{record.model or 'no model'} {record.model_version or ''}"),
        ("Settings", _describe_parameters(report.parameters)),
    ]
    failed = len(report.pictures.failed)
    return Section(
        "Sources and method",
        [
            f"The methods start from {BODY_REPRESENTATIONS.short} and, for characters, from {CHARACTERS.short}. "
            "artpose's manual lists where they differ on purpose.",
            Bibliography([BODY_REPRESENTATIONS, CHARACTERS]),
            "Intervals are at 95% and count works, not figures. This analysis will not change. "
            "A figure's number is its figure_id; the two files below lead from it to its picture.",
            f"{counted(failed, 'picture')} could not be read just now, so skeletons stand in." if failed else None,
            Table("This analysis.", ["", ""], rows, ["analysis_figures", "artworks"]),
        ],
    )


def _describe_parameters(parameters: Parameters) -> str:
    """List the method, and every option that was given."""
    stated = []
    for name, value in asdict(parameters).items():
        if value:
            shown = ", ".join(value) if isinstance(value, list) else value
            stated.append(f"{name.replace('_', ' ')}: {shown}")
    return "; ".join(stated)
