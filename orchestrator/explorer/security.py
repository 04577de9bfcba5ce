"""Decide who may use the explorer: its own pages, a link that somebody opens, and programs that are not browsers."""

import base64
import hashlib
import secrets
from urllib.parse import urlsplit

from fastapi import Request
from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from orchestrator.explorer.render import render
from orchestrator.servers.ports import is_loopback

MAX_UPLOAD_MB = 200

# The longest that browsers allow.
_COOKIE_SECONDS = 400 * 86_400

_SECURITY_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; img-src 'self' data:; style-src 'self'; script-src 'self'; connect-src 'self'; "
        "form-action 'self'; frame-ancestors 'none'; base-uri 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    # With no-referrer, browsers would send "Origin: null" from our own forms.
    "Referrer-Policy": "same-origin",
}


def keep_cookie(response: Response, name: str, value: str) -> None:
    """Have the browser keep a value, out of scripts' reach."""
    response.set_cookie(name, value, max_age=_COOKIE_SECONDS, httponly=True, samesite="lax")


class SecurityMiddleware:
    """Check each request's host, origin, login or token, and size, and add security headers to each response."""

    def __init__(self, app: ASGIApp, login: str | None, token: str | None) -> None:
        assert login or token
        self._app = app
        self._token = token
        # Cookies do not tell ports apart, and two homes' explorers may run on one machine.
        self._cookie_name = "artpose-token-" + hashlib.sha256((token or "").encode()).hexdigest()[:8]
        self._authorization = b"Basic " + base64.b64encode(login.encode()) if login else None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_SECURITY_HEADERS)
                headers.setdefault("Cache-Control", "private, no-cache")
            await send(message)

        responder = self._rejection(scope) or self._check_token(scope) or self._app
        await responder(scope, receive, send_with_headers)

    def _rejection(self, scope: Scope) -> Response | None:
        """Return the response that refuses a request, or None if it may go ahead."""
        headers = Headers(scope=scope)
        # DNS rebinding: another site can point a name of its own at this machine. With a login that is harmless,
        # since the browser gives that name no password.
        if not self._authorization and not is_loopback(_host_name(headers)):
            return PlainTextResponse("Without a login, the explorer answers only as localhost or 127.0.0.1.", 403)
        follows_link = scope["method"] in ("GET", "HEAD") and headers.get("sec-fetch-dest") == "document"
        if is_cross_site(headers) and not follows_link:
            return PlainTextResponse("Other sites may link to the explorer, and nothing else.", 403)
        authorization = headers.get("authorization", "").encode("latin-1")
        if self._authorization and not secrets.compare_digest(authorization, self._authorization):
            challenge = {"WWW-Authenticate": 'Basic realm="artpose", charset="UTF-8"'}
            return PlainTextResponse("Log in with the name and password of ARTPOSE_EXPLORER_LOGIN.", 401, challenge)
        if b"%00" in scope["query_string"]:
            return PlainTextResponse("The address holds a NUL character. Copy it again.", 400)
        if "transfer-encoding" in headers or int(headers.get("content-length", 0)) > MAX_UPLOAD_MB * 2**20:
            return PlainTextResponse(f"Send at most {MAX_UPLOAD_MB} MB, with its length.", 413)
        return None

    def _check_token(self, scope: Scope) -> Response | None:
        """Return the page that asks for the token, a redirect that stores it, or None if the request may go ahead."""
        request = Request(scope)
        # The page that asks needs its styles.
        if self._token is None or scope["path"].startswith("/static/"):
            return None
        # People paste the whole address too.
        _, _, in_address = request.query_params.get("token", "").strip().rpartition("token=")
        _, _, in_header = request.headers.get("authorization", "").partition(" ")
        offered = (in_address, in_header, request.cookies.get(self._cookie_name, ""))
        if not any(secrets.compare_digest(each.encode(), self._token.encode()) for each in offered):
            refusal = render(request, "token", 401)
            refusal.headers["WWW-Authenticate"] = 'Bearer realm="artpose"'
            return refusal
        if not in_address or request.method != "GET":
            return None
        # Without the token, the address can be bookmarked and shared.
        address = request.url.remove_query_params("token")
        query = f"?{address.query}" if address.query else ""
        redirect = RedirectResponse(local_path(address.path) + query, 303)
        keep_cookie(redirect, self._cookie_name, self._token)
        return redirect


def local_path(path: str) -> str:
    """Return a path that is safe to redirect to. A browser takes one with two leading slashes for another host."""
    return "/" + path.lstrip("/\\")


def _host_name(headers: Headers) -> str:
    try:
        return urlsplit(f"//{headers.get('host', '')}").hostname or ""
    except ValueError:
        return ""


def is_cross_site(headers: Headers) -> bool:
    """Return whether a browser sent the request for another site. Another port of this machine counts as one."""
    fetch_site = headers.get("sec-fetch-site")
    if fetch_site:
        return fetch_site not in ("same-origin", "none")
    # Over plain HTTP beyond loopback, browsers send only Origin.
    if "origin" not in headers:
        return False
    _, _, origin_host = headers["origin"].partition("://")
    return origin_host != headers.get("host")
