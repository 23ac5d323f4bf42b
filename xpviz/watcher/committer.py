"""Passes built trees to the `StoreWriter`, handles its failures, and announces its writes."""

import time
from collections.abc import Callable

from xpviz.sources.cache import ClusterCache
from xpviz.sources.changes import PAUSED, LiveSource, Source
from xpviz.store import topics, unwritten
from xpviz.store.database import damage
from xpviz.watcher.isolation import Isolation
from xpviz.watcher.limits import Limits, Timer
from xpviz.watcher.writer import Outbox, StoreWriter
from xpviz.watcher.writing.history import Trees

Announce = Callable[[str, set[str]], None]


class Committer:
    """Only the write thread calls it. If the database is unavailable, its methods raise."""

    def __init__(
        self, source: Source, cache: ClusterCache, announce: Announce, limits: Limits
    ) -> None:
        self.writer, self.outbox = StoreWriter(source, cache), Outbox()
        self.now = 0.0
        """The source's time of the last applied change. Writes are dated with it."""
        self.failed = False
        """The last write failed."""
        self.last_active = time.monotonic()
        self.heartbeat, self.progress = Timer(limits.heartbeat), Timer(limits.progress)
        self._name, self._cache, self._announce = source.name, cache, announce
        self._live = source if isinstance(source, LiveSource) else None
        self._isolation = Isolation(cache, self.writer, self.outbox)

    def announce(self, touched: set[str]) -> None:
        if touched:
            self._announce(self._name, touched)

    def store(self, trees: Trees, synced: bool) -> bool:
        """False if the write failed. The object or tree at fault is then replaced for a retry."""
        self.last_active = time.monotonic()
        damage.refuse_writes()
        outbox = self.outbox
        behind = self._cache.forest.behind or len(trees) < len(outbox.ready) or bool(outbox.waiting)
        pause = PAUSED if self._live and self._live.paused else ""
        self.failed = True
        try:
            touched = self.writer.write(trees, self.now, synced, behind, pause)
        except Exception as error:
            if unwritten.is_outage(error) or not self._isolation.isolate(trees, self.now):
                raise
            return False
        self.failed = False
        outbox.remove(trees)
        self.progress.reset()
        if unwritten.clear(self._name):
            touched.add(topics.EVERYTHING)
        if self.heartbeat.fire():
            touched.add(topics.PULSE)
        self.announce(touched)
        return True
