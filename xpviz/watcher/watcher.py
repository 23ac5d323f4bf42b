"""The watcher: a source on one thread, and on another the loop that applies, builds and stores."""

import asyncio
import contextlib
import logging
import queue
import threading
import time
from enum import Enum, auto

from django.db import Error as DatabaseError
from django.db import connection

from xpviz.core.building import isolation
from xpviz.core.graph.queries import Query
from xpviz.core.graph.reader import Thresholds
from xpviz.sources.cache import ClusterCache
from xpviz.sources.changes import (
    Change,
    Identified,
    LiveSource,
    Reachable,
    Source,
)
from xpviz.sources.event_loop import log_loop_error, new_event_loop
from xpviz.store import topics, unwritten
from xpviz.store.database import damage, space
from xpviz.watcher.committer import Announce, Committer
from xpviz.watcher.first_sync import FirstSync
from xpviz.watcher.identity import HistoryCheck, Restart
from xpviz.watcher.limits import Limits, Timer

log = logging.getLogger(__name__)

RETRY_SECONDS = 1
# How long an event is kept for an object that has not arrived.
EARLY_EVENT_SECONDS = 600


class State(Enum):
    SYNCING = auto()
    WATCHING = auto()
    STOPPED = auto()
    FAILED = auto()


class SourceStopped(Exception):
    pass


