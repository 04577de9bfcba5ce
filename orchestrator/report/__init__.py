"""The report of an analysis: one HTML page that needs nothing else, with its figures and tables as files beside it.

Each module in `sections` has a `PLACE` in the order and a function `section(report) -> Section | None`.
"""

import importlib
import pkgutil
import shutil
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from types import ModuleType

from sqlalchemy import Engine

from artpose.errors import ArtposeError
from orchestrator.report import sections

_LATEST = '<!doctype html><meta http-equiv="refresh" content="0; url={0}"><a href="{0}">The latest report</a>\n'


def page_of(home: Path, analysis_id: int) -> Path:
    """Where an analysis's page is. It is there only once the whole report is."""
    return home.absolute() / "report" / f"analysis-{analysis_id}" / "index.html"


@cache
def section_modules() -> list[ModuleType]:
    """In their order. The first call takes most of a second, for importing them."""
    modules = [
        importlib.import_module(f"{sections.__name__}.{each.name}") for each in pkgutil.iter_modules(sections.__path__)
    ]
    return sorted(modules, key=lambda module: module.PLACE)


def write(engine: Engine, home: Path, analysis_id: int | None = None, compare: Sequence[str] = ()) -> Path:
    """Write the report of an analysis, or of the latest, under `home`, and return its page.

    `compare` names groups and figures to show in place of those that the report would choose.
    """
    from db.analyses.results import Results
    from db.analyses.snapshots import find_analysis
    from orchestrator.report import tables
    from orchestrator.report.context import Report
    from orchestrator.report.page import render

    with engine.connect() as connection, ThreadPoolExecutor(1) as beside:
        results = Results(connection, analysis_id)
        analysis_id = results.analysis.analysis_id
        page = page_of(home, analysis_id)
        report = Report(results, page.parent, compare)
        try:
            _clear(page)
            written = beside.submit(tables.write_all, engine, analysis_id, page.parent / "tables")
            found = [module.section(report) for module in section_modules()]
            written.result()
            with tempfile.TemporaryDirectory(dir=page.parent) as drafts:
                draft = Path(drafts, page.name)
                draft.write_text(render(report, [section for section in found if section]), encoding="utf-8")
                draft.replace(page)
            if find_analysis(connection).analysis_id == analysis_id:
                (page.parent.parent / page.name).write_text(_LATEST.format(f"{page.parent.name}/{page.name}"))
        except OSError as error:
            raise ArtposeError(f"{page} cannot be written: {error.strerror}. Check ARTPOSE_HOME.") from error
    return page


def _clear(page: Path) -> None:
    page.unlink(missing_ok=True)
    for part in ("figures", "tables"):
        shutil.rmtree(page.parent / part, ignore_errors=True)
        (page.parent / part).mkdir(parents=True, exist_ok=True)
