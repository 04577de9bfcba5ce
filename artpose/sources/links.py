"""List the pictures that a list of URLs, a table of them, or a IIIF document points to."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, BinaryIO

from artpose.catalogue.columns import KNOWN, URL_NAMES
from artpose.catalogue.tables import parse_table, plain_name, text_of
from artpose.errors import ArtposeError, PictureError, SourceUnavailableError
from artpose.pictures.kinds import SUFFIXES, kind_of
from artpose.sources import downloads, iiif, storage
from artpose.sources.entries import Entry, Listing, Location
from artpose.sources.names import TABLE_SUFFIXES, readable, redact, suffix
from artpose.sources.web import origin_of, web

MANY = 50
"""From this many pictures on, a host is a source of its own: when it is down, workers wait instead of failing them."""

_LONGEST_LIST = 1 << 30
_THREADS = 8

Link = tuple[str, Mapping[str, object] | None]
"""A URL, and what its list says of it."""


def fill_from_file(listing: Listing, file: BinaryIO) -> None:
    if b"\0\0\0\0" in file.read(4096) and suffix(listing.name) not in TABLE_SUFFIXES:
        raise _no_source(listing)
    file.seek(0)
    _fill(listing, file.read(_LONGEST_LIST))


def fill_from_web(listing: Listing) -> None:
    try:
        data = None if _is_picture(listing.address) else downloads.document(listing.address)
    except PictureError as error:
        raise SourceUnavailableError(f"{error.detail} ({error.cause}).") from None
    if data is None or kind_of(data) or iiif.kind_of(_json(data)) == "image":
        _add_picture(listing, listing.address, None)
    else:
        _fill(listing, data)


def _fill(listing: Listing, data: bytes) -> None:
    document = _json(data)
    if iiif.kind_of(document) == "image":
        _add_picture(listing, f"{iiif.id_of(document)}/info.json", None)
    elif iiif.kind_of(document):
        _follow(listing, _add_document(listing, listing.address, document, None))
    else:
        _follow(listing, _links(listing, data))
    _separate_hosts(listing)


def _links(listing: Listing, data: bytes) -> list[Link]:
    """The lines of a text that is mostly URLs, or else the cells of a table's column of them."""
    if not data.startswith((b"PK", b"\xd0\xcf")):
        try:
            lines = [line.strip().strip('"<>') for line in text_of(data, listing.name)()]
        except ArtposeError:
            raise _no_source(listing) from None
        filled = [(number, line) for number, line in enumerate(lines, 1) if line and not line.startswith("#")]
        header = filled[0][1] if filled else ""
        is_table = not storage.is_remote(header) and re.search(r"[,;\t|{\[]", header) and suffix(listing.name) != "txt"
        if not is_table and any(storage.is_remote(line) for _, line in filled):
            return _urls(listing, ((number, line, None) for number, line in filled))

    try:
        table = parse_table(data, listing.name, KNOWN.__contains__)
        rows = list(table.rows())
    except ArtposeError:
        if suffix(listing.name) == "json":
            _require_json(listing, data)
        if suffix(listing.name) in TABLE_SUFFIXES:
            raise
        raise _no_source(listing) from None

    def merit(place: int) -> tuple[int, int]:
        """Catalogues hold the addresses of web pages too."""
        name = plain_name(table.columns[place])
        urls = [url for _, cells in rows[:1000] if storage.is_remote(url := str(cells[place]))]
        pictures = sum(_is_picture(url) or "iiif" in url or "manifest" in url for url in urls)
        return pictures, len(URL_NAMES) - URL_NAMES.index(name) if urls and name in URL_NAMES else 0

    place = max(range(len(table.columns)), key=merit, default=None)
    if place is None or not any(merit(place)):
        raise _no_source(listing)
    return _urls(
        listing,
        (
            (
                line,
                str(cells[place]),
                {column: _redacted(cell) for column, cell in zip(table.columns, cells, strict=True)},
            )
            for line, cells in rows
        ),
    )


def _urls(listing: Listing, lines: Iterable[tuple[int, str, Mapping[str, object] | None]]) -> list[Link]:
    links = []
    for number, text, record in lines:
        if storage.is_web(text) or (storage.is_remote(text) and not storage.is_remote(listing.address)):
            links.append((text, record))
        elif plain_name(text) not in URL_NAMES:
            listing.skip(f"{listing.name}, line {number}", f"not a URL: {redact(text)[:200]}" if text else "no URL")
    return links


