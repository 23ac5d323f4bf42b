"""Leader election: of the watchers that share a PostgreSQL database, one writes each cluster."""

import logging
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from typing import Any

import psycopg
from django.db import Error as DatabaseError
from django.db import connections
from django.db.backends.signals import connection_created

from xpviz.core.graph.reader import Thresholds
from xpviz.errors import UserError
from xpviz.sources.changes import Source
from xpviz.store.database import redaction
from xpviz.store.database.locks import Lease
from xpviz.watcher.committer import Announce
from xpviz.watcher.supervisor import Supervisor
from xpviz.watcher.watcher import Watcher

log = logging.getLogger(__name__)

POLL_SECONDS = 1

_writer = threading.local()


class LeaderElector:
    """Waits for one cluster's lease, and runs its watcher while it holds the lease."""

    def __init__(
        self,
        name: str,
        open_source: Callable[[], Source],
        thresholds: Thresholds,
        announce: Announce,
    ) -> None:
        self.name = name
        self.state = "starting"
        """`starting`, `standing by` or `watching`."""
        self.supervisor = Supervisor(name, open_source, self._make_watcher, announce)
        self._thresholds, self._announce = thresholds, announce
        self._stopping, self._decided = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._run, name=f"elector {name}", daemon=True)
        self._logged_error = ""

    def start(self) -> None:
        """Returns after the first attempt to take the lease."""
        self._thread.start()
        self._decided.wait()

    def stop(self) -> None:
        self._stopping.set()
        self._thread.join(timeout=12)

    def _run(self) -> None:
        while not self._stopping.is_set():
            try:
                with closing(Lease(self.name)) as lease:
                    if self._wait_for(lease):
                        self._watch(lease)
            except Exception as error:
                self._log_once(error)
            self.state = "starting"
            self._decided.set()
            self._stopping.wait(POLL_SECONDS)

    def _wait_for(self, lease: Lease) -> bool:
        while not lease.take():
            if self.state != "standing by":
                log.info("Another watcher has %s; standing by", self.name)
                self.state, self._logged_error = "standing by", ""
                self._decided.set()
            if self._stopping.wait(POLL_SECONDS):
                return False
        return True

    def _watch(self, lease: Lease) -> None:
        _write_under(lease)
        if self.name in redaction.outdated():
            self._redact_again(lease)
        self.supervisor.start()
        self.state, self._logged_error = "watching", ""
        self._decided.set()
        log.info("Watching %s", self.name)
        self.supervisor.run(self._stopping, lease.renew)

    def _redact_again(self, lease: Lease) -> None:
        """Applies newer rules to stored rows. It can be slow, so the lease is renewed meanwhile."""

        def redact() -> None:
            _write_under(lease)
            with closing(connections["default"]):
                redaction.redact_again([self.name])

        with ThreadPoolExecutor(1) as pool:
            work = pool.submit(redact)
            while not wait([work], POLL_SECONDS).done:
                lease.renew()
            work.result()

    def _make_watcher(self, source: Source) -> Watcher:
        watcher = _FencedWatcher(source, self._thresholds, self._announce)
        watcher.lease = _writer.lease
        return watcher

    def _log_once(self, error: Exception) -> None:
        message = str(error).partition("\n")[0]
        if message != self._logged_error:
            expected = isinstance(error, psycopg.Error | DatabaseError | UserError)
            log.warning("Not watching %s for now: %s", self.name, message, exc_info=not expected)
        self._logged_error = message


class _FencedWatcher(Watcher):
    lease: Lease

    def _work(self) -> None:
        _write_under(self.lease)
        super()._work()


def _write_under(lease: Lease) -> None:
    """From now on, this thread can connect only while the lease holds."""
    _writer.lease = lease


def _admit(connection: Any, **_: Any) -> None:
    if lease := getattr(_writer, "lease", None):
        try:
            with connection.wrap_database_errors:
                lease.admit(connection.connection)
        except BaseException:
            connection.close()
            raise


connection_created.connect(_admit)
