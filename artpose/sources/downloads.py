"""Fetch one picture from the web.

A member is its URL or, for a IIIF image service, a JSON object: what the manifest said of the
service, and under "picture" the address that the manifest gave for the picture itself.
"""

import json
from contextlib import suppress

import httpx

from artpose.errors import PictureError, SourceUnavailableError
from artpose.pictures import Content
from artpose.pictures.kinds import kind_of, require_bytes
from artpose.sources import iiif
from artpose.sources.entries import Location
from artpose.sources.web import WebError, web

_LONGEST_DOCUMENT = 256 << 20
_SERVICE_KEYS = ("@context", "type", "@type", "profile", "width", "height", "sizes", "maxWidth", "maxHeight", "maxArea")


class _NotPixels(Exception):
    """The answer was JSON, which is this exception's argument."""


def service_member(painted: iiif.Painted) -> str:
    said = {key: painted.service[key] for key in _SERVICE_KEYS if painted.service.get(key)}
    return json.dumps({"id": iiif.id_of(painted.service), **said, "picture": painted.url}, separators=(",", ":"))


def read(location: Location) -> Content:
    try:
        return (
            _from_service(json.loads(location.member))
            if location.member.startswith("{")
            else _from_url(location.member)
        )
    except WebError as error:
        turned_away = error.cause in ("busy", "HTTP 429")
        if error.outage and location.kind == "host" and (turned_away or not web().answers(location.address)):
            raise SourceUnavailableError(f"{location.address} cannot be read just now: {error.detail}.") from None
        raise PictureError(error.cause, error.detail) from None


def document(url: str) -> bytes:
    """A manifest or a list; of a picture, only the beginning."""
    return web().get(url, _document, {"Accept": "application/ld+json, application/json, */*;q=0.5"})


def _document(response: httpx.Response) -> bytes:
    data = bytearray()
    for chunk in web().body(response):
        data += chunk
        if kind_of(bytes(data[:64])):
            break
        if len(data) > _LONGEST_DOCUMENT:
            raise WebError("too large", f"{response.url} is no picture, and longer than {_LONGEST_DOCUMENT >> 20} MiB")
    return bytes(data)


def _from_url(url: str) -> Content:
    try:
        return _picture(url)
    except _NotPixels as answer:
        info = answer.args[0]
    if iiif.kind_of(info) != "image":
        hint = "a IIIF manifest; name it as a source of its own" if iiif.kind_of(info) else "JSON"
        raise WebError("not a picture", f"{url} is {hint}")
    path, mark, query = url.partition("?")
    return _fitting(path.removesuffix("/info.json") + mark + query, info)


def _from_service(said: iiif.Json) -> Content:
    service = said["id"].removesuffix("/info.json")
    path, mark, query = service.partition("?")
    info = said
    try:
        with suppress(ValueError):
            told = json.loads(document(f"{path.rstrip('/')}/info.json{mark}{query}"))
            info = {**said, **told} if isinstance(told, dict) else said
    except WebError as error:
        if error.outage:
            raise
    try:
        return _fitting(service, info)
    except WebError as error:
        if error.outage or not said["picture"]:
            raise
    return _from_url(said["picture"])


def _fitting(service: str, info: iiif.Json) -> Content:
    try:
        return _picture(iiif.fitting_request(service, info), iiif.full_size(info))
    except _NotPixels:
        raise WebError("not a picture", f"{service} sent JSON for a picture") from None


def _picture(url: str, full_size: tuple[int, int] | None = None) -> Content:
    def take(response: httpx.Response) -> Content:
        kind = response.headers.get("Content-Type", "")
        if "json" in kind or response.url.path.endswith("/info.json"):
            with suppress(ValueError):
                raise _NotPixels(json.loads(_document(response)))
            raise WebError("not a picture", f"{url} is {kind}")
        require_bytes(int(response.headers.get("Content-Length", 0)))
        return Content.of_chunks(web().body(response), full_size)

    return web().get(url, take)
