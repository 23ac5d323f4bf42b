"""Sends queued messages. Each destination has its own thread, so a slow one delays no other."""

import logging
import threading
import time
from collections.abc import Callable, Sequence

from django.db import Error as DatabaseError
from django.db import connection

from xpviz.core.objects.words import duration
from xpviz.features.alerts import queries as store
from xpviz.features.alerts.destinations import Destination
from xpviz.features.alerts.services import Service
from xpviz.store import topics
from xpviz.store.models import QueuedMessage
from xpviz.web.announcements import announce

log = logging.getLogger(__name__)

MAX_WAIT_SECONDS = 900
GIVE_UP_SECONDS = 3 * 86400
# How long a worker keeps a message that it has claimed, in addition to the service's timeouts.
CLAIM_SECONDS = 60


class Sender:
    def __init__(self, clock: Callable[[], float] = time.time) -> None:
        self._clock = clock
        self._lock = threading.Lock()
        self._threads: dict[str, threading.Thread] = {}
        self._stopping = threading.Event()

    def start(self, destinations: Sequence[Destination], first_wait: float) -> None:
        waiting = set(store.sendable(self._clock()).values_list("destination", flat=True))
        with self._lock:
            self._threads = {key: t for key, t in self._threads.items() if t.is_alive()}
            for destination in destinations:
                if destination.key in waiting and destination.key not in self._threads:
                    thread = threading.Thread(
                        target=self._run, args=(destination, first_wait), name="alerts", daemon=True
                    )
                    thread.start()
                    self._threads[destination.key] = thread

    def wait(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        with self._lock:
            threads = list(self._threads.values())
        for thread in threads:
            thread.join(max(0, deadline - time.monotonic()))

    def stop(self, seconds: float) -> None:
        """Start no more messages, and wait for those that are being sent."""
        self._stopping.set()
        self.wait(seconds)

    def _run(self, destination: Destination, first_wait: float) -> None:
        try:
            self.drain(destination, first_wait)
        except DatabaseError as error:
            log.warning("Cannot send alerts: %s", str(error).partition("\n")[0])
        finally:
            connection.close()

    def drain(self, destination: Destination, first_wait: float) -> None:
        """Stops at the first failure, so that a service that is down gets few requests."""
        service = Service(destination.url)
        claim = CLAIM_SECONDS + 4 * service.timeout
        while not self._stopping.is_set() and (
            queued := store.claim(destination.key, self._clock(), self._clock() + claim)
        ):
            if error := service.send(queued.message):
                self._retry(queued, error, first_wait, destination.place)
            else:
                self._record(queued)
                log.info("Sent to %s: %s", queued.route, queued.message.title)
            announce(queued.cluster, {topics.INCIDENTS})
            if error:
                return

    def _record(self, queued: QueuedMessage) -> None:
        """Record a sent message. Retry while the database is down, or it would be sent twice."""
        while True:
            try:
                store.finish([queued], self._clock())
                return
            except DatabaseError:
                connection.close()
                if self._stopping.wait(1):
                    raise

    def _retry(self, queued: QueuedMessage, error: str, first_wait: float, place: str) -> None:
        now = self._clock()
        wait = min(first_wait * 2 ** min(queued.attempts - 1, 20), MAX_WAIT_SECONDS)
        overdue = wait == MAX_WAIT_SECONDS and now - queued.queued > GIVE_UP_SECONDS
        # Without its resolution, a paging service would keep an alert open for ever.
        if overdue and queued.message.type != "success":
            store.give_up(queued, now, error)
            log.error("Gave up on an alert to %s (%s): %s", queued.route, place, error)
        else:
            store.postpone(queued, now + wait, error)
            again = f"Trying again in {duration(wait)}"
            log.warning("Cannot alert %s (%s): %s. %s", queued.route, place, error, again)
