"""Limits how many requests go to the API server at once, and in which order."""

import asyncio
import contextlib
import math
import time
from collections.abc import AsyncIterator

CONCURRENT_LISTS = 32
# After an outage, every kind at once could overload a server that has only just come back.
CONCURRENT_PROBES = 100
# A watch must open well within the 75 s of history that a watch cache is sure to hold.
MAX_WATCH_DELAY = 20
SECONDS_BETWEEN_WATCHES = 0.005
# Normal events are only detail, and thousands of objects can fail at once.
EVENT_LOOKUP_BURST, SECONDS_BETWEEN_EVENT_LOOKUPS = 100, 0.25


class RequestLimiter:
    """Lists come first. They share a few connections, while each watch costs a TLS handshake."""

    def __init__(self) -> None:
        self._lists = asyncio.Semaphore(CONCURRENT_LISTS)
        self._pending_lists = 0
        self._first_lists_done = asyncio.Event()
        self._next_watch = 0.0
        self._event_lookups, self._next_event_lookup = asyncio.Lock(), -math.inf
        self.synced = asyncio.Event()
        self.probes = asyncio.Semaphore(CONCURRENT_PROBES)

    @contextlib.asynccontextmanager
    async def list(self) -> AsyncIterator[None]:
        self._pending_lists += 1
        try:
            async with self._lists:
                yield
        finally:
            self._pending_lists -= 1
            if not self._pending_lists:
                self._first_lists_done.set()

    async def event_lookup(self) -> None:
        """Wait for the rate limit. A lookup that is cancelled meanwhile does not count."""
        async with self._event_lookups:
            burst = EVENT_LOOKUP_BURST * SECONDS_BETWEEN_EVENT_LOOKUPS
            due = max(self._next_event_lookup, time.monotonic() - burst)
            await asyncio.sleep(due - time.monotonic())
            self._next_event_lookup = due + SECONDS_BETWEEN_EVENT_LOOKUPS

    async def new_watch(self, idle: bool) -> None:
        """Wait until a watch may open. It starts from its list's version, so it misses nothing.

        Most managed kinds are idle, and their handshakes should not delay the first trees.
        """
        gate = self.synced if idle else self._first_lists_done
        if not gate.is_set():
            with contextlib.suppress(TimeoutError):
                # Not `wait_for`, which in Python 3.11 can swallow a cancellation.
                async with asyncio.timeout(MAX_WATCH_DELAY):
                    await gate.wait()
            gate.set()
        now = time.monotonic()
        self._next_watch = max(now, self._next_watch + SECONDS_BETWEEN_WATCHES)
        await asyncio.sleep(self._next_watch - now)
