"""The report of an analysis: one HTML page that needs nothing else, with its figures and tables as files beside it.

Each module in `sections` has a `PLACE` in the order and a function `section(report) -> Section | None`.
"""

import importlib
import pkgutil
import shutil
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from sqlalchemy import Engine

from artpose.errors import ArtposeError


def write(engine: Engine, home: Path, analysis_id: int | None = None, compare: Sequence[str] = ()) -> Path:
    """Write the report of an analysis, or of the latest, under `home`, and return its page.

    `compare` names groups and figures to show in place of those that the report would choose.
    """
    from db.analyses.results import Results
    from orchestrator.report import sections, tables
    from orchestrator.report.context import Report
    from orchestrator.report.page import render

    modules = [
        importlib.import_module(f"{sections.__name__}.{each.name}") for each in pkgutil.iter_modules(sections.__path__)
    ]
    with engine.connect() as connection, ThreadPoolExecutor(1) as beside:
        results = Results(connection, analysis_id)
        folder = home.absolute() / "report" / f"analysis-{results.analysis.analysis_id}"
        report = Report(results, folder, compare)
        try:
            for part in ("figures", "tables"):
                shutil.rmtree(folder / part, ignore_errors=True)
                (folder / part).mkdir(parents=True, exist_ok=True)
            written = beside.submit(tables.write_all, engine, results.analysis.analysis_id, folder / "tables")
            found = [module.section(report) for module in sorted(modules, key=lambda module: module.PLACE)]
            written.result()
            page = render(report, [section for section in found if section])
            (folder / "index.html").write_text(page, encoding="utf-8")
        except OSError as error:
            raise ArtposeError(
                f"The report cannot be written to {folder}: {error.strerror}. Check ARTPOSE_HOME."
            ) from error
    return folder / "index.html"
