"""Open a file for reading in parts, be it on a disk, in an object store or on a web server."""

import io
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO

from artpose.errors import ArtposeError, PictureError, SourceUnavailableError
from artpose.sources.names import on_disk, readable, redact

CHUNK = 4 << 20


def is_remote(address: str) -> bool:
    return bool(re.match(r"[a-z][a-z0-9+:]*://", address, re.IGNORECASE))


def is_web(address: str) -> bool:
    return address[:8].lower().startswith(("http://", "https://"))


def shown(address: str) -> str:
    return redact(readable(on_disk(address)))


def object_store(address: str) -> tuple[Any, str]:
    """fsspec's file system for an address, and the path in it."""
    import fsspec

    try:
        store, path = fsspec.core.url_to_fs(address)
    except (ImportError, ValueError) as error:
        raise SourceUnavailableError(redact(f"{shown(address)} cannot be opened: {error}.")) from None
    return store, path


@contextmanager
def reaching(address: str) -> Iterator[None]:
    """Blame the source as a whole for whatever keeps it from being read; each store has errors of its own."""
    try:
        yield
    except (ArtposeError, MemoryError):
        raise
    except Exception as error:
        raise unavailable(address, error) from None


def unavailable(address: str, error: Exception) -> SourceUnavailableError:
    why = "it is not there" if isinstance(error, FileNotFoundError) else getattr(error, "strerror", None) or error
    return SourceUnavailableError(redact(f"{shown(address)} cannot be read: {why}."))


def open_file(address: str) -> BinaryIO:
    if not is_remote(address):
        return Path(on_disk(address)).open("rb")
    return io.BufferedReader(_on_web(address) if is_web(address) else _in_store(address), 1 << 16)


def chunks(file: BinaryIO, size: int, step: int = CHUNK) -> Iterator[bytes]:
    """The next `size` bytes."""
    while size > 0:
        chunk = file.read(min(size, step))
        if not chunk:
            raise PictureError("truncated", f"the archive ends {size:,} bytes before this file does")
        size -= len(chunk)
        yield chunk


class _Ranges(io.RawIOBase):
    """A remote file that fetches just what is read, and asks for its size only when it must."""

    def __init__(self, fetch: Callable[[int, int], bytes], size: Callable[[], int]) -> None:
        self._fetch, self._size, self._at = fetch, cache(size), 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._at = max(0, offset + (self._size() if whence == io.SEEK_END else self._at * (whence == io.SEEK_CUR)))
        return self._at

    def readinto(self, buffer: Any) -> int:
        data = self._fetch(self._at, self._at + len(buffer))
        buffer[: len(data)] = data
        self._at += len(data)
        return len(data)


def _in_store(address: str) -> _Ranges:
    store, path = object_store(address)
    store.invalidate_cache(path)
    size = int(store.size(path))
    return _Ranges(
        lambda start, end: store.cat_file(path, start=start, end=min(end, size)) if start < size else b"", lambda: size
    )


def _on_web(url: str) -> _Ranges:
    import httpx

    from artpose.sources.web import WebError, web

    def take(response: httpx.Response) -> tuple[bytes, int]:
        if response.status_code != httpx.codes.PARTIAL_CONTENT:
            raise SourceUnavailableError(
                f"The server of {shown(url)} does not send parts of a file (HTTP ranges), so the archive cannot "
                "be read in place. Download it, and name the file."
            )
        return b"".join(web().body(response)), int(response.headers["Content-Range"].rpartition("/")[2])

    def part(start: int, end: int) -> tuple[bytes, int]:
        try:
            return web().get(url, take, {"Range": f"bytes={start}-{end - 1}", "Accept-Encoding": "identity"})
        except WebError as error:
            if error.cause == "HTTP 416":
                return b"", 0
            raise SourceUnavailableError(f"{error.detail}.") from None

    return _Ranges(lambda start, end: part(start, end)[0], lambda: part(0, 1)[1])
