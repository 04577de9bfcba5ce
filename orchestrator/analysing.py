"""What to tell the user of an analysis."""

from sqlalchemy import Engine

from artpose.analysis.reasons import PARTS
from db.analyses.results import PART_NAMES, Results
from orchestrator.terminal import counted


def summary(engine: Engine, analysis_id: int) -> list[str]:
    with engine.connect() as connection:
        results = Results(connection, analysis_id)
        counts = results.rows("analysis_counts", grouped_by="all")
    lines = [
        f"Analysis {analysis_id}" + (":" if counts else " has no figures. Add some with `artpose run` or `import`.")
    ]
    for part in PARTS if counts else ():
        own = sorted((row for row in counts if row.part == part), key=lambda row: -row.figures)
        used = counted(sum(row.figures for row in own if row.used), "figure")
        left_out = ", ".join(f"{row.figures:,} ({row.reason})" for row in own if not row.used)
        lines.append(f"  {PART_NAMES[part]}: {used}" + (f"; left out {left_out}" if left_out else ""))
    return lines
