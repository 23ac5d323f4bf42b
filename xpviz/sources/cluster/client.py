"""Requests to the API server: GETs, and the two kinds of review, which change nothing."""

import asyncio
import contextlib
import math
import re
import socket
import time
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from email.utils import mktime_tz, parsedate_tz
from typing import Any

import aiohttp
import orjson

from xpviz import __version__
from xpviz.core.objects.fields import Manifest, mapping, number, text
from xpviz.sources.clock import Clock
from xpviz.sources.cluster.credentials import Credentials, CredentialsError, CredentialSource

JSON = "application/json"
CONNECT_TIMEOUT = 10
# Longer than the API server's own limit of 60 s, so that its answer is the one that is shown.
READ_TIMEOUT = 70
# When hundreds of watches get a 401 together, the credentials are reloaded only once.
RELOAD_SECONDS = 1
REVIEW_TIMEOUT = 5
# A slower reply does not tell the server's time.
FRESH_DATE_SECONDS = 5
# TCP keepalive stops a NAT from dropping an idle watch, and ends a dead one after 24 s.
_KEEPALIVE = {"TCP_KEEPIDLE": 15, "TCP_KEEPALIVE": 15, "TCP_KEEPINTVL": 3, "TCP_KEEPCNT": 3}
PART_BYTES = 32_000
_FIRST_ITEM = re.compile(rb'"items":\[(\{[^{}]*\{)')
_STARTUP_CHECKS = (b"[-]poststarthook/", b"[-]autoregister-completion")
_REVIEW_GROUPS = {
    "SubjectAccessReview": "authorization.k8s.io/v1",
    "TokenReview": "authentication.k8s.io/v1",
}


@dataclass
class ApiError(Exception):
    """The server answered one request with an error."""

    status: int
    message: str
    retry_after: float = 0
    body: bytes = field(default=b"", repr=False)

    def __str__(self) -> str:
        return self.message

    @property
    def needs_relist(self) -> bool:
        return self.status == 410 or (
            self.status == 504 and "Too large resource version" in self.message
        )

    @classmethod
    def from_status(cls, status: Manifest) -> "ApiError":
        wait = number(status, "details", "retryAfterSeconds")
        return cls(number(status, "code", default=500), text(status, "message"), wait)


class Unreachable(Exception):
    """There is no connection, or there are no valid credentials. This affects every kind."""


class Silent(Exception):
    """A watch is open, but has received nothing for too long."""


