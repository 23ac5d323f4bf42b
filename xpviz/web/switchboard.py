"""Passing each write on to the open pages that follow it, no faster than they can be served."""

import asyncio
from collections import defaultdict
from typing import Protocol
from weakref import WeakKeyDictionary

from channels.layers import get_channel_layer

from xpviz.store import topics

# Every page that is told of a change fetches itself. These many a second, over all pages:
LISTS_PER_SECOND = 10
SIDEBARS_PER_SECOND = 4
PULSES_PER_SECOND = 100
# So many pages are told at once before pacing sets in.
BURST = 8


class Line(Protocol):
    """One open page."""

    def tell(self, topic: str) -> None:
        """Must not wait: the browser may have stopped reading."""


class Queue:
    """Each page waits here at most once, so a storm of changes makes pages later, never slower."""

    def __init__(self, per_second: float) -> None:
        self._interval = 1 / per_second
        self._waiting: dict[Line, str] = {}
        self._free_at = 0.0
        self._timer: asyncio.TimerHandle | None = None

    def add(self, line: Line, topic: str) -> None:
        if self._waiting.get(line) != topics.EVERYTHING:
            self._waiting[line] = topic
        if self._timer is None:
            self._serve()

    def discard(self, line: Line) -> None:
        self._waiting.pop(line, None)

    def _serve(self) -> None:
        loop, self._timer = asyncio.get_running_loop(), None
        self._free_at = max(self._free_at, loop.time() - BURST * self._interval)
        while self._waiting and self._free_at <= loop.time():
            line = next(iter(self._waiting))
            line.tell(self._waiting.pop(line))
            self._free_at += self._interval
        if self._waiting:
            self._timer = loop.call_at(self._free_at, self._serve)


class Switchboard:
    """The process's one listener on the channel layer, which is slow with hundreds of them."""

    def __init__(self) -> None:
        self._lines: dict[tuple[str, str], set[Line]] = defaultdict(set)
        self._followed: dict[Line, set[tuple[str, str]]] = {}
        self._lists, self._sidebars = Queue(LISTS_PER_SECOND), Queue(SIDEBARS_PER_SECOND)
        self._pulses = Queue(PULSES_PER_SECOND)
        self._listening: asyncio.Task[None] | None = None

    async def follow(self, line: Line, followed: set[tuple[str, str]]) -> None:
        """Replace what a page follows with these clusters and topics."""
        self._unfollow(line)
        self._followed[line] = followed
        for key in followed:
            self._lines[key].add(line)
        if self._listening is None:
            layer = get_channel_layer()
            channel = await layer.new_channel()
            await layer.group_add(topics.WRITES, channel)
            self._listening = asyncio.create_task(self._listen(channel))

    def hang_up(self, line: Line) -> None:
        self._unfollow(line)
        for queue in (self._lists, self._sidebars, self._pulses):
            queue.discard(line)

    def pass_on(self, cluster: str, touched: list[str]) -> None:
        """A page fetches all of itself, so it is told only the most urgent of a write's topics."""
        told: set[Line] = set()
        for topic in sorted(touched, key=lambda t: (not topics.subject(t), t == topics.COUNTS)):
            for line in self._lines.get((cluster, topic), ()):
                if topic == topics.PULSE:
                    self._pulses.add(line, topic)
                elif line not in told:
                    told.add(line)
                    self._tell(line, topic)

    def _tell(self, line: Line, topic: str) -> None:
        if topics.subject(topic):
            # Few changes are about any one tree, so its page need not wait.
            self._sidebars.discard(line)
            line.tell(topic)
        else:
            (self._sidebars if topic == topics.COUNTS else self._lists).add(line, topic)

    async def _listen(self, channel: str) -> None:
        while True:
            message = await get_channel_layer().receive(channel)
            self.pass_on(message["cluster"], message["topics"])

    def _unfollow(self, line: Line) -> None:
        for key in self._followed.pop(line, ()):
            self._lines[key].discard(line)
            if not self._lines[key]:
                del self._lines[key]


_switchboards: WeakKeyDictionary[asyncio.AbstractEventLoop, Switchboard] = WeakKeyDictionary()


def switchboard() -> Switchboard:
    loop = asyncio.get_running_loop()
    return _switchboards.get(loop) or _switchboards.setdefault(loop, Switchboard())
