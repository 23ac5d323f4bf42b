"""The periodic tasks. `xpviz worker` runs them with Celery, and `xpviz serve` on threads."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from django.conf import settings
from django.db import connection

from xpviz.config import configuration
from xpviz.features.alerts import tasks as alerts
from xpviz.sources.clock import Clock
from xpviz.store import pruning
from xpviz.store.database import damage

log = logging.getLogger(__name__)

Task = Callable[[], object]

_clock = Clock()


def prune_history() -> int:
    """A clock that is ahead must not delete history that should still be kept."""
    now = min(_clock.now(), pruning.trusted_time())
    return pruning.prune(before=now - settings.RETENTION_SECONDS)


def intervals(with_alerts: bool = True) -> dict[Task, float]:
    found: dict[Task, float] = {prune_history: max(1, min(3600, settings.RETENTION_SECONDS))}
    if with_alerts:
        found[alerts.send_alerts] = configuration.current().alerts.interval
    return found


def run_alone(task: Task) -> object:
    """Runs the task, unless another process is running it."""
    try:
        if connection.vendor == "sqlite":
            return task()
        from xpviz.store.database import locks

        with locks.trying(f"xpviz.{task.__name__}") as acquired:
            return task() if acquired else None
    finally:
        # The database may restart before the next run. A caller's transaction stays open.
        if not connection.in_atomic_block:
            connection.close()


@contextmanager
def on_threads(first_wait: float = 20, with_alerts: bool = True) -> Iterator[None]:
    """Each task has its own thread, so that a slow one delays no other."""
    stopping = threading.Event()

    def repeat(task: Task, seconds: float) -> None:
        wait = min(seconds, first_wait)
        while not stopping.wait(wait):
            wait = seconds
            try:
                run_alone(task)
            except Exception as error:
                if not damage.note(error):
                    log.exception("xpviz.%s failed", task.__name__)

    for entry in intervals(with_alerts).items():
        threading.Thread(target=repeat, args=entry, name="schedule", daemon=True).start()
    try:
        yield
    finally:
        stopping.set()
        alerts.finish()
