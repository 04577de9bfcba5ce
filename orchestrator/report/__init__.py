"""The report of an analysis: one HTML page that needs nothing else, with its charts and tables as files beside it.

`builder` puts it together from the list in `sections`. It is imported only when a report is about to be written,
so that other commands start without OpenCV and libvips.
"""

from collections.abc import Sequence
from pathlib import Path

from sqlalchemy import Engine

from artpose.errors import ArtposeError
from db.analyses.removal import list_analyses
from orchestrator.report.folder import page_path, remove_old_reports


def preload_modules() -> None:
    """Load all that a report needs, for a command that has time to spare now and will write one later."""
    from orchestrator.report.builder import warm_up

    warm_up()


def write_report(engine: Engine, home: Path, analysis_id: int, compare: Sequence[str] = ()) -> Path:
    """Write the report of an analysis under `home`, clear old reports away, and return its page.

    `compare` names groups and figures to show in place of those that the report would choose.
    """
    from orchestrator.report.builder import build_report

    page = page_path(home, analysis_id)
    try:
        build_report(engine, analysis_id, page, compare)
    except OSError as error:
        raise ArtposeError(f"{page} cannot be written: {error.strerror}. Check ARTPOSE_HOME.") from error
    with engine.connect() as connection:
        remove_old_reports(home, list_analyses(connection))
    return page
