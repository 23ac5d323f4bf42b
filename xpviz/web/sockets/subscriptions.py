"""Routes each announced write to the open pages that it affects.

A single tree seldom changes, so a tree's page is rendered at once. Lists and counts wait in queues
that use a fixed share of the time. A burst of changes therefore delays lists, but it does not slow
a tree's page and builds no backlog.
"""

import asyncio
import time
from collections import defaultdict
from collections.abc import Mapping
from weakref import WeakKeyDictionary

from channels.layers import get_channel_layer

from xpviz.store import topics
from xpviz.web.access.reviews import is_unrestricted
from xpviz.web.sockets.journal import Topic, journal
from xpviz.web.sockets.scheduling import LivePage, PageKey, RenderQueue, Subscriber, Subscription

# A page is rendered again at this age, because text such as "3 min ago" changes without a write.
MAX_PAGE_AGE_SECONDS = 60

NO_PAGE = ""
"""In place of a URL: the subscriber is only told which topic has changed."""


class Subscriptions:
    """The process's only listener on the channel layer, which is slow with many listeners."""

    def __init__(self) -> None:
        self._pages: dict[PageKey, LivePage] = {}
        self._by_topic: dict[Topic, set[Subscription]] = defaultdict(set)
        self._by_subscriber: dict[Subscriber, list[Subscription]] = {}
        self._trees = RenderQueue(share=1, interval=0)
        self._lists = RenderQueue(share=0.25, interval=0.25)
        self._counts = RenderQueue(share=0.08, interval=1)
        self._tasks: list[asyncio.Task[None]] = []

    async def subscribe(
        self, subscriber: Subscriber, host: str, wanted: Mapping[str, set[Topic]]
    ) -> None:
        """Replace what a subscriber follows: for each URL, the topics that change it."""
        self.unsubscribe(subscriber)
        own = self._by_subscriber[subscriber] = []
        for url, url_topics in wanted.items():
            key = PageKey(host, url, limited=not is_unrestricted(subscriber.viewer))
            page = self._pages.setdefault(key, LivePage(key)) if url else None
            own.append(subscription := Subscription(subscriber, page, url_topics))
            if page:
                page.subscriptions.add(subscription)
            for topic in url_topics:
                self._by_topic[topic].add(subscription)
        if not self._tasks:
            await self._start()

    def unsubscribe(self, subscriber: Subscriber) -> None:
        for subscription in self._by_subscriber.pop(subscriber, ()):
            for topic in subscription.topics:
                self._by_topic[topic].discard(subscription)
                if not self._by_topic[topic]:
                    del self._by_topic[topic]
            if page := subscription.page:
                page.subscriptions.discard(subscription)
                page.stale.discard(subscription)
                if page.queue and not page.stale:
                    page.queue.discard(page)
                if not page.subscriptions:
                    del self._pages[page.key]

    def catch_up(self, subscriber: Subscriber, position: str, same_version: bool) -> None:
        """Deliver what was written between a page's rendering and its subscription."""
        for subscription in self._by_subscriber.get(subscriber, ()):
            missed = journal.since(position, subscription.topics)
            if missed is None:
                missed = set() if same_version else subscription.topics
            for _, topic in missed:
                if topic != topics.PULSE:
                    self._deliver(subscription, topic)

    def publish(self, cluster: str, touched: list[str]) -> None:
        journal.append(cluster, touched)
        for topic in touched:
            for subscription in self._by_topic.get((cluster, topic), ()):
                self._deliver(subscription, topic)

    def _deliver(self, subscription: Subscription, topic: str) -> None:
        if (page := subscription.page) is None:
            subscription.subscriber.notify(topic)
        elif (
            topic != topics.PULSE
            or time.monotonic() - subscription.current_at > MAX_PAGE_AGE_SECONDS
        ):
            page.stale.add(subscription)
            self._queue_for(topic).add(page)

    def _queue_for(self, topic: str) -> RenderQueue:
        if topics.subject(topic):
            return self._trees
        return self._counts if topic in (topics.COUNTS, topics.PULSE) else self._lists

    async def _start(self) -> None:
        queues = self._trees, self._lists, self._counts
        self._tasks = [asyncio.create_task(queue.run()) for queue in queues]
        layer = get_channel_layer()
        channel = await layer.new_channel()
        await layer.group_add(topics.WRITES, channel)
        journal.start()
        self._tasks.append(asyncio.create_task(self._listen(channel)))

    async def _listen(self, channel: str) -> None:
        while True:
            message = await get_channel_layer().receive(channel)
            self.publish(message["cluster"], message["topics"])


_by_loop: WeakKeyDictionary[asyncio.AbstractEventLoop, Subscriptions] = WeakKeyDictionary()


def subscriptions() -> Subscriptions:
    loop = asyncio.get_running_loop()
    return _by_loop.get(loop) or _by_loop.setdefault(loop, Subscriptions())