class Watcher:
    """Keeps one cluster's stored trees in step with a source, and announces each write.

    States. SYNCING lasts until `FirstSync` has listed every kind, and built and stored every tree.
    No whole tree is stored before all are built, so a restart invents no changes. An empty database
    gets partial trees meanwhile. In WATCHING, each turn applies the queued changes, then rebuilds
    and stores a slice of the stale trees. STOPPED and FAILED are final: make a new Watcher.

    Threads. The read thread runs the source, which redacts objects and calls `receive`. The write
    thread calls `turn`, and alone uses the cache and the database. Any thread may call `stop` and
    read the state. `announce` is called on the write thread, after the commit.

    Identity. Nothing that a cluster sends is stored until `HistoryCheck` has found its rows. If
    another cluster answers later, or the clock goes far back, the watcher ends with `Restart`.

    Order. Changes are applied in the order received. Those that are queued together share a
    write, so a state that lasts only a moment may never be stored.

    Failures. If the database is unavailable, nothing is dropped, and the write is tried again
    every second. An object or a tree that cannot be built or stored is shown as unknown, and is
    tried again. After any other error the cache may be wrong, so the watcher is FAILED and writes
    no more. The database then holds the last committed write.
    """

    def __init__(
        self,
        source: Source,
        thresholds: Thresholds,
        announce: Announce,
        limits: Limits | None = None,
    ) -> None:
        self.failure: BaseException | None = None
        self.cache = ClusterCache(source.access, source.namespaces, thresholds)
        self._source = source
        self._limits = limits = limits or Limits()
        self._stopping = threading.Event()
        self._committer = committer = Committer(source, self.cache, announce, limits)
        self._identity = HistoryCheck(source, self.cache, committer)
        self._first_sync: FirstSync | None = FirstSync(
            source.name, self.cache, committer, limits, self._want, self._stopping
        )
        self._live = source if isinstance(source, LiveSource) else None
        if self._live:
            # With stored trees, a list that is older than they are would look like a change.
            self._live.cached_lists = self._first_sync.starts_empty

        self._changes: queue.SimpleQueue[tuple[float, Change] | None] = queue.SimpleQueue()
        self._batch_taken = threading.Event()
        self._batch_taken.set()
        self._loop: asyncio.AbstractEventLoop | None = None
        self._read_thread, self._write_thread = (
            threading.Thread(target=job, name=f"{job.__name__} {source.name}", daemon=True)
            for job in (self._read, self._work)
        )

        self._wanted: frozenset[Query] = frozenset()
        self._lookups, self._sweep = Timer(limits.lookups), Timer(limits.sweep)
        self._retry = Timer(isolation.RETRY_SECONDS)
        self._stalled: Timer | None = None

    @property
    def state(self) -> State:
        if self._stopping.is_set():
            return State.FAILED if self.failure else State.STOPPED
        return State.SYNCING if self._first_sync else State.WATCHING

    @property
    def ready(self) -> bool:
        """The first trees are stored, or the cluster has failed to answer."""
        return self._committer.writer.ready

    @property
    def is_writing(self) -> bool:
        return self._write_thread.is_alive()

    def stuck_for(self) -> float:
        """The seconds since the write thread last tried to write."""
        return time.monotonic() - self._committer.last_active

    def start(self) -> None:
        self._loop = new_event_loop()
        self._loop.set_exception_handler(log_loop_error)
        self._reading = self._loop.create_task(self._source.run(self.receive))
        self._read_thread.start()
        self._write_thread.start()

    def stop(self) -> None:
        self._halt()
        if self._loop is None or self._loop.is_closed():
            return
        for thread in (self._read_thread, self._write_thread):
            thread.join(timeout=5)
        if not (self._read_thread.is_alive() or self._write_thread.is_alive()):
            self._loop.close()

    def receive(self, change: Change) -> None:
        """Queue a change. If the queue is full, block once until the next batch is taken."""
        self._changes.put((self._source.now(), change))
        if self._changes.qsize() > self._limits.batch and self._batch_taken.is_set():
            self._batch_taken.clear()
            # Checked again, since a batch may have been taken just before the flag was cleared.
            if self._changes.qsize() > self._limits.batch and not self._stopping.is_set():
                self._batch_taken.wait(self._limits.longest_block)

    def turn(self) -> None:
        """Wait for changes and apply them, then build and store a slice of what is stale."""
        last = self._apply_changes()
        if self._committer.writer.identity_verified and not self.cache.trouble:
            self._identity.rewind_to_clock()
        if self.state is State.SYNCING and self._first_sync:
            self._sync(self._first_sync, idle=last is None)
        elif self.state is State.WATCHING:
            # All that came before a `Reachable` is stored before anything that comes after it.
            flush = isinstance(last, Reachable)
            self._step(flush)
            while flush and self._behind and self.state is State.WATCHING:
                self._step(flush)

    def _read(self) -> None:
        try:
            self._reading.get_loop().run_until_complete(self._reading)
            if self._live:
                raise SourceStopped("the source ended while it should be watching")
        except BaseException as error:
            self._fail(error)

    def _work(self) -> None:
        try:
            while not self._stopping.is_set():
                try:
                    self.turn()
                except Exception as error:
                    if not unwritten.is_outage(error):
                        raise
                    self._wait_for_database(error)
                self._check_source()
        except BaseException as error:
            self._fail(error)
        finally:
            connection.close()

    def _check_source(self) -> None:
        """A stall is timed from when it is seen, since the whole process may have been paused."""
        if not (self._live and self._live.stalled):
            self._stalled = None
        elif self._stalled is None:
            self._stalled = Timer(self._limits.stuck)
            self._stalled.reset()
        elif not self._stalled.remaining:
            raise SourceStopped("the source's thread is stuck")

    def _fail(self, error: BaseException) -> None:
        if not self._stopping.is_set():
            if isinstance(error, Restart):
                log.info("Reading %s again: %s", self._source.name, error)
            else:
                log.error("The watcher of %s has failed", self._source.name, exc_info=error)
            self.failure = error
            self._halt()

    def _halt(self) -> None:
        if not self._stopping.is_set():
            self._stopping.set()
            self._batch_taken.set()
            self._changes.put(None)
            if self._loop:
                self._loop.call_soon_threadsafe(self._reading.cancel)

    def _wait_for_database(self, error: Exception) -> None:
        name = self._source.name
        self._committer.last_active = time.monotonic()
        # Logged only once, since the log may be on the disk that is full.
        is_new = unwritten.note(name, error)
        if is_new and not damage.reason():
            log.exception("Cannot store the state of %s", name)
        self._committer.writer.interrupt()
        self._committer.announce({topics.EVERYTHING if is_new else topics.PULSE})
        if connection.vendor != "sqlite":
            connection.close()
        elif not damage.reason():
            # Closing would delete the write-ahead log, and a full disk has no room for a new one.
            # The log may be what filled the disk, and after a checkpoint its space is reused.
            with contextlib.suppress(DatabaseError), connection.cursor() as cursor:
                cursor.execute("PRAGMA wal_checkpoint(PASSIVE)")
        self._stopping.wait(RETRY_SECONDS)

    @property
    def _behind(self) -> bool:
        committer = self._committer
        return self.cache.forest.behind or bool(committer.outbox.ready) or committer.failed

    def _apply_changes(self) -> Change | None:
        """Wait for changes, apply one batch of them, and return the last."""
        received, change, count = None, None, 0
        # The demo ends each step with `Reachable`, and half of a step must not be stored.
        steps = self._source.origin != "cluster"
        with contextlib.suppress(queue.Empty):
            item = self._changes.get(timeout=self._idle_seconds())
            while item:
                received, change = item
                if isinstance(change, Identified) or self._identity.unverified_lists:
                    self._identity.note(change, received)
                self.cache.apply_or_isolate(change, received)
                if self._first_sync:
                    self._first_sync.note(change)
                count += 1
                if isinstance(change, Reachable) or count == self._limits.batch:
                    break
                item = self._changes.get(block=steps, timeout=self._limits.heartbeat)
        self._batch_taken.set()
        # Whole milliseconds, as in a URL: `?at=` with a change's own time must show that change.
        self._committer.now = max(self._committer.now, round(received or self._source.now(), 3))
        return change

    def _idle_seconds(self) -> float:
        if self._first_sync:
            return 0 if self._committer.failed else self._limits.progress / 2
        if self._behind:
            return 0
        if self._committer.outbox.waiting or self.cache.forest.wants_changed:
            return self._limits.lookups
        until_wake = self.cache.forest.next_wake - self._source.now()
        return max(0.05, min(until_wake, self._committer.heartbeat.remaining))

    def _sync(self, first: FirstSync, idle: bool) -> None:
        listed = first.is_listed()
        if not first.step(self._identity.verify(listed) and listed, idle):
            return
        self._first_sync = None
        self._sweep.reset()
        self._tell_source()
        objects = len(self.cache.graph.records)
        log.info("%s is in sync: %d objects", self._source.name, objects)
        space.analyze(objects, first.starts_empty)

    def _step(self, flush: bool) -> None:
        cache, forest = self.cache, self.cache.forest
        committer, outbox = self._committer, self._committer.outbox
        if self._retry.fire():
            cache.retry_isolated(committer.now)
        for root, tree in forest.refresh(committer.now, self._limits.built_nodes):
            outbox.put(root, tree, waits=forest.awaits_answers(root))
        if outbox.waiting:
            self._send_lookups()
        trees = outbox.oldest(self._limits.stored_nodes)
        due = flush or committer.failed or not committer.heartbeat.remaining
        if trees or due or not committer.writer.is_current:
            committer.store(trees, synced=True)
        # After the write, so that the read thread does not compete with it.
        if forest.wants_changed and self._lookups.fire():
            self._send_lookups()
        if self._sweep.fire():
            cache.sweep(before=committer.now - EARLY_EVENT_SECONDS)

    def _send_lookups(self) -> None:
        forest = self.cache.forest
        if forest.wants_changed:
            forest.wants_changed = False
            self._want(frozenset(forest.wants))

    def _want(self, queries: frozenset[Query]) -> None:
        if queries != self._wanted:
            self._wanted = queries
            self._tell_source()

    def _tell_source(self) -> None:
        def tell(queries: frozenset[Query], synced: bool) -> None:
            # The event loop would only log an error, and leave the source half changed.
            try:
                self._source.want(queries, synced)
            except Exception as error:
                self._fail(error)

        if self._loop:
            self._loop.call_soon_threadsafe(tell, self._wanted, not self._first_sync)
