"""What came in, and what failed."""

from orchestrator.report.context import Report
from orchestrator.report.page import Section, Table
from orchestrator.terminal import counted

PLACE = 10

_COUNTS = ("artworks", "done", "failed", "pending", "skipped", "duplicates", "without_picture")
_LISTED_FAILURES = 200


def section(report: Report) -> Section:
    intake = report.about.intake
    totals = {name: sum(row[name] for row in intake["collections"]) for name in _COUNTS}
    collections = [
        (row["collection"] + " (photographs)" * row["is_natural"], *(row[name] for name in _COUNTS))
        for row in intake["collections"]
    ]
    causes = [[row[name] for name in ("outcome", "cause", "files", "example")] for row in intake["causes"]]
    failures = [[row[name] for name in ("collection", "file", "cause", "error")] for row in intake["failures"]]
    failure_header = ["Collection", "File", "Cause", "Error"]
    header = ["Collection", *(name.replace("_", " ").capitalize() for name in _COUNTS)]
    return Section(
        "What came in",
        [
            f"The archive held {counted(totals['artworks'], 'artwork')} when this analysis was made: "
            f"{totals['done']:,} done, {totals['failed']:,} failed and {totals['pending']:,} still waiting. "
            "A work that came twice counts once.",
            None if report.groups else "No figure has been found in them, so there is nothing more to show.",
            Table("Artworks by collection.", header, collections, [report.table("intake", header, collections)]),
            Table("Files that failed or were skipped, by cause.", ["Outcome", "Cause", "Files", "For example"], causes),
            Table(
                "The files that failed." if totals["failed"] <= _LISTED_FAILURES else "The first files that failed.",
                failure_header,
                failures[:_LISTED_FAILURES],
                [report.table("failures", failure_header, failures)],
                folded=True,
            ),
        ],
    )
