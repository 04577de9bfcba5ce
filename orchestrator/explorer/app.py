"""The site's routes, and what it shows when something goes wrong."""

import importlib
import pkgutil
from contextlib import suppress
from http import HTTPStatus
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from sqlalchemy.exc import OperationalError
from starlette.exceptions import HTTPException
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from artpose.errors import ArtposeError, PictureError, SourceUnavailableError
from artpose.sources import redact
from orchestrator import session
from orchestrator.explorer import pages
from orchestrator.explorer.guards import Guards
from orchestrator.explorer.rendering import render
from orchestrator.explorer.site import Site

_HEADINGS = {404: "Not here", 500: "Something broke", 503: "Not just now"}


def application(site: Site, login: str | None) -> ASGIApp:
    app = FastAPI(
        openapi_url=None, telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False}
    )
    app.state.site = site
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    for module in pkgutil.iter_modules(pages.__path__):
        app.include_router(importlib.import_module(f"{pages.__name__}.{module.name}").router)
    for kind in (ArtposeError, HTTPException, RequestValidationError, OperationalError, Exception):
        app.add_exception_handler(kind, _trouble)
    return Guards(app, login)


def _trouble(request: Request, error: Exception) -> Response:
    status, message = _explained(error)
    return render(request, "trouble", status, heading=_HEADINGS.get(status, "That did not work"), message=message)


def _explained(error: Exception) -> tuple[int, str]:
    match error:
        case SourceUnavailableError():
            return 503, redact(str(error))
        case PictureError():
            return 422, f"The picture cannot be read ({redact(str(error))})."
        case ArtposeError():
            return 400, str(error)
        case HTTPException() if error.detail == HTTPStatus.NOT_FOUND.phrase:
            return 404, "There is no page at this address. Check that all of it was copied."
        case HTTPException():
            return error.status_code, error.detail
        case RequestValidationError():
            first = error.errors()[0]
            return (
                400,
                f"The value of {first['loc'][1:2][0] if first['loc'][1:] else 'the form'} is wrong. {first['msg']}.",
            )
        case OperationalError():
            with suppress(ArtposeError):
                session.revive()
            return 503, "The database does not answer. Reload the page in a moment, or look at `artpose status`."
    return 500, "This is a fault in artpose. The terminal in which `artpose serve` runs has the details."
