"""The Celery app as Flower imports it, with two checks that Flower has no options for."""

from flower.views import BaseHandler
from flower.views.monitor import Healthcheck
from tornado.web import HTTPError

from orchestrator.flower import is_loopback
from worker.app import app

__all__ = ["app"]


def _guard(handler: BaseHandler) -> None:
    if handler.application.options.basic_auth:
        # Flower would serve /metrics to anybody.
        if not isinstance(handler, Healthcheck):
            handler.get_current_user()
    # A web site could point a name of its own at loopback, and read the pictures' names through the browser.
    elif not is_loopback(handler.request.host_name.strip("[]")):
        raise HTTPError(421, "Open Flower by its loopback address.")


BaseHandler.prepare = _guard
