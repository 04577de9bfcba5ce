"""Build a report: its folders, its tables, each section in turn, and last its page."""

import shutil
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from sqlalchemy import Connection, Engine

from artpose.atomic import atomic_path
from artpose.plots.chart import MEDIA_TYPES, Chart
from artpose.plots.palette import theme_css
from artpose.plots.plate import jpeg_data_url
from artpose.plots.raster import load_fonts
from db.analyses import csv_tables
from db.analyses.results import Results
from db.analyses.snapshots import find_analysis
from orchestrator.report.context import ReportContext
from orchestrator.report.folder import point_index_at
from orchestrator.report.sections import SECTIONS, STATISTICS

_BUFFER_BYTES = 1 << 20


def build_report(engine: Engine, analysis_id: int, page: Path, compare: Sequence[str]) -> None:
    """Write an analysis's page, with its files beside it. For the latest, also write a redirect in the folder above."""
    with engine.connect() as connection, ThreadPoolExecutor(2) as copier, ThreadPoolExecutor(1) as executor:
        # A name in `compare` that fits nothing is refused here, before the old report is gone.
        report = ReportContext(Results(connection, analysis_id), page.parent, compare)
        page.unlink(missing_ok=True)
        for folder in (report.chart_folder, report.table_folder):
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(parents=True, exist_ok=True)

        # Postgres works on the long tables, and libvips on the PNGs, while this thread draws.
        saving = [copier.submit(_save_result_table, engine, report, name) for name in csv_tables.TABLES]
        sections = []
        for make_section in SECTIONS:
            section = make_section(report)
            if section:
                sections.append(section)
                saving += [executor.submit(chart.save, report.chart_folder) for chart in section.charts]
        html = _template().render(report=report, sections=sections)
        for future in saving:
            future.result()

        with atomic_path(page) as draft:
            draft.write_text(html, encoding="utf-8")
        if find_analysis(connection).analysis_id == analysis_id:
            point_index_at(page)


def charts_without_pictures(connection: Connection, analysis_id: int) -> list[Chart]:
    """Draw the report's charts from the stored analysis alone, with no pixel of any painting."""
    # The sections' tables are not wanted.
    with TemporaryDirectory() as folder:
        report = ReportContext(Results(connection, analysis_id), Path(folder), compare=(), shows_paintings=False)
        report.table_folder.mkdir()
        sections = [make_section(report) for make_section in STATISTICS]
    # These are for publishing, and an analysis's filters may name local files.
    source = f"artpose, analysis {analysis_id}."
    return [replace(chart, source=source) for section in sections if section for chart in section.charts]


def _save_result_table(engine: Engine, report: ReportContext, name: str) -> None:
    with engine.connect() as connection, (report.table_folder / f"{name}.csv").open("wb", _BUFFER_BYTES) as file:
        csv_tables.copy_table(connection, report.results.analysis, name, file)


def warm_up() -> None:
    """Do the part of a report's work that needs no analysis."""
    _template()
    load_fonts()


@cache
def _template() -> Template:
    loader = PackageLoader("orchestrator.report", ".")
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    environment.filters["jpeg"] = jpeg_data_url
    environment.globals |= {"theme_css": theme_css, "FORMATS": MEDIA_TYPES}
    return environment.get_template("page.html")
