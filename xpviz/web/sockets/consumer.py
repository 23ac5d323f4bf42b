"""The WebSocket of an open page.

The browser sends a `Request`, and again whenever it has fetched a page. The server sends:

    {"version": n}              the subscription is in place
    {"url": …, "patch": […]}    the new HTML of a subscribed URL, as a `Rendering` describes it
    {"fetch": url}              that URL now gives an error, so the browser must fetch it itself
    {"changed": topic}          a topic that has no URL has changed; `pulse` comes every 5 s
"""

import asyncio
from array import array
from contextlib import suppress
from typing import Annotated, Any, NamedTuple

import orjson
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
from xpviz.web.sockets.rendering import Rendering
from xpviz.web.sockets.subscriptions import NO_PAGE, subscriptions

LONGEST_MESSAGE = 100_000
RECHECK_SECONDS = 5
# A login proxy checks a socket only when it opens, so the browser must open it again this often.
PROXIED_SECONDS = 30
SIGNED_OUT, ACCESS_CHANGED, RECONNECT, TRY_LATER = 4401, 4403, 4000, 1013


_ALWAYS = frozenset({topics.EVERYTHING, topics.PULSE})

Url = Annotated[str, StringConstraints(pattern=r"^(/[^/].*|/)?$")]


class Request(BaseModel):
    follow: list[str] = Field(max_length=20)
    page: Url = NO_PAGE
    """The URL that the topics in `follow` change."""
    counts: Url = NO_PAGE
    """The URL of the sidebar's counts."""
    position: Annotated[str, Field(max_length=100)] = ""
    version: int | None = None
    """With `position`, how current the page was when the browser fetched it."""


class Admission(NamedTuple):
    """What the socket's viewer may follow, as of the last check."""

    version: int
    followed: set[Topic]
    viewer: Viewer | None
    rights: dict[tuple[str, Scope], bool]
    """By cluster and scope. A list's topic stays the same when a part of the list is revoked."""

    def differs_from(self, earlier: "Admission") -> bool:
        # If only one side has a scope, its trees were created or deleted.
        flipped = any(earlier.rights.get(key, held) != held for key, held in self.rights.items())
        return flipped or (self.viewer, self.followed) != (earlier.viewer, earlier.followed)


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
        # None is every cluster.
        self._cluster: str | None = self.scope["url_route"]["kwargs"].get("cluster", "")
        self._asked = Request(follow=[])
        self._admitted: Admission | None = None
        self._changed: dict[str, None] = {}
        self._unsent: dict[str, Rendering | None] = {}
        self._sent: dict[str, array[int]] = {}
        """For each URL, the hashes of the lines that the browser holds."""
        self._news, self._admitting = asyncio.Event(), asyncio.Lock()
        if not host_allowed(host) or not origin_allowed(headers.get("origin"), host):
            await self.close()
        elif admission := await self._admit():
            await self.accept()
            self._tasks.append(asyncio.create_task(self._keep_sending()))
            if settings.AUTH != "none":
                self._tasks.append(asyncio.create_task(self._keep_checking()))
            if settings.AUTH == "proxy" and admission.viewer and not admission.viewer.cluster:
                self._tasks.append(asyncio.create_task(self._expire()))

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        try:
            asked = Request.model_validate_json((text_data or "")[:LONGEST_MESSAGE])
        except ValidationError:
            await self.close(code=1008, reason='Send {"follow": [topic, ...]}')
            return
        async with self._admitting:
            self._asked = asked
            if admission := await self._admit():
                self._admitted = admission
                await subscriptions().subscribe(self, self._host, self._wanted(admission))
        # Read after subscribing, so that no write falls between the version and the first update.
        if admission and (admission := await self._admit()):
            # The browser shows no patch from before this reply, and `catch_up` replaces them.
            self._unsent.clear()
            self._sent.clear()
            await self._send({"version": admission.version})
            if asked.version is not None:
                subscriptions().catch_up(self, asked.position, asked.version == admission.version)

    def _wanted(self, admission: Admission) -> dict[str, set[Topic]]:
        asked = self._asked
        names = {NO_PAGE: set(_ALWAYS)}
        names[asked.page] = {*asked.follow, *_ALWAYS}
        if asked.counts:
            names[asked.counts] = {topics.COUNTS, *_ALWAYS}
        followed = admission.followed
        return {url: {each for each in followed if each[1] in names[url]} for url in names}

    def notify(self, topic: str) -> None:
        self._changed[topic] = None
        self._news.set()

    def show(self, url: str, rendering: Rendering | None) -> None:
        self._unsent[url] = rendering
        self._news.set()

    async def _keep_sending(self) -> None:
        while await self._news.wait():
            self._news.clear()
            changed, self._changed = self._changed, {}
            with suppress(OSError):
                while self._unsent:
                    await self._send_page(*self._unsent.popitem())
                for topic in changed:
                    await self._send({"changed": topic})

    async def _send_page(self, url: str, rendering: Rendering | None) -> None:
        if rendering is None:
            await self._send({"fetch": url})
        elif (before := self._sent.get(url, array("q"))) != rendering.hashes:
            self._sent[url] = rendering.hashes
            await self.send(rendering.message(before))

    async def _keep_checking(self) -> None:
        """The page fetches itself when its socket closes, and so loses or gains what it should."""
        while True:
            await asyncio.sleep(RECHECK_SECONDS)
            async with self._admitting:
                if not (admission := await self._admit()):
                    return None
                if self._admitted and admission.differs_from(self._admitted):
                    return await self._refuse(ACCESS_CHANGED, "Your access has changed")
                self._admitted = self._admitted and admission

    async def _expire(self) -> None:
        await asyncio.sleep(PROXIED_SECONDS)
        async with self._admitting:
            await self._refuse(RECONNECT, "Connect again, through the login proxy")

    async def _admit(self) -> Admission | None:
        """Checks the viewer's access, and closes the socket if they have none."""
        try:
            # Not on the thread that all sockets share: a cluster may take seconds to answer.
            admission = await database_sync_to_async(self._admission, thread_sensitive=False)()
        except db.Error:
            await self._refuse(TRY_LATER, "The database does not answer")
            return None
        if admission is None:
            await self._refuse(SIGNED_OUT, "Sign in")
        else:
            self.viewer = admission.viewer
        return admission  # type: ignore[no-any-return]

    def _admission(self) -> Admission | None:
        viewer = socket_viewer(self.scope)
        if viewer is None and settings.AUTH != "none":
            return None
        with as_viewer(viewer):
            rows = served().values_list("name", "version")
            versions = {name: version for name, version in rows if self._cluster in (None, name)}
            followed = {(name, topic) for name in versions for topic in self._topics_in(name)}
            rights = {(name, s): held for name in versions for s, held in _rights_in(name).items()}
        return Admission(sum(versions.values()), followed, viewer, rights) if versions else None

    def _topics_in(self, cluster: str) -> set[str]:
        asked = [*self._asked.follow, *([topics.COUNTS] if self._asked.counts else [])]
        try:
            return allowed_topics(cluster, asked) | _ALWAYS
        except AccessCheckFailed:
            return set(_ALWAYS)

    async def _refuse(self, code: int, reason: str) -> None:
        subscriptions().unsubscribe(self)
        self._changed.clear()
        self._unsent.clear()
        await self.close(code=code, reason=reason)

    async def _send(self, message: dict[str, Any]) -> None:
        await self.send(orjson.dumps(message).decode())


def _rights_in(cluster: str) -> dict[Scope, bool]:
    try:
        return root_permissions(cluster)
    except AccessCheckFailed:
        return {}
