"""Decides when an outdated live page is rendered again. All of this runs on the event loop."""

import asyncio
import math
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from channels.db import database_sync_to_async

from xpviz.web.login.viewer import Viewer
from xpviz.web.sockets.journal import Topic
from xpviz.web.sockets.rendering import Rendering, render_for

# A rendering that takes longer is probably waiting for a cluster, so the next one starts.
MAX_WAIT_SECONDS = 0.3
MAX_COOLDOWN_SECONDS = 1

# Not the default executor, which the access reviews of an unreachable cluster can fill.
_threads = ThreadPoolExecutor(16, "live")


class Subscriber(Protocol):
    """One socket. Neither method may wait, because the browser may have stopped reading."""

    viewer: Viewer | None

    def notify(self, topic: str) -> None:
        """Say that a topic has changed, without sending HTML."""

    def show(self, url: str, rendering: Rendering | None) -> None:
        """None means that the browser must fetch the page itself."""


class PageKey(NamedTuple):
    host: str
    url: str
    limited: bool
    """Restricted viewers have a separate page, so that only they wait for access reviews."""


@dataclass(eq=False)
class Subscription:
    """What one socket follows for one page, until it subscribes again."""

    subscriber: Subscriber
    page: "LivePage | None"
    topics: set[Topic]
    current_at: float = field(default_factory=time.monotonic)


class LivePage:
    """One URL, and all sockets that show it."""

    def __init__(self, key: PageKey) -> None:
        self.key = key
        self.subscriptions: set[Subscription] = set()
        self.stale: set[Subscription] = set()
        """Only these get the next rendering. Others may not be allowed to know of the change."""
        self.queue: RenderQueue | None = None
        """The queue that the page waits in, if it is outdated."""
        self._started, self._took = -math.inf, 0.0
        self._task: asyncio.Task[None] | None = None

    def due(self, interval: float) -> float:
        """When the next rendering may start. A page pauses after each, so that others can run."""
        cooled_down = self._took + min(self._took, MAX_COOLDOWN_SECONDS)
        return math.inf if self._task else self._started + max(interval, cooled_down)

    def start_rendering(self) -> asyncio.Task[None]:
        self._started = time.monotonic()
        stale, self.stale = self.stale, set()
        for subscription in stale:
            subscription.current_at = self._started
        self._task = asyncio.create_task(self._render(stale))
        return self._task

    async def _render(self, stale: set[Subscription]) -> None:
        viewers = {each: each.subscriber.viewer for each in stale}
        in_thread = database_sync_to_async(render_for, thread_sensitive=False, executor=_threads)
        try:
            renderings = await in_thread(set(viewers.values()), self.key.host, self.key.url)
            # A socket that has subscribed again may have fetched a newer page.
            for each in stale & self.subscriptions:
                each.subscriber.show(self.key.url, renderings[viewers[each]])
        finally:
            self._task, self._took = None, time.monotonic() - self._started
            if self.queue:
                self.queue.add(self)


class RenderQueue:
    """Renders one page at a time. A page waits here at most once, however often it changes."""

    def __init__(self, share: float, interval: float) -> None:
        self._share = share
        """The fraction of the time that this queue may spend on rendering."""
        self._interval = interval
        """The minimum time between two renderings of one page."""
        self._waiting: dict[LivePage, float] = {}
        """When each page was queued."""
        self._added = asyncio.Event()

    def add(self, page: LivePage) -> None:
        """A page that waits in a faster queue stays there."""
        if page.queue and page.queue._share > self._share:
            return
        if page.queue and page.queue is not self:
            page.queue.discard(page)
        page.queue = self
        self._waiting.setdefault(page, time.monotonic())
        self._added.set()

    def discard(self, page: LivePage) -> None:
        page.queue = None
        del self._waiting[page]

    async def run(self) -> None:
        while True:
            self.discard(page := await self._next())
            started = time.monotonic()
            await asyncio.wait([page.start_rendering()], timeout=MAX_WAIT_SECONDS)
            await asyncio.sleep((time.monotonic() - started) * (1 / self._share - 1))

    async def _next(self) -> LivePage:
        """The page whose subscribers have together waited longest."""
        while True:
            now = time.monotonic()
            due = {page: page.due(self._interval) - now for page in self._waiting}
            if ready := [page for page in due if due[page] <= 0]:
                return max(ready, key=lambda p: (now - self._waiting[p]) * len(p.stale))
            soonest = min(due.values(), default=math.inf)
            self._added.clear()
            with suppress(TimeoutError):
                async with asyncio.timeout(soonest if soonest < math.inf else None):
                    await self._added.wait()