class Client:
    def __init__(self, login: CredentialSource, clock: Clock | None = None) -> None:
        self._login, self._clock, self._date = login, clock, ""
        self._credentials: Credentials | None = None
        self._refreshing = asyncio.Lock()
        self.reading_page = asyncio.Lock()
        """Pages that are read in parallel would end together, and then all wait for the server."""
        self.loading_since = math.inf
        """When the current load of the credentials started. Infinite if none is running."""
        self._reloaded_at = -math.inf
        self.accepts_gzip = True
        self._tls_works = True
        self._failure: tuple[float, str] = (-math.inf, "")
        # Each watch holds a connection, so the pool has no limit; callers limit their lists.
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, socket_factory=_keepalive_socket),
            headers={"User-Agent": f"xpviz/{__version__}"},
        )

    async def close(self) -> None:
        await self._session.close()

    async def is_starting(self) -> bool | None:
        """None if the server does not report its checks."""
        return await self._fails_any(_STARTUP_CHECKS)

    async def has_lost_etcd(self) -> bool:
        return bool(await self._fails_any([b"[-]etcd"]))

    async def get(
        self,
        path: str,
        params: Mapping[str, str] = {},
        accept: str = JSON,
        silence: float = READ_TIMEOUT,
    ) -> Manifest:
        async with self._request(path, params, accept, silence) as response:
            return _parse(await response.read())

    async def get_unparsed(self, path: str, params: Mapping[str, str], accept: str) -> bytes:
        async with self._request(path, params, accept, READ_TIMEOUT) as response:
            return await response.read()

    async def etag(self, path: str, accept: str, silence: float, known: str) -> str:
        """A document's ETag, if it has one. The body is not sent if the ETag equals `known`."""
        async with self._request(path, {}, accept, silence, if_none_match=known) as response:
            await response.read()
            return known if response.status == 304 else response.headers.get("ETag", "")

    async def review(self, kind: str, spec: Manifest) -> Manifest:
        """A review's status. This is the only request that is not a GET."""
        version = _REVIEW_GROUPS[kind]
        body = orjson.dumps({"apiVersion": version, "kind": kind, "spec": spec})
        path = f"/apis/{version}/{kind.lower()}s"
        async with self._request(path, {}, JSON, REVIEW_TIMEOUT, body) as response:
            return mapping(_parse(await response.read()), "status")

    @contextlib.asynccontextmanager
    async def watch(
        self, path: str, params: Mapping[str, str], accept: str, silence: float
    ) -> AsyncIterator[AsyncIterator[Manifest]]:
        """One watch request's events. Raises `Silent` after `silence` seconds without a byte."""
        async with self._request(path, params, accept, silence) as response:
            yield _lines(response)

    async def _fails_any(self, checks: Sequence[bytes]) -> bool | None:
        """Whether /readyz lists one of these checks as failed. None if it lists no checks."""
        try:
            async with self._request("/readyz", {}, "*/*", CONNECT_TIMEOUT) as response:
                await response.read()
                return False
        except ApiError as error:
            if b"[-]" not in error.body:
                return None
            return any(check in error.body for check in checks)

    @contextlib.asynccontextmanager
    async def _request(
        self,
        path: str,
        params: Mapping[str, str],
        accept: str,
        silence: float,
        review: bytes | None = None,
        if_none_match: str = "",
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        headers = {
            "Accept": accept,
            "Accept-Encoding": "" if self.accepts_gzip else "identity",
            "Content-Type": JSON if review else "",
            "If-None-Match": if_none_match,
        }
        try:
            credentials = await self._current()
            response = await self._send(credentials, path, params, headers, silence, review)
            if response.status == 401:
                response.close()
                credentials = await self._current(rejected=credentials)
                response = await self._send(credentials, path, params, headers, silence, review)
            async with response:
                if response.status == 401:
                    raise Unreachable(
                        f"the API server at {credentials.server} does not accept the credentials "
                        "(401), which may have expired"
                    )
                if response.status not in (200, 201, 304):
                    raise await _api_error(response)
                yield response
        except CredentialsError as error:
            raise Unreachable(str(error)) from error
        except (aiohttp.ClientError, OSError, TimeoutError) as error:
            if isinstance(error, aiohttp.ClientSSLError):
                # The kubeconfig may have a new CA.
                self._tls_works = False
            raise Unreachable(f"cannot reach the API server: {_describe(error)}") from error

    async def _send(
        self,
        credentials: Credentials,
        path: str,
        params: Mapping[str, str],
        headers: dict[str, str],
        silence: float,
        review: bytes | None,
    ) -> aiohttp.ClientResponse:
        headers = headers | {"Authorization": credentials.authorization}
        asked = time.time(), time.monotonic()
        response = await self._session.request(
            "POST" if review else "GET",
            credentials.server + path,
            data=review,
            params={key: value for key, value in params.items() if value},
            headers=[*(pair for pair in headers.items() if pair[1]), *credentials.impersonation],
            ssl=credentials.tls,
            server_hostname=credentials.server_name,
            proxy=credentials.proxy,
            allow_redirects=False,
            timeout=aiohttp.ClientTimeout(
                total=None, sock_connect=CONNECT_TIMEOUT, sock_read=silence
            ),
        )
        if self._clock and self._date != (date := response.headers.get("Date", "")):
            waited = max(abs(time.time() - asked[0]), time.monotonic() - asked[1])
            if waited < FRESH_DATE_SECONDS and (parts := parsedate_tz(date)):
                self._date = date
                self._clock.compare(mktime_tz(parts))
        return response

    async def _current(self, rejected: Credentials | None = None) -> Credentials:
        async with self._refreshing:
            old = self._credentials
            must_reload = (
                old is not None
                and old is rejected
                and time.monotonic() - self._reloaded_at > RELOAD_SECONDS
            )
            if old is None or must_reload or time.time() >= old.expires:
                new = await self._load()
                # Connections are pooled by TLS context. Keep it unless its certificate may be old.
                same = self._tls_works and old is not None and old.server == new.server
                keep_tls = same and not must_reload and new.authorization
                self._tls_works = True
                old = self._credentials = replace(new, tls=old.tls) if old and keep_tls else new
                if must_reload:
                    self._reloaded_at = time.monotonic()
            return old

    async def _load(self) -> Credentials:
        failed_at, reason = self._failure
        if time.monotonic() - failed_at < RELOAD_SECONDS:
            raise CredentialsError(reason)
        self.loading_since = time.monotonic()
        try:
            return await asyncio.wrap_future(self._login.load_in_background())
        except CredentialsError as error:
            self._failure = time.monotonic(), str(error)
            raise
        finally:
            self.loading_since = math.inf


def _keepalive_socket(address: aiohttp.AddrInfoType) -> socket.socket:
    sock = socket.socket(*address[:3])
    with contextlib.suppress(OSError):
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        for name, value in _KEEPALIVE.items():
            if hasattr(socket, name):
                sock.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), value)
    return sock


