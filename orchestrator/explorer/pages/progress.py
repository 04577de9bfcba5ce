"""How far a run has got, and what failed."""

from fastapi import APIRouter, Request, Response

from db import browsing, status
from orchestrator import summaries
from orchestrator.explorer.rendering import render
from orchestrator.explorer.site import Db, PageNumber
from orchestrator.flower import flower_url
from orchestrator.settings import Settings

router = APIRouter()


@router.get("/progress")
def progress(request: Request, connection: Db) -> Response:
    found, settings = status.status(connection), Settings()
    flower = settings.flower_url or flower_url(settings)
    seconds_left = summaries.as_json(found, flower)["seconds_left"]
    return render(request, "progress", status=found, flower=flower, seconds_left=seconds_left)


@router.get("/skipped")
def skipped(request: Request, connection: Db, collection: str, page: PageNumber = 1) -> Response:
    rows = browsing.skipped_page(connection, collection, page)
    paging = browsing.Page([], rows[0].total if rows else 0, page)
    return render(request, "skipped", collection=collection, rows=rows, page=paging)
