"""TokenReviews and SubjectAccessReviews: who a user is, and what they may list."""

import asyncio
import atexit
import threading
import time
from collections.abc import Callable, Coroutine, Sequence
from typing import Any, TypeVar

from xpviz.core.objects.fields import Manifest, mapping
from xpviz.core.objects.ids import GroupKind
from xpviz.core.objects.kinds import Kind
from xpviz.errors import ReviewFailed
from xpviz.sources.cluster.client import ApiError, Client, Unreachable
from xpviz.sources.cluster.credentials import CredentialSource
from xpviz.sources.cluster.discovery import discover

Answer = TypeVar("Answer")

CONCURRENT_REVIEWS = 16
MAX_WAIT = 10
REDISCOVER_SECONDS = 5
PROBE_SECONDS = 1


class Reviewer:
    """Its methods block, and may be called from any thread."""

    def __init__(self, login: CredentialSource) -> None:
        self._login = login
        self._loop = asyncio.new_event_loop()
        self._client: Client | None = None
        self._limit = asyncio.Semaphore(CONCURRENT_REVIEWS)
        self._kinds: dict[GroupKind, Kind] = {}
        self._discovered = -float(REDISCOVER_SECONDS)
        self._outage = ""
        name = f"reviews {login.cluster_name}"
        threading.Thread(target=self._loop.run_forever, name=name, daemon=True).start()
        atexit.register(self._close)

    def identify(self, token: str) -> Manifest | None:
        """The `username`, `uid`, `groups` and `extra` of a token; None if it is not valid."""
        status = self._ask(lambda client: client.review("TokenReview", {"token": token}))
        return mapping(status, "user") if status.get("authenticated") is True else None

    def may_list(self, subject: Manifest, scopes: Sequence[tuple[GroupKind, str]]) -> list[bool]:
        """For each kind and namespace. An empty namespace asks about the whole cluster."""

        async def review(client: Client, kind: GroupKind, namespace: str) -> bool:
            # A kind that is not served has no plural. Permission for its whole group covers it.
            plural = self._kinds[kind].plural if kind in self._kinds else "*"
            attributes = {"verb": "list", "group": kind.group, "resource": plural}
            spec = {**subject, "resourceAttributes": attributes | {"namespace": namespace}}
            async with self._limit:
                return (await client.review("SubjectAccessReview", spec)).get("allowed") is True

        async def review_all(client: Client) -> list[bool]:
            due = time.monotonic() - self._discovered > REDISCOVER_SECONDS
            if due and any(kind not in self._kinds for kind, _ in scopes):
                self._kinds |= await discover(client, self._kinds)
                self._discovered = time.monotonic()
            return await asyncio.gather(*(review(client, *scope) for scope in scopes))

        return self._ask(review_all)

    def _close(self) -> None:
        self._outage = ""
        if self._client:
            asyncio.run_coroutine_threadsafe(self._client.close(), self._loop).result(MAX_WAIT)

    def _ask(self, request: Callable[[Client], Coroutine[Any, Any, Answer]]) -> Answer:
        async def ask() -> Answer:
            client = self._client = self._client or Client(self._login)
            try:
                async with asyncio.timeout(MAX_WAIT):
                    return await request(client)
            except (Unreachable, TimeoutError) as error:
                if not self._outage:
                    self._outage = str(error) or "the API server does not answer"
                    self._probing = asyncio.create_task(self._wait_for_server(client))
                raise ReviewFailed(self._outage) from error
            except ApiError as error:
                # The error may concern only this request, so other users must not be locked out.
                raise ReviewFailed(str(error)) from error

        if outage := self._outage:
            raise ReviewFailed(outage)
        return asyncio.run_coroutine_threadsafe(ask(), self._loop).result()

    async def _wait_for_server(self, client: Client) -> None:
        """Until the server answers, every review fails at once, so no page waits for a timeout."""
        while self._outage:
            try:
                await client.is_starting()
                self._outage = ""
            except Unreachable:
                await asyncio.sleep(PROBE_SECONDS)
