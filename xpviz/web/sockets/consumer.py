"""The WebSocket of an open page.

The browser sends a `SubscribeRequest` on connecting, and after each fetch. The server sends the
models in `messages`.
"""

import asyncio
from array import array
from contextlib import suppress
from typing import Annotated, Any, NamedTuple

from channels.db import database_sync_to_async
from channels.generic.websocket import AsyncWebsocketConsumer
from django import db
from django.conf import settings
from pydantic import BaseModel, Field, StringConstraints, ValidationError

from xpviz.core.building.masking import Scope
from xpviz.store import topics
from xpviz.store.visibility import root_permissions
from xpviz.web.access.context import as_viewer
from xpviz.web.access.following import allowed_topics
from xpviz.web.access.reviews import AccessCheckFailed
from xpviz.web.clusters import served
from xpviz.web.login.authentication import socket_viewer
from xpviz.web.login.viewer import Viewer
from xpviz.web.serving.hosts import host_allowed, origin_allowed
from xpviz.web.sockets.journal import Topic
from xpviz.web.sockets.messages import Changed, Fetch, Subscribed
from xpviz.web.sockets.rendering import Rendering
from xpviz.web.sockets.subscriptions import NO_PAGE, subscriptions

MAX_MESSAGE_LENGTH = 100_000
RECHECK_SECONDS = 5
# A login proxy checks a socket only when it opens, so the browser must open it again this often.
PROXIED_SECONDS = 30
SIGNED_OUT, ACCESS_CHANGED, RECONNECT, TRY_LATER = 4401, 4403, 4000, 1013


_ALWAYS_FOLLOWED = frozenset({topics.EVERYTHING, topics.PULSE})

Url = Annotated[str, StringConstraints(pattern=r"^(/[^/].*|/)?$")]


class SubscribeRequest(BaseModel):
    follow: list[str] = Field(max_length=20)
    page: Url = NO_PAGE
    """The URL to render again when a topic in `follow` changes."""
    counts: Url = NO_PAGE
    """The URL of the sidebar's counts."""
    position: Annotated[str, Field(max_length=100)] = ""
    version: int | None = None
    """With `position`, how current the page was when the browser fetched it."""


class Access(NamedTuple):
    """What the socket's viewer may follow, as of the last check."""

    version: int
    followed: set[Topic]
    viewer: Viewer | None
    permissions: dict[tuple[str, Scope], bool]
    """By cluster and scope. Revoking access to part of a list changes these, but no topic."""

    def differs_from(self, earlier: "Access") -> bool:
        # A scope that only one side has is ignored: its trees were created or deleted.
        common = self.permissions.keys() & earlier.permissions.keys()
        changed = any(self.permissions[key] != earlier.permissions[key] for key in common)
        return changed or (self.viewer, self.followed) != (earlier.viewer, earlier.followed)


