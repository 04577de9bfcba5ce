"""`artpose analyse`: have a corpus worker make an analysis, say what it used, and write its report."""

from enum import StrEnum
from typing import Annotated

import typer
from sqlalchemy import Engine

from artpose.analysis.corpus import ALL
from artpose.analysis.reasons import Part
from artpose.errors import ArtposeError
from artpose.settings import Settings
from db.analyses.results import Results
from db.selection import Selection
from orchestrator.commands.options import Compare
from orchestrator.commands.report import choose_analysis
from orchestrator.dispatch import corpus_job
from orchestrator.report import preload_modules, write_report
from orchestrator.session import database
from orchestrator.terminal import counted

app = typer.Typer()

_PART_TITLES: dict[Part, str] = {
    "ellipses": "Joint ellipses",
    "contours": "Vitruvian contours",
    "clusters": "Whole-body clusters",
    "upper_clusters": "Upper-body clusters",
}


class AnalysisMethod(StrEnum):
    default = "default"
    paper = "paper"


@app.command()
def analyse(
    method: Annotated[
        AnalysisMethod, typer.Option(help="`paper` does just what the paper's authors did.")
    ] = AnalysisMethod.default,
    clusters: Annotated[
        int | None,
        typer.Option(metavar="K", min=1, max=10**9, help="How many clusters to cut into; else a stable number."),
    ] = None,
    by: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COLUMN",
            help="Group by a column, or by two as in artist+gender; else by artist, style, period, gender, collection.",
        ),
    ] = None,
    where: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN=VALUE", help="Only these figures; also !=, <, <=, >, >=.")
    ] = None,
    mirror: Annotated[bool, typer.Option("--mirror", help="Count a pose and its mirror image as one.")] = False,
    mix_drapery: Annotated[
        bool, typer.Option("--mix-drapery", help="Average draped and undraped figures together.")
    ] = False,
    with_natural: Annotated[bool, typer.Option("--with-natural", help="Mix the natural collections in.")] = False,
    recut: Annotated[
        int | None,
        typer.Option(metavar="ANALYSIS_ID", min=1, max=2**62, help="Cut that analysis's trees at another K."),
    ] = None,
    compare: Compare = None,
    report: Annotated[bool, typer.Option(help="Write the report.")] = True,
) -> None:
    """Work out joint ellipses, Vitruvian contours and pose clusters, and write the report."""
    if mirror and method == AnalysisMethod.paper:
        raise ArtposeError("The paper's method knows no mirror images. Leave out --mirror or --method paper.")
    if recut and (by or where or mirror or mix_drapery or with_natural or method != AnalysisMethod.default):
        raise ArtposeError("--recut keeps the analysis's figures and method. Give it only --clusters.")
    parameters = {
        "method": method.value,
        "clusters": clusters,
        "mirror": mirror,
        "mix_drapery": mix_drapery,
        "with_natural": with_natural,
        "by": by or [],
        "where": Selection.parse(where).where,
    }
    meanwhile = preload_modules if report else None
    with corpus_job.prepare_worker(), database() as engine:
        if recut:
            arguments = {"analysis_id": choose_analysis(engine, recut), "clusters": clusters}
            result = corpus_job.perform(engine, "artpose.cut_analysis", arguments, meanwhile)
        else:
            result = corpus_job.perform(engine, "artpose.analyse", parameters, meanwhile)
        analysis_id = result["analysis_id"]
        print(_summary(engine, analysis_id), flush=True)
        if report:
            print(f"Report: {write_report(engine, Settings().home, analysis_id, compare or [])}")


def _summary(engine: Engine, analysis_id: int) -> str:
    """Say how many figures each part used, and why it left the others out."""
    with engine.connect() as connection:
        counts = Results(connection, analysis_id).counts(grouped_by=ALL)
    if not counts:
        return f"Analysis {analysis_id} has no figures. Add some with `artpose run` or `import`."
    lines = [f"Analysis {analysis_id}:"]
    for part, title in _PART_TITLES.items():
        rows = sorted((row for row in counts if row.part == part), key=lambda row: -row.figures)
        used = sum(row.figures for row in rows if row.used)
        left_out = ", ".join(f"{row.figures:,} ({row.reason})" for row in rows if not row.used)
        line = f"  {title}: {counted(used, 'figure')}"
        lines.append(f"{line}; left out {left_out}" if left_out else line)
    return "\n".join(lines)