def _follow(listing: Listing, links: list[Link]) -> None:
    """Add pictures, and open manifests and collections, each only once."""
    seen = {listing.address}
    with ThreadPoolExecutor(_THREADS) as pool:
        while links:
            hosts = _hosts_of_documents(url for url, _ in links)
            wanted = [
                url
                for url, _ in links
                if _may_be_document(url) and (_named_as_document(url) or origin_of(url) in hosts)
            ]
            wanted = [url for url in dict.fromkeys(wanted) if url not in seen]
            documents, fetched = pool.map(_fetch, wanted), set(wanted)
            found: list[Link] = []
            for url, record in links:
                if url in seen:
                    listing.skip(f"{readable(redact(url))} (again)", "it is listed more than once")
                elif url not in fetched:
                    _add_picture(listing, url, record)
                elif isinstance(document := next(documents), PictureError):
                    listing.skip(readable(redact(url)), f"the manifest cannot be fetched ({document})")
                elif iiif.kind_of(document) in ("manifest", "collection"):
                    found += _add_document(listing, url, document, record)
                else:
                    _add_picture(listing, url, record)
                seen.add(url)
            links = found


def _hosts_of_documents(urls: Iterable[str]) -> set[str]:
    """Where addresses do not say what they are, the first on each host speaks for the rest."""
    firsts: dict[str, str] = {}
    for url in urls:
        if _may_be_document(url) and not _named_as_document(url):
            firsts.setdefault(origin_of(url), url)
    with ThreadPoolExecutor(_THREADS) as pool:
        kinds = pool.map(lambda url: iiif.kind_of(_fetch(url)), firsts.values())
        return {host for host, kind in zip(firsts, kinds, strict=True) if kind in ("manifest", "collection")}


def _add_document(listing: Listing, url: str, document: Any, record: Mapping[str, object] | None) -> list[Link]:
    """Add a manifest's pictures, and return a collection's members."""
    if iiif.kind_of(document) == "collection":
        return [(child, record) for child in dict.fromkeys(iiif.children(document)) if storage.is_web(child)]
    paintings = list(iiif.paintings(document))
    if not paintings:
        listing.skip(readable(redact(url)), "the manifest has no canvases")
    for painted in paintings:
        address = iiif.id_of(painted.service) or painted.url
        described = {key: redact(value) for key, value in painted.record.items()}
        if "title" not in map(plain_name, described) and "label" in described:
            described["title"] = described["label"]
        if storage.is_web(address):
            member = downloads.service_member(painted) if painted.service else address
            _add_picture(listing, address, {**described, **(record or {})}, member)
        else:
            listing.skip(readable(redact(painted.canvas or url)), "the canvas has no picture on the web")
    return []


def _add_picture(listing: Listing, url: str, record: Mapping[str, object] | None, member: str | None = None) -> None:
    file = readable(redact(url).removesuffix("/info.json"))
    if storage.is_web(url):
        location = Location("list", listing.address, member or url)
    else:
        folder, _, name = url.rpartition("/")
        location = Location("folder", folder, name)
    earlier = listing.entries.get(file)
    if earlier and earlier.location == location:
        listing.skip(f"{file} (again)", "it is listed more than once")
    else:
        # A link that is signed anew keeps its name and stamp, and so its results.
        listing.add(Entry(file, location, "", record))


def _separate_hosts(listing: Listing) -> None:
    hosts = {file: origin_of(file) for file, entry in listing.entries.items() if entry.location.kind == "list"}
    own = {host for host, count in Counter(hosts.values()).items() if count >= MANY and web().answers(host)}
    for file, host in hosts.items():
        if host in own:
            entry = listing.entries[file]
            listing.entries[file] = entry._replace(location=Location("host", host, entry.location.member))


def _fetch(url: str) -> Any:
    try:
        return _json(downloads.document(url))
    except PictureError as error:
        return error


def _json(data: bytes) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(data)


def _require_json(listing: Listing, data: bytes) -> None:
    try:
        json.loads(data)
    except (ValueError, RecursionError) as error:
        raise ArtposeError(f"{listing.name} is not valid JSON ({error}). Correct it, or fetch it again.") from None


def _is_picture(url: str) -> bool:
    path = url.partition("?")[0]
    return suffix(path) in SUFFIXES or path.endswith("/info.json")


def _may_be_document(url: str) -> bool:
    return storage.is_web(url) and not _is_picture(url)


def _named_as_document(url: str) -> bool:
    return bool(re.search(r"manifest|\.json(ld)?($|\?)|iiif.*/(presentation|collection)", url, re.IGNORECASE))


def _redacted(cell: object) -> object:
    return redact(cell) if isinstance(cell, str) and "://" in cell else cell


def _no_source(listing: Listing) -> ArtposeError:
    return ArtposeError(
        f"{storage.shown(listing.address)} is not a picture, a zip or tar archive, a IIIF manifest or a list of "
        "pictures' URLs. If it is a catalogue, name the pictures' folder and add it with --catalogue."
    )