class LiveConsumer(AsyncWebsocketConsumer):  # type: ignore[misc]
    """A `Subscriber`. It holds only the latest update, so a slow browser has no backlog."""

    # `Subscriptions` listens on the layer for all sockets.
    channel_layer_alias = None

    async def __call__(self, *arguments: Any) -> None:
        self._tasks: list[asyncio.Task[None]] = []
        try:
            await super().__call__(*arguments)
        finally:
            # Not in `disconnect`, which is never called if the browser leaves during a reply.
            subscriptions().unsubscribe(self)
            for task in self._tasks:
                task.cancel()

    async def connect(self) -> None:
        headers = {name.decode(): value.decode("latin-1") for name, value in self.scope["headers"]}
        host = self._host = headers.get("host", "")
        self.viewer: Viewer | None = None
        # None means every cluster.
        self._cluster: str | None = self.scope["url_route"]["kwargs"].get("cluster", "")
        self._request = SubscribeRequest(follow=[])
        self._last_access: Access | None = None
        self._changed: dict[str, None] = {}
        self._unsent: dict[str, Rendering | None] = {}
        self._sent: dict[str, array[int]] = {}
        """For each URL, the hashes of the lines that the browser holds."""
        self._has_updates, self._access_lock = asyncio.Event(), asyncio.Lock()
        if not host_allowed(host) or not origin_allowed(headers.get("origin"), host):
            await self.close()
        elif access := await self._check_access():
            await self.accept()
            self._tasks.append(asyncio.create_task(self._send_loop()))
            if settings.AUTH != "none":
                self._tasks.append(asyncio.create_task(self._recheck_loop()))
            if settings.AUTH == "proxy" and access.viewer and not access.viewer.cluster:
                self._tasks.append(asyncio.create_task(self._expire()))

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        try:
            request = SubscribeRequest.model_validate_json((text_data or "")[:MAX_MESSAGE_LENGTH])
        except ValidationError:
            await self.close(code=1008, reason='Send {"follow": [topic, ...]}')
            return
        async with self._access_lock:
            self._request = request
            if access := await self._check_access():
                self._last_access = access
                await subscriptions().subscribe(self, self._host, self._topics_by_url(access))
        # The version is read after subscribing, so that the browser misses no write.
        if access and (access := await self._check_access()):
            # The browser ignores patches from before this reply. `catch_up` sends new ones.
            self._unsent.clear()
            self._sent.clear()
            await self._send(Subscribed(version=access.version))
            if request.version is not None:
                subscriptions().catch_up(self, request.position, request.version == access.version)

    def _topics_by_url(self, access: Access) -> dict[str, set[Topic]]:
        request = self._request
        names = {NO_PAGE: set(_ALWAYS_FOLLOWED)}
        names[request.page] = {*request.follow, *_ALWAYS_FOLLOWED}
        if request.counts:
            names[request.counts] = {topics.COUNTS, *_ALWAYS_FOLLOWED}
        followed = access.followed
        return {url: {each for each in followed if each[1] in names[url]} for url in names}

    def notify(self, topic: str) -> None:
        self._changed[topic] = None
        self._has_updates.set()

    def show(self, url: str, rendering: Rendering | None) -> None:
        self._unsent[url] = rendering
        self._has_updates.set()

    async def _send_loop(self) -> None:
        while await self._has_updates.wait():
            self._has_updates.clear()
            changed, self._changed = self._changed, {}
            with suppress(OSError):
                while self._unsent:
                    await self._send_page(*self._unsent.popitem())
                for topic in changed:
                    await self._send(Changed(changed=topic))

    async def _send_page(self, url: str, rendering: Rendering | None) -> None:
        if rendering is None:
            await self._send(Fetch(fetch=url))
        elif (before := self._sent.get(url, array("q"))) != rendering.hashes:
            self._sent[url] = rendering.hashes
            await self.send(rendering.message(before))

    async def _recheck_loop(self) -> None:
        """Closes the socket when access changes, which makes the browser fetch the page again."""
        while True:
            await asyncio.sleep(RECHECK_SECONDS)
            async with self._access_lock:
                if not (access := await self._check_access()):
                    return None
                if self._last_access and access.differs_from(self._last_access):
                    return await self._close_with(ACCESS_CHANGED, "Your access has changed")
                self._last_access = self._last_access and access

    async def _expire(self) -> None:
        await asyncio.sleep(PROXIED_SECONDS)
        async with self._access_lock:
            await self._close_with(RECONNECT, "Connect again, through the login proxy")

    async def _check_access(self) -> Access | None:
        """Checks the viewer's access, and closes the socket if they have none."""
        try:
            # Not on the thread that all sockets share: a cluster may take seconds to answer.
            access = await database_sync_to_async(self._read_access, thread_sensitive=False)()
        except db.Error:
            await self._close_with(TRY_LATER, "The database does not answer")
            return None
        if access is None:
            await self._close_with(SIGNED_OUT, "Sign in")
        else:
            self.viewer = access.viewer
        return access  # type: ignore[no-any-return]

    def _read_access(self) -> Access | None:
        viewer = socket_viewer(self.scope)
        if viewer is None and settings.AUTH != "none":
            return None
        with as_viewer(viewer):
            rows = served().values_list("name", "version")
            versions = {name: version for name, version in rows if self._cluster in (None, name)}
            followed = {(name, topic) for name in versions for topic in self._allowed_topics(name)}
            permissions = {
                (name, s): allowed
                for name in versions
                for s, allowed in _root_permissions(name).items()
            }
        return Access(sum(versions.values()), followed, viewer, permissions) if versions else None

    def _allowed_topics(self, cluster: str) -> set[str]:
        requested = [*self._request.follow, *([topics.COUNTS] if self._request.counts else [])]
        try:
            return allowed_topics(cluster, requested) | _ALWAYS_FOLLOWED
        except AccessCheckFailed:
            return set(_ALWAYS_FOLLOWED)

    async def _close_with(self, code: int, reason: str) -> None:
        subscriptions().unsubscribe(self)
        self._changed.clear()
        self._unsent.clear()
        await self.close(code=code, reason=reason)

    async def _send(self, message: BaseModel) -> None:
        await self.send(message.model_dump_json())


def _root_permissions(cluster: str) -> dict[Scope, bool]:
    try:
        return root_permissions(cluster)
    except AccessCheckFailed:
        return {}
