"""Concurrent GETs and lists for the commands that print and exit. Nothing is watched."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable, Iterable
from typing import TypeVar

from xpviz.core.graph.queries import Query
from xpviz.core.objects.ids import GroupKind
from xpviz.core.objects.kinds import Kind
from xpviz.core.redaction import Redactor
from xpviz.errors import UserError
from xpviz.sources.changes import Discovered, Emit, Failed, Listed
from xpviz.sources.cluster.client import ApiError, Client, Unreachable
from xpviz.sources.cluster.credentials import CredentialSource
from xpviz.sources.cluster.discovery import discover
from xpviz.sources.cluster.reader import Reader, SetAside

CONCURRENT_REQUESTS = 24
# If the server answers this quickly, more TLS handshakes cost more than they save. If it answers
# within the second time, so does compression.
NEAR_SECONDS, LOCAL_SECONDS = 0.025, 0.008
# A near server gets one connection for this many requests, within these bounds.
REQUESTS_PER_CONNECTION, MIN_CONNECTIONS, MAX_CONNECTIONS = 10, 3, 8
# How long a request is repeated while the server answers 429.
BUSY_SECONDS = 20

T = TypeVar("T")


class Fetcher:
    """Use it in `async with`: entering runs discovery."""

    def __init__(self, login: CredentialSource, redactor: Redactor, emit: Emit) -> None:
        self.kinds: dict[GroupKind, Kind] = {}
        self.use_watch_cache = False
        """Lists then cost the server far less than from etcd, but may be a moment behind."""
        self.set_aside: SetAside | None = None
        self.redactor = redactor
        self._client = Client(login)
        self._quickest = math.inf
        self._emit = emit
        self._limit = asyncio.Semaphore(CONCURRENT_REQUESTS)

    async def __aenter__(self) -> "Fetcher":
        try:
            self.kinds = await self._retry_if_busy(lambda: discover(self._client, {}))
        except (Unreachable, ApiError) as error:
            await self._client.close()
            raise UserError(str(error)) from error
        self._emit(Discovered(tuple(self.kinds.values())))
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._client.close()

    async def fetch(self, queries: Iterable[Query]) -> None:
        queries = list(queries)
        if self._quickest < NEAR_SECONDS:
            wanted = max(len(queries) // REQUESTS_PER_CONNECTION, MIN_CONNECTIONS)
            self._limit = asyncio.Semaphore(min(wanted, MAX_CONNECTIONS))
        self._client.accepts_gzip = self._quickest > LOCAL_SECONDS
        outcomes = await asyncio.gather(*map(self._fetch, queries), return_exceptions=True)
        for outcome in outcomes:
            if isinstance(outcome, BaseException):
                raise UserError(str(outcome)) if isinstance(outcome, Unreachable) else outcome

    async def _fetch(self, query: Query) -> None:
        if query.kind not in self.kinds:
            return self._emit(Listed(query, frozenset()))
        reader = Reader(self._client, self.redactor, self.kinds[query.kind], query, self._emit)
        reader.set_aside = self.set_aside
        try:
            return await self._retry_if_busy(lambda: reader.list(cached=self.use_watch_cache))
        except ApiError as error:
            return self._emit(Failed(query, reader.failure(error)))

    async def _retry_if_busy(self, request: Callable[[], Awaitable[T]]) -> T:
        deadline = None
        while True:
            try:
                async with self._limit:
                    # This excludes the process's own CPU time, which is most of a first request.
                    began = time.monotonic() - time.thread_time()
                    answer = await request()
                    waited = time.monotonic() - time.thread_time() - began
                    self._quickest = min(self._quickest, waited)
                    return answer
            except ApiError as error:
                deadline = deadline or time.monotonic() + BUSY_SECONDS
                if error.status != 429 or time.monotonic() > deadline:
                    raise
                await asyncio.sleep(error.retry_after or 1)