async def _lines(response: aiohttp.ClientResponse) -> AsyncIterator[Manifest]:
    # A line can be megabytes, more than aiohttp's own line reader takes.
    partial: list[bytes] = []
    try:
        async for chunk in response.content.iter_any():
            *ended, rest = chunk.split(b"\n")
            for piece in ended:
                line, partial = b"".join([*partial, piece]), []
                if line.strip():
                    yield _parse(line)
            partial.append(rest)
    except aiohttp.SocketTimeoutError as error:
        response.close()
        raise Silent from error
    except (aiohttp.ClientConnectionError, aiohttp.ClientPayloadError, OSError):
        # Load balancers cut idle connections. Only a failure to reconnect is an outage.
        response.close()


def _parse(body: bytes) -> Manifest:
    try:
        parsed = loads(body)
    except orjson.JSONDecodeError as error:
        raise ApiError(502, f"the reply is not JSON: {error}") from error
    if not isinstance(parsed, dict):
        raise ApiError(502, "the reply is not a JSON object")
    return parsed


def in_parts(body: bytes) -> Iterator[Manifest]:
    """Parse a list a few items at a time, which takes a third of the time and little memory.

    Each part is a list, and only the last is sure to have the `metadata`. The items of a list
    begin alike. A cut at any other place gives invalid JSON.
    """
    head, start = b"", 0
    if first := _FIRST_ITEM.search(body, 0, PART_BYTES):
        while (cut := body.find(b"}," + first[1], start + PART_BYTES)) > 0:
            try:
                part = _parse(b"".join((head, body[start:cut], b"}]}")))
            except ApiError:
                break
            yield part
            head, start = body[: first.start(1)], cut + len(b"},")
    yield _parse(head + body[start:])


async def _api_error(response: aiohttp.ClientResponse) -> ApiError:
    body = await response.read()
    try:
        message = text(_parse(body), "message")
    except ApiError:
        # API Priority and Fairness answers in plain text.
        message = body[:500].decode(errors="replace").strip()
    wait = response.headers.get("Retry-After", "")
    seconds = int(wait) if wait.isdecimal() else 0
    return ApiError(response.status, message or f"HTTP {response.status}", seconds, body)


def _describe(error: Exception) -> str:
    if isinstance(error, aiohttp.ClientConnectorError):
        cause = getattr(error, "certificate_error", None) or error.os_error
        refused = isinstance(cause, ConnectionRefusedError)
        return f"{error.host}:{error.port}: {'connection refused' if refused else cause}"
    return (
        "it does not answer"
        if isinstance(error, TimeoutError)
        else str(error) or type(error).__name__
    )


# Redaction keeps fewer levels than this, and marks the place where it cuts.
MAX_DEPTH = 500

_STRING_OR_BRACKET = re.compile(rb'"(?>(?:[^"\\]++|\\.)*)"?|[\[\]{}]')


def loads(body: bytes) -> Any:
    try:
        return orjson.loads(body)
    except orjson.JSONDecodeError:
        return orjson.loads(_shallow(body))


def _shallow(body: bytes) -> bytes:
    kept: list[bytes] = []
    depth = start = 0
    for token in _STRING_OR_BRACKET.finditer(body):
        if token[0] in b"[{":
            depth += 1
            if depth == MAX_DEPTH:
                kept += (body[start : token.start()], b"null")
        elif token[0] in b"]}":
            if depth == MAX_DEPTH:
                start = token.end()
            depth -= 1
    return b"".join((*kept, body[start:]))
