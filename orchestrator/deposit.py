"""Gather a stored analysis into a deposit."""

from dataclasses import asdict
from datetime import UTC
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import compute
from sqlalchemy import Connection

from artpose.analysis.corpus import ALL, NATURAL, NATURAL_GENDER, PUBLISHED
from artpose.deposit.csv_files import column_types, read_table
from artpose.deposit.figure_table import FigureTable, corpus_table, figure_table
from artpose.deposit.package import Package
from artpose.deposit.resources import ARTWORKS, BOX, FIGURE_ID, RESULTS
from artpose.errors import ArtposeError
from artpose.export.folders import replacing_export
from db.analyses import findings
from db.analyses.currency import DIGEST_KEY, archive_digest
from db.analyses.deposit import copy_artworks, copy_relation
from db.analyses.inputs import load_inputs
from db.analyses.results import Results
from db.analyses.snapshots import load_snapshot
from orchestrator.report.builder import charts_without_pictures
from orchestrator.terminal import counted

_OWN_GROUPINGS = (ALL, NATURAL, NATURAL_GENDER, PUBLISHED)


class Deposited(NamedTuple):
    figures: int
    artworks: int
    notes: list[str]
    """What the depositor should know of it."""


def write_deposit(connection: Connection, analysis_id: int, folder: Path) -> Deposited:
    """Write an analysis into a folder that is absent, empty or an earlier export."""
    results = Results(connection, analysis_id)
    if not results.counts(grouped_by=ALL):
        raise ArtposeError(f"Analysis {analysis_id} has no figures. Add some with `artpose run`, or give --analysis.")
    record = results.record()
    # Its charts must not be taken for artworks.
    with replacing_export(folder, has_pictures=True) as draft:
        package = Package(draft)
        figures, is_whole = _load_figures(results, package)
        package.add_figures(figures)
        file = copy_artworks(connection, results.analysis, ARTWORKS, has_facts=is_whole)
        artworks = read_table(file, column_types(ARTWORKS.fields))
        package.add_table(ARTWORKS, artworks)
        for resource in RESULTS:
            types = column_types(resource.fields)
            file = copy_relation(connection, results.analysis, resource.name, list(types))
            package.add_table(resource, read_table(file, types))
        withheld = sum(not package.add_chart(chart) for chart in charts_without_pictures(connection, analysis_id))
        package.finish(_record(results, figures, is_whole))

    notes = []
    if not is_whole:
        notes.append(
            "It was made before artpose kept all that an analysis reads, so its numbers cannot be computed again "
            "from the deposit. For that, make a new one with `artpose analyse`."
        )
    elif record.intake[DIGEST_KEY] != archive_digest(connection):
        notes.append("The archive has changed since. The deposit holds the figures as the analysis used them.")
    uncredited = _count_uncredited(artworks)
    if uncredited:
        notes.append(
            f"There is no credit for {counted(uncredited, 'artwork')}. For that, give the catalogue a column such as "
            "credit, rights or museum, and type `artpose catalogue` and `artpose analyse` again."
        )
    if withheld:
        notes.append(f"Left out: {counted(withheld, 'chart')} with a local path or a private address in a name.")
    return Deposited(len(figures.table), len(artworks), notes)


def _load_figures(results: Results, package: Package) -> tuple[FigureTable, bool]:
    """Return the figures as the analysis used them, and whether it kept all of what it used."""
    corpus = load_inputs(results.connection, results.analysis)
    if corpus is not None:
        return corpus_table(corpus, package.group_names), True
    snapshot = load_snapshot(results.connection, results.analysis)
    types = column_types([FIGURE_ID, *BOX])
    file = copy_relation(results.connection, results.analysis, "analysis_figures", list(types))
    _, *edges = read_table(file, types).sort_by(FIGURE_ID.name).columns
    arrays = {name: getattr(snapshot, name) for name in ("figure_ids", "artwork_ids", "natural", "poses")}
    arrays["boxes"] = np.column_stack([edge.to_numpy() for edge in edges])
    by = [grouping for grouping in snapshot.groupings if grouping.column != ALL]
    return figure_table(arrays, {}, by, package.group_names), False


def _record(results: Results, figures: FigureTable, is_whole: bool) -> dict[str, Any]:
    """Return the contents of analysis.json. Of the intake it has nothing that names a file or an error."""
    record = results.record()
    totals = findings.totals(results)
    named_together = [{"name": record.model or "", "version": record.model_version or ""}]
    return {
        "analysis_id": record.analysis_id,
        "cut_from": record.cut_from,
        "created": record.created_at.astimezone(UTC).isoformat(timespec="seconds"),
        "artpose": record.version,
        "exported_by_artpose": version("artpose"),
        "software": record.intake.get("software", {}),
        "models": record.intake.get("makers", named_together),
        "parameters": asdict(results.analysis.parameters),
        "grouped_by": [column for column in results.grouping_columns() if column not in _OWN_GROUPINGS],
        "totals": {
            "works": totals.works,
            "figures": totals.figures,
            "second_pictures": totals.second_pictures,
            "photographed_figures": compute.sum(figures.table["is_natural"]).as_py(),
        },
        "can_be_recomputed": is_whole,
        "figures": figures.layout,
    }


def _count_uncredited(artworks: pa.Table) -> int:
    for name in ("credit", "rights", "holder", "link"):
        artworks = artworks.filter(artworks[name].is_null())
    return len(artworks)
