"""How far a run has got, and which files failed or were skipped."""

from fastapi import APIRouter, Request, Response

from artpose.settings import Settings
from db import browse
from db.work import status
from orchestrator import summaries
from orchestrator.dispatch.liveness import has_died_here
from orchestrator.explorer.dependencies import Db, PageNumber
from orchestrator.explorer.render import render
from orchestrator.servers.flower import flower_url

router = APIRouter()


@router.get("/progress")
def show_progress(request: Request, connection: Db) -> Response:
    current_status = status.status(connection, has_died_here)
    settings = Settings()
    flower = settings.flower_url or flower_url(settings)
    activity = summaries.activity(current_status)
    return render(request, "progress", status=current_status, flower=flower, activity=activity)


@router.get("/skipped")
def list_skipped_files(request: Request, connection: Db, collection: str, page: PageNumber = 1) -> Response:
    listing, rows = browse.skipped_page(connection, collection, page)
    return render(request, "skipped", collection=collection, rows=rows, page=listing)
