"""Announces the topics of each write: in this process, and through Redis in all others."""

import asyncio
import contextlib
import logging
import uuid
from collections import Counter
from typing import Any

from channels.layers import get_channel_layer

from xpviz.store import topics

log = logging.getLogger(__name__)

# With more topics than this, updating every page is cheaper than matching each topic.
MAX_ANNOUNCED = 2000
REDIS_TIMEOUT = 5
RETRY_SECONDS = 1
_GROUP = "announcements"

# It would log a traceback every second of an outage. `Announcer` logs the outage once.
logging.getLogger("channels_redis.pubsub").setLevel(logging.CRITICAL)


class Announcer:
    """Any thread may call it. The channel layers are used only on `loop`.

    Redis does not keep messages for a listener that is disconnected. So each cluster's messages
    are numbered, and a listener that finds a gap announces `EVERYTHING` to its pages.
    """

    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        self._loop = loop
        self._local, self._shared = get_channel_layer(), get_channel_layer("shared")
        self._name = uuid.uuid4().hex
        self._undelivered, self._unpublished = _Pending(), _Pending()
        self._numbers: Counter[str] = Counter()
        self._expected: dict[str, tuple[str, int]] = {}
        self._failing: set[str] = set()

    def __call__(self, cluster: str, touched: set[str]) -> None:
        # The loop closes first when the process stops.
        with contextlib.suppress(RuntimeError):
            self._loop.call_soon_threadsafe(self._undelivered.add, cluster, touched)
            if self._shared:
                self._loop.call_soon_threadsafe(self._unpublished.add, cluster, touched)

    async def run(self, has_pages: bool) -> None:
        async with asyncio.TaskGroup() as group:
            group.create_task(self._deliver())
            if self._shared:
                group.create_task(self._publish())
            if self._shared and has_pages:
                group.create_task(self._listen())

    async def _deliver(self) -> None:
        while True:
            cluster, touched = await self._undelivered.take()
            message = {"type": "written", "cluster": cluster, "topics": touched}
            await self._local.group_send(topics.WRITES, message)

    async def _publish(self) -> None:
        while True:
            cluster, touched = await self._unpublished.take()
            self._numbers[cluster] += 1
            number = self._numbers[cluster]
            message = {"from": self._name, "number": number, "cluster": cluster, "topics": touched}
            try:
                async with asyncio.timeout(REDIS_TIMEOUT):
                    await self._shared.group_send(_GROUP, message)
                self._report("announce", None)
            except Exception as error:
                self._report("announce", error)
                self._unpublished.add(cluster, {topics.EVERYTHING})
                await asyncio.sleep(RETRY_SECONDS)

    async def _listen(self) -> None:
        while True:
            try:
                await self._listen_until_silent()
            except* Exception as errors:
                self._report("receive announcements", errors.exceptions[0])
            with contextlib.suppress(Exception):
                async with asyncio.timeout(REDIS_TIMEOUT):
                    await self._shared.flush()
            await asyncio.sleep(RETRY_SECONDS)

    async def _listen_until_silent(self) -> None:
        """A subscription can fail silently, so this sends itself messages and expects them back."""
        layer = self._shared

        async def echo(channel: str) -> None:
            while True:
                await layer.send(channel, {})
                await asyncio.sleep(REDIS_TIMEOUT / 2)

        async with asyncio.timeout(REDIS_TIMEOUT) as silence, asyncio.TaskGroup() as group:
            channel = await layer.new_channel()
            await layer.group_add(_GROUP, channel)
            group.create_task(echo(channel))
            while True:
                message = await layer.receive(channel)
                silence.reschedule(self._loop.time() + 2 * REDIS_TIMEOUT)
                self._report("receive announcements", None)
                if message and message["from"] != self._name:
                    self._receive(message)

    def _receive(self, message: dict[str, Any]) -> None:
        cluster, sender, number = message["cluster"], message["from"], message["number"]
        missed = self._expected.get(cluster) != (sender, number)
        self._expected[cluster] = (sender, number + 1)
        self._undelivered.add(cluster, {topics.EVERYTHING} if missed else set(message["topics"]))

    def _report(self, job: str, error: BaseException | None) -> None:
        if error and job not in self._failing:
            self._failing.add(job)
            log.warning("Cannot %s through Redis: %s", job, str(error) or "it does not answer")
        elif not error and job in self._failing:
            self._failing.remove(job)
            log.info("Can %s through Redis again", job)


class _Pending:
    """Topics that wait to be sent. They are merged by cluster, so the size is bounded."""

    def __init__(self) -> None:
        self._touched: dict[str, set[str]] = {}
        self._filled = asyncio.Event()

    def add(self, cluster: str, touched: set[str]) -> None:
        merged = self._touched.get(cluster, set()) | touched
        everybody = topics.EVERYTHING in merged or len(merged) > MAX_ANNOUNCED
        self._touched[cluster] = {topics.EVERYTHING} if everybody else merged
        self._filled.set()

    async def take(self) -> tuple[str, list[str]]:
        while not self._touched:
            self._filled.clear()
            await self._filled.wait()
        cluster = next(iter(self._touched))
        return cluster, list(self._touched.pop(cluster))
