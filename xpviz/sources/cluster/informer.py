"""Lists and watches one query for as long as it is needed, whatever goes wrong."""

import asyncio
import logging
import random
import time
from dataclasses import dataclass
from enum import Enum, auto
from typing import Protocol

from xpviz.core.graph.queries import Failure, Query
from xpviz.sources.changes import Emit, Failed
from xpviz.sources.cluster.client import ApiError, Silent, Unreachable
from xpviz.sources.cluster.limiter import RequestLimiter
from xpviz.sources.cluster.reader import Reader

log = logging.getLogger(__name__)

FIRST_DELAY = 0.5
# After an error, a watch of this length shows that the kind has caught up.
PROBE_SECONDS = 1
# If that watch brings more changes than this, it may not have brought all of them.
BACKLOG = 50

SILENT = "watches open and then stay silent"


def not_arriving(query: Query, cause: str) -> str:
    return f"changes to {query.kind} are not arriving: {cause}"


class State(Enum):
    """How far pages can rely on the objects that were emitted."""

    UNLISTED = auto()
    """No list has worked yet, or `Failed` was emitted. Pages show the objects as unknown."""
    LISTED = auto()
    """Pages show the objects as true, and a watch can continue from the reader's version."""
    EXPIRED = auto()
    """Pages still show the objects as true, but only a new list can bring them up to date."""


class NextWatch(Enum):
    """How the next watch is opened, which depends on how the last one ended."""

    FIRST = auto()
    """It follows a recent list, so it needs no check for dropped events."""
    RENEW = auto()
    """The last watch ran for its full time, so its connection is free."""
    REOPEN = auto()
    """The last watch ended early, so this one waits for a new connection."""
    PROBE = auto()
    """A request has failed. A short watch must run to its end before a normal one opens."""
    BROKEN = auto()
    """Like PROBE, but lists work while watches do not, so a list does not count as catching up."""


class InformerOwner(Protocol):
    """What an informer needs from the source that runs it."""

    limiter: RequestLimiter
    throttled: bool
    """The server answers 429 even to discovery."""
    cached_lists: bool
    """A first list may come from the server's watch cache."""

    def rediscover(self) -> None: ...

    def set_behind(self, query: Query, reason: str) -> None: ...

    def may_watch_briefly(self, query: Query, idle: bool) -> bool: ...

    async def reachable(self) -> None: ...

    async def check_identity(self) -> None: ...


@dataclass
class Backoff:
    delay: float = FIRST_DELAY
    failing_since: float | None = None

    def lasted(self) -> float:
        self.failing_since = self.failing_since or time.monotonic()
        return time.monotonic() - self.failing_since

    async def wait(self, at_least: float, longest: float) -> None:
        self.delay = min(self.delay, longest)
        await asyncio.sleep(max(at_least, self.delay * random.uniform(1, 1.3)))
        self.delay *= 2


