"""Write the report that a run ends with, once, whichever command notices the end first."""

import logging
import threading
from pathlib import Path

from sqlalchemy import Engine

from artpose.settings import Settings
from db.analyses.removal import list_analyses
from db.work import jobs
from orchestrator.report import write_report
from orchestrator.report.folder import is_report_of, page_path, point_index_at
from orchestrator.servers.locks import locked
from worker.app import ANALYSIS_TASK

log = logging.getLogger(__name__)


def ensure_report(engine: Engine, analysis_id: int) -> Path | None:
    """Return the page of an analysis, written now unless `run` or `up` has done so; None if it is removed."""
    with engine.connect() as connection:
        created_at = {each.analysis_id: each.created_at for each in list_analyses(connection)}.get(analysis_id)
    if created_at is None:
        return None
    settings = Settings()
    with locked(settings.folder("run") / "report.lock"):
        page = page_path(settings.home, analysis_id)
        if not is_report_of(page, created_at):
            write_report(engine, settings.home, analysis_id)
        point_index_at(page)
        return page


class Reporter:
    """Writes the report of each run that ends, in a thread, so that the dispatch loop goes on meanwhile."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._last: jobs.Job | None = None

    def poll(self) -> None:
        """Start on the report of the latest run's analysis, unless that was started before."""
        with self._engine.connect() as connection:
            analysis = jobs.last_of_a_run(connection, ANALYSIS_TASK)
        if analysis and analysis != self._last:
            self._last = analysis
            threading.Thread(target=self._write, args=(analysis,), daemon=True).start()

    def _write(self, analysis: jobs.Job) -> None:
        assert analysis.result
        try:
            page = ensure_report(self._engine, analysis.result["analysis_id"])
            if page:
                log.info("Report: %s", page)
        except Exception:
            log.exception("The report could not be written. `artpose report` tries again.")
