"""Check the broker's URL, and that the Redis behind it allows all that Celery does."""

import ssl
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlencode, urlsplit

import redis
from kombu.utils.url import parse_url
from redis.backoff import NoBackoff
from redis.retry import Retry

from artpose.errors import ArtposeError

_TIMEOUT_SECONDS = 3
_CHECK_KEY = "_kombu.binding.artpose-check"
_SCHEMES = ("redis://", "rediss://", "redis+socket://")


class Problem(NamedTuple):
    message: str
    is_lasting: bool
    """Whether only a change of settings can mend it."""


def checked_url(url: str) -> str:
    """Return the URL to give Celery. With `rediss://` it verifies the server, which kombu 5.7 does only if told."""
    malformed = ArtposeError("ARTPOSE_BROKER_URL must look like redis://:password@host:6379/0.")
    if not url.startswith(_SCHEMES):
        raise malformed
    try:
        url = _with_verification(url) if url.startswith("rediss://") else url
        _client_options(url)
    except (ValueError, KeyError):
        raise malformed from None
    return url


def _with_verification(url: str) -> str:
    options = dict(parse_qsl(urlsplit(url).query))
    requirement = options.get("ssl_cert_reqs", "required").lower().removeprefix("cert_")
    if requirement not in ("required", "optional", "none"):
        raise ArtposeError(f"ssl_cert_reqs in ARTPOSE_BROKER_URL cannot be {requirement!r}. Use required or none.")
    options["ssl_cert_reqs"] = requirement
    options.setdefault("ssl_check_hostname", "false" if requirement == "none" else "true")
    for name in ("ssl_ca_certs", "ssl_certfile", "ssl_keyfile"):
        if name in options and not Path(options[name]).is_file():
            raise ArtposeError(f"{options[name]}, the {name} of ARTPOSE_BROKER_URL, does not exist. Check the path.")
    return f"{url.partition('?')[0]}?{urlencode(options)}"


def tls_options(url: str) -> dict[str, Any]:
    """Return a URL's `ssl_*` options as Celery's `broker_use_ssl` and redis-py take them."""
    return dict(_parse(url).get("ssl") or {})


def _parse(url: str) -> dict[str, Any]:
    # kombu 5.7's parser raises TypeError for `?virtual_host=`, which is how a socket's URL names its database.
    parts: dict[str, Any] = parse_url(url.partition("?")[0] if url.startswith("redis+socket://") else url)
    return parts


def _client_options(url: str) -> dict[str, Any]:
    """Return the arguments of a Redis client that connects as kombu does."""
    parts = _parse(url)
    options = {"username": parts["userid"], "password": parts["password"]}
    if url.startswith("redis+socket://"):
        options["unix_socket_path"] = urlsplit(url).path
        options["db"] = int(dict(parse_qsl(urlsplit(url).query)).get("virtual_host", 0))
    else:
        options["host"] = parts["hostname"] or "127.0.0.1"
        options["port"] = parts["port"] or 6379
        options["db"] = int((parts["virtual_host"] or "").strip("/") or 0)
    tls = tls_options(url)
    return {**options, "ssl": bool(tls), **tls}


def connect(url: str) -> redis.Redis:
    """Return a client that fails quickly and retries nothing. `url` is from `checked_url`."""
    return redis.Redis(
        **_client_options(url),
        socket_timeout=_TIMEOUT_SECONDS,
        socket_connect_timeout=_TIMEOUT_SECONDS,
        retry=Retry(NoBackoff(), 0),
    )


def find_problem(url: str) -> Problem | None:
    """Write a key and listen on Celery's channels, and return what went wrong. `url` is from `checked_url`."""
    try:
        with connect(url) as client, client.pubsub() as listener:
            client.sadd(_CHECK_KEY, "")
            client.srem(_CHECK_KEY, "")
            listener.psubscribe(f"/{_client_options(url)['db']}.celery.pidbox")
            listener.get_message(timeout=_TIMEOUT_SECONDS)
    except (redis.RedisError, OSError) as error:
        return describe(error)
    return None


def describe(error: BaseException) -> Problem:
    """Return what an error of redis-py, or one that kombu has wrapped around it, means to the user."""
    cause: BaseException | None = error
    while cause is not None:
        fix = _fix_for(cause)
        if fix:
            return Problem(f"The broker cannot be used: {_reason(cause)}. {fix}.", is_lasting=True)
        cause = cause.__cause__ or cause.__context__
    return Problem(f"Waiting for the broker: {_reason(error)}.", is_lasting=False)


def _fix_for(error: BaseException) -> str | None:
    if isinstance(error, ssl.SSLCertVerificationError):
        return "Use the host name on its certificate, and name a private authority with ?ssl_ca_certs=FILE in the URL"
    if isinstance(error, redis.exceptions.NoPermissionError):
        return "Give its user keys, channels and commands: ACL SETUSER NAME ~* &* +@all -@dangerous"
    if isinstance(error, redis.AuthenticationError):
        return "Check the user and password in ARTPOSE_BROKER_URL"
    if type(error) is redis.ResponseError:
        return "Check ARTPOSE_BROKER_URL and the server"
    return None


def _reason(error: BaseException) -> str:
    if isinstance(error, ssl.SSLCertVerificationError):
        return f"its certificate fails verification ({error.verify_message.rstrip('.')})"
    first_line = str(error).strip().partition("\n")[0]
    return first_line.rstrip(".")
