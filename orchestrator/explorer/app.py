"""The explorer's ASGI application: its routers and its error page."""

from contextlib import suppress
from http import HTTPStatus
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from sqlalchemy.exc import OperationalError
from starlette.exceptions import HTTPException
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from artpose.errors import ArtposeError, PictureError, SourceUnavailableError
from artpose.sources import redact
from orchestrator import session
from orchestrator.crops import PictureChangedError
from orchestrator.explorer import downloads
from orchestrator.explorer.dependencies import NotFoundError
from orchestrator.explorer.edits import NeedsConfirmationError
from orchestrator.explorer.pages import (
    artworks,
    audits,
    characters,
    clusters,
    compare,
    corrections,
    editor,
    figures,
    grid,
    history,
    pictures,
    progress,
    search,
    suggestions,
)
from orchestrator.explorer.render import render
from orchestrator.explorer.security import SecurityMiddleware, is_cross_site
from orchestrator.explorer.state import ExplorerState

ROUTERS = (
    artworks.router,
    figures.router,
    pictures.router,
    characters.router,
    grid.router,
    audits.router,
    search.router,
    clusters.router,
    compare.router,
    editor.router,
    corrections.router,
    history.router,
    progress.router,
    downloads.router,
    suggestions.router,
)

_ERROR_HEADINGS = {404: "Not here", 500: "Something broke", 503: "Not just now"}


def create_app(state: ExplorerState, *, login: str | None, token: str | None) -> ASGIApp:
    """Build the application. `login` is "name:password", or None to ask for `token` instead."""
    app = FastAPI(
        openapi_url=None, telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False}
    )
    app.state.explorer = state
    app.state.has_login = bool(login)
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    for router in ROUTERS:
        app.include_router(router)
    for error_type in (ArtposeError, HTTPException, RequestValidationError, OperationalError, Exception):
        app.add_exception_handler(error_type, _error_page)
    app.exception_handler(NeedsConfirmationError)(_ask_for_confirmation)
    # Wrapped around the app, and not added to it, so that the page for an unhandled error gets its headers too.
    return SecurityMiddleware(app, login, token)


def _ask_for_confirmation(_request: Request, error: NeedsConfirmationError) -> Response:
    return JSONResponse({"message": str(error), "fields": error.fields}, HTTPStatus.CONFLICT)


def _error_page(request: Request, error: Exception) -> Response:
    if isinstance(error, OperationalError):
        with suppress(ArtposeError):
            session.revive()
    status, message = _status_and_message(error)
    heading = _ERROR_HEADINGS.get(status, "That did not work")
    return render(request, "error", status, heading=heading, message=message, parts=_mendable_parts(request, error))


def _mendable_parts(request: Request, error: Exception) -> list[tuple[str, str]]:
    """Return the parameters of the address, if the fault may lie in them. Another site's SQL is not offered."""
    if request.method != "GET" or not isinstance(error, ArtposeError | RequestValidationError | NotFoundError):
        return []
    left_out = ["sql"] if is_cross_site(request.headers) else []
    return [(name, value) for name, value in request.query_params.multi_items() if value and name not in left_out]


def _status_and_message(error: Exception) -> tuple[int, str]:
    match error:
        case SourceUnavailableError():
            return 503, redact(str(error))
        case PictureChangedError():
            return 409, str(error)
        case PictureError():
            return 422, f"The picture cannot be read ({redact(str(error))})."
        case ArtposeError():
            return 400, str(error)
        case NotFoundError():
            return 404, error.detail
        case HTTPException(status_code=HTTPStatus.NOT_FOUND):
            return 404, "There is no page at this address. Check that all of it was copied."
        case HTTPException():
            return error.status_code, error.detail
        case RequestValidationError():
            first = error.errors()[0]
            _part_of_request, *names = first["loc"]
            name = names[0] if names else "the form"
            return 400, f"The value of {name} is wrong. {first['msg']}."
        case OperationalError():
            return 503, "The database does not answer. Reload the page in a moment, or look at `artpose status`."
    return 500, "This is a fault in artpose. The terminal in which `artpose serve` runs has the details."
