"""Runs one cluster's `Watcher`, and replaces it with a new one whenever it fails."""

import contextlib
import gc
import logging
import threading
import time
from collections.abc import Callable, Sequence

from django.db import Error as DatabaseError
from django.db import connection
from django.db.models import F

from xpviz.sources.changes import Source
from xpviz.store import topics, unwritten
from xpviz.store.database import damage
from xpviz.store.database.registration import register
from xpviz.store.models import Cluster
from xpviz.watcher.committer import Announce
from xpviz.watcher.identity import Restart
from xpviz.watcher.watcher import Watcher

log = logging.getLogger(__name__)

CHECK_SECONDS = 0.5
FIRST_DELAY, MAX_DELAY = 1, 60
# /healthz fails after this many failures in a row.
MAX_FAILURES = 3
# A watcher that runs this long resets the count of failures.
STEADY_SECONDS = 60
# /healthz passes again once the newest watcher has run this long.
RECOVERED_SECONDS = 5
# Python cannot end a stuck thread, so /healthz fails after this long without progress.
STUCK_SECONDS = 300


class Supervisor:
    """Call `start` or `start_or_retry`, and then call `run` on a thread of its own."""

    def __init__(
        self,
        name: str,
        open_source: Callable[[], Source],
        make_watcher: Callable[[Source], Watcher],
        announce: Announce,
    ) -> None:
        self._name = name
        self._open_source, self._make_watcher, self._announce = open_source, make_watcher, announce
        self._watcher: Watcher | None = None
        self._failures = 0
        self._started = self._due = 0.0

    @property
    def is_stuck(self) -> bool:
        watcher = self._watcher
        return bool(watcher and watcher.stuck_for() > STUCK_SECONDS)

    @property
    def keeps_failing(self) -> bool:
        watcher = self._watcher
        works = watcher and watcher.ready and time.monotonic() - self._started > RECOVERED_SECONDS
        return self._failures >= MAX_FAILURES and not works

    def start(self) -> None:
        damage.refuse_writes()
        source = self._open_source()
        with contextlib.closing(connection):
            endpoint = getattr(source, "endpoint", ())
            register(source.name, source.origin, source.namespaces, source.kubectl_flags, endpoint)
            watcher = self._make_watcher(source)
        watcher.start()
        self._watcher, self._started = watcher, time.monotonic()

    def start_or_retry(self) -> None:
        """If it cannot start now, `run` tries again."""
        try:
            self.start()
        except Exception as error:
            if unwritten.is_outage(error):
                # A restart cannot fix the database, so this does not count as a failure.
                if unwritten.note(self._name, error):
                    log.exception("Cannot store the state of %s", self._name)
                self._announce(self._name, {topics.PULSE})
            else:
                log.exception("Cannot start the watcher of %s", self._name)
                self._retry_later(error)

    def run(self, stopping: threading.Event, renew: Callable[[], None] = lambda: None) -> None:
        """Supervises until `stopping` is set or `renew` raises, and then stops the watcher."""
        try:
            while not stopping.wait(CHECK_SECONDS):
                renew()
                try:
                    self._check()
                except Exception:
                    log.exception("Cannot restart the watcher of %s", self._name)
                    self._failures += 1
        finally:
            if watcher := self._watcher:
                watcher.stop()
            self._watcher, self._failures = None, 0

    def _check(self) -> None:
        watcher = self._watcher
        if watcher is None:
            if time.monotonic() >= self._due:
                # A failed watcher is in reference cycles, which hold its whole cache.
                if self._started:
                    gc.collect()
                self.start_or_retry()
        elif watcher.failure is None:
            if watcher.ready and time.monotonic() - self._started > STEADY_SECONDS:
                self._failures = 0
        # Two watchers must never write at once.
        elif not watcher.is_writing:
            self._watcher = None
            if not isinstance(watcher.failure, Restart):
                self._retry_later(watcher.failure)
            watcher.stop()

    def _retry_later(self, error: BaseException) -> None:
        delay = min(FIRST_DELAY * 2 ** min(self._failures, 10), MAX_DELAY)
        self._failures, self._due = self._failures + 1, time.monotonic() + delay
        log.warning("Restarting the watcher of %s in %g s", self._name, delay)
        unwritten.note(self._name, error)
        # Stored too, for the pages of a split deployment.
        with contextlib.suppress(DatabaseError), contextlib.closing(connection):
            damage.refuse_writes()
            row = Cluster.objects.filter(name=self._name)
            row.update(trouble=unwritten.reason(self._name), version=F("version") + 1)
        self._announce(self._name, {topics.EVERYTHING})


def needs_restart(supervisors: Sequence[Supervisor]) -> str:
    """The reason, or an empty string. One failing cluster must not interrupt the others."""
    if any(each.is_stuck for each in supervisors):
        return "a watcher is stuck"
    if supervisors and all(each.keeps_failing for each in supervisors):
        return "the watcher keeps failing; the log has the details"
    return ""
