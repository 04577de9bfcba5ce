"""Polite HTTP: few connections to a host, time-outs, and retries that wait as long as the server asks."""

import logging
import os
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from email.utils import mktime_tz, parsedate_tz
from importlib.metadata import version
from typing import TypeVar

import httpx
from pydantic import PositiveFloat, PositiveInt
from pydantic_settings import BaseSettings, SettingsConfigDict

from artpose.errors import PictureError
from artpose.sources.names import redact

T = TypeVar("T")

# httpx logs each URL, tokens and all.
logging.getLogger("httpx").setLevel(logging.WARNING)

_BUSY = (429, 502, 503, 504)
_SLOWEST = 10_000
"""Bytes a second below which a download, after its first time-out's worth, counts as stalled."""


class Manners(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="ARTPOSE_HTTP_")

    connections: PositiveInt = 2
    """To one host, from one process."""
    timeout: PositiveFloat = 15
    attempts: PositiveInt = 3
    first_wait: PositiveFloat = 1
    """Seconds before the second attempt where the server names none; it doubles each time."""
    longest_wait: PositiveFloat = 60


class WebError(PictureError):
    """A request that failed for good. With `outage`, the host itself may be down."""

    def __init__(self, cause: str, detail: str, outage: bool = False) -> None:
        super().__init__(cause, redact(detail))
        self.outage = outage


@dataclass
class _Host:
    turns: threading.Semaphore
    quiet_until: float = 0
    down_until: float = 0


@dataclass
class Web:
    manners: Manners = field(default_factory=Manners)
    _hosts: dict[str, _Host] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._client = httpx.Client(
            headers={"User-Agent": f"artpose/{version('artpose')}"}, timeout=self.manners.timeout, follow_redirects=True
        )

    def get(self, url: str, use: Callable[[httpx.Response], T], headers: Mapping[str, str] | None = None) -> T:
        """What `use` makes of a successful response, whose body it reads with `body`."""
        host = self._host(url)
        for attempt in range(1, self.manners.attempts + 1):
            wait = self.manners.first_wait * 2 ** (attempt - 1)
            with host.turns:
                self._wait_for(host, url)
                try:
                    with self._client.stream("GET", url, headers=headers) as response:
                        if response.is_success:
                            return use(response)
                except (httpx.InvalidURL, httpx.UnsupportedProtocol, httpx.TooManyRedirects) as error:
                    raise WebError("bad address", f"{url} cannot be followed ({error})") from None
                except httpx.HTTPError as error:
                    cause = "timed out" if isinstance(error, httpx.TimeoutException) else "unreachable"
                    failure = WebError(cause, f"{url} gave no whole answer ({error})", outage=True)
                    if attempt == self.manners.attempts and isinstance(
                        error, httpx.ConnectError | httpx.ConnectTimeout
                    ):
                        host.down_until = time.monotonic() + 10 * self.manners.first_wait
                else:
                    status = response.status_code
                    failure = WebError(f"HTTP {status}", f"{url} answered {response.reason_phrase}", status in _BUSY)
                    if status < 500 and status not in (408, 429):
                        raise failure
                    asked = _retry_after(response)
                    if asked is not None or status == 429:
                        # The request to wait is about us, not about this picture, so all threads keep it.
                        host.quiet_until = max(host.quiet_until, time.monotonic() + (wait if asked is None else asked))
                        continue
            if attempt < self.manners.attempts:
                time.sleep(wait)
        raise failure

    def body(self, response: httpx.Response) -> Iterator[bytes]:
        start, size = time.monotonic(), 0
        for chunk in response.iter_bytes():
            size += len(chunk)
            if time.monotonic() - start > self.manners.timeout + size / _SLOWEST:
                raise httpx.ReadTimeout("the answer only trickles")
            yield chunk

    def answers(self, origin: str) -> bool:
        """Whether a host is up and not turning us away, whatever it has to say about its front page."""
        host = self._host(origin)
        with host.turns, suppress(httpx.HTTPError, httpx.InvalidURL, WebError):
            self._wait_for(host, origin)
            return self._client.head(origin, follow_redirects=False).status_code not in _BUSY
        return False

    def _host(self, url: str) -> _Host:
        return self._hosts.setdefault(origin_of(url), _Host(threading.Semaphore(self.manners.connections)))

    def _wait_for(self, host: _Host, url: str) -> None:
        if time.monotonic() < host.down_until:
            raise WebError("unreachable", f"{origin_of(url)} takes no connections", outage=True)
        while (left := host.quiet_until - time.monotonic()) > 0:
            if left > self.manners.longest_wait:
                raise WebError("busy", f"{origin_of(url)} asks to be left alone for {left:.0f} s", outage=True)
            time.sleep(left)


def origin_of(url: str) -> str:
    """Scheme, host and port."""
    return redact("/".join(url.split("/", 3)[:3]).partition("?")[0]).lower()


def _retry_after(response: httpx.Response) -> float | None:
    value = response.headers.get("Retry-After", "").strip()
    if value.isdecimal():
        return float(value)
    moment = parsedate_tz(value)
    return mktime_tz(moment) - time.time() if moment else None


_of_process: dict[int, Web] = {}


def web() -> Web:
    """This process's client. Threads that race to make it all end up with the same one."""
    return _of_process.get(os.getpid()) or _of_process.setdefault(os.getpid(), Web())