class Informer:
    """Emits the objects that one query selects, and then each change to them.

    States. It starts UNLISTED. A list makes it LISTED, and it then watches or polls. A lost
    version (410) or a due poll makes it EXPIRED, and it lists again. A list that is refused, or
    that keeps failing, makes it UNLISTED.

    Threads. It runs as one task on the source's event loop, and is used only from that loop.

    Order. Changes to one object are emitted in the server's order, though some may be skipped. A
    list ends with `Listed`, which names every object, so a missed deletion is never lost. There
    is no order between two informers.

    Failures. `run` raises nothing but cancellation, and retries with a backoff for ever. When
    changes may be missing, either `Failed` is emitted or the owner's `set_behind` is called, at
    most `Tuning.grace` after the error. A request that hangs gives no error, so the owner must
    also ask `is_overdue`. After a cancellation, `resume` or `shorten` continues from the same
    version.
    """

    def __init__(self, reader: Reader, owner: InformerOwner, emit: Emit, watches: bool) -> None:
        self.reader = reader
        self.watches = watches
        self._owner = owner
        self._emit = emit
        self._tuning = reader.tuning
        self._state = State.UNLISTED
        self._next_watch = NextWatch.FIRST
        self._backoff = Backoff()
        self._watch_seconds = self._tuning.watch
        self._last_changes = 0
        self._grace: asyncio.TimerHandle | None = None

    def is_overdue(self, now: float) -> bool:
        """Whether pages rely on it, and nothing has arrived for too long."""
        if now - self.reader.last_heard <= self._watch_seconds + self._tuning.slack:
            return False
        query = self.reader.query
        return self._state is not State.UNLISTED and not (query.optional or query.occasion)

    @property
    def watches_long(self) -> bool:
        return self._watch_seconds > self._tuning.watch

    async def run(self) -> None:
        try:
            while not (self._state is State.LISTED and self.reader.query.occasion):
                await self._attempt()
        finally:
            self._cancel_grace()

    async def resume(self) -> None:
        """Run again after an outage, without the delays that built up during it."""
        self._backoff = Backoff()
        self._require_probe()
        if not self.watches:
            self._expire()
        await self.run()

    async def shorten(self) -> None:
        """Run again after the owner has cancelled a long watch that had not failed."""
        if not self._must_probe:
            self._next_watch = NextWatch.FIRST
        await self.run()

    @property
    def _must_probe(self) -> bool:
        return self._next_watch in (NextWatch.PROBE, NextWatch.BROKEN)

    def _require_probe(self) -> None:
        if not self._must_probe:
            self._next_watch = NextWatch.PROBE

    def _expire(self) -> None:
        if self._state is State.LISTED:
            self._state = State.EXPIRED

    async def _attempt(self) -> None:
        try:
            await (self._follow() if self._state is State.LISTED else self._list())
            return
        except Unreachable as error:
            self._owner.set_behind(self.reader.query, str(error))
            self._owner.rediscover()
            await self._backoff.wait(0, self._tuning.longest_delay)
            await self._owner.reachable()
        except ApiError as error:
            await self._recover(error)
        except Exception as error:
            log.exception("Cannot read %s", self.reader.query.kind)
            self._give_up(Failure(False, f"xpviz failed with {type(error).__name__}"))
            await self._backoff.wait(0, self._tuning.longest_delay)
        self._require_probe()

    async def _list(self) -> None:
        query, owner = self.reader.query, self._owner
        if query.occasion:
            await owner.limiter.event_lookup()
        # A later list must not go back in time, and a lookup by name confirms an absence.
        first = self._state is State.UNLISTED and self._next_watch is NextWatch.FIRST
        if self.watches and not first:
            await owner.check_identity()
        async with owner.limiter.list():
            cached = owner.cached_lists and first and query.broad
            await self.reader.list(to_watch=self.watches, cached=cached)
        self._state = State.LISTED
        if self._next_watch is not NextWatch.BROKEN:
            self._caught_up()

    async def _follow(self) -> None:
        reader, owner, tuning = self.reader, self._owner, self._tuning
        if not self.watches:
            await asyncio.sleep(tuning.poll * random.uniform(1, 1.5))
            self._state, self._backoff = State.EXPIRED, Backoff()
            return
        if self._next_watch is not NextWatch.RENEW:
            await owner.limiter.new_watch(reader.idle)
        if self._next_watch not in (NextWatch.FIRST, NextWatch.RENEW):
            await owner.check_identity()
        if self._must_probe:
            async with owner.limiter.probes:
                await self._probe()
        else:
            short = owner.may_watch_briefly(reader.query, reader.idle)
            self._watch_seconds = tuning.watch if short else random.randint(*tuning.long_watch)
            self._next_watch = await self._watch(self._watch_seconds)
        self._backoff = Backoff()
        self._caught_up()
        reader.retry_unread()
        if not reader.version:
            # Without a version, the next watch would miss a deletion that came before it opened.
            self._expire()

    async def _probe(self) -> None:
        """After a long outage, more changes can be waiting than one short watch delivers."""
        next_watch = await self._watch(PROBE_SECONDS)
        if self._last_changes > BACKLOG:
            self._expire()
            await self._list()
        self._next_watch = next_watch

    async def _watch(self, seconds: int) -> NextWatch:
        """Raises unless the watch is known to have worked."""
        reader, started = self.reader, time.monotonic()
        if self._next_watch is NextWatch.FIRST:
            # The time spent waiting for the limiter is not silence from the server.
            reader.last_heard = started
            return await self._stream(seconds)
        check = asyncio.create_task(reader.drops_events())
        stream = asyncio.create_task(self._stream(seconds))
        try:
            await asyncio.wait([check, stream], return_when=asyncio.FIRST_COMPLETED)
            if late := not check.done() and not stream.exception() and reader.last_heard < started:
                await asyncio.wait([check], timeout=self._tuning.slack)
            if check.done() and check.result():
                # A later event would move the version past those that were dropped, so list again.
                self._next_watch = NextWatch.BROKEN
                raise ApiError(410, SILENT)
            next_watch = await stream
        finally:
            for task in (check, stream):
                if not task.cancel() and not task.cancelled():
                    # Otherwise asyncio logs that the exception was never retrieved.
                    task.exception()
        if reader.last_heard < started:
            raise ApiError(504, SILENT)
        # If the check was late, events arrive now, but may not have while that watch was open.
        return await self._stream(PROBE_SECONDS) if late else next_watch

    async def _stream(self, seconds: int) -> NextWatch:
        started = time.monotonic()
        try:
            changes = await self.reader.watch(seconds, until_change=seconds > self._tuning.watch)
        except Silent as error:
            raise ApiError(504, SILENT) from error
        lasted, self._last_changes = time.monotonic() - started, changes
        if not changes and lasted < PROBE_SECONDS:
            raise ApiError(503, "each watch is closed as soon as it opens")
        return NextWatch.RENEW if lasted >= seconds else NextWatch.REOPEN

    async def _recover(self, error: ApiError) -> None:
        tuning, listed = self._tuning, self._state is State.LISTED
        self._fall_behind(error, 0 if error.message == SILENT else tuning.grace)
        # A server that is starting or busy may accept a list in a moment. Other errors last.
        refused = not listed and error.status not in (429, 502, 503, 504)
        if error.needs_relist:
            self._expire()
        elif error.status in (403, 405) and listed:
            # A list shows whether only the right to watch is missing.
            self._backoff.delay = max(self._backoff.delay, 2)
            await self._list_or_give_up()
        elif error.status == 404:
            self._owner.rediscover()
            self._expire()
            if self._backoff.lasted() > 2:
                self._give_up(self.reader.failure(error))
        elif error.status == 429 and self._owner.throttled:
            # This kind is not at fault, and the last known trees are more useful than unknown ones.
            self._backoff.failing_since = None
        elif refused or self._backoff.lasted() > tuning.failure_timeout:
            if listed:
                self._next_watch = NextWatch.BROKEN
                await self._list_or_give_up()
            else:
                self._give_up(self.reader.failure(error))
        forbidden = error.status == 403 and self._state is not State.LISTED
        longest = tuning.longest_delay_when_forbidden if forbidden else tuning.longest_delay
        await self._backoff.wait(error.retry_after, longest)

    async def _list_or_give_up(self) -> None:
        try:
            await self._list()
        except ApiError as error:
            self._give_up(self.reader.failure(error))
        except Unreachable as error:
            self._expire()
            self._owner.set_behind(self.reader.query, str(error))

    def _give_up(self, failure: Failure) -> None:
        """The objects become unknown, so they no longer make the whole cluster stale."""
        self._state, self._next_watch = State.UNLISTED, NextWatch.PROBE
        self._emit(Failed(self.reader.query, failure))
        self._caught_up()

    def _fall_behind(self, error: ApiError, grace: float) -> None:
        """Tell the owner, unless the informer catches up within `grace` seconds."""
        query = self.reader.query
        if self._state is not State.UNLISTED and not query.optional and self._grace is None:
            cause = self.reader.failure(error).message.rstrip(".")
            self._grace = asyncio.get_running_loop().call_later(
                grace, self._owner.set_behind, query, not_arriving(query, cause)
            )

    def _caught_up(self) -> None:
        self._cancel_grace()
        self._owner.set_behind(self.reader.query, "")

    def _cancel_grace(self) -> None:
        if self._grace:
            self._grace.cancel()
        self._grace = None
